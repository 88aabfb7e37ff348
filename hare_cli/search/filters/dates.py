"""The filter for `--since`, `--until`, `after:` and `before:`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from hare_cli.errors import HsearchError
from hare_cli.logs.timestamps import Calendar, zone_named
from hare_cli.queries.syntax import Condition
from hare_cli.queries.times import Period, parse_since, period_of
from hare_cli.store.catalogue import Catalogue
from hare_cli.types import Request, When

from .base import Choice, ItemTest, SearchFilter


@dataclass(frozen=True)
class DateFilter(SearchFilter):
    """Keeps the items whose dates are in a period. In a search, `LogScope` then goes by a log's records instead."""

    period: Period

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        if not condition.is_named("after", "before"):
            return False
        try:
            parse_since(condition.value)
        except HsearchError:
            return False
        return True

    @classmethod
    def advice_on(cls, condition: Condition) -> str | None:
        return "a time such as 2026-01-31, 2w or last-march" if condition.is_named("after", "before") else None

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        starts, ends = limits_in(request, conditions)
        if not starts and not ends:
            return None
        return cls(period_of(starts, ends, Calendar(zone_named(request.zone), time.time())))

    def test(self, choice: Choice) -> ItemTest:
        start, end = self.period
        return lambda item: start <= item.date < end


def limits_in(request: Request, conditions: Sequence[Condition]) -> tuple[list[When], list[When]]:
    """Return a search's earliest times and its latest. As in mail programs, a date stands for the moment it begins."""
    starts = [parse_since(condition.value) for condition in conditions if condition.is_named("after")]
    ends = [parse_since(condition.value) for condition in conditions if condition.is_named("before")]
    if request.since is not None:
        starts.append(request.since)
    if request.until is not None:
        ends.append(request.until)
    return starts, ends
