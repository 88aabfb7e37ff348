"""Finds a PDF's title and headings by their type: larger than that of the text, or bold and on a line of their own."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from ..hyphens import marked, mended
from .layout import HeadingLines, Line, Page, text_of
from .ligatures import with_ligatures
from .titles import is_meaningful

LARGER = 1.13  # Type is larger than the text's from this ratio on.
_MOST_LINES = 3
_DEEPEST = 99
_LONGEST = 200  # characters
_MOST_ON_A_PAGE = 12  # With more, the page is a form, a chart or a table of contents.
_NUMBERED = re.compile(r"(\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.? +(?=[^\W\d])")
_ONLY_A_SECTION = re.compile(
    r"\d{1,2}(\.|\s)|(chapter|part|section|kapitel|chapitre) \w{1,4}$|((table of )?contents|abstract|introduction)$",
    re.IGNORECASE,
)
_CAPTION = re.compile(r"(fig(ure|\.)|table|tab\.|abbildung|tabelle|tableau|algorithm|listing) ?\d", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\ud7a3]{2}")
# A list's item, a label beside a note, and a sentence or a piece of one
_NO_HEADING = re.compile(
    r"""
      ^[•◦‣⁃·∙●○■□▪▫◆◇▶►▸➢➤✓✔・] | ^[-–—*]\s
    | ^(?i:tip|note|hint|caution|warning|important|danger|draft|sample|copy|confidential)\W*$
    | [。、]$
    """,
    re.VERBOSE,
)
_UNFINISHED = re.compile(r" (a|an|the|and|or|of|for|with|to|from|by|that)$")
_SLIDES_TYPE = 16  # A document whose text is at least this large, with few lines to a page, is a set of slides.
_SLIDES_LINES = 20


class _Candidate(NamedTuple):
    start: int
    end: int
    text: str
    size: float  # 0 if it is bold, and no larger than the text
    is_sound: bool  # If not, it only shows how crowded its page is.


def body_size(pages: Sequence[Page]) -> float:
    """Return the size of type in which most of the text is set."""
    characters: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            characters[round(line.size, 1)] += len(line.text)
    passed = 0
    half = characters.total() / 2
    for size in sorted(characters):
        passed += characters[size]
        if passed >= half:
            return size
    return 0


class TypeSizes:
    """Judges the lines of a document against the type of its text."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages = pages
        self._body = body_size(pages)

    def title(self) -> str:
        """Return the largest words on the first page, if they are clearly larger than the text. Otherwise return ""."""
        candidates = _sound(self._candidates(self._pages[0])) if self._pages else []
        largest = max(candidates, key=lambda candidate: round(candidate.size), default=None)
        if not largest or not largest.size or _ONLY_A_SECTION.match(largest.text):
            return ""
        return largest.text if is_meaningful(largest.text) else ""

    def headings(self) -> dict[int, list[HeadingLines]]:
        """Return the headings of each page, by its number. Larger type and fewer parts to a number rank higher."""
        if self._are_slides():
            return {page.number: self._slide_title(page) for page in self._pages}
        candidates = {page.number: self._candidates(page) for page in self._pages}
        candidates = {number: _sound(found) for number, found in candidates.items() if len(found) <= _MOST_ON_A_PAGE}
        # Type that only the first of many pages has is that of authors and dates, which mustn't head all that follows.
        ranks = {
            _rank(one)
            for number, found in candidates.items()
            for one in found
            if number > 1 or len(self._pages) <= 2 or _ONLY_A_SECTION.match(one.text)
        }
        levels = {rank: level for level, rank in enumerate(sorted(ranks), 1)}
        lowest = len(levels) + 1
        return {
            number: [HeadingLines(one.start, one.end, levels.get(_rank(one), lowest), one.text) for one in found]
            for number, found in candidates.items()
        }

    def _are_slides(self) -> bool:
        if len(self._pages) <= 2 or self._body < _SLIDES_TYPE:
            return False
        return median(len(page.lines) for page in self._pages) <= _SLIDES_LINES

    def _slide_title(self, page: Page) -> list[HeadingLines]:
        """Return a slide's one heading, which is in its largest type. The sizes of its other text mean nothing."""
        largest = max((line.size for line in page.lines if len(line.text) > 3), default=0)
        titles = [one for one in _sound(self._candidates(page)) if one.size >= 0.95 * largest]
        return [HeadingLines(one.start, one.end, 1, one.text) for one in titles[:1]]

    def _candidates(self, page: Page) -> list[_Candidate]:
        """Return the runs of a page's lines that look like headings."""
        # A page of prose in larger type than the rest of the document has its own measure.
        body = max(self._body, body_size([page])) if len(page.lines) > 12 else self._body
        found = []
        for start, end in _runs(page.lines):
            lines = page.lines[start:end]
            is_larger = lines[0].size >= LARGER * body
            if end - start > _MOST_LINES or not (is_larger or _is_a_bold_heading(page.lines, start, end, body)):
                continue
            text = " ".join(mended([marked(with_ligatures(text_of(lines)))])[0].split())
            if text and _reads_as_a_heading(text, lines) and not page.has_a_secret(start, end):
                runs_on = end < len(page.lines) and _runs_into(lines, page.lines[end], body)
                is_sound = not runs_on and not _NO_HEADING.search(text)
                found.append(_Candidate(start, end, text, lines[0].size if is_larger else 0, is_sound))
        return found


