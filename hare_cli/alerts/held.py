"""Decides which lines belong to the log record above them: its stack trace, or the rest of its message."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from hare_cli.logs.jargon import tells_of_failure
from hare_cli.logs.records import fields_of, is_a_frame, is_of_a_trace, names_an_exception
from hare_cli.logs.speech import speech_in
from hare_cli.logs.wording import shape_of
from hare_cli.words.folding import without_codes

from .masking import LineWithSecrets, masked
from .units import LogRecord

_LONGEST_RECORD = 1000  # lines
_PYTHON_TRACEBACK = "Traceback (most recent call last):"


class LineKind(NamedTuple):
    """What all lines of one shape have in common."""

    speech: int  # from -2 for what is surely a log's line, to 2 for what is surely speech
    has_time: bool
    has_header: bool
    is_object: bool
    is_trouble: bool
    is_a_frame_with_a_header: bool  # as when syslog or Docker puts its own before each line of a trace

    @classmethod
    def of(cls, line: str) -> Self:
        """Classify a line by what decides whether it is speech, starts a log record or continues one."""
        fields = fields_of(line)
        return cls(
            speech=speech_in(line, fields),
            has_time=bool(fields.time),
            has_header=fields.has_header,
            is_object=fields.is_object,
            is_trouble=fields.level in ("warning", "error", "fatal") or tells_of_failure(fields.message[:500]),
            is_a_frame_with_a_header=bool(fields.time) and is_of_a_trace(fields.message),
        )


@dataclass(slots=True)
class OpenRecord:
    """A record that may gain lines."""

    line: int
    lines: list[str]
    shape: str
    kind: LineKind
    rest: list[str] = field(default_factory=list)  # what its further lines say
    in_trace: bool = False
    awaits_exception: bool = False  # It is in a Python traceback, whose last line names the exception.
    given: LogRecord | None = None  # as it was last handed on
    given_lines: int = 0  # how many lines it had then

    def __post_init__(self) -> None:
        self.awaits_exception = _PYTHON_TRACEBACK in self.lines[0]

    def add_if_it_belongs(self, line: str, kind: LineKind) -> bool:
        """Add a line to this log record if it continues it, as a stack trace does, and say whether it did.

        A JSON or logfmt line is a record by itself, and a line with its own time usually starts a new one. An added
        line also updates `rest`, the further lines' messages, and whether the record is inside a trace.
        """
        if self.kind.is_object or kind.is_object or len(self.lines) >= _LONGEST_RECORD:
            return False
        # Inside JSON that is spread over several lines, a time is a value and no header.
        if self.lines[0].strip() == "{":
            kind = kind._replace(has_time=False)
        if kind.has_time and not (kind.is_a_frame_with_a_header or self.awaits_exception):
            return False
        said = fields_of(line).message if kind.has_time else without_codes(line).rstrip()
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

    def as_record(self) -> LogRecord | None:
        """Return the lines so far as a log record, or None if there are no new ones since this was last called.

        Blank lines don't count as new. The record links to the version that was returned before it, and has a `shape`,
        a cache key that is shared by records that differ only in their numbers and stack frames.
        """
        lines = self.lines
        shape = self.shape
        if len(lines) == self.given_lines or (self.given_lines and not "".join(lines[self.given_lines :]).strip()):
            return None
        if self.rest:
            shape = str(hash((shape, *(shape_of(line) for line in self.rest if not is_a_frame(line)))))
        text = "\n".join(lines).rstrip() if len(lines) > 1 else lines[0]
        self.given = LogRecord(self.line, text, shape, tuple(self.rest), masked_record(self.line, lines), self.given)
        self.given_lines = len(lines)
        return self.given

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


def masked_record(first: int, lines: list[str]) -> LogRecord | None:
    """Return the record that these lines make once their secrets are masked, or None if they have no secrets.

    `first` is the number of the first line. A line that has secrets is a `LineWithSecrets`, which knows its masked
    form.
    """
    if LineWithSecrets not in map(type, lines):  # This runs for every record, and is quicker than `any`.
        return None
    masked_lines = [masked(line) for line in lines]
    rest = []  # what the further lines say, without their headers and terminal escapes
    for line in masked_lines[1:]:
        fields = fields_of(line) if line[:1] not in " \t" else None
        said = fields.message if fields and fields.time else without_codes(line).rstrip()
        if said:
            rest.append(said)
    text = "\n".join(masked_lines)
    if len(lines) > 1:
        text = text.rstrip()
    return LogRecord(first, text, str(hash(shape_of(text))), tuple(rest))
