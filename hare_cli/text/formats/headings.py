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
    """For one document. A heading holds for the pages after it too."""

    def __init__(self, title: str | None = None) -> None:
        self._outline = Outline()
        self._enter(0, title or "")

    def parts(self, text: str, headings: Iterable[Heading] = (), place: Place = _NOWHERE) -> Iterator[Part]:
        """A heading with nothing under it joins the next."""
        start = body = 0
        for heading in headings:
            if text[body : heading.start].strip() or heading.start - start > LONGEST_LEAD:
                yield self._part(text[start : heading.start], place)
                start = heading.start
            self._enter(heading.level, heading.text)
            body = heading.end
        yield self._part(text[start:], place)

    def _enter(self, level: int, heading: str) -> None:
        self._outline.enter(level, heading.encode(errors="replace").decode())
        if level == 0:
            self._outline.labels = self._outline.place.headings

    def _part(self, text: str, place: Place) -> Part:
        own = self._outline.place
        return Part(text, replace(place, headings=own.headings, labels=own.labels))
