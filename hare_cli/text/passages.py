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
from .chats import envelope_at, from_offset, messages_within, moved, without_stamps
from .cutter import Cut, Cutter
from .formats import BY_NAME, PLAIN, Format
from .formats.results import Envelope, Place
from .generated import is_bare_numbers
from .outline import Outline
from .visible import without_markup

_NOWHERE = Place()
_PREFACE_BYTES = 120


class Passage(NamedTuple):
    """A stretch of a file's text that is searched, and shown as a hit, as one."""

    text: str  # without the blank space around it
    line: int
    tokens: int
    place: Place | None

    @property
    def encoded(self) -> str:
        """Return the text that the passage's vectors are made from."""
        return self.preface + self.visible

    @property
    def visible(self) -> str:
        """Return what a reader sees of the text: no terminal codes, addresses, tags or other markup."""
        text = without_stamps(self.text, self.place.messages) if self.place else self.text
        return without_markup(without_codes(text), self.front_matter_end)

    def fewest_tokens_in(self, encoded: str) -> int:
        """Return a lower bound on the tokens of its `encoded` text, since `tokens` counts its markup too."""
        bytes_removed = len((self.preface + self.text).encode()) - len(encoded.encode())
        if bytes_removed == 0:
            return self.tokens
        # No token is shorter than a byte, or longer than a word.
        return min(self.tokens, max(self.tokens - bytes_removed, len(encoded.split())))

    @property
    def front_matter_end(self) -> int:
        """Return the offset in the text at which the file's front matter ends, or 0 if the text has none of it."""
        lines_here = (self.place.front_lines if self.place else 0) - self.line + 1
        if lines_here <= 0:
            return 0
        if self.text.count("\n") < lines_here:
            return len(self.text)
        rest = self.text.split("\n", lines_here)[-1]
        return len(self.text) - len(rest.lstrip("\n"))

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def preface(self) -> str:
        """Return the line that names the passage's section to the encoder."""
        return preface_of(self.place) if self.place else ""

    @property
    def templates(self) -> tuple[str, ...]:
        """Return the distinct templates of a log's passage, from which its vector is made. Other passages have none.

        A template is a log record's text without the values that vary.
        """
        place = self.place
        # Text under headings, in subtitles, generated, or extracted from a document is never taken for a log.
        if place and (place.headings or place.times or place.generated or not _is_as_written(place)):
            return ()
        if place and place.messages:  # A chat's lines are stamped as a log's are.
            return ()
        return tuple(sorted({event.wording for event in events_in(self.text)}))

    @property
    def is_generated(self) -> bool:
        """Say whether a program wrote it for programs. Such a passage gets no vector."""
        return bool(self.place and self.place.generated)

    @property
    def is_in_a_chat(self) -> bool:
        return bool(self.place and self.place.messages)

    @property
    def member(self) -> str | None:
        return self.place.member if self.place else None

    def leads_into(self, following: "Passage") -> bool:
        """Say whether the encoder reads on from this passage into the following one, rather than starting afresh."""
        is_generated = self.is_generated or following.is_generated
        is_same_part = (self.member, self.preface) == (following.member, following.preface)
        return is_same_part and not (is_generated or self.templates or following.templates)


def _is_as_written(place: Place) -> bool:
    """Say whether the place is in a text file or a text member, and not in a document or in front matter."""
    return place.shift is not None if place.format else not (place.labels or place.front_lines or place.page)


class Resume(Struct, frozen=True, omit_defaults=True):
    """The point from which reading resumes, which is the end of the last closed passage."""

    mark: Mark = Mark()
    skip: int = 0  # characters after the mark


