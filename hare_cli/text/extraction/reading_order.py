"""Puts the lines that OCR found on a page in the order in which a person reads them."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from ..formats.hyphens import marked

_COLUMN_CHARACTERS = 22  # Shorter lines side by side are a table's cells, and are read across.


class Line(NamedTuple):
    """A line that OCR has read, and its edges on the upright page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


def in_order(lines: Sequence[Line]) -> str:
    """Join the lines into paragraphs, and mark each hyphen that ends a line inside a word."""
    if not lines:
        return ""
    line_height = median(line.bottom - line.top for line in lines)
    return marked("\n\n".join(_paragraphs(lines, line_height)))


def _paragraphs(lines: Sequence[Line], line_height: float) -> Iterator[str]:
    """Part the lines in two again and again, at a gutter or else between paragraphs, and yield each piece's text.

    The lines are those that OCR found on a page, and a gutter is the blank strip between two columns.
    """
    halves = _parted_at_a_gutter(lines, line_height) or _parted_between_paragraphs(lines, line_height)
    if not halves:
        yield _read_across(lines)
        return
    for half in halves:
        yield from _paragraphs(half, line_height)


def _parted_at_a_gutter(lines: Sequence[Line], line_height: float) -> tuple[list[Line], list[Line]] | None:
    """Return the lines to the left and to the right of the widest gap that has columns of prose on both sides.

    Return None if there is no such gap. The lines are narrowed a little first, so that columns which touch still
    part.
    """
    for _, gutter in _gaps([(line.left + line_height / 4, line.right - line_height / 4) for line in lines]):
        left = [line for line in lines if line.left + line.right < 2 * gutter]
        right = [line for line in lines if line.left + line.right >= 2 * gutter]
        if _is_a_column(left) and _is_a_column(right):
            return left, right
    return None


def _is_a_column(lines: list[Line]) -> bool:
    return len(lines) > 2 and median(len(line.text) for line in lines) >= _COLUMN_CHARACTERS


def _parted_between_paragraphs(lines: Sequence[Line], line_height: float) -> tuple[list[Line], list[Line]] | None:
    """Return the lines above and below the widest gap, if that is clearly wider than the usual one.

    Otherwise return None. A gap is the vertical distance between the middles of two neighbouring lines of text.
    """
    gaps = _gaps([(_middle(line), _middle(line)) for line in lines])
    if not gaps:
        return None
    usual = median([width for width, _ in gaps if width > line_height / 2] or [line_height])
    widest, level = gaps[0]
    if widest <= 1.3 * max(usual, line_height):
        return None
    return [line for line in lines if _middle(line) < level], [line for line in lines if _middle(line) >= level]


def _read_across(lines: Sequence[Line]) -> str:
    """Return the text from top to bottom. Lines that are level with each other are joined from left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: (_middle(line), line)):
        if not rows or _middle(line) - _middle(rows[-1][0]) > (line.bottom - line.top) / 2:
            rows.append([])
        rows[-1].append(line)
    return "\n".join(" ".join(line.text for line in sorted(row, key=lambda line: line.left)) for row in rows)


def _middle(line: Line) -> float:
    return (line.top + line.bottom) / 2


def _gaps(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the width and the middle of each stretch that no span covers, the widest first."""
    gaps = []
    reach = None
    for start, end in sorted(spans):
        if reach is not None and start > reach:
            gaps.append((start - reach, (start + reach) / 2))
        reach = end if reach is None else max(reach, end)
    return sorted(gaps, reverse=True)
