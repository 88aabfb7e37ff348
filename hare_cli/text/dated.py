"""Finds the date that a note gives itself, in its name or in its front matter."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH = r"(?P<month>0[1-9]|1[0-2])"
_DAY = r"(?P<day>0[1-9]|[12]\d|3[01])"
_LATE_DAY = r"(?P<day>1[3-9]|2\d|3[01])"  # It can be no month.
_MONTH_NAME = r"(?<![a-z])(?P<month>[a-z]{3,9})"
_ORDINAL = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
# A date such as 03-04-2026 is in none of these, since it names two days.
_FORMS = [
    rf"{_YEAR}(?P<joint>[-_./ ]){_MONTH}(?P=joint){_DAY}(?!\d)",  # 2026-03-04, or the folders 2026/03/04
    rf"(?<![^\W_]){_YEAR}{_MONTH}{_DAY}(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?(?!\d)",  # 20260304, with or without a time
    rf"{_ORDINAL}[-_. ]{_MONTH_NAME}[-_., ]+{_YEAR}(?!\d)",  # 4 March 2026
    rf"{_MONTH_NAME}[-_. ]{_ORDINAL}[-_., ]+{_YEAR}(?!\d)",  # March 4th, 2026
    rf"{_LATE_DAY}[-_.]{_MONTH}[-_.]{_YEAR}(?!\d)",  # 25.03.2026
    rf"{_MONTH}[-_.]{_LATE_DAY}[-_.]{_YEAR}(?!\d)",  # 03-25-2026
    rf"{_YEAR}[-_]{_MONTH}(?![-_]?\d)",  # 2026-03
    rf"{_MONTH_NAME}[-_. ]{_YEAR}(?!\d)",  # March 2026
]
_PATTERNS = [re.compile(rf"(?<!\d){form}", re.IGNORECASE) for form in _FORMS]
_ANY_YEAR = re.compile(_YEAR)
_FOLDERS_OF_A_DATE = re.compile(r"(?:\A|/)(\d{4}/\d\d/\d\d)(?!\d)[^/]*\Z")


class Dated(NamedTuple):
    day: date
    is_a_month: bool = False  # Only the month was written, and `day` is its first.


def date_in(text: str) -> Dated | None:
    """Return the first date that is written in a text with its year, or None if there is none."""
    if not _ANY_YEAR.search(text):
        return None
    for pattern in _PATTERNS:
        for found in pattern.finditer(text):
            day = found.groupdict().get("day")
            with suppress(ValueError):
                return Dated(date(int(found["year"]), _month_number(found["month"]), int(day or 1)), day is None)
    return None


def date_in_name(path: str) -> Dated | None:
    """Return the date in a file's own name, or in a path that ends as journal/2026/03/04.md does."""
    by_folders = _FOLDERS_OF_A_DATE.search(path)
    return date_in(by_folders[1] if by_folders else path.rpartition("/")[2])


def _month_number(written: str) -> int:
    """Return the number of a month that is given by its number or its English name, or 0 for any other word."""
    if written.isdigit():
        return int(written)
    from dateutil.parser import parserinfo

    return parserinfo().month(written) or 0