class PassageStream:
    """Cuts a file's blocks into passages as they arrive. A passage is closed once no later byte can change it."""

    def __init__(self, cutter: Cutter, resume: Resume) -> None:
        """Start to cut a file's text into passages at `resume`, where the last passage that is final (closed) ended.

        `resume.mark` is the start of a block of lines, from which the file is read again, and `resume.skip` is the
        number of characters after it that are already in closed passages.
        """
        self._cutter = cutter
        self._starts = [(resume.mark, -resume.skip)]  # blocks' marks, and where each block begins in `_text`
        self._skip = resume.skip  # characters yet to come that are in passages closed earlier
        self._text = ""  # all that follows the last closed passage
        self._line = resume.mark.line  # on which `_text` begins
        self._place = (resume.mark.outline or Outline()).place  # of the section in which `_text` begins
        # For subtitles, the time at which each pending line is said, by its number.
        self._cues: dict[int, float] = {}
        # In a chat, the messages of `_text`.
        self._messages = moved([resume.mark.message], -resume.skip) if resume.mark.message else []
        # The ends and places of the passages in `_text`, which later text may still change.
        self._open: list[tuple[Cut, Place]] = []

    @property
    def resume(self) -> Resume:
        """Return the point from which a later run should read on: the end of the last closed passage."""
        mark, at = self._starts[0]
        return Resume(mark, -at)

    def feed(self, block: Block) -> list[Passage]:
        """Take in the next block, and return the passages that it closes.

        A block is some consecutive lines of the file. A passage is closed once no later text can change it. The open
        ones after those stay pending, and are cut again with the next block. A place says where a passage lies, such
        as under which headings.
        """
        # A file's first block may bring a place with it, such as a table's title.
        if not block.start.offset and block.start.outline:
            self._place = block.start.outline.place
        block_start = len(self._text) - self._skip
        self._starts.append((block.start, block_start))
        skipped = min(self._skip, len(block.text))
        self._skip -= skipped
        self._line += block.text.count("\n", 0, skipped)
        self._text += block.text[skipped:]
        self._cues |= block.cues
        self._messages += moved(block.messages, block_start)

        places = {0: block.place or self._place}  # by where each section starts in `_text`
        for section in block.sections:
            places[max(0, block_start + section.start)] = section.place
        cuts = list(self._cuts(places, block_start + block.settled, block))
        closed = [(cut, place) for cut, place in cuts if cut.closed]
        passages = list(self._passages(closed))
        taken = closed[-1][0].end if closed else 0
        self._open = [(cut._replace(end=cut.end - taken), place) for cut, place in cuts[len(closed) :]]
        self._place = places[max(places)]
        self._drop(taken)
        return passages

    def _drop(self, length: int) -> None:
        """Discard the first `length` characters of the pending text, with their subtitle times and block marks.

        A mark is the point in the file at which a block of lines starts. That of the block in which the remaining
        text begins is kept, since reading would resume there.
        """
        self._line += self._text.count("\n", 0, length)
        self._text = self._text[length:]
        self._cues = {line: time for line, time in self._cues.items() if line >= self._line}
        self._messages = from_offset(self._messages, length)
        self._starts = [(mark, at - length) for mark, at in self._starts]
        while len(self._starts) > 1 and self._starts[1][1] <= 0:
            del self._starts[0]

    def open_passages(self) -> list[Passage]:
        """Return the passages after the last closed one. Text that is appended later may change them."""
        return list(self._passages(self._open))

    def _cuts(self, places: dict[int, Place], settled: int, block: Block) -> Iterator[tuple[Cut, Place]]:
        """Yield each cut of the pending text with its section's place.

        `places` maps the offset at which each section starts to its place. Each section is cut by itself, so that no
        passage runs from one into the next. Text before offset `settled` can no longer change.
        A cut is the end of a passage, and is closed if it is final. A place holds a section's headings or its page.
        A `block` with a place of its own is a complete part of a document, so all its cuts are closed.
        """
        ends = [*list(places)[1:], None]
        for (start, place), end in zip(places.items(), ends, strict=True):
            # An unfinished line may yet prove to start no section, so it doesn't end the one before it.
            is_ended = block.place is not None or (end is not None and block.is_whole)
            for cut in self._cutter.cut(self._text[start:end], settled - start, preface_of(place)):
                yield Cut(start + cut.end, cut.tokens, cut.closed or is_ended), place

    def _passages(self, cuts: list[tuple[Cut, Place]]) -> Iterator[Passage]:
        """Yield the passages that these cuts make of the pending text. One of bare numbers is marked as generated.

        A cut is a passage's end, and its place says where it lies, such as under which headings. Generated text gets
        no vector. In subtitles, the times in `_cues` become the place.
        """
        for passage, place, start in _placed_passages(self._text, self._line, cuts):
            if self._messages:
                place = replace(place, messages=messages_within(self._messages, start, passage.text))
            if not place.generated and is_bare_numbers(passage.text, place.in_table):
                place = replace(place, generated=True)
            if self._cues or place != _NOWHERE:
                passage = passage._replace(place=place_of(passage.line, passage.text, self._cues, place))
            yield passage


