"""Reads the durations and sizes in logs and queries, such as 1.5 s, 2m30s and 10MB."""

import re

SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}
_SPELT_OUT = {
    "ns": "nanos nanoseconds",
    "us": "micros microseconds usec",
    "ms": "millis milliseconds msec msecs",
    "s": "sec secs second seconds",
    "m": "min mins minute minutes",
    "h": "hour hours",
}
_SECONDS_BY_NAME = SECONDS | {name: SECONDS[unit] for unit, names in _SPELT_OUT.items() for name in names.split()}
_BYTES = {"b": 1} | {
    f"{prefix}{infix}b": base**power
    for power, prefix in enumerate("kmgt", 1)
    for infix, base in (("", 1000), ("i", 1024))
}

NUMBER = r"\d+(?:\.\d+)?(?:[eE][+-]?\d{1,2})?"
TIME_UNIT = "(?i:" + "|".join(sorted(_SECONDS_BY_NAME, key=len, reverse=True)) + r")(?![^\W\d])"
DURATION = rf"{NUMBER}(?:[ ]?{TIME_UNIT}(?:{NUMBER}{TIME_UNIT})*)?"
_PART = re.compile(rf"({NUMBER}) ?({TIME_UNIT})")
_A_DURATION = re.compile(DURATION).fullmatch
_UNIT_IN_A_NAME = re.compile(rf"(?:[_.]|(?<=[a-z])(?=[A-Z]))({TIME_UNIT})\Z")
_A_SIZE = re.compile(rf"({NUMBER}) ?((?:[kmgt]i?)?b)?", re.IGNORECASE).fullmatch
_LEADING_NUMBER = re.compile(rf"[+-]?{NUMBER}(?![\d.:/-])").match


def with_its_unit(value: str, name: str) -> str:
    """Add to a bare number the unit of time that its field's name ends in, as latency_ms does."""
    unit = _UNIT_IN_A_NAME.search(name)
    return value + unit[1] if unit and value[-1:].isdigit() else value


def seconds_in(value: str) -> float | None:
    """Return a duration in seconds, or None if the text is none.

    With no unit, a whole number is taken for milliseconds and any other for seconds, as most programs write them.
    """
    if not _A_DURATION(value):
        return None
    parts = _PART.findall(value)
    if parts:
        return sum(float(number) * _SECONDS_BY_NAME[unit.lower()] for number, unit in parts)
    return float(value) / 1000 if value.isdigit() else float(value)


def bytes_in(value: str) -> float | None:
    """Return a size such as 10MB, or a bare number, in bytes. Return None if the text is neither."""
    size = _A_SIZE(value)
    return float(size[1]) * _BYTES[(size[2] or "b").lower()] if size else None


def number_in(value: str) -> float | None:
    """Return the number that a value starts with, whatever its unit. A version, an address or a date has none."""
    found = _LEADING_NUMBER(value)
    return float(found[0]) if found else None
