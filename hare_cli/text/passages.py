"""Turns a file's blocks into passages that know their lines, and tracks where reading can resume."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hare_cli.logs.events import events_in
from hare_cli.types import Location
from hare_cli.words.folding import without_codes

from .blocks import Block, Mark
from .cutter import Cut, Cutter
from .formats import BY_NAME, PLAIN, Format
from .formats.results import Envelope, Place
from .generated import is_bare_numbers
from .outline import Outline

_NOWHERE = Place()
_PREFACE_BYTES = 120


class Passage(NamedTuple):
    text: str  # without the blank space around it
    line: int
    tokens: int
    place: Place | None

    @property
    def encoded(self) -> str:
        """The text that its vector is made from."""
        return self.preface + without_codes(self.text)

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def preface(self) -> str:
        """It names the passage's section."""
        return preface_of(self.place) if self.place else ""

    @property
    def templates(self) -> tuple[str, ...]:
        """If it is a log's, its vector is made from these instead."""
        if (place := self.place) and (place.headings or place.times or place.generated or not _is_as_written(place)):
            return ()
        return tuple(sorted({event.wording for event in events_in(self.text)}))

    @property
    def is_generated(self) -> bool:
        """Then it gets no vector."""
        return bool(self.place and self.place.generated)

    @property
    def member(self) -> str | None:
        return self.place.member if self.place else None

    def leads_into(self, following: "Passage") -> bool:
        """Whether the encoder reads on from this one, or starts afresh."""
        is_generated = self.is_generated or following.is_generated
        is_same_part = (self.member, self.preface) == (following.member, following.preface)
        return is_same_part and not (is_generated or self.templates or following.templates)


def _is_as_written(place: Place) -> bool:
    """In a text file or in such a member, and not in Markdown's front matter or a document."""
    return place.shift is not None if place.format else not (place.labels or place.front_lines or place.page)


class Resume(Struct, frozen=True, omit_defaults=True):
    """The end of the last closed passage."""

    mark: Mark = Mark()
    skip: int = 0  # characters after the mark


class PassageStream:
    def __init__(self, cutter: Cutter, resume: Resume) -> None:
        self._cutter = cutter
        self._starts = [(resume.mark, -resume.skip)]  # blocks, and where each begins in `_text`
        self._skip = resume.skip
        self._text, self._line = "", resume.mark.line  # all that follows the last closed passage
        self._place = (resume.mark.outline or Outline()).place  # of the section in which `_text` begins
        self._cues: dict[int, float] = {}
        self._open: list[tuple[Cut, Place]] = []

    @property
    def resume(self) -> Resume:
        mark, at = self._starts[0]
        return Resume(mark, -at)

    def feed(self, block: Block) -> list[Passage]:
        """The passages that this block closes."""
        if not block.start.offset and block.start.outline:
            self._place = block.start.outline.place
        skipped, begins = min(self._skip, len(block.text)), len(self._text) - self._skip
        self._starts.append((block.start, begins))
        self._skip -= skipped
        self._line += block.text.count("\n", 0, skipped)
        self._text += block.text[skipped:]
        self._cues |= block.cues

        places = {0: block.place or self._place} | {max(0, begins + start): place for start, place in block.sections}
        cuts = list(self._cuts(places, begins + block.settled, block))
        closed = [pair for pair in cuts if pair[0].closed]
        passages = list(self._passages(closed))
        taken = closed[-1][0].end if closed else 0
        self._open = [(cut._replace(end=cut.end - taken), place) for cut, place in cuts[len(closed) :]]
        self._place = places[max(places)]
        self._line += self._text.count("\n", 0, taken)
        self._text = self._text[taken:]
        self._cues = {line: time for line, time in self._cues.items() if line >= self._line}
        self._starts = [(mark, at - taken) for mark, at in self._starts]
        while len(self._starts) > 1 and self._starts[1][1] <= 0:
            del self._starts[0]
        return passages

    def open_passages(self) -> list[Passage]:
        return list(self._passages(self._open))

    def _cuts(self, places: dict[int, Place], settled: int, block: Block) -> Iterator[tuple[Cut, Place]]:
        """No passage runs from one section into the next. An unfinished line may yet prove to start no section."""
        for (start, place), end in zip(places.items(), [*list(places)[1:], None], strict=True):
            is_ended = block.place is not None or (end is not None and block.is_whole)
            for cut in self._cutter.cut(self._text[start:end], settled - start, preface_of(place)):
                yield Cut(start + cut.end, cut.tokens, cut.closed or is_ended), place

    def _passages(self, cuts: list[tuple[Cut, Place]]) -> Iterator[Passage]:
        for passage, place in _placed_passages(self._text, self._line, cuts):
            if not place.generated and is_bare_numbers(passage.text, place.in_table):
                place = replace(place, generated=True)
            is_plain = not self._cues and place == _NOWHERE
            yield (
                passage if is_plain else passage._replace(place=place_of(passage.line, passage.text, self._cues, place))
            )


def all_passages(blocks: Iterable[Block], cutter: Cutter) -> Iterator[Passage]:
    stream = PassageStream(cutter, Resume())
    for block in blocks:
        yield from stream.feed(block)
    yield from stream.open_passages()


def passages_of(whole: str, line: int, cuts: list[Cut]) -> Iterator[Passage]:
    """`whole` starts on that line."""
    return (passage for passage, _ in _placed_passages(whole, line, [(cut, _NOWHERE) for cut in cuts]))


def _placed_passages(whole: str, line: int, cuts: list[tuple[Cut, Place]]) -> Iterator[tuple[Passage, Place]]:
    start = 0
    for cut, place in cuts:
        text = whole[start : cut.end]
        blank = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
        if own := text[blank:].rstrip():
            yield Passage(own, line + text.count("\n", 0, blank), cut.tokens, None), place
        start, line = cut.end, line + text.count("\n")


def preface_of(place: Place) -> str:
    """What the encoder reads before a passage: as many of its labels and headings as fit, the nearest by preference."""
    parts = [*(label for label in reversed(place.labels) if label not in place.headings), *place.headings]
    while len(parts) > 1 and len(" > ".join(parts).encode()) > _PREFACE_BYTES:
        del parts[0]
    return " > ".join(parts).encode()[:_PREFACE_BYTES].decode(errors="ignore") + "\n" if parts else ""


def place_of(line: int, text: str, cues: dict[int, float], part: Place | None) -> Place | None:
    times = [cues.get(line + n) for n in range(text.count("\n") + 1)] if cues else []
    if times.count(None) < len(times):
        return Place(times=tuple(times))
    return part if part != _NOWHERE else None


def location_of(path: str, passage: Passage, focus: int = 0, format: Format = PLAIN) -> Location:
    """`focus` is an offset into the passage's text, on its best line. `format` is the file's."""
    place, row = passage.place or Place(), passage.text.count("\n", 0, focus)
    format, mail = BY_NAME[place.format] if place.format else format, place.mail or Envelope()
    return Location(
        path=path,
        start_line=passage.line,
        end_line=passage.last_line,
        line=passage.line + row,
        member=place.member,
        page=place.page,
        unit=format.unit if place.page else None,
        sheet=place.sheet or None,
        headings=place.headings,
        time=next((time for time in (*place.times[row:], *reversed(place.times)) if time is not None), None),
        extracted=bool(place.format) or format.is_extracted,
        member_line=None if place.shift is None else passage.line + row - place.shift,
        subject=mail.subject or None,
        sender=mail.sender or None,
        date=None if mail.date is None else datetime.fromtimestamp(mail.date, UTC).isoformat(),
    )
