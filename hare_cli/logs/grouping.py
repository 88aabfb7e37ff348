"""Groups a log's lines into records: a line with its stack trace, or with the rest of its message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from hare_cli.words.folding import without_codes

from .formats import Formats
from .jargon import tells_of_failure
from .levels import is_trouble
from .outcomes import outcomes_in
from .records import Fields, fields_of, with_second_line
from .speech import speech_in
from .traces import is_a_frame, is_of_a_trace, names_an_exception
from .wording import Shapes, shape_of

LONGEST_RECORD = 1000  # lines
_PYTHON_TRACEBACK = "Traceback (most recent call last):"
_CACHED_SHAPES = 20_000
_LONGEST_SHAPE = 1000
_A_WORD = re.compile(r"[^\W\d_]+").fullmatch


class LineKind(NamedTuple):
    """What all lines of one shape have in common."""

    speech: int  # from -2 for what is surely a log's line, to 2 for what is surely speech
    has_time: bool
    has_header: bool
    is_object: bool
    is_trouble: bool
    is_a_frame_with_a_header: bool  # as when syslog or Docker puts its own before each line of a trace
    formats: Formats  # its own, and then that of any line that it wraps
    can_differ: bool  # Its level, status or duration is a number or a sign that its shape doesn't show.

    @classmethod
    def of(cls, line: str, formats: Formats) -> Self:
        """Classify a line by what decides whether it is speech, starts a log record or continues one."""
        fields = fields_of(line, formats)
        level_fields = {"priority", *(format.entry.level_field for format in fields.formats)} - {"status"}
        status = _status_of(fields)
        has_a_hidden_status = bool(status) and not any(outcome.value == status for outcome in outcomes_in(line))
        has_a_hidden_level = any(name in level_fields and not _A_WORD(value) for name, value in fields.named)
        return cls(
            speech=speech_in(line, fields),
            has_time=bool(fields.time),
            has_header=fields.has_header,
            is_object=fields.is_object,
            is_trouble=is_trouble(fields.level) or tells_of_failure(fields.message[:500]),
            is_a_frame_with_a_header=bool(fields.time) and is_of_a_trace(fields.message),
            formats=fields.formats,
            can_differ=has_a_hidden_level or has_a_hidden_status or fields.is_slow is not None,
        )


def _status_of(fields: Fields) -> str:
    """Return the status that a line's format names, if it is a number."""
    return next((value for name, value in fields.named if name == "status" and not _A_WORD(value)), "")


class LineKinds:
    """Classifies one stream's lines. That is slow, so it is done once for each shape."""

    def __init__(self, formats: Formats) -> None:
        self._formats = formats
        self._shapes = Shapes()
        self._kinds: dict[str, LineKind] = {}

    def of(self, line: str) -> tuple[str, LineKind]:
        """Return a line's shape, which is the same for lines that differ only in their numbers, and its kind."""
        # A shape has no numbers or punctuation, so it doesn't show whether there was a time or a bracket.
        first = line[:1]
        shape = ("0" if first.isdigit() else first) + self._shapes.of(line)
        if len(shape) > _LONGEST_SHAPE:
            shape = str(hash(shape))
        kind = self._kinds.get(shape) or self._learn(shape, line)
        if kind.can_differ:
            fields = fields_of(line, kind.formats)
            shape = f"{shape}|{fields.level}|{_status_of(fields)}|{fields.is_slow}"
            kind = self._kinds.get(shape) or self._learn(shape, line)
        return shape, kind

    def _learn(self, shape: str, line: str) -> LineKind:
        if len(self._kinds) > _CACHED_SHAPES:
            self._kinds.clear()
        self._kinds[shape] = LineKind.of(line, self._formats)
        return self._kinds[shape]


