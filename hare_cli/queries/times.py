"""Reads the ages and dates that narrow a search."""

import re
import time
from contextlib import suppress
from datetime import date, datetime, timedelta

from hare_cli.errors import HsearchError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400, "y": 365 * 86400}
_DAYS_AGO = {"today": 0, "yesterday": 1}
_AGE = re.compile(r"(?P<number>\d{1,9}(?:\.\d+)?) ?(?P<unit>[smhdwy])")
_YEAR_OR_MONTH = re.compile(r"(?P<year>(?:19|20)\d\d)(?:-(?P<month>\d\d))?")


def parse_since(text: str, option: str = "--since") -> float:
    """Return the moment at which an age or a date begins, in seconds since the epoch. An error names the `option`."""
    if age := _AGE.fullmatch(text):
        # It is cut to whole seconds, so that a burst of queries shares one filter.
        return int(time.time() - float(age["number"]) * _SECONDS[age["unit"]])
    with suppress(ValueError, OverflowError):
        first_day, _ = _days_of(text)
        return _midnight_before(first_day)
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise HsearchError(
            f"{option} {text}: give an age such as 30m, 2h, 3d or 2w, or a date such as 2026-01-31"
        ) from None


def parse_until(text: str) -> float:
    """Return the moment at which an age or a date ends, in seconds since the epoch. A day ends at the next midnight."""
    with suppress(ValueError, OverflowError):
        _, next_day = _days_of(text)
        return _midnight_before(next_day)
    return parse_since(text, "--until")


def _days_of(text: str) -> tuple[date, date]:
    """Return the first day of a year, a month or a day, and the first day after it. Raise ValueError for other text."""
    period = _YEAR_OR_MONTH.fullmatch(text)
    if period and period["month"]:
        first = date(int(period["year"]), int(period["month"]), 1)
        return first, (first + timedelta(days=31)).replace(day=1)
    if period:
        year = int(period["year"])
        return date(year, 1, 1), date(year + 1, 1, 1)
    day = date.today() - timedelta(days=_DAYS_AGO[text]) if text in _DAYS_AGO else date.fromisoformat(text)
    return day, day + timedelta(days=1)


def _midnight_before(day: date) -> float:
    return datetime.combine(day, datetime.min.time()).timestamp()