def _sound(candidates: list[_Candidate]) -> list[_Candidate]:
    return [candidate for candidate in candidates if candidate.is_sound]


def _runs(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each run of lines in the same type that follow closely on one another."""
    start = 0
    for at in range(1, len(lines)):
        before, line = lines[at - 1], lines[at]
        is_alike = abs(line.size - before.size) < 0.05 * line.size and line.is_bold == before.is_bold
        is_close = 0 < before.height - line.height < 1.6 * line.size
        if not is_alike or not is_close or (line.is_bold and _NUMBERED.match(line.text)):
            yield start, at
            start = at
    if lines:
        yield start, len(lines)


def _is_a_bold_heading(lines: Sequence[Line], start: int, end: int, body: float) -> bool:
    """Say whether lines in about the text's size are bold, have room above them, and are numbered or lead prose."""
    first = lines[start]
    if not first.is_bold or first.size < 0.95 * body or end == len(lines):
        return False
    if start and 0 <= lines[start - 1].height - first.height < 1.4 * first.size:
        return False
    last, following = lines[end - 1].text, lines[end]
    leads_prose = not following.is_bold and len(following.cells) == 1 and len(following.text) > 30
    return bool(_NUMBERED.match(first.text)) or (
        leads_prose and not last.endswith(".") and not _UNFINISHED.search(last)
    )


def _runs_into(lines: Sequence[Line], following: Line, body: float) -> bool:
    """Say whether lines only start a paragraph, or label a form's row, since the next line carries on from them."""
    last = lines[-1]
    drop = last.height - following.height
    is_beside = drop < 0.8 * last.size and following.height < lines[0].height + 0.6 * last.size
    is_crowded = 0 < drop < 1.1 * following.size and last.size < LARGER * body
    continues = 0 < drop < 1.3 * following.size and following.text[0].islower() and following.size < LARGER * body
    return is_beside or ((is_crowded or continues) and not _NUMBERED.match(lines[0].text))


def _reads_as_a_heading(text: str, lines: Sequence[Line]) -> bool:
    """Say whether a text is unlike a formula, a table's row, a caption and a piece of a sentence."""
    most_cells = 2 if len(lines[0].cells[0].text) <= 12 and not lines[0].cells[0].text[-1].islower() else 1
    if len(text) > _LONGEST or not lines[0].is_upright or any(len(line.cells) > most_cells for line in lines):
        return False
    if not text.replace("\xad", "").isprintable():  # Its font doesn't say what it draws.
        return False
    if text.split()[0].islower() or text[-1] in ",;" or "=" in text or _CAPTION.match(text):
        return False
    return bool(_WORD.search(text)) and sum(map(str.isalpha, text)) > 0.5 * len(text.replace(" ", ""))


def _rank(candidate: _Candidate) -> tuple[int, int]:
    """Return a key by which higher headings sort first."""
    number = _NUMBERED.match(candidate.text)
    if number:
        return -round(candidate.size), number[2].count(".")
    # In large type, "References" is a section like "5 Results". Mere bold words lie within any numbered section.
    return -round(candidate.size), 0 if candidate.size else _DEEPEST
