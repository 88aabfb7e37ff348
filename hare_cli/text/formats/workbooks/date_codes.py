"""Writes dates, times and durations by one section of a format code. Excel stores each as a number of days."""

import datetime
import re
from collections.abc import Callable
from typing import NamedTuple

from .cells import Figure, figure, plain_number
from .number_codes import Pieces

_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_DATE_TOKEN = re.compile(r"y+|m+|d+|h+|s+|a{3,}|am/pm|a/p|\[(?:h+|m+|s+)\]").fullmatch
_DAY = 86400  # seconds
_LAST_DAY = 2957003  # This is the end of the year 9999, counted from 1904.
_FALSE_LEAP_DAY = 60  # Excel counts a 29 February in 1900.
_ELAPSED_UNITS = {"h": 3600, "m": 60, "s": 1}


class _Moment(NamedTuple):
    at: datetime.datetime
    seconds: int  # since the start of the calendar, which is what a duration shows
    decimals: str  # of the second


_Field = Callable[[_Moment], str]


def is_a_date_token(token: str) -> bool:
    return bool(_DATE_TOKEN(token))


def plain_moment(moment: datetime.datetime) -> str:
    """Write a date as in ISO 8601. One at midnight is written without its time."""
    return moment.isoformat(" ", "seconds").removesuffix(" 00:00:00")


def plain_duration(seconds: int) -> str:
    """Write a time of day, or a duration, as hours, minutes and seconds."""
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


class DateCode:
    """A section of a code such as `d mmm yyyy` or `[h]:mm`. Months and weekdays get their English names."""

    def __init__(self, pieces: Pieces, is_from_1904: bool) -> None:
        tokens = [token for token, _ in pieces]
        self._is_from_1904 = is_from_1904
        self._is_elapsed = any(token[0] == "[" and _DATE_TOKEN(token) for token in tokens)
        self._has_a_date = any(token[0] in "yd" or _is_a_month(tokens, at) for at, token in enumerate(tokens))
        self._decimals = min(tokens[tokens.index(".") :].count("0"), 3) if "." in tokens else 0
        self._fields = [_field(tokens, at, text) for at, (_, text) in enumerate(pieces)]

    def figure(self, days: float) -> Figure:
        """Write a cell as it is shown, and as it is in ISO 8601. A number that can't be a date stays a number."""
        if abs(days) > _LAST_DAY or (days < 0 and self._has_a_date):
            return Figure(plain_number(days))
        seconds, decimals = divmod(round(abs(days) * _DAY * 10**self._decimals), 10**self._decimals)
        moment = _Moment(
            self._start(days) + datetime.timedelta(seconds=seconds), seconds, f"{decimals:0{self._decimals}}"
        )
        shown = "".join([field(moment) for field in self._fields])
        is_a_time = self._is_elapsed or (days < 1 and not (self._has_a_date and self._is_from_1904))
        stored = plain_duration(seconds) if is_a_time else plain_moment(moment.at)
        sign = "-" if days < 0 else ""
        return figure(sign + shown.removeprefix(sign), sign + stored)

    def _start(self, days: float) -> datetime.datetime:
        if self._is_from_1904:
            return datetime.datetime(1904, 1, 1)
        return datetime.datetime(1899, 12, 31 if days < _FALSE_LEAP_DAY else 30)


def _is_a_month(tokens: list[str], at: int) -> bool:
    """Say whether the token is a month. `m` and `mm` are minutes instead after hours, or before seconds."""
    if tokens[at][0] != "m":
        return False
    before = next((token for token in reversed(tokens[:at]) if _DATE_TOKEN(token)), "")
    after = next((token for token in tokens[at + 1 :] if _DATE_TOKEN(token)), "")
    return len(tokens[at]) > 2 or not (before.startswith(("h", "[h")) or after.startswith(("s", "[s")))


def _field(tokens: list[str], at: int, text: str) -> _Field:
    """Return the function that writes the token at this position. `text` is what it shows if it is no field."""
    token = tokens[at]
    letter = token[0]
    width = min(len(token), 2)
    if token in ("am/pm", "a/p"):
        halves = (text if token == "a/p" else text.upper()).split("/")
        return lambda moment: halves[moment.at.hour // 12]
    if letter == "[" and _DATE_TOKEN(token):
        return lambda moment: f"{moment.seconds // _ELAPSED_UNITS[token[1]]:0{len(token) - 2}}"
    if token == "0" and "." in tokens[:at]:
        place = tokens[tokens.index(".") : at].count("0")
        return lambda moment: moment.decimals[place : place + 1]
    if letter in "yeb":  # Eras and the Buddhist calendar get the common year.
        modulus = 100 if letter != "e" and len(token) <= 2 else 10000
        return lambda moment: f"{moment.at.year % modulus:02}"
    if letter in "da" and len(token) > 2:
        weekdays = [name[: 3 if len(token) == 3 else None] for name in _WEEKDAYS.split()]
        return lambda moment: weekdays[moment.at.weekday()]
    if letter == "m" and len(token) > 2:
        months = [name[: {3: 3, 5: 1}.get(len(token))] for name in _MONTHS.split()]
        return lambda moment: months[moment.at.month - 1]
    if letter == "h" and ("am/pm" in tokens or "a/p" in tokens):
        return lambda moment: f"{moment.at.hour % 12 or 12:0{width}}"
    if letter in "mdhs":
        name = "month" if _is_a_month(tokens, at) else {"m": "minute", "d": "day", "h": "hour", "s": "second"}[letter]
        return lambda moment: f"{getattr(moment.at, name):0{width}}"
    return lambda moment: "" if letter == "g" else text
