"""Reads the times that logs write, and fills in what they leave out: the zone, the year or the day.

A record's time is taken as follows.

- With no zone, or with a name that several zones share, such as CST: Local: by `TZ`, or else the system's zone. In the
  hour that comes twice each autumn, it is the first.
- With no year: The latest that isn't after its file's time. It may be 14 hours after, as in a log from another zone.
- With no day: The latest that isn't after its file's time.
- `03/04/2026`: 3 April if the log also has a day such as `31/03/2026`, or if March 4 would be after its file's time.
  Otherwise March 4. `03.04.2026` is always 3 April.
- Missing, or only seconds since the boot: That of the record before it. In a log with no times, the file's.
"""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

# What a written time can leave open. These are bits.
NO_ZONE = 1
NO_YEAR = 2
NO_DAY = 4
EITHER_ORDER = 8  # 03/04/2026 is kept as March 4, and may be 3 April.
NO_TIME = 16  # The record has no time at all.

STEP_SECONDS = 900  # Times within one such step of the clock are all completed in the same way.
_AHEAD_SECONDS = 14 * 3600  # A record can seem this much later than its file, if it was written in another zone.
_EPOCH = datetime(1970, 1, 1)
_LEAP_YEAR = 2000  # It stands in for a missing year, since every day of the calendar is in it.

_CLOCK = re.compile(r"(?<!\d)(\d\d?)[:.](\d\d)[:.](\d\d)(?:[.,:](\d+))?(?![\d.:]|[ T-]\d\d?[:.]\d\d)")
_ZONE = re.compile(r"(?<=[\dM]) ?(?:(?P<sign>[+-])(?P<hours>\d\d):?(?P<minutes>\d\d)?|(?P<name>Z|[A-Z]{2,4}T|UTC))\Z")
# A name that several zones share, such as CST or IST, is taken for the local zone's.
_ZONE_HOURS = {
    **dict.fromkeys(("Z", "UTC", "GMT", "WET"), 0),
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "EDT": -4,
    "EST": -5,
    "CDT": -5,
    "MDT": -6,
    "MST": -7,
    "PDT": -7,
    "PST": -8,
}
_YEAR_AFTER_THE_ZONE = re.compile(r"( [A-Z]{2,4}T| UTC) (\d{4})\Z")
_SINCE_THE_EPOCH = re.compile(r"\d{10}(?:\d{3}){0,3}(?:\.\d+)?")
_NUMBERS_IN_DOUBT = re.compile(r"(\d\d?)([/-])(\d\d?)\2(?:\d\d){1,2}\b")
_DOTTED_DAY = re.compile(r"\d\d?\.\d\d?\.\d{2,4}\b")
_BEFORE_THE_CLOCK = re.compile(r"(?<=\d)[:_-](?=\d\d:\d\d:00)")
_OPTIONAL_PARTS = re.compile(r"[.,:]%f| ?%[zZ]\Z")


class WrittenTime(NamedTuple):
    """A time as a log gives it."""

    seconds: float  # since the epoch, if what is missing were UTC, the year 2000 or its first day
    missing: int = 0  # the bits above
    is_day_first: bool = False  # It shows that its log writes the day before the month, as 31/01/2026 does.


def written_time(text: str, time_formats: tuple[str, ...] = ()) -> WrittenTime | None:
    """Read a timestamp by one of these `strptime` formats, or else by its look. Return None if it is no time of day."""
    clock = _CLOCK.search(text)
    if clock is None:
        return _without_seconds(text, time_formats)
    # All the times of one minute share the slow part of the work.
    minute = _minute_of(f"{text[: clock.start()]}{clock[1]}:{clock[2]}:00{text[clock.end() :]}", time_formats)
    if minute is None:
        return None
    seconds = float(f"{clock[3]}.{clock[4] or 0}")
    return WrittenTime(minute.seconds + seconds, minute.missing, minute.is_day_first)


def _without_seconds(text: str, time_formats: tuple[str, ...]) -> WrittenTime | None:
    """Read a count since the epoch, or a time whose seconds aren't set apart. Seconds since a boot are no time."""
    if _SINCE_THE_EPOCH.fullmatch(text):
        digits = len(text.partition(".")[0])
        return WrittenTime(float(text) / 10 ** (digits - 10))
    return _minute_of(text, time_formats) if time_formats or re.search(r"\d[: ]\d\d", text) else None


@lru_cache(maxsize=4096)
def _minute_of(text: str, time_formats: tuple[str, ...]) -> WrittenTime | None:
    text = " ".join(text.split())
    text = _YEAR_AFTER_THE_ZONE.sub(r" \2\1", text)
    zone = _ZONE.search(text) if ":" in text else None
    offset = _offset_of(zone) if zone else None
    if zone:
        text = text[: zone.start()]
    found = _by_a_format(text, time_formats) or _by_its_look(text)
    if found is None:
        return None
    if offset is None:
        return found._replace(missing=found.missing | NO_ZONE)
    return found._replace(seconds=found.seconds - offset)


