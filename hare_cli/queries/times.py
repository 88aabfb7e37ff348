"""Reads the ages, dates and times that narrow a search."""

import math
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from hare_cli.errors import HsearchError
from hare_cli.logs.timestamps import (
    NO_DAY,
    NO_YEAR,
    STEP_SECONDS,
    Calendar,
    WrittenTime,
    local_zone,
    written_time,
    zone_named,
)
from hare_cli.types import Rate, When

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_DAY_SECONDS = 86400
_MOST_IN_A_RATE = 10_000
_AGE = re.compile(r"(?P<number>\d{1,9}(?:\.\d+)?) ?(?P<unit>[smhdwy])")
_SHORT_AGE_IN_WORDS = re.compile(r"(?P<number>\d{1,9}) ?(?P<unit>sec|second|min|minute|hour)s?(?: ago)?")
_LONG_AGE_IN_WORDS = re.compile(r"(?P<number>\d{1,3}) ?(?P<unit>day|week|mo|month|year)s?")


def parse_since(text: str, option: str = "--since") -> When:
    """Return the moment at which an age, a date or a time begins, in seconds since the epoch.

    A time with no day or no year, such as 18:05, is returned as text, since the logs decide which is meant. An error
    names the `option`.
    """
    if age := _AGE.fullmatch(text) or _SHORT_AGE_IN_WORDS.fullmatch(text):
        # It is cut to whole seconds, so that a burst of queries shares one filter.
        return int(time.time() - float(age["number"]) * _SECONDS[age["unit"][0]])
    with suppress(ValueError, OverflowError):
        first_day, _ = _days_of(text)
        return midnight_before(first_day)
    with suppress(ValueError, OverflowError):
        day, _, clock = text.rpartition(" ")
        dated = f"{_days_of(day)[0]} {clock}" if _is_a_day_in_words(day) else text
        return datetime.fromisoformat(dated).timestamp()
    written = _as_a_log_writes_it(text)
    if written is None:
        raise HsearchError(
            f"{option} {text}: give an age such as 30m, 2h or 3d, a date such as 2026-01-31, "
            'words such as tuesday or "last March", or a time such as 18:05'
        )
    if written.missing & (NO_DAY | NO_YEAR):
        return text
    return Calendar(zone_named(local_zone()), time.time()).moment(written)


def parse_until(text: str) -> When:
    """Return the moment at which an age, a date or a time ends, as `parse_since` does. A day ends at midnight."""
    with suppress(ValueError, OverflowError):
        _, next_day = _days_of(text)
        return midnight_before(next_day)
    return parse_since(text, "--until")


def parse_span(text: str, option: str) -> float:
    """Return a length of time, such as 10m, in seconds. An error names the `option`."""
    age = _AGE.fullmatch(text)
    if not age or not float(age["number"]):
        raise HsearchError(f"{option} {text}: give a length of time such as 30s, 10m, 2h or 1d")
    return float(age["number"]) * _SECONDS[age["unit"]]


def parse_rate(text: str) -> Rate:
    """Read a rate such as 5/1m, or 5/m."""
    count, _, span = text.partition("/")
    span = f"1{span}" if span in _SECONDS else span
    if not (count.isdecimal() and 1 <= int(count) <= _MOST_IN_A_RATE and _AGE.fullmatch(span)):
        raise HsearchError(f"--at-least {text}: give a count of up to {_MOST_IN_A_RATE:,} and a span, such as 5/1m")
    return Rate(int(count), parse_span(span, "--at-least"))


def as_an_age(seconds: float) -> str:
    """Write a length of time in the largest unit that it is a whole number of, as 10m."""
    unit = next((unit for unit in "dhm" if seconds % _SECONDS[unit] == 0), "s")
    return f"{seconds / _SECONDS[unit]:g}{unit}"


class Period(NamedTuple):
    """A span of time, in seconds since the epoch."""

    start: float = -math.inf
    end: float = math.inf  # the first moment that is too late


def period_of(starts: Sequence[When], ends: Sequence[When], calendar: Calendar) -> Period:
    """Return the span that all these limits allow.

    A limit with no day is the latest such time up to the calendar's `latest`. An end with no day is the first such time
    after the start, if there is a start.
    """
    start = max((moment_of(when, calendar) for when in starts), default=-math.inf)
    for_ends = calendar
    if any(isinstance(when, str) for when in starts):
        for_ends = calendar._replace(latest=start + _DAY_SECONDS - STEP_SECONDS)
    elif not starts:  # "Until 18:00" on a log that ends at 17:00 takes in all of it.
        day_end = datetime.fromtimestamp(calendar.latest, calendar.zone).replace(hour=23, minute=59, second=59)
        for_ends = calendar._replace(latest=day_end.timestamp())
    return Period(start, min((moment_of(when, for_ends) for when in ends), default=math.inf))


def moment_of(when: When, calendar: Calendar) -> float:
    """Return a limit that `parse_since` gave in seconds since the epoch."""
    if not isinstance(when, str):
        return when
    written = _as_a_log_writes_it(when)
    assert written
    return calendar.moment(written)


def _as_a_log_writes_it(text: str) -> WrittenTime | None:
    """Read a time of day, with or without its date, such as one that was pasted from a log."""
    return written_time(text.strip("[]")) if re.search(r"\d:\d\d", text) else None


def _days_of(text: str) -> tuple[date, date]:
    """Return the first of the days that a text names, and the first day after them. Raise ValueError for other text."""
    from .periods import days_named  # Most commands have no date, and need not import its library.

    if age := _LONG_AGE_IN_WORDS.fullmatch(text):
        text = f"{age['number']} {'month' if age['unit'] == 'mo' else age['unit']}s ago"
    days = days_named(text, date.today())
    if days:
        return days
    day = date.fromisoformat(text)
    return day, day + timedelta(days=1)


def _is_a_day_in_words(text: str) -> bool:
    """Say whether a text is like "yesterday" or "last Friday". One with a figure in it may be from a log."""
    return text.replace(" ", "").isalpha()


def midnight_before(day: date) -> float:
    return datetime.combine(day, datetime.min.time()).timestamp()
