"""Reads the days that people name in words, such as "last March", "on Tuesday" or "two weeks ago".

dateutil knows the names and does the calendar's arithmetic. The patterns here say which words go together.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.easter import easter
from dateutil.parser import parserinfo
from dateutil.relativedelta import relativedelta

_NAMES = parserinfo()
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS, 1)} | {"a": 1, "couple": 2}
_FEW = 3
_UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
# Each has its first month, and lasts three. They are those of the northern hemisphere.
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_DAYS_AGO = {"today": 0, "this morning": 0, "this afternoon": 0, "this evening": 0, "tonight": 0}
_DAYS_AGO |= {"yesterday": 1, "last night": 1, "the day before yesterday": 2}
_YEARS_BACK = 12  # "In March" may mean that of any of these years.
_SECOND_GUESS = 0.7
_LATER_GUESSES = 0.6

_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_NUMBER_WORDS)}|(?:a )?couple(?: of)?|(?:a )?few|several|a)"
_UNIT = rf"(?P<unit>{'|'.join(_UNITS)})"
_MONTH = f"(?P<month>{'|'.join(name for names in _NAMES.MONTHS for name in reversed(names))})"
_WEEKDAY = f"(?P<weekday>{'|'.join(name for names in _NAMES.WEEKDAYS for name in reversed(names))})"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_WHICH = r"(?:(?P<which>last|this past|this|previous) )"
_PART = r"(?:(?:the )?(?P<part>early|earlier|start|beginning|mid|middle|late|end)(?: of| in)?[ -])?"
_OF_A_YEAR = (
    rf"(?:,? (?:of |in )?(?P<year>{_YEAR}|['’]\d\d|[4-9]\d|(?:last|this) year|the year before last|\w+ years? ago))?"
)

_JOINT = re.compile(r" (?:and|or|to|until|through|[-–]) ", re.IGNORECASE)


class Days(NamedTuple):
    first: date
    end: date  # the first day that is too late


class Guess(NamedTuple):
    days: Days
    likelihood: float = 1.0


class NamedTime(NamedTuple):
    """Some words that name a time, and where they are in their text."""

    start: int
    end: int
    days: Days  # what they mean as a limit, such as that of --since
    guesses: tuple[Guess, ...]  # what someone who half remembers may mean by them, the likeliest first
    is_relative: bool  # They count back from today, so no file's text says the same.
    is_bare: bool  # They are one word, such as "March" or "2019", which may be no time at all.


class _Meaning(NamedTuple):
    guesses: list[Guess]
    is_relative: bool = True
    days: Days | None = None  # if that isn't the first guess


def times_in(text: str, today: date) -> list[NamedTime]:
    """Return the times that a text names, in order. Of several that overlap, only the longest counts."""
    chosen: list[NamedTime] = []
    for time in sorted(_all_times_in(text, today), key=lambda time: time.start - time.end):
        if all(time.end <= other.start or other.end <= time.start for other in chosen):
            chosen.append(time)
    return _with_ranges(sorted(chosen), text)


def _with_ranges(times: list[NamedTime], text: str) -> list[NamedTime]:
    """Join two times into one where they are its ends, as in "between March and June 2016" or "March or April"."""
    joined: list[NamedTime] = []
    for time in times:
        if joined and _JOINT.fullmatch(text, joined[-1].end, time.start):
            earlier = joined.pop()
            if not earlier.is_relative:  # The first takes its year from the second, unless it has one.
                earlier = next(iter(_reread(earlier, text, time.days.end - timedelta(days=1))), earlier)
            days = Days(min(earlier.days.first, time.days.first), max(earlier.days.end, time.days.end))
            time = NamedTime(earlier.start, time.end, days, (Guess(days),), time.is_relative, is_bare=False)
        joined.append(time)
    return joined


def _reread(time: NamedTime, text: str, today: date) -> list[NamedTime]:
    """Return what some words would have meant on another day."""
    return [other._replace(start=time.start) for other in times_in(text[time.start : time.end], today)]


def days_named(text: str, today: date) -> Days | None:
    """Return the days that all of a text names, or None unless it is one time that is exact enough to be a limit."""
    text = " ".join(re.sub(r"(?<=[^\W\d])[-_]|[-_](?=[^\W\d])", " ", text).split())
    whole = [time for time in times_in(text, today) if (time.start, time.end) == (0, len(text))]
    return whole[0].days if whole and not _LATELY.fullmatch(text) else None


def _all_times_in(text: str, today: date) -> Iterator[NamedTime]:
    for pattern, meaning_of in _FORMS:
        for found in pattern.finditer(text):
            with suppress(ValueError, OverflowError):  # There is no such day.
                meaning = meaning_of(found, today)
                part = _word(found, "part")
                guesses = [guess._replace(days=_part_of(guess.days, part)) for guess in meaning.guesses]
                if guesses:
                    is_bare = found[0].isalnum() and found[0].lower() not in _DAYS_AGO
                    days = meaning.days or guesses[0].days
                    yield NamedTime(*found.span(), days, tuple(guesses), meaning.is_relative, is_bare)


def _word(found: re.Match[str], group: str) -> str:
    """Return a group's text in lower case, or "" if the pattern lacks the group or it didn't match."""
    return (found.groupdict().get(group) or "").lower()


def _lasting(first: date, unit: str) -> Days:
    return Days(first, first + _UNITS[unit])


def _part_of(days: Days, part: str) -> Days:
    """Return the first, the middle or the last third of some days, if a word such as "early" asks for that."""
    third = timedelta(days=((days.end - days.first).days + 2) // 3)
    if part in ("early", "start", "beginning"):
        return Days(days.first, days.first + third)
    if part in ("late", "end"):
        return Days(days.end - third, days.end)
    if part in ("mid", "middle") and days.first + third < days.end - third:
        return Days(days.first + third, days.end - third)
    return days


def _count_in(words: str) -> int:
    if words.isdigit():
        return int(words)
    word = words.removesuffix(" of").rpartition(" ")[2]
    return _NUMBERS.get(word, _FEW)


def _start_of(unit: str, day: date) -> date:
    """Return the first day of the week, the month, the quarter or the year that a day is in."""
    if unit == "year":
        return date(day.year, 1, 1)
    if unit == "quarter":
        return date(day.year, day.month - (day.month - 1) % 3, 1)
    if unit == "month":
        return day.replace(day=1)
    return day - timedelta(days=day.weekday())


def _named_day(found: re.Match[str], today: date) -> _Meaning:
    day = today - timedelta(days=_DAYS_AGO[_word(found, "name")])
    guesses = [Guess(_lasting(day, "day"))]
    if _word(found, "name") == "last night":
        guesses.append(Guess(_lasting(today, "day"), _SECOND_GUESS))
    return _Meaning(guesses)


def _lately(found: re.Match[str], today: date) -> _Meaning:
    tomorrow = today + _UNITS["day"]
    length = _UNITS["week" if "other day" in found[0].lower() else "month"]
    return _Meaning([Guess(Days(today - length, tomorrow)), Guess(Days(today - length * 3, tomorrow), _LATER_GUESSES)])


def _calendar_unit(found: re.Match[str], today: date) -> _Meaning:
    """Read "last week", "this month" or "the year before last"."""
    unit = _word(found, "unit")
    back = {"this": 0, "": 2}.get(_word(found, "which"), 1)
    guesses = [Guess(_lasting(_start_of(unit, today) - _UNITS[unit] * back, unit))]
    if back == 1 and not _word(found, "part"):  # It can also mean the seven days, or the twelve months, up to now.
        guesses.append(Guess(Days(today - _UNITS[unit], today + _UNITS["day"]), _LATER_GUESSES))
    return _Meaning(guesses)


def _up_to_now(found: re.Match[str], today: date) -> _Meaning:
    """Read "the last three months" or "the past week"."""
    length = _UNITS[_word(found, "unit")] * _count_in(_word(found, "count") or "a")
    return _Meaning([Guess(Days(today - length, today + _UNITS["day"]))])


def _ago(found: re.Match[str], today: date) -> _Meaning:
    """Read "two weeks ago". As a limit that is one day, and as a memory it is right to within half a unit."""
    unit = _word(found, "unit")
    words = _word(found, "count")
    day = today - _UNITS[unit] * _count_in(words)
    length = day + _UNITS[unit] - day
    is_vague = words.endswith(("few", "several"))
    before, after = (length * 3, length * 1.5) if is_vague else (length / 2, length / 2)
    guesses = [Guess(Days(day - timedelta(before.days), day + timedelta(after.days + 1)))]
    if unit in ("week", "month", "year"):  # In January, "two years ago" may be any time in the year before last.
        guesses.append(Guess(_lasting(_start_of(unit, day), unit), 0.9))
    return _Meaning(guesses, days=_lasting(day, "day"))


def _weekday(found: re.Match[str], today: date) -> _Meaning:
    """Read "Tuesday", "last Tuesday" or "last weekend" as the latest one that there has been."""
    is_a_weekend = not _word(found, "weekday")
    number = 5 if is_a_weekend else _NAMES.weekday(_word(found, "weekday"))
    length = timedelta(days=2 if is_a_weekend else 1)
    day = today - timedelta(days=(today.weekday() - number) % 7)
    if _word(found, "week").endswith("last week"):
        day = _start_of("week", today) - _UNITS["week"] + timedelta(days=number)
        return _Meaning([Guess(Days(day, day + length))])
    if _word(found, "which") in ("last", "previous") and today < day + length:
        day -= _UNITS["week"]
    earlier = day - _UNITS["week"]
    return _Meaning([Guess(Days(day, day + length)), Guess(Days(earlier, earlier + length), _SECOND_GUESS)])


def _yearly(found: re.Match[str], today: date) -> _Meaning:
    """Read a month, a day of a month, a season, a feast or a quarter. With no year, the latest is the likeliest."""
    year = _word(found, "year")
    which = _word(found, "which")
    if year[-1:].isdigit():
        return _Meaning(_in_the_year(found, _NAMES.convertyear(int(year.lstrip("'’")))), is_relative=False)
    if year:
        back = {"this year": 0, "last year": 1, "the year before last": 2}.get(year)
        return _Meaning(_in_the_year(found, today.year - (_count_in(year.split()[0]) if back is None else back)))

    past = []
    for number in range(today.year, today.year - _YEARS_BACK, -1):
        with suppress(ValueError):  # Most years have no 29 February.
            days = _days_in_year(found, number)
            is_over = days.end <= today
            if is_over or (days.first <= today and which not in ("last", "previous")):
                past.append(days)
    likelihoods = [1.0, _SECOND_GUESS, *[_LATER_GUESSES] * _YEARS_BACK]
    if which:  # In October, "last summer" may be that of this year or that of last year.
        is_ambiguous = which != "this" and past and past[0].end.year == today.year
        likelihoods = likelihoods[: 2 if is_ambiguous else 1]
    return _Meaning([Guess(*pair) for pair in zip(past, likelihoods, strict=False)], is_relative=bool(which))


def _in_the_year(found: re.Match[str], year: int) -> list[Guess]:
    guesses = [Guess(_days_in_year(found, year))]
    if _word(found, "season") == "winter":  # A year begins and ends in winter.
        guesses.insert(0, Guess(_days_in_year(found, year - 1)))
    return guesses


def _days_in_year(found: re.Match[str], year: int) -> Days:
    if _word(found, "month"):
        month = _NAMES.month(_word(found, "month"))
        day = _word(found, "day")
        return _lasting(date(year, month, int(day or 1)), "day" if day else "month")
    if _word(found, "season"):
        return _lasting(date(year, _SEASONS[_word(found, "season")], 1), "quarter")
    if _word(found, "quarter"):
        return _lasting(date(year, 3 * int(_word(found, "quarter")) - 2, 1), "quarter")
    feast = _word(found, "feast")
    feasts = {"christmas": date(year, 12, 25), "xmas": date(year, 12, 25), "easter": easter(year)}
    middle = feasts.get(feast, date(year, 1, 1))
    return Days(middle - timedelta(days=1), middle + timedelta(days=2))


def _in_figures(found: re.Match[str], today: date) -> _Meaning:
    """Read 2026, 2026-03, 2026-03-04 or 2026/3/4."""
    month = _word(found, "number")
    day = _word(found, "day")
    unit = "day" if day else "month" if month else "year"
    first = date(int(found["year"]), int(month or 1), int(day or 1))
    return _Meaning([Guess(_lasting(first, unit))], is_relative=False)


def _pattern(words: str) -> re.Pattern[str]:
    """Compile a form that must stand as whole words, and not inside a code, a path or a file's name."""
    return re.compile(rf"(?<![\w/.:#@=-]){words}(?![\w/@=*]|[-.:]\w)", re.IGNORECASE | re.ASCII)


