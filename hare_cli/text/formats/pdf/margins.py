"""Finds the page numbers and the running headers and footers in the margins of a PDF's pages, and takes them out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .layout import Line, Page
from .type_sizes import LARGER, body_size

_MARGIN = 0.2  # the share of a page's height, at its top and at its bottom, in which these can be
_MOST_ROWS = 3
_SET_APART = 1.7  # The text's nearest line is at least so many times the type's size away.
_NEARBY = 4  # A header or a page number is confirmed by a page that is at most this many away.
_DRIFT = 6  # points by which a header may move from page to page

_NUMERAL = r"(?P<number>[0-9]{1,5}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))"
_PAGE = r"(?:page|pg\.?|p\.|seite|p[aá]gina|p[aá]g\.|sida|side|strona|strana|sivu|стр\.|страница|第)"
# A number at the end of other words, as in "Invoice 1041", is no page number, even if the next page has the next.
_PAGE_NUMBERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\w){_PAGE} ?{_NUMERAL}(?![a-z0-9])",
        rf"(?:^|[|•·–—] )[-–—\[(]? ?{_NUMERAL} ?(?:[-–—\])]|(?:/|of|von|de|sur|di|van) ?[0-9]+)?(?:$| [|•·–—])",
    )
]
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


class _Number(NamedTuple):
    """What may be a page's number."""

    text: str
    line: int
    rest: str  # of its line


def take_out_margins(pages: Sequence[Page]) -> None:
    """Give pages their printed numbers, and remove those and the running headers and footers from their lines.

    A header stays once, after the text of the first page that has it, so that its words are still found.
    """
    largest = LARGER * body_size(pages)
    texts = {page.number: {at: page.lines[at].text for at in _in_margins(page)} for page in pages}
    numbers = _page_numbers(pages, texts)
    for number, found in numbers.items():
        pages[number - 1].printed_number = found.text
        texts[number][found.line] = found.rest

    heights: dict[str, dict[int, float]] = defaultdict(dict)  # of each text, on each page that has it
    for page in pages:
        for at, text in texts[page.number].items():
            heights[text][page.number] = page.lines[at].height

    kept: set[str] = set()
    for page in pages:
        if page.secret_lines:
            continue
        taken = set()
        for at, text in texts[page.number].items():
            line = page.lines[at]
            is_numbered = page.number in numbers and numbers[page.number].line == at
            # Slides repeat their titles, which are in larger type.
            if not is_numbered and (line.size > largest or not _recurs(heights[text], page.number, len(pages))):
                continue
            taken.add(at)
            if text not in kept and any(map(str.isalnum, text)):
                kept.add(text)
                page.other_texts.append(line.text)
        # A page that has nothing else, such as one of many like labels, keeps its lines.
        if len(taken) < len(page.lines) or page.number in numbers:
            page.lines = [line for at, line in enumerate(page.lines) if at not in taken]


def _in_margins(page: Page) -> list[int]:
    """Return the indexes of the lines that are set apart at the page's top and bottom."""
    rising = sorted((at for at, line in enumerate(page.lines) if line.is_upright), key=lambda at: page.lines[at].height)
    depth = _MARGIN * (page.top - page.bottom)
    found = []
    for inwards, edge in ((rising, page.bottom), (rising[::-1], page.top)):
        found += inwards[: _count_set_apart([page.lines[at] for at in inwards], edge, depth)]
    return sorted(set(found))


def _count_set_apart(inwards: Sequence[Line], edge: float, depth: float) -> int:
    """Count the lines, from an edge of the page inwards, that come before the last blank strip in its margin."""
    count = 0
    rows = 1
    for passed, line in enumerate(inwards, 1):
        if abs(line.height - edge) > depth or rows > _MOST_ROWS:
            break
        step = abs(inwards[passed].height - line.height) if passed < len(inwards) else depth
        if step > _SET_APART * line.size:
            count = passed
        if step > line.size / 2:
            rows += 1
    return count


def _recurs(heights: dict[int, float], number: int, page_count: int) -> bool:
    """Say whether a text that page `number` has is running, given its height on each page that has it."""
    if len(heights) < min(3, page_count):
        return False
    return any(abs(heights[other] - heights[number]) <= _DRIFT for other in _near(number) if other in heights)


def _near(number: int) -> Iterator[int]:
    return (other for other in range(number - _NEARBY, number + _NEARBY + 1) if other != number)


def _page_numbers(pages: Sequence[Page], margins: dict[int, dict[int, str]]) -> dict[int, _Number]:
    """Return the printed number of each page that has one. It must be in step with that of a page nearby."""
    # For each difference between a printed number and a page's place in the file, these are the pages that have it.
    runs: dict[int, dict[int, _Number]] = defaultdict(dict)
    for page in pages:
        for at in margins[page.number]:
            for found in _numbers_in(page.lines[at], at):
                runs[_value(found.text) - page.number][page.number] = found
    numbers = {}
    for run in sorted(runs.values(), key=len):  # Where two runs claim a page, the longer wins.
        for number, found in run.items():
            height = pages[number - 1].lines[found.line].height
            others = [pages[other - 1].lines[run[other].line].height for other in _near(number) if other in run]
            # A chapter's first page can have its number elsewhere than the rest do.
            if len(others) > 1 or any(abs(height - other) <= _DRIFT for other in others):
                numbers[number] = found
    return numbers


def _numbers_in(line: Line, at: int) -> Iterator[_Number]:
    """Yield what may be page numbers in a line, whose index is `at`. A row of a table, with many cells, has none."""
    if len(line.cells) > 4:
        return
    for cell in line.cells:
        others = [other.text for other in line.cells if other is not cell]
        if sum(other.replace(",", "").replace(".", "").isdigit() for other in others) > 0:
            continue
        found = next(filter(None, (pattern.search(cell.text) for pattern in _PAGE_NUMBERS)), None)
        if found and found["number"].isascii():
            rest = " ".join([*others, cell.text[: found.start()], cell.text[found.end() :]])
            yield _Number(found["number"], at, " ".join(rest.split()))


def _value(numeral: str) -> int:
    if numeral.isdigit():
        return int(numeral)
    values = [_ROMAN[letter] for letter in numeral.lower()]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