def all_passages(blocks: Iterable[Block], cutter: Cutter) -> Iterator[Passage]:
    """Cut a whole file's blocks into passages, including the open ones at its end."""
    stream = PassageStream(cutter, Resume())
    for block in blocks:
        yield from stream.feed(block)
    yield from stream.open_passages()


def passages_of(whole: str, line: int, cuts: list[Cut]) -> Iterator[Passage]:
    """Return the passages that the cuts make of a text that starts on that line."""
    return (passage for passage, _, _ in _placed_passages(whole, line, [(cut, _NOWHERE) for cut in cuts]))


def _placed_passages(whole: str, line: int, cuts: list[tuple[Cut, Place]]) -> Iterator[tuple[Passage, Place, int]]:
    """Yield each cut's passage, without the blank lines around it, its place and its offset. A blank cut gives none.

    A cut is the offset at which a passage ends in the text `whole`, which starts on `line`. Its place, such as its
    headings, is passed through.
    """
    start = 0
    for cut, place in cuts:
        text = whole[start : cut.end]
        first_line_start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
        trimmed = text[first_line_start:].rstrip()
        if trimmed:
            passage = Passage(trimmed, line + text.count("\n", 0, first_line_start), cut.tokens, None)
            yield passage, place, start + first_line_start
        start = cut.end
        line += text.count("\n")


def preface_of(place: Place) -> str:
    """Return the line that the encoder reads before a passage, such as "Guide > Setup", or "" if there is none.

    It lists the place's labels and headings. If they don't all fit, the outermost are dropped.
    """
    parts = [*(label for label in reversed(place.labels) if label not in place.headings), *place.headings]
    while len(parts) > 1 and len(" > ".join(parts).encode()) > _PREFACE_BYTES:
        del parts[0]
    if not parts:
        return ""
    return " > ".join(parts).encode()[:_PREFACE_BYTES].decode(errors="ignore") + "\n"


def place_of(line: int, text: str, cues: dict[int, float], part: Place | None) -> Place | None:
    """Return the place of a passage that starts on `line`, or None if there is nothing to say beyond its lines.

    `cues` maps the numbers of subtitle lines to their times. If it has any of the passage's lines, the place has those
    times. The rest of it is `part`, the place of the section or page that holds the passage.
    """
    times = [cues.get(line + n) for n in range(text.count("\n") + 1)] if cues else []
    if any(time is not None for time in times):
        return replace(part or _NOWHERE, times=tuple(times))
    return part if part != _NOWHERE else None


def location_of(path: str, passage: Passage, focus: int = 0, format: Format = PLAIN) -> Location:
    """Build a passage's location. `focus` is an offset in its text, on its best line, and `format` is the file's.

    A location is what a hit tells the user: the path and lines, and any page, headings, subtitle time or mail
    headers.
    """
    place = passage.place or Place()
    mail = envelope_at(place, focus) or Envelope()
    if place.format:
        format = BY_NAME[place.format]
    lines_before = passage.text.count("\n", 0, focus)
    line = passage.line + lines_before
    # A line with no time takes that of the next line that has one, or else that of the last.
    times = (*place.times[lines_before:], *reversed(place.times))
    return Location(
        path=path,
        start_line=passage.line,
        end_line=passage.last_line,
        line=line,
        member=place.member,
        page=place.page,
        unit=format.unit if place.page else None,
        printed_page=place.printed_page,
        sheet=place.sheet or None,
        headings=place.headings,
        time=next((time for time in times if time is not None), None),
        extracted=bool(place.format) or format.is_extracted,
        # This is the line's number within its member, which is a file inside an archive.
        member_line=None if place.shift is None else line - place.shift,
        subject=mail.subject or None,
        sender=mail.sender or None,
        date=None if mail.date is None else datetime.fromtimestamp(mail.date, UTC).isoformat(),
    )
