"""Which of a search's files are logs, and which of their records its times and its conditions on fields allow."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from hare_cli.files.skip import Skip
from hare_cli.logs.timestamps import Calendar, zone_named
from hare_cli.logs.values import COMMON_FIELDS
from hare_cli.queries.fields import FieldTest, field_conditions_in
from hare_cli.queries.phrases import phrase_pattern
from hare_cli.queries.syntax import Condition
from hare_cli.queries.times import Period, period_of
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.logs.cache import LogCache
from hare_cli.store.logs.choice import RecordChoice, absent_from, calendar_of
from hare_cli.store.logs.entries import Numbers
from hare_cli.store.logs.index import LogIndex, showing_progress
from hare_cli.store.logs.indexed import is_a_log, log_file_of, logs_in
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Row
from hare_cli.store.snapshot import PASSAGE_LINES
from hare_cli.system.job import Job
from hare_cli.types import Request, Span, When

from ..scope import Scope

_MOST_UNREAD_BYTES = 2 * 10**6  # A search reads no more than this into a log's index, unless its filters need that.
_MOST_SPANS = 200  # of lines, in all, that the store is asked to keep to


class LogScope:
    """The logs among the files that a search may draw on. Their indexes are opened only as they are needed."""

    def __init__(self, files: Catalogue, scope: Scope, cache: LogCache, request: Request, job: Job) -> None:
        """Start with all the records of the logs in `scope`, which has had every filter but those of time."""
        self._files = files
        self._scope = scope
        self._cache = cache
        self._zone_name = request.zone
        self._job = job
        self.period = Period()
        self.fields: list[FieldTest] = []
        self.formats = cache.formats
        self._indexes: dict[int, LogIndex | None] = {}  # by each file's number, as is the next
        self._numbers: dict[int, Numbers] = {}

    @cached_property
    def logs(self) -> list[FileRecord]:
        return [record for record in logs_in(self._files, self.formats) if self._scope.allows(record.doc)]

    @cached_property
    def docs(self) -> frozenset[int]:
        return frozenset(record.doc for record in self.logs)

    @cached_property
    def choice(self) -> RecordChoice:
        return RecordChoice(zone_named(self._zone_name), self.period, self.fields)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.fields) or self.period != Period()

    def holds(self, record: FileRecord) -> bool:
        return is_a_log(record, self.formats)

    def index_of(self, record: FileRecord, at_any_cost: bool = False) -> LogIndex | None:
        """Return the index of a log as it is now, or None if it can't be read or, unless that is needed, isn't made."""
        if record.doc not in self._indexes:
            file = log_file_of(record)
            known = self._cache.last_known(file)
            log = None
            with suppress(OSError, Skip):
                unread = max(record.size, os.path.getsize(record.path)) - known.size
                if unread > _MOST_UNREAD_BYTES and not (at_any_cost or self.is_narrowed):
                    return None
                log = self._cache.current(file, showing_progress(self._job), known)
            self._indexes[record.doc] = log
        return self._indexes[record.doc]

    def take_fields(self, query: str) -> list[Condition]:
        """Keep to the query's conditions on fields that some log has, and return those. Any other stays text."""
        taken = []
        for condition in field_conditions_in(query):
            name = condition.name.lower()
            if self.logs and (name in COMMON_FIELDS or any(name in log.field_names for log in self._all_indexes())):
                taken.append(condition)
                self.fields.append(FieldTest(condition, query[condition.start : condition.end]))
        for name in absent_from(self._all_indexes(), self.fields) if taken else ():
            self._job.say(f"no record of these logs has the field {name}")
        return taken

    def take_times(self, starts: Sequence[When], ends: Sequence[When]) -> None:
        """Keep to these limits of time. If only logs are searched, they decide on which day a bare 18:05 is."""
        if not starts and not ends:
            return
        zone = zone_named(self._zone_name)
        calendar = Calendar(zone, time.time())
        files = self._files.count if self._scope.docs is None else len(self._scope.docs)
        if any(isinstance(when, str) for when in (*starts, *ends)) and self.logs:
            calendar = calendar_of(self._all_indexes(), zone, may_be_past=len(self.logs) == files)
        self.period = period_of(starts, ends, calendar)

    def _all_indexes(self) -> list[LogIndex]:
        indexes = [self.index_of(record, at_any_cost=True) for record in self.logs]
        return [log for log in indexes if log is not None]

    def numbers_of(self, record: FileRecord) -> Numbers:
        """Return the numbers of a log's records that pass."""
        if record.doc not in self._numbers:
            log = self.index_of(record)
            self._numbers[record.doc] = np.empty(0, np.intp)
            with suppress(OSError, Skip):
                if log is not None:
                    self._numbers[record.doc] = self.choice.numbers_in(log, self._job.check)
        return self._numbers[record.doc]

    def allows_lines(self, record: FileRecord, first: int, last: int) -> bool:
        """Say whether some record that passes has any of these lines. In a file that is no log, any line passes."""
        log = self.index_of(record) if self.is_narrowed and record.doc in self.docs else None
        if log is None:
            return True
        there = log.numbers_in(first, last)
        passing = self.numbers_of(record)
        return bool(len(there) and np.searchsorted(passing, there[0]) < np.searchsorted(passing, there[-1], "right"))

    def narrowed(self, scope: Scope, retrieves_logs: bool) -> Scope:
        """Put the logs that have records which pass, and only those, into a scope that went by its files' dates.

        Any other file must have each condition on a field word for word.
        """
        if not self.is_narrowed or not self.logs:
            return scope
        kept = {record.doc: record for record in self.logs if retrieves_logs and len(self.numbers_of(record))}
        others = {record.doc for record in self._files.all()} if scope.docs is None else scope.docs
        docs = frozenset(others - self.docs | kept.keys())
        most_spans = max(1, _MOST_SPANS // max(1, len(kept)))
        spans = {doc: self._spans_of(record, most_spans) for doc, record in kept.items()}
        members = scope.members._replace(
            of_lines={doc: found for doc, found in spans.items() if found},
            logs=frozenset(kept),
            in_other_files=[phrase_pattern(field.typed) for field in self.fields],
        )

        def has_a_record_that_passes(row: Row) -> bool:
            if row.key.doc in kept:
                return self.allows_lines(kept[row.key.doc], row.passage.line, row.passage.last_line)
            return all(next(field.spans(row.passage.text), None) for field in self.fields)

        records = filter(None, map(self._files.of, docs))
        share = sum(record.passages for record in records) / max(self._files.passages, 1)
        return replace(
            scope, docs=docs, share=share, members=members, row_tests=(*scope.row_tests, has_a_record_that_passes)
        )

    def _spans_of(self, record: FileRecord, most: int) -> list[Span]:
        """Return a few spans of lines in which all the passages that pass must start, or none if any may pass."""
        log = self.index_of(record)
        numbers = self.numbers_of(record)
        if log is None or len(numbers) == len(log):
            return []
        starts = log.lines[numbers] - PASSAGE_LINES
        ends = log.end_lines(numbers)
        gaps = starts[1:] - ends[:-1]
        breaks = np.flatnonzero(gaps > 0)
        breaks = np.sort(breaks[np.argsort(-gaps[breaks])[: most - 1]])  # Only the widest gaps are left out.
        return list(zip(starts[[0, *(breaks + 1)]].tolist(), ends[[*breaks, -1]].tolist(), strict=True))
