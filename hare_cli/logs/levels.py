"""The five levels of a log's record, and what programs call them."""

from typing import get_args

from hare_cli.types import Level

LEVELS: tuple[Level, ...] = get_args(Level)  # from the least severe to the most

_NAMES: dict[Level, str] = {
    "debug": "debug dbg trace trc verbose fine finer finest d v",
    "info": "info inf information informational notice note log i",
    "warning": "warn warning wrn w",
    "error": "error err severe failure e",
    "fatal": "fatal ftl crit critical emerg emergency alert panic f",
}
_BY_NAME = {name: level for level, names in _NAMES.items() for name in names.split()}
_BY_SEVERITY: tuple[Level, ...] = ("fatal", "fatal", "fatal", "error", "warning", "info", "info", "debug")


def level_named(name: str) -> Level | None:
    return _BY_NAME.get(name.lower())


def level_of_priority(priority: str) -> Level | None:
    """Return the level of a syslog priority, which is a severity from 0 to 7, plus eight times a facility."""
    return _BY_SEVERITY[int(priority) % 8] if priority.isdecimal() and len(priority) <= 3 else None


def is_trouble(level: Level | None) -> bool:
    return level in ("warning", "error", "fatal")
