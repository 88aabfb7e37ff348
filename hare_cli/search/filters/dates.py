"""The filter for `--since`, `--until`, `after:` and `before:`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

from hare_cli.errors import HsearchError
from hare_cli.queries.syntax import Condition
from hare_cli.queries.times import parse_since
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Row
from hare_cli.types import Request, When

from .base import ScopeDraft, SearchFilter

_FAR_AWAY = 10**12  # seconds from the epoch, which stand for an open end


@dataclass(frozen=True)
class DateFilter(SearchFilter):
    """Keeps messages by their dates, and all else by when its file changed. An archive can hold both.

    A log goes by its records' own times, which `LogScope` sees to afterwards.
    """

    start: float  # seconds since the epoch
    end: float  # the first moment that is too late

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        if not (condition.is_named("after") or condition.is_named("before")):
            return False
        try:
            parse_since(condition.value)
        except HsearchError:
            return False
        return True

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        """Return the span of the request's limits, which have been put in seconds and have taken in the conditions."""
        if request.since is None and request.until is None:
            return None
        start = -_FAR_AWAY if request.since is None else float(request.since)
        end = _FAR_AWAY if request.until is None else float(request.until)
        return cls(max(start, -_FAR_AWAY), min(end, _FAR_AWAY))

    def narrow(self, scope: ScopeDraft) -> None:
        nanoseconds = range(int(self.start * 1e9), int(self.end * 1e9))
        changed_then = {record.doc for record in scope.records if record.stamp.mtime in nanoseconds}
        scope.records = [
            record
            for record in scope.records
            if self._may_have_messages(record) or (record.doc in changed_then and not _is_mail(record))
        ]
        # These files can have rows on both sides of a limit, so each of their rows is tested.
        mixed = {record.doc for record in scope.records if record.tally.dates and not _is_mail_of_one_date(record)}
        first, too_late = ceil(self.start), ceil(self.end)

        def is_in_time(row: Row) -> bool:
            if row.key.doc not in mixed:
                return True
            place = row.passage.place
            if place and place.mail and place.mail.date is not None:
                return first <= place.mail.date < too_late
            return row.key.doc in changed_then

        scope.row_tests.append(is_in_time)
        scope.members = scope.members._replace(of_dates=mixed, times=(first, too_late))

    def _may_have_messages(self, record: FileRecord) -> bool:
        """Say whether the span of the dates of a file's messages overlaps this one."""
        if not record.tally.dates:
            return False
        earliest, latest = record.tally.dates
        return earliest < self.end and self.start <= latest


def limits_in(request: Request, conditions: Sequence[Condition]) -> tuple[list[When], list[When]]:
    """Return a search's earliest times and its latest. As in mail programs, a date stands for the moment it begins."""
    starts = [parse_since(condition.value) for condition in conditions if condition.is_named("after")]
    ends = [parse_since(condition.value) for condition in conditions if condition.is_named("before")]
    if request.since is not None:
        starts.append(request.since)
    if request.until is not None:
        ends.append(request.until)
    return starts, ends


def _is_mail(record: FileRecord) -> bool:
    """Say whether a file has nothing but dated messages."""
    return bool(record.tally.dates) and record.format.name in ("mail", "outlook", "mailbox")


def _is_mail_of_one_date(record: FileRecord) -> bool:
    return _is_mail(record) and len(set(record.tally.dates or ())) == 1
