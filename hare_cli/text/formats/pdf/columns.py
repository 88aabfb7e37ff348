"""Puts columns of prose that were drawn row by row in reading order.

Most programs draw text in the order in which it is read, so all else keeps its order, and a table's rows stay rows.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from statistics import median

from .layout import Cell, Line

_FEWEST_ROWS = 3
_NARROWEST = 8  # A column of prose is at least so many times as wide as its type's size.
_MOST_GUTTERS = 8  # that are tried on a page
_SLACK = 2  # points by which the lines of a column may start to the left of most


def in_reading_order(lines: list[Line]) -> list[Line]:
    """Return the lines with each column read to its foot before the next."""
    for gutter in _gutters(lines):
        ordered: list[Line] = []
        for crosses, group in groupby(lines, partial(_crosses, gutter=gutter)):
            band = list(group)
            ordered += band if crosses else _untangled(band, gutter)
        lines = ordered
    return lines


def _gutters(lines: Sequence[Line]) -> list[float]:
    """Return, from left to right, the places to which drawing often jumps from further left at the same height."""
    jumps = Counter(round(cell.left) for line in lines for cell in line.cells[1:] if _is_wide(cell, line))
    for before, line in pairwise(lines):
        if line.cells[0].left > before.cells[-1].right and abs(line.height - before.height) < 2 * line.size:
            jumps[round(line.cells[0].left)] += 1
    return sorted(left - _SLACK for left, count in jumps.most_common(_MOST_GUTTERS) if count >= _FEWEST_ROWS - 1)


def _is_wide(cell: Cell, line: Line) -> bool:
    return cell.right - cell.left >= _NARROWEST * line.size


def _crosses(line: Line, gutter: float) -> bool:
    return not line.is_upright or any(cell.left < gutter < cell.right for cell in line.cells)


def _untangled(band: list[Line], gutter: float) -> Iterator[Line]:
    """Yield lines that all leave the gutter free, the left side first wherever the two sides are columns of prose."""
    for block in _blocks(band):
        start, end = _side_by_side(block, gutter)
        yield from block[:start]
        yield from _as_columns(block[start:end], gutter) or block[start:end]
        yield from block[end:]


def _side_by_side(block: list[Line], gutter: float) -> tuple[int, int]:
    """Return the start and end of the lines with text on the right, with the left column's own first and last lines."""
    on_the_right = [at for at, line in enumerate(block) if line.cells[-1].left >= gutter]
    if not on_the_right:
        return 0, 0
    start, end = on_the_right[0], on_the_right[-1] + 1
    if start and _follows_closely(block[start - 1], block[start]):
        start -= 1
    while end < len(block) and _follows_closely(block[end - 1], block[end]):
        end += 1
    return start, end


def _follows_closely(before: Line, line: Line) -> bool:
    return abs(before.height - line.height) < 1.7 * line.size


def _as_columns(lines: list[Line], gutter: float) -> list[Line] | None:
    """Return one side's lines and then the other's, or None unless they are prose that was drawn row by row."""
    halves = [half for line in lines for half in _halves(line, gutter)]
    left = [half for half in halves if half.cells[0].left < gutter]
    right = [half for half in halves if half.cells[0].left >= gutter]
    crossings = sum(one.cells[0].left < gutter <= other.cells[0].left for one, other in pairwise(halves))
    # A table whose cells have several lines is drawn cell by cell, and so crosses over less often.
    is_row_by_row = crossings >= max(_FEWEST_ROWS, 0.7 * min(len(left), len(right)))
    if not (is_row_by_row and _is_prose(left, -1) and _is_prose(right, 0)):
        return None
    return right + left if _reads_leftwards(lines) else left + right


def _blocks(band: list[Line]) -> Iterator[list[Line]]:
    """Divide lines where a tall blank runs right across them, as under a running header or above a table."""
    start = 0
    for at, (before, line) in enumerate(pairwise(band), 1):
        if abs(before.height - line.height) > 3.2 * min(before.size, line.size):
            yield band[start:at]
            start = at
    yield band[start:]


def _halves(line: Line, gutter: float) -> list[Line]:
    left = [cell for cell in line.cells if cell.left < gutter]
    right = [cell for cell in line.cells if cell.left >= gutter]
    return [line.with_cells(left), line.with_cells(right)] if left and right else [line]


def _is_prose(side: Sequence[Line], nearest: int) -> bool:
    """Say whether the cells next to the gutter are running text: they fill their width, and sentences run on.

    `nearest` is the index of that cell in each line. A table's cells vary in width, or each begins afresh.
    """
    cells = [line.cells[nearest] for line in side]
    widths = sorted(cell.right - cell.left for cell in cells)
    usual = median(widths)
    if usual < _NARROWEST * median(line.size for line in side) or usual < 0.75 * widths[len(widths) * 9 // 10]:
        return False
    letters = "".join(cell.text for cell in cells)
    if sum(map(str.isalpha, letters)) < 0.6 * len(letters):
        return False
    if letters.lower() == letters.upper():  # The script has no capitals to tell by.
        return bool(usual >= 0.9 * widths[-1])
    # Cells in lower case, such as a list of commands, have no sentences that end.
    has_sentences = any(mark in letters for mark in ".,;?!")
    running_on = sum(cell.text[0].isalpha() and not cell.text[0].isupper() for cell in cells[1:])
    return has_sentences and running_on >= 0.35 * (len(cells) - 1)


def _reads_leftwards(lines: Sequence[Line]) -> bool:
    directions = Counter(unicodedata.bidirectional(character) for line in lines for character in line.text)
    return directions["R"] + directions["AL"] > directions["L"]