@dataclass(slots=True, eq=False)
class Record:
    """A line with its stack trace or continuation, or one object."""

    line: int
    text: str
    shape: str  # the same for records that differ only in their numbers
    rest: tuple[str, ...] = ()  # what its further lines say
    formats: Formats = ()  # those that its first line is in

    @property
    def end_line(self) -> int:
        return self.line + self.text.count("\n")

    def parts(self) -> tuple[Fields, Sequence[str]]:
        """Return the time, level and message of its header, and what its further lines say.

        JSON that is spread over several lines is one object. A record with a stack trace and no level is an error.
        """
        first, _, further = self.text.partition("\n")
        if first.strip() == "{":
            whole = fields_of(self.text.rstrip(","), self.formats)
            if whole.is_object:
                return whole, ()
        fields = with_second_line(fields_of(first, self.formats), further.partition("\n")[0])
        if not fields.level and any(map(is_a_frame, self.rest)):
            fields = fields._replace(level="error")
        return fields, self.rest


@dataclass(slots=True)
class OpenRecord:
    """A record that may gain lines."""

    line: int
    lines: list[str]
    first_shape: str  # that of its first line
    kind: LineKind
    rest: list[str] = field(default_factory=list)  # what its further lines say
    in_trace: bool = False
    in_details: bool = False  # Its last line is one that its format attaches, such as PostgreSQL's DETAIL.
    awaits_exception: bool = False  # It is in a Python traceback, whose last line names the exception.

    def __post_init__(self) -> None:
        self.awaits_exception = _PYTHON_TRACEBACK in self.lines[0]

    @property
    def shape(self) -> str:
        """Return a cache key that is shared by records that differ only in their numbers and stack frames."""
        lines = [*self.rest, *self.lines[1:2]] if self.kind.formats and self.kind.formats[0].second_line else self.rest
        if not lines:
            return self.first_shape
        return str(hash((self.first_shape, *(shape_of(line) for line in lines if not is_a_frame(line)))))

    def so_far(self) -> Record:
        text = "\n".join(self.lines).rstrip() if len(self.lines) > 1 else self.lines[0]
        return Record(self.line, text, self.shape, tuple(self.rest), self.kind.formats)

    def add_if_it_belongs(self, line: str, kind: LineKind) -> bool:
        """Add a line to this log record if it continues it, as a stack trace does, and say whether it did.

        A JSON or logfmt line is a record by itself, and a line with its own time usually starts a new one. An added
        line also updates `rest`, the further lines' messages, and whether the record is inside a trace.
        """
        if len(self.lines) >= LONGEST_RECORD:
            return False
        if self.kind.formats and self._add_by_its_format(line, kind):
            return True
        if (self.kind.is_object or kind.is_object) and not _are_wrapped_alike(self.kind, kind):
            return False
        # Inside JSON that is spread over several lines, a time is a value and no header.
        if kind.has_time and self.lines[0].strip() == "{":
            kind = kind._replace(has_time=False)
        if kind.has_time and not (kind.is_a_frame_with_a_header or self.awaits_exception):
            return False
        said = fields_of(line, kind.formats).message if kind.has_time else without_codes(line).rstrip()
        if not self._has_a_place_for(said, kind):
            return False
        # A Python traceback with a time on each line gives `rest` only its exception.
        if said.strip() and (not kind.has_time or not self.awaits_exception or names_an_exception(said)):
            self.rest.append(said)
        # A Python traceback goes on while its lines are indented. A header hides the indent, so that is inferred.
        is_indented = said[:1] in " \t" or (kind.has_time and not names_an_exception(said))
        self.awaits_exception = said.endswith(_PYTHON_TRACEBACK) or (self.awaits_exception and is_indented)
        if is_a_frame(said):
            self.in_trace = True
        self.lines.append(line)
        return True

    def _add_by_its_format(self, line: str, kind: LineKind) -> bool:
        """Add a line if the record's format says that it belongs to it, and say whether it does."""
        format = self.kind.formats[-1]
        if not (format.continues or format.second_line or format.entry.has_body):
            return False
        is_wrapped = len(self.kind.formats) > 1
        is_a_detail = format.continues and (format.continues.search if is_wrapped else format.continues.match)(line)
        if is_a_detail or (self.in_details and line[:1] == "\t"):
            self.in_details = True
        elif format.second_line and len(self.lines) == 1 and format.second_line.match(line):
            self.kind = self.kind._replace(is_trouble=self.kind.is_trouble or kind.is_trouble)
        elif format.entry.has_body and format not in kind.formats:
            self.in_details = False
            self.rest.append(line)
        else:
            return False
        self.lines.append(line)
        return True

    def _has_a_place_for(self, said: str, kind: LineKind) -> bool:
        """Say whether a line can continue this log record, as part of its stack trace, its JSON or its message.

        `said` is the line without any header. A record `is_trouble` if its level or its words tell of failure, and
        `awaits_exception` inside a Python traceback, until the last line names the exception.
        """
        first = self.lines[0]
        if first.strip() == "{":  # an object over several lines, which ends where a brace is indented as its first was
            return not self.lines[-1].startswith(first.rstrip().replace("{", "}")) and said[:1] in " \t}"
        if kind.has_time:
            if self.awaits_exception:  # Each frame has one line of code under it.
                return is_a_frame(said) or names_an_exception(said) or 'File "' in self.lines[-1]
            return self.kind.is_trouble or self.in_trace
        if not said.strip():
            return self.in_trace or self.kind.is_trouble
        if self.awaits_exception:
            return said[0] in " \t" or not kind.has_header or names_an_exception(said)
        if said.endswith(_PYTHON_TRACEBACK):  # An uncaught exception can follow any record, and may not be its.
            is_announced = bool(self.rest) and self.rest[-1].endswith(":")
            return is_announced or (self.kind.is_trouble and not self.in_trace)
        if is_of_a_trace(said):
            return True
        if said[0] in " \t":
            return self._has_a_place_for_indented(said)
        return self._has_a_place_for_unindented(said, kind)

    def _has_a_place_for_indented(self, said: str) -> bool:
        """Say whether an indented line continues this log record. A stack frame always does.

        Any other line does if the record has a header, tells of trouble, is in a trace or ends its first line with a
        colon or a bracket. It doesn't if that first line is indented too and has no time, since then all may be.
        """
        if is_a_frame(said):
            return True
        is_indented_too = self.lines[0][0] in " \t" and not self.kind.has_time
        if is_indented_too:
            return False
        return self.kind.has_header or self.kind.is_trouble or self.in_trace or self._announces_more()

    def _has_a_place_for_unindented(self, said: str, kind: LineKind) -> bool:
        """Say whether an unindented line can be the second line of this log record.

        The record must have a header, no further lines yet, and not start with an exception. The line must then name
        the exception behind the record's trouble, or have no header and follow a colon or an opening bracket.
        """
        if self.rest or not self.kind.has_header or names_an_exception(self.lines[0]):
            return False
        if names_an_exception(said) and self.kind.is_trouble:
            return True
        return self._announces_more() and not kind.has_header

    def _announces_more(self) -> bool:
        """Say whether the record's first line ends with a colon or an opening bracket."""
        first = self.lines[0]
        return first.rstrip().endswith((":", "{", "[")) and first.strip() != "["


def _are_wrapped_alike(first: LineKind, later: LineKind) -> bool:
    """Say whether two lines are plain text inside one kind of object, as in Docker's log. They can be one record."""
    return len(first.formats) == 1 and first.formats[0].entry.wraps and later.formats == first.formats


def records_in(lines: Sequence[str], first: int, kinds: LineKinds) -> list[Record]:
    """Group lines, of which the first has that number, into records. Blank lines between records are dropped."""
    records: list[OpenRecord] = []
    is_open = False
    for number, line in enumerate(lines, first):
        shape, kind = kinds.of(line)
        if is_open and records[-1].add_if_it_belongs(line, kind):
            continue
        is_open = bool(line.strip())
        if is_open:
            records.append(OpenRecord(number, [line], shape, kind))
    return [record.so_far() for record in records]
