"""Turns a stream's lines into records or sentences as they come. What it holds decides which, and not its name."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hare_cli.text.folding import without_codes
from hare_cli.text.records import Fields, fields_of, is_a_frame, is_of_a_trace, names_an_exception
from hare_cli.text.speech import said_in, sentences, speech_in
from hare_cli.text.wording import shape_of

from .jargon import tells_of_failure
from .units import Record, Sentence, Talk, Unit

# How long a record waits for more lines. One that tells of trouble often has a trace to come.
_ROUTINE_SECONDS, _TROUBLE_SECONDS = 0.1, 0.4
UNFINISHED_SECONDS = 0.6  # for a line with no end yet
_LONGEST_RECORD = 1000  # lines
_SUREST = 4  # No run of lines makes a stream so surely speech, or a log, that a few can't change that.
_PYTHONS = "Traceback (most recent call last):"
_CACHED_SHAPES, _LONGEST_SHAPE = 20_000, 1000


class _Kind(NamedTuple):
    """What all lines of one shape have in common."""

    speech: int
    has_time: bool
    has_header: bool
    is_object: bool
    is_trouble: bool
    is_a_frame_with_a_header: bool  # as when syslog or Docker puts its own before each line of a trace


@dataclass(slots=True)
class _Held:
    """A record that may gain lines."""

    line: int
    lines: list[str]
    shape: str
    kind: _Kind
    rest: list[str] = field(default_factory=list)
    in_trace: bool = False
    awaits_exception: bool = False  # Python names it last.
    given: Record | None = None
    given_lines: int = 0


@dataclass
class _Open:
    """A last line that is read again until it is whole."""

    line: int
    old: int = 0  # characters that were there before following began
    given: dict[int, Unit] = field(default_factory=dict)  # by where they start


class Splitter:
    def __init__(self) -> None:
        self._kinds: dict[str, _Kind] = {}
        self._speech, self._talk = 0, Talk()
        self._held: _Held | None = None
        self._open = _Open(0)
        self._fed_at = time.monotonic()

    @property
    def waiting_from(self) -> int | None:
        """The first line that it has, and may yet give."""
        return self._held.line if self._held else None

    def feed(self, first: int, lines: Sequence[str], cues: Mapping[int, float] | None, is_old: bool) -> Iterator[Unit]:
        """Whole lines. With `cues` they are subtitles. Old ones give only context."""
        self._fed_at = time.monotonic()
        for number, line in enumerate(lines, first):
            shape, kind = self._kind_of(line)
            self._speech = _SUREST if cues is not None else max(-_SUREST, min(_SUREST, self._speech + kind.speech))
            if (held := self._held) and number != self._open.line and self._carries_on(held, line, kind):
                continue
            if held:
                self._held = None
                if record := self._as_record(held):
                    yield record
            if self._is_speech(kind, self._speech) or cues is not None:
                yield from self._sentences(number, line, None, cues.get(number) if cues else None, is_old)
            elif line.strip() and not is_old:
                self._held = held = _Held(number, [line], shape, kind, awaits_exception=_PYTHONS in line)
                if number == self._open.line:
                    self._take_over_open_line(held)
            if number == self._open.line:
                self._open = _Open(0)

    def feed_unfinished(
        self, number: int, line: str, has_paused: bool, cue: float | None, is_old: bool
    ) -> Iterator[Unit]:
        """A last line that has no end yet."""
        if self._open.line != number:
            self._open = _Open(number)
        if is_old:
            self._open.old = len(line)
        shape, kind = self._kind_of(line)
        if cue is not None or self._is_speech(kind, self._speech + kind.speech):
            yield from self.flush()
            yield from self._sentences(number, line, not has_paused, cue, False)
        elif has_paused and line.strip() and len(line) > self._open.old:
            earlier = self._open.given.get(0)
            if earlier is None or earlier.text != line:
                yield from self.flush()
                self._open.given[0] = record = Record(number, line, shape)
                record.earlier = earlier if isinstance(earlier, Record) else None
                yield record

    def due(self) -> Iterator[Record]:
        """The last record, once its writer has paused. If it goes on after all, it is given again."""
        if held := self._held:
            wait = _TROUBLE_SECONDS if held.kind.is_trouble or held.rest else _ROUTINE_SECONDS
            if held.kind.is_object or time.monotonic() - self._fed_at >= wait:
                yield from self.flush()

    def flush(self) -> Iterator[Record]:
        if self._held and (record := self._as_record(self._held)):
            yield record

    @staticmethod
    def _is_speech(kind: _Kind, evidence: int) -> bool:
        return kind.speech > -2 and (evidence > 0 or kind.speech == 2)

    def _kind_of(self, line: str) -> tuple[str, _Kind]:
        # A shape has no numbers or punctuation, so it doesn't show whether there was a time or a bracket.
        shape = ("0" if (first := line[:1]).isdigit() else first) + shape_of(line)
        if len(shape) > _LONGEST_SHAPE:
            shape = str(hash(shape))
        if (kind := self._kinds.get(shape)) is None:
            if len(self._kinds) > _CACHED_SHAPES:
                self._kinds.clear()
            fields = fields_of(line)
            kind = self._kinds[shape] = _Kind(
                speech_in(line, fields),
                bool(fields.time),
                fields.has_header,
                fields.is_object,
                fields.level in ("warning", "error", "fatal") or tells_of_failure(fields.message[:500]),
                bool(fields.time) and is_of_a_trace(fields.message),
            )
        return shape, kind

    def _carries_on(self, held: _Held, line: str, kind: _Kind) -> bool:
        """If the line belongs to the held record, it is added."""
        if held.kind.is_object or kind.is_object or len(held.lines) >= _LONGEST_RECORD:
            return False
        if held.lines[0].strip() == "{":
            kind = kind._replace(has_time=False)
        if kind.has_time and not (kind.is_a_frame_with_a_header or held.awaits_exception):
            return False
        said = fields_of(line).message if kind.has_time else without_codes(line).rstrip()
        if not _belongs(held, said, kind):
            return False
        if said.strip() and (not kind.has_time or not held.awaits_exception or names_an_exception(said)):
            held.rest.append(said)
        is_indented = said[:1] in " \t" or (kind.has_time and not names_an_exception(said))
        held.awaits_exception = said.endswith(_PYTHONS) or (held.awaits_exception and is_indented)
        held.in_trace |= is_a_frame(said)
        held.lines.append(line)
        return True

    @staticmethod
    def _as_record(held: _Held) -> Record | None:
        """None if it has gained nothing since it was last given."""
        lines, shape = held.lines, held.shape
        if len(lines) == held.given_lines or (held.given_lines and not "".join(lines[held.given_lines :]).strip()):
            return None
        if held.rest:
            shape = str(hash((shape, *(shape_of(line) for line in held.rest if not is_a_frame(line)))))
        text = "\n".join(lines).rstrip() if len(lines) > 1 else lines[0]
        held.given = Record(held.line, text, shape, tuple(held.rest), earlier=held.given)
        held.given_lines = len(lines)
        return held.given

    def _take_over_open_line(self, held: _Held) -> None:
        earlier, line = self._open.given.get(0), held.lines[0]
        held.given = earlier if isinstance(earlier, Record) else None
        if len(line.rstrip()) <= self._open.old or (earlier and earlier.text.strip() == line.strip()):
            held.given_lines = 1

    def _sentences(
        self, number: int, line: str, may_grow: bool | None, cue: float | None, is_old: bool
    ) -> Iterator[Unit]:
        fields = fields_of(line) if line.lstrip().startswith("{") or "=" in line else Fields(line)
        _, speaker, clock = said_in(line, fields)
        was_open = self._open if self._open.line == number else _Open(number)
        for start, end in [(0, len(line))] if fields.is_object else sentences(line):
            text, earlier = line[start:end].strip(), was_open.given.get(start)
            if (may_grow and end == len(line)) or not text or (earlier and earlier.text == text):
                continue
            words = without_codes(text) if start else said_in(text, fields).words
            sentence = was_open.given[start] = Sentence(number, text, words, speaker, clock, self._talk, cue)
            sentence.is_old = is_old or len(line[:end].rstrip()) <= was_open.old
            sentence.earlier = earlier if isinstance(earlier, Sentence) else None
            yield sentence


def _belongs(held: _Held, said: str, kind: _Kind) -> bool:
    """`said` is the line without any header."""
    first = held.lines[0]
    if first.strip() == "{":  # an object over several lines, which ends where a brace is indented as its first was
        return not held.lines[-1].startswith(first.rstrip().replace("{", "}")) and said[:1] in " \t}"
    if kind.has_time:
        if held.awaits_exception:  # Each frame has one line of code under it.
            return is_a_frame(said) or names_an_exception(said) or 'File "' in held.lines[-1]
        return held.kind.is_trouble or held.in_trace
    if not said.strip():
        return held.in_trace or held.kind.is_trouble
    if held.awaits_exception:
        return said[0] in " \t" or not kind.has_header or names_an_exception(said)
    if said.endswith(_PYTHONS):  # An uncaught exception can follow any record.
        return (held.kind.is_trouble and not held.in_trace) or any(line.endswith(":") for line in held.rest[-1:])
    if is_of_a_trace(said):
        return True
    opens = first.rstrip().endswith((":", "{", "[")) and first.strip() != "["
    if said[0] in " \t":
        is_one_of_many = first[0] in " \t" and not held.kind.has_time
        return is_a_frame(said) or (
            not is_one_of_many and (held.kind.has_header or held.kind.is_trouble or held.in_trace or opens)
        )
    is_next = not held.rest and held.kind.has_header and not names_an_exception(first)
    return is_next and ((names_an_exception(said) and held.kind.is_trouble) or (opens and not kind.has_header))
