"""Says in words how a calendar's entry repeats, such as "every 2 weeks on Monday and Thursday, 10 times"."""

import calendar
import re
from collections.abc import Callable

from .entry_times import Zones, day_in_words, moment_of

WEEKDAYS = {
    name[:2].upper(): name for name in ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
}
_UNITS = {
    "SECONDLY": "second",
    "MINUTELY": "minute",
    "HOURLY": "hour",
    "DAILY": "day",
    "WEEKLY": "week",
    "MONTHLY": "month",
    "YEARLY": "year",
}
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth"}
_OLD_RULE = re.compile(r"(D|W|MP|MD|YM|YD)(\d+)((?: \S+)*?)(?: #(\d+))?(?: (\d{8}\S*))?")
# For each kind of rule in vCalendar 1.0: its frequency, and the part that its list stands for.
_OLD_KINDS = {
    "D": ("DAILY", ""),
    "W": ("WEEKLY", "BYDAY"),
    "MP": ("MONTHLY", "BYDAY"),
    "MD": ("MONTHLY", "BYMONTHDAY"),
    "YM": ("YEARLY", "BYMONTH"),
    "YD": ("YEARLY", "BYYEARDAY"),
}
_LONGEST_RULE = 2000


def rule_in_words(rule: str, zones: Zones) -> str:
    """Put a recurrence rule into words. One that can't be understood is given as it is."""
    try:
        return _in_words(_parts_of(rule[:_LONGEST_RULE].upper()), zones)
    except (ValueError, LookupError):
        return rule


def _parts_of(rule: str) -> dict[str, str]:
    old = _OLD_RULE.fullmatch(" ".join(rule.split()))
    if not old:
        return dict(part.strip().split("=", 1) for part in rule.split(";") if part.strip())
    frequency, part = _OLD_KINDS[old[1]]
    listed = re.sub(r"(\d)([+-]) ?(?=[A-Z]|$| )", r"\2\1", old[3]).replace("LD", "-1")  # "1+ FR" becomes "+1FR".
    return {"FREQ": frequency, "INTERVAL": old[2], part: ",".join(listed.split()), "COUNT": old[4], "UNTIL": old[5]}


def _in_words(parts: dict[str, str], zones: Zones) -> str:
    def listed(name: str, say: Callable[[str], str], joint: str = "and") -> str:
        *others, last = [say(value.strip()) for value in parts[name].split(",")]
        return f"{', '.join(others)} {joint} {last}" if others else last

    if parts.get("RSCALE", "GREGORIAN") != "GREGORIAN":
        raise ValueError("its months are those of another calendar")
    unit = _UNITS[parts["FREQ"]]
    interval = int(parts.get("INTERVAL") or 1)
    words = f"every {unit}" if interval == 1 else f"every {interval} {unit}s"
    if parts.get("BYDAY") and parts.get("BYSETPOS"):
        words += f" on the {listed('BYSETPOS', _ordinal)} {listed('BYDAY', _weekday, 'or')}"
    elif parts.get("BYDAY"):
        words += f" on {listed('BYDAY', _weekday)}"
    if parts.get("BYMONTHDAY"):
        words += f" on the {listed('BYMONTHDAY', _ordinal)} day"
    if parts.get("BYYEARDAY"):
        words += f" on the {listed('BYYEARDAY', _ordinal)} day"
    if parts.get("BYWEEKNO"):
        words += f" in the {listed('BYWEEKNO', _ordinal)} week"
    if parts.get("BYMONTH"):
        words += f" in {listed('BYMONTH', lambda month: calendar.month_name[int(month)])}"
    count = int(parts.get("COUNT") or 0)
    if count > 0:
        words += ", once" if count == 1 else f", {count} times"
    until = moment_of(parts.get("UNTIL") or "")
    return f"{words}, until {day_in_words(zones.placed(until)[0])}" if until else words


def _weekday(day: str) -> str:
    """Say a day such as "MO", or "-1FR" for the last Friday."""
    name = WEEKDAYS[day[-2:]]
    return f"the {_ordinal(day[:-2])} {name}" if day[:-2] else name


def _ordinal(written: str) -> str:
    """Say a position, which counts from the end if it is negative."""
    number = int(written)
    if number < 0:
        return "last" if number == -1 else f"{_ordinal(str(-number))} to last"
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return _ORDINALS.get(number, f"{number}{ending}")
