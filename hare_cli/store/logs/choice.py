"""Chooses a log's records by their times, their fields and their words, and reads as few of them as it can."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hare_cli.logs.grouping import Record
from hare_cli.logs.timestamps import Calendar
from hare_cli.queries.fields import FieldTest
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.times import Period
from hare_cli.queries.tokens import squeezed

from .entries import Numbers, Wording
from .index import LogIndex

_FIRST_BATCH = 500  # records. When the newest are read first, each later batch is twice as large.
_RECORDS_BETWEEN_CHECKS = 1000
_DAY_SECONDS = 86400


def calendar_of(logs: Sequence[LogIndex], zone: tzinfo, may_be_past: bool = True) -> Calendar:
    """Return the calendar by which a user's time with no day, such as 18:05, is read for these logs.

    It is today's, unless the logs ended over a day ago. If it `may_be_past`, it is then that of their last record.
    """
    now = time.time()
    latest = max((float(log.times(zone).max()) for log in logs if log.has_times), default=now)
    if may_be_past and abs(now - latest) > _DAY_SECONDS:
        return Calendar(zone, latest)
    return Calendar(zone, max(now, min(latest, now + _DAY_SECONDS)))  # A log from another zone can be ahead.


def absent_from(logs: Sequence[LogIndex], fields: Sequence[FieldTest]) -> list[str]:
    """Name the fields that no record of these logs has. Finding nothing then says nothing of what happened."""
    return [field.name for field in fields if not any(field.name in log.field_names for log in logs)]


class RecordChoice(NamedTuple):
    """What a record must be like."""

    zone: tzinfo
    period: Period = Period()
    fields: Sequence[FieldTest] = ()
    words: LiteralQuery | None = None  # It must have all of these, and none that they exclude.
    alternatives: Sequence["RecordChoice"] = ()  # If there are any, it must pass one of these instead.

    def numbers_in(self, log: LogIndex, check: Callable[[], None]) -> Numbers:
        """Return the numbers of the records that pass, in order. `check` is called as it reads, and may raise."""
        passing, doubtful = self.without_reading(log)
        passing[[number for number, _ in self._passing(log, np.flatnonzero(doubtful), check)]] = True
        return np.flatnonzero(passing)

    def newest_in(self, log: LogIndex, check: Callable[[], None]) -> Iterator[tuple[int, Record]]:
        """Yield the records that pass, each with its number, from the end of the file backwards."""
        passing, doubtful = self.without_reading(log)
        numbers = np.flatnonzero(passing | doubtful)
        size = _FIRST_BATCH
        while len(numbers):
            yield from reversed(list(self._passing(log, numbers[-size:], check)))
            numbers = numbers[:-size]
            size *= 2

    def without_reading(self, log: LogIndex) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Say of each record whether its entry shows that it passes, and whether it has to be read to tell."""
        if self.alternatives:
            passes_one, may_pass_one = np.logical_or.reduce([each.without_reading(log) for each in self.alternatives])
            return passes_one, may_pass_one & ~passes_one
        in_time = np.ones(len(log), bool)
        if self.period != Period():
            times = log.times(self.zone)
            in_time = (times >= self.period.start) & (times < self.period.end)
        if not self.fields and not self.words:
            return in_time, np.zeros(len(log), bool)
        verdicts = [self._verdict_on(wording) for wording in log.head.wordings]
        passing = np.array([verdict is True for verdict in verdicts], bool)
        doubtful = np.array([verdict is None for verdict in verdicts], bool)
        wordings = log.entries["wording"]
        return in_time & passing[wordings], in_time & doubtful[wordings]

    def _verdict_on(self, wording: Wording) -> bool | None:
        """Say whether all the records with a wording pass, or none does. Return None if they may differ."""
        verdict = None if self.words else True
        for field in self.fields:
            if field.name not in wording.fields:
                return False
            values: list[str] = [wording.level or ""] if field.name == "level" else list(wording.statuses)
            if not field.is_settled_by(wording.text, values):
                verdict = None
            elif not field.passes(values):
                return False
        return verdict

    def _passing(self, log: LogIndex, numbers: Numbers, check: Callable[[], None]) -> Iterator[tuple[int, Record]]:
        """Read some records, and yield those that have the fields and the words."""
        needles = [field.value_needle for field in self.fields]
        if self.words:
            needles += [phrase.needle for phrase in (*self.words.needed, *self.words.words)]
        for count, (number, record) in enumerate(log.records(numbers, list(filter(None, needles)))):
            if count % _RECORDS_BETWEEN_CHECKS == 0:
                check()
            if self.passes(record):
                yield number, record

    def passes(self, record: Record) -> bool:
        """Say whether a record has the fields and the words. Its time isn't looked at."""
        if self.alternatives:
            return any(choice.passes(record) for choice in self.alternatives)
        text = record.text
        squeezed_text = squeezed(text)
        if self.words:
            return self.words.has_all_words(text, squeezed_text) and self.words.allows(text, squeezed_text, record)
        return all(field.is_met(text, squeezed_text, record) for field in self.fields)