def _offset_of(zone: re.Match[str]) -> int | None:
    """Return the seconds by which a zone is ahead of UTC, or None if its name doesn't tell."""
    if zone["name"]:
        hours = _ZONE_HOURS.get(zone["name"])
        return None if hours is None else 3600 * hours
    seconds = 3600 * int(zone["hours"]) + 60 * int(zone["minutes"] or 0)
    return -seconds if zone["sign"] == "-" else seconds


def _by_a_format(text: str, time_formats: Sequence[str]) -> WrittenTime | None:
    """Read a time, whose zone and fraction of a second have been taken off, by the first format that fits."""
    for time_format in time_formats:
        time_format = _OPTIONAL_PARTS.sub("", time_format)
        with suppress(ValueError, re.error):
            if "%y" in time_format.lower():
                return WrittenTime(_seconds_of(datetime.strptime(text, time_format)))
            when = datetime.strptime(f"{_LEAP_YEAR} {text}", f"%Y {time_format}")
            return WrittenTime(_seconds_of(when), NO_YEAR if "%d" in time_format else NO_DAY)
    return None


def _by_its_look(text: str) -> WrittenTime | None:
    """Read a time in any usual notation. It is read twice with different defaults, which shows what it leaves out."""
    from dateutil import parser

    text = _BEFORE_THE_CLOCK.sub(" ", text)
    order = {"dayfirst": bool(_DOTTED_DAY.match(text)), "yearfirst": text[:6].isdigit()}
    try:
        when = parser.parse(text, default=datetime(_LEAP_YEAR, 1, 1), ignoretz=True, **order)
        other = parser.parse(text, default=datetime(_LEAP_YEAR + 4, 3, 2), ignoretz=True, **order)
    except (ValueError, OverflowError):
        return None
    if when.day != other.day:
        return WrittenTime(_seconds_of(when), NO_DAY)
    if when.year != other.year:
        return WrittenTime(_seconds_of(when), NO_YEAR)
    numbers = _NUMBERS_IN_DOUBT.match(text)
    if numbers and max(int(numbers[1]), int(numbers[3])) <= 12:
        return WrittenTime(_seconds_of(when), EITHER_ORDER)
    return WrittenTime(_seconds_of(when), is_day_first=bool(numbers) and when.day == int(re.split("[/-]", text)[0]))


def _seconds_of(when: datetime) -> float:
    return (when.replace(tzinfo=None) - _EPOCH).total_seconds()


def local_zone() -> str:
    """Name this process's time zone, so that another process can read times as this one would."""
    return os.environ.get("TZ", "/etc/localtime") or "UTC"


def zone_named(name: str) -> tzinfo:
    """Return the zone that `local_zone` named. As for the C library, an unknown one is UTC."""
    from dateutil import tz

    zone = tz.gettz.nocache(name)  # A laptop's /etc/localtime can change.
    if isinstance(zone, tz.tzstr):
        return tz.tzstr(name, posix_offset=True)  # type: ignore[no-any-return]
    return zone or UTC


class Calendar(NamedTuple):
    """Completes the times of one log."""

    zone: tzinfo  # of a time that names none
    latest: float  # when the file was last written, in seconds since the epoch
    is_day_first: bool = False

    def moment(self, time: WrittenTime) -> float:
        """Return a written time in seconds since the epoch."""
        return time.seconds + self.correction(time.seconds // STEP_SECONDS * STEP_SECONDS, time.missing)

    def correction(self, seconds: float, missing: int) -> float:
        """Return what must be added to a written time's `seconds`, given what it leaves out.

        A missing year or day is the latest that doesn't put the time after the file's.
        """
        if not missing:
            return 0.0
        if missing & NO_TIME:
            return self.latest - seconds
        zone = self.zone if missing & NO_ZONE else UTC
        limit = self.latest if missing & NO_DAY else self.latest + _AHEAD_SECONDS
        with suppress(ValueError, OverflowError):  # The year 1 or 9999 has no room for a zone's offset.
            readings = self._readings((_EPOCH + timedelta(seconds=seconds)).replace(tzinfo=zone), missing)
            moments = [reading.timestamp() for reading in readings]
            return next((moment for moment in moments if moment <= limit), moments[0]) - seconds
        return 0.0

    def _readings(self, when: datetime, missing: int) -> list[datetime]:
        """List what a written time can mean, the likeliest first."""
        today = datetime.fromtimestamp(self.latest, when.tzinfo)
        if missing & NO_DAY:
            return [datetime.combine(today.date() - timedelta(days), when.timetz()) for days in (0, 1)]
        if missing & NO_YEAR:
            readings = []
            for year in range(today.year + 1, today.year - 9, -1):
                with suppress(ValueError):  # Most years have no 29 February.
                    readings.append(when.replace(year=year))
            return readings
        if missing & EITHER_ORDER and when.day <= 12:
            swapped = when.replace(month=when.day, day=when.month)
            return [swapped] if self.is_day_first else [when, swapped]
        return [when]


def in_iso(moment: float) -> str:
    """Write seconds since the epoch in ISO 8601, in UTC, with milliseconds if there are any."""
    when = (_EPOCH + timedelta(seconds=round(moment, 6))).replace(tzinfo=UTC)
    return when.isoformat(timespec="milliseconds" if when.microsecond >= 1000 else "seconds")
