"""Reads the dates and times of calendars and contacts, and says them in words."""

import io
import re
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache

from dateutil.tz import tzical
from icalendar import vDuration
from icalendar.timezone import tzp

from .content_lines import Property, unfolded, with_lf

Moment = date | datetime  # A time with no zone is meant in the zone of whoever reads it.

_MOMENT = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)?(Z|[+-]\d\d(?::?\d\d)?)?|Z)?", re.I
)
_OFFSET = re.compile(r"([+-])(\d\d?):?(\d\d)?")
_ZONE_LINES = re.compile(r"(?m)^(?:BEGIN|END|TZOFFSETFROM|TZOFFSETTO|DTSTART|RDATE|RRULE):.*")
# A zone's rule is followed from its first year on, so one that fires more often than this could take hours.
_YEARLY_RULE = re.compile(r"RRULE:(?=.*FREQ=YEARLY)(?=.*BYMONTH=\d+(?:;|$))(?!.*BY(?:HOUR|MINUTE|SECOND)=\d+,)")
_REAL_OFFSET = re.compile(r"\w+:[+-]?[01]\d(?:[0-5]\d){1,2}\s*\Z")
_MOST_RULES = 100
_YEARS = range(1602, 4500)  # Outlook writes the years just outside these for "none".
_NOON = time(12)  # A day's middle is in that day for an asker in almost any zone.


class Zones:
    """Finds the zones that an entry's times are in."""

    def __init__(self, definitions: list[bytes], usual: str) -> None:
        """Take the calendar's VTIMEZONE blocks, and the name or the offset of its `usual` zone if it gives one."""
        self._definitions = definitions
        self._usual = usual

    def moments_in(self, found: Property) -> list[tuple[Moment, str]]:
        """Return each date or time in a property, with the name of its zone. Of a period, give the start."""
        moments = (moment_of(piece.partition("/")[0]) for piece in found.pieces(",;"))
        return [self.placed(moment, found.parameters.get("TZID", "")) for moment in moments if moment]

    def placed(self, moment: Moment, name: str = "") -> tuple[Moment, str]:
        """Put a time in the zone of this name, or else in the calendar's usual one. Google writes all of its in UTC."""
        if not isinstance(moment, datetime):
            return moment, ""
        name = name or self._usual
        zone = (zone_named(name) or self._defined(name)) if name else None
        if not moment.tzinfo:
            return moment.replace(tzinfo=zone), name
        return (moment.astimezone(zone), name) if zone else (moment, moment.tzname() or "")

    def _defined(self, name: str) -> tzinfo | None:
        return next((zone for known, zone in map(_definition_in, self._definitions) if known == name), None)


def moment_of(text: str) -> Moment | None:
    """Parse a date or a time, with or without ISO 8601's punctuation. Return None if it is no real one."""
    found = _MOMENT.fullmatch(text.strip())
    if not found or int(found[1]) not in _YEARS:
        return None
    year, month, day, hour, minute, second = (int(number or 0) for number in found.groups()[:6])
    with suppress(ValueError):
        if not found[4]:
            return date(year, month, day)
        zone = zone_named(found[7].upper()) if found[7] else None
        return datetime(year, month, day, hour, minute, min(second, 59), tzinfo=zone)
    return None


def after(start: Moment, duration: str) -> Moment | None:
    with suppress(ValueError, OverflowError):
        end: Moment = start + vDuration.from_ical(duration.upper())  # type: ignore[no-untyped-call]
        return end if end.year in _YEARS else None
    return None


def seconds_of(moment: Moment) -> int:
    """Return a moment in seconds since the epoch."""
    return int((moment if isinstance(moment, datetime) else datetime.combine(moment, _NOON)).timestamp())


def day_in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def in_words(moment: Moment) -> str:
    day = f"{moment:%A} {day_in_words(moment)}"
    return f"{day}, {moment:%H:%M}" if isinstance(moment, datetime) else day


@lru_cache(maxsize=256)
def zone_named(name: str) -> tzinfo | None:
    """Return the zone that has this name in the IANA's list or in Windows, or that is this offset."""
    with suppress(ValueError, OSError), warnings.catch_warnings(action="ignore"):
        if name == "Z":
            return UTC
        if offset := _OFFSET.fullmatch(name):
            ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(ahead if offset[1] == "+" else -ahead)
        return tzp.timezone(name[:200])
    return None


@lru_cache(maxsize=256)
def _definition_in(block: bytes) -> tuple[str, tzinfo | None]:
    """Return the name of the zone that a VTIMEZONE defines, and that zone unless its definition is unsound."""
    text = unfolded(with_lf(block)).decode(errors="replace")
    named = re.search(r"(?im)^TZID(?:;[^:\n]*)?:(.*)", text)
    name = named[1].replace("\\", "").strip('" ') if named else ""
    lines = _ZONE_LINES.findall(text.upper())[1:]
    rules = [line for line in lines if line.startswith("RRULE")]
    offsets = [line for line in lines if line.startswith("TZOFFSET")]
    if len(rules) <= _MOST_RULES and all(map(_YEARLY_RULE.match, rules)) and all(map(_REAL_OFFSET.match, offsets)):
        with suppress(ValueError, TypeError, LookupError, OverflowError):
            zone = tzical(io.StringIO("\n".join(["BEGIN:VTIMEZONE", "TZID:zone", *lines]))).get()
            if zone and datetime(2000, 1, 1, tzinfo=zone).utcoffset() is not None:
                return name, zone
    return name, None
