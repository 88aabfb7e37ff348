"""Holds a stream's latest log record, which may be handed on and then gain more lines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from hare_cli.logs.formats import Formats
from hare_cli.logs.grouping import LineKind, OpenRecord
from hare_cli.logs.wording import shape_of

from .masking import LineWithSecrets, masked
from .units import LogRecord


@dataclass(slots=True)
class HeldRecord(OpenRecord):
    """A record that may gain lines, with what has been handed on of it."""

    given: LogRecord | None = None  # as it was last handed on
    given_lines: int = 0  # how many lines it had then

    def as_record(self) -> LogRecord | None:
        """Return the lines so far as a log record, or None if there are no new ones since this was last called.

        Blank lines don't count as new. The record links to the version that was returned before it.
        """
        lines = self.lines
        if len(lines) == self.given_lines or (self.given_lines and not "".join(lines[self.given_lines :]).strip()):
            return None
        text = "\n".join(lines).rstrip() if len(lines) > 1 else lines[0]
        formats = self.kind.formats
        masking = masking_of(self.line, lines, formats)
        self.given = LogRecord(self.line, text, self.shape, tuple(self.rest), formats, masking, self.given)
        self.given_lines = len(lines)
        return self.given


def masking_of(first: int, lines: list[str], formats: Formats) -> Callable[[], LogRecord] | None:
    """Return a function that makes these lines' record with its secrets masked, or None if they have no secrets.

    `first` is the number of the first line. A line that has secrets is a `LineWithSecrets`, which knows its masked
    form.
    """
    if LineWithSecrets not in map(type, lines):  # This runs for every record, and is quicker than `any`.
        return None
    return cache(partial(_record_of, first, [masked(line) for line in lines], formats))


def _record_of(first: int, masked_lines: list[str], formats: Formats) -> LogRecord:
    record = OpenRecord(first, masked_lines[:1], "", LineKind.of(masked_lines[0], formats))
    for line in masked_lines[1:]:
        if not record.add_if_it_belongs(line, LineKind.of(line, formats)):  # A mask can hide why it belongs.
            record.lines.append(line)
    whole = record.so_far()
    return LogRecord(first, whole.text, str(hash(shape_of(whole.text))), whole.rest, formats)
