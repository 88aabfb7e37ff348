"""Takes a PDF's headings from its outline, the tree of bookmarks that a viewer shows beside the pages."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from .layout import HeadingLines, Page
from .strings import pdfium_string
from .titles import is_meaningful

_MOST_BOOKMARKS = 20_000
_MOST_LINES = 3  # over which a heading runs
_LONGEST_NUMBER = 12  # A page may show a number, such as "Chapter 12", that the bookmark lacks.
_NO_LETTERS = re.compile(r"[\W\d_]+")


class _Bookmark(NamedTuple):
    text: str
    level: int
    height: float | None  # to which it leads on its page


def bookmarked_headings(document: Any, pages: Sequence[Page]) -> dict[int, list[HeadingLines]]:
    """Return the headings of each page, by its number. A lone bookmark only names the document, and gives none."""
    on_page = defaultdict(list)
    for number, bookmark in _bookmarks(document):
        on_page[number].append(bookmark)
    if sum(map(len, on_page.values())) < 2:
        return {}
    return {number: _placed(bookmarks, pages[number - 1]) for number, bookmarks in on_page.items()}


def _bookmarks(document: Any) -> Iterator[tuple[int, _Bookmark]]:
    """Yield each bookmark that says something and leads to a page, after that page's number."""
    for item in islice(document.get_toc(), _MOST_BOOKMARKS):
        text = " ".join(pdfium_string(pdfium.FPDFBookmark_GetTitle, item).replace("\0", "").split())
        destination = item.get_dest()
        index = destination.get_index() if destination else None
        if index is None or index >= len(document) or not is_meaningful(text):
            continue
        mode, view = destination.get_view()
        height = None
        if mode == pdfium.PDFDEST_VIEW_XYZ and len(view) > 1:
            height = view[1]
        elif mode in (pdfium.PDFDEST_VIEW_FITH, pdfium.PDFDEST_VIEW_FITBH) and view:
            height = view[0]
        yield index + 1, _Bookmark(text, item.level + 1, height or None)


def _placed(bookmarks: Sequence[_Bookmark], page: Page) -> list[HeadingLines]:
    """Find each bookmark on its page: at the lines that spell it, or else at the height that it leads to."""
    letters = [_letters(line.text) for line in page.lines]
    headings: dict[int, list[HeadingLines]] = defaultdict(list)
    previous_end = 0
    for bookmark in bookmarks:
        spans = list(_spelling(_letters(bookmark.text), letters))
        if spans:
            start, end = min(spans, key=lambda span: _remoteness(bookmark, page, span[0], previous_end))
        else:
            start = end = _first_below(bookmark.height, page, previous_end)
        if not page.has_a_secret(start, max(end, start + 1)):
            headings[start].append(HeadingLines(start, end, bookmark.level, bookmark.text))
        previous_end = end
    return [heading for start in sorted(headings) for heading in headings[start]]


def _remoteness(bookmark: _Bookmark, page: Page, at: int, previous_end: int) -> tuple[bool, float]:
    """Rank a line that spells a bookmark. The best follows the bookmark before, and is nearest to where this leads."""
    line = page.lines[at]
    return at < previous_end, -line.size if bookmark.height is None else abs(line.height - bookmark.height)


def _first_below(height: float | None, page: Page, start: int) -> int:
    """Return the index of the first line from `start` on that lies below a height, or else `start`."""
    if height is None:
        return start
    return next((at for at in range(start, len(page.lines)) if page.lines[at].height <= height), start)


def _spelling(wanted: str, lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each run of lines whose letters are those wanted."""
    for last, letters in enumerate(lines):
        if not letters or not letters.endswith(wanted[-len(letters) :]):
            continue
        for start in range(last, max(-1, last - _MOST_LINES), -1):
            joined = "".join(lines[start : last + 1])
            if joined.endswith(wanted) and len(joined) <= len(wanted) + _LONGEST_NUMBER:
                yield start, last + 1
                break


def _letters(text: str) -> str:
    return _NO_LETTERS.sub("", unicodedata.normalize("NFKD", text)).casefold()
