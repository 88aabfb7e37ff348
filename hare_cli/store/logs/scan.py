"""Reads a log's new lines, and makes an entry for each record. Every line of a large log comes here."""

from array import array
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from hare_cli.logs.formats import Formats
from hare_cli.logs.grouping import LineKinds, OpenRecord
from hare_cli.logs.records import fields_of
from hare_cli.logs.timestamps import NO_TIME, WrittenTime, written_time
from hare_cli.logs.values import values_of
from hare_cli.logs.wording import is_an_outcome, with_zeros, wording_of
from hare_cli.types import Level

from .entries import ENTRY, Entries, Wording

# Past so many wordings, a new one keeps only its first words and its outcomes. Past twice as many, only its level.
MOST_WORDINGS = 20_000
_FIRST_WORDS = 2
_MOST_FIELDS = 200  # of one wording
_CACHED_SHAPES = 50_000
_MOST_NOTATIONS = 12


class Scanner:
    """Groups lines into records, and notes each one's line, wording and time."""

    def __init__(self, formats: Formats, wordings: Sequence[Wording], last_time: WrittenTime | None) -> None:
        """Go on with a log's `wordings`. A record with no time takes that of the one before, which is `last_time`."""
        self.wordings = list(wordings)
        self.is_day_first = False
        self._kinds = LineKinds(formats)
        self._numbers = {(wording.text, wording.level): number for number, wording in enumerate(wordings)}
        self._number_by_shape: dict[str, int] = {}
        self._times = _TimeFinder()
        self._time = last_time or WrittenTime(0.0, NO_TIME)
        self._open: OpenRecord | None = None
        # These are the entries' fields, in the order of ENTRY.
        self._columns = (array("I"), array("I"), array("d"), array("B"))

    def add(self, first: int, lines: Sequence[str]) -> None:
        """Take the log's next lines, of which the first has that number."""
        for number, line in enumerate(lines, first):
            shape, kind = self._kinds.of(line)
            if self._open:
                if self._open.add_if_it_belongs(line, kind):
                    continue
                self._close(self._open)
            self._open = OpenRecord(number, [line], shape, kind) if line and not line.isspace() else None

    def finish(self) -> Entries:
        """Close the last record, and return the entries of all that were read."""
        if self._open:
            self._close(self._open)
        entries = np.empty(len(self._columns[0]), ENTRY)
        for name, column in zip(ENTRY.names or (), self._columns, strict=True):
            entries[name] = column
        return entries

    def _close(self, record: OpenRecord) -> None:
        shape = record.shape
        wording = self._number_by_shape.get(shape)
        if wording is None:
            if len(self._number_by_shape) > _CACHED_SHAPES:
                self._number_by_shape.clear()
            wording = self._number_of_wording(record)
            self._number_by_shape[shape] = wording
        time = self._times.time_of(record)
        if time:
            self._time = time
            if time.is_day_first:
                self.is_day_first = True
        lines, wordings, seconds, missing = self._columns
        lines.append(record.line)
        wordings.append(wording)
        seconds.append(self._time.seconds)
        missing.append(self._time.missing)

    def _number_of_wording(self, open_record: OpenRecord) -> int:
        """Return the number of a record's wording. Add the wording if it is new, and any fields that are new to it."""
        record = open_record.so_far()
        fields, rest = record.parts()
        values = values_of(record)
        key = self._within_the_limit(wording_of(fields, rest), fields.level)
        number = self._numbers.setdefault(key, len(self.wordings))
        if number == len(self.wordings):
            self.wordings.append(Wording(*key, fields.program, tuple(values.get("status", ())), frozenset()))
        known = self.wordings[number]
        if not known.fields.issuperset(values) and len(known.fields) < _MOST_FIELDS:
            self.wordings[number] = replace(known, fields=known.fields.union(values))
        return number

    def _within_the_limit(self, text: str, level: Level | None) -> tuple[str, Level | None]:
        """Shorten a new wording if the log has too many already."""
        if (text, level) in self._numbers or len(self.wordings) < MOST_WORDINGS:
            return text, level
        words = text.split()
        text = " ".join([*words[:_FIRST_WORDS], "…", *filter(is_an_outcome, words[_FIRST_WORDS:])])
        return text if (text, level) in self._numbers or len(self.wordings) < 2 * MOST_WORDINGS else "…", level


class _TimeFinder:
    """Finds records' times without taking each line apart. Lines of one shape write theirs in one notation."""

    def __init__(self) -> None:
        # By shape, each notation with its digits as zeros, and the formats by which it is read.
        self._notations: dict[str, list[tuple[str, tuple[str, ...]]]] = {}

    def time_of(self, record: OpenRecord) -> WrittenTime | None:
        line = record.lines[0]
        if not record.kind.has_time:
            return _time_of_a_long_object(record) if len(record.lines) > 1 and line.strip() == "{" else None
        zeros = with_zeros(line)
        for notation, time_formats in self._notations.get(record.first_shape, ()):
            start = _place_of(notation, zeros)
            if start >= 0:
                return written_time(line[start : start + len(notation)], time_formats)
        fields = fields_of(line, record.kind.formats)
        if not fields.time:
            return None
        notation = with_zeros(fields.time)
        start = _place_of(notation, zeros)
        if start >= 0 and line.startswith(fields.time, start) and not _is_in_doubt(notation, zeros):
            if len(self._notations) > _CACHED_SHAPES:
                self._notations.clear()
            notations = self._notations.setdefault(record.first_shape, [])
            if len(notations) < _MOST_NOTATIONS:
                notations.append((notation, fields.time_formats))
                notations.sort(key=lambda known: -len(known[0]))  # A shorter one may be the start of a longer one.
        return written_time(fields.time, fields.time_formats)


def _place_of(notation: str, zeros: str) -> int:
    """Return where a line with its digits as zeros has a notation that is no part of a longer number, or else -1."""
    start = zeros.find(notation)
    end = start + len(notation)
    return -1 if zeros[start - 1 : start] == "0" or zeros[end : end + 1] == "0" else start


def _is_in_doubt(notation: str, zeros: str) -> bool:
    """Say whether a notation is a bare number that could as well be some other number of its line."""
    return ":" not in notation and not zeros.startswith(notation) and zeros.count(notation) > 1


def _time_of_a_long_object(record: OpenRecord) -> WrittenTime | None:
    fields, _ = record.so_far().parts()
    return written_time(fields.time, fields.time_formats) if fields.time else None