_LATELY = _pattern("(?:recently|lately|the other day)")
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date], _Meaning]]] = [
    (_pattern(rf"(?P<name>{'|'.join(_DAYS_AGO)})(?: (?:morning|afternoon|evening))?"), _named_day),
    (_LATELY, _lately),
    (_pattern(rf"{_PART}{_WHICH}(?P<unit>week|month|quarter|year)"), _calendar_unit),
    (_pattern(r"the (?P<unit>week|month|year) before last"), _calendar_unit),
    (_pattern(rf"(?:the )?(?:last|past) {_COUNT} {_UNIT}s"), _up_to_now),
    (_pattern(rf"(?:the last|(?:the |this )?past) {_UNIT}(?! of)"), _up_to_now),
    (_pattern(rf"{_COUNT} {_UNIT}s? (?:or so )?(?:ago|back)"), _ago),
    (_pattern(rf"{_WHICH}?(?:{_WEEKDAY}|(?:the )?weekend)(?P<week> (?:of )?(?:last|this) week)?"), _weekday),
    (_pattern(rf"{_PART}{_WHICH}?{_MONTH}{_OF_A_YEAR}"), _yearly),
    (_pattern(rf"(?:the )?{_DAY}(?: of)? {_MONTH}{_OF_A_YEAR}"), _yearly),
    (_pattern(rf"{_MONTH} (?:the )?{_DAY}{_OF_A_YEAR}"), _yearly),
    (_pattern(rf"{_PART}(?:{_WHICH}|the )?(?P<season>{'|'.join(_SEASONS)}){_OF_A_YEAR}"), _yearly),
    (_pattern(rf"{_WHICH}?(?P<feast>christmas|xmas|easter|(?:the )?new year){_OF_A_YEAR}"), _yearly),
    (_pattern(rf"q(?P<quarter>[1-4]){_OF_A_YEAR}"), _yearly),
    (_pattern(rf"{_PART}(?P<year>{_YEAR})(?:[-/](?P<number>\d\d?)(?:[-/](?P<day>\d\d?))?)?"), _in_figures),
]
