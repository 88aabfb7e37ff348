"""Divides a document's text into parts at its headings."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..outline import LONGEST_LEAD, Outline
from .results import Part, Place

_NOWHERE = Place()


class Heading(NamedTuple):
    start: int
    end: int
    level: int  # 0 for the document's title
    text: str


class Divider:
    """Divides one document, a page at a time. A heading holds for the pages after it too."""

    def __init__(self, title: str | None = None) -> None:
        self._outline = Outline()
        self._enter(0, title or "")

    def parts(self, text: str, headings: Iterable[Heading] = (), place: Place = _NOWHERE) -> Iterator[Part]:
        """Yield a part for each section of the text. A heading with nothing under it joins the next section.

        Each part gets `place`, such as its page, with the headings above it added. A run of empty headings that
        grows too long becomes a part of its own.
        """
        part_start = 0
        body_start = 0
        for heading in headings:
            if text[body_start : heading.start].strip() or heading.start - part_start > LONGEST_LEAD:
                yield self._part(text[part_start : heading.start], place)
                part_start = heading.start
            self._enter(heading.level, heading.text)
            body_start = heading.end
        yield self._part(text[part_start:], place)

    def _enter(self, level: int, heading: str) -> None:
        self._outline.enter(level, heading.encode(errors="replace").decode())
        if level == 0:
            self._outline.labels = self._outline.place.headings

    def _part(self, text: str, place: Place) -> Part:
        section = self._outline.place
        return Part(text, replace(place, headings=section.headings, labels=section.labels))
