"""Log formats are data: formats.toml has ours, and a user's settings can have more. This compiles them."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

import msgspec

from hare_cli.errors import HsearchError
from hare_cli.types import Level, LogFormat

from .levels import level_named


class LineFormat:
    """A log format with its patterns compiled. It has a `pattern` for lines of text, or else `roles` for objects."""

    def __init__(self, entry: LogFormat) -> None:
        self.entry = entry
        self.pattern = re.compile(entry.pattern) if entry.pattern else None
        self.second_line = re.compile(entry.second_line) if entry.second_line else None
        self.continues = re.compile(entry.continues) if entry.continues else None
        self.time_formats = (entry.time_format,) if isinstance(entry.time_format, str) else entry.time_format
        # What each key of an object stands for, such as "time" for "ts".
        self.roles = {key.lower(): role for role, keys in entry.keys.items() for key in keys}
        self.needs = frozenset(key.lower() for key in entry.needs)
        self._levels = [(re.compile(pattern).fullmatch, level) for pattern, level in entry.levels.items()]

    def level_of(self, written: str) -> Level | None:
        """Return the level that the value of this format's level field stands for, if any."""
        for matches, level in self._levels:
            if matches(written):
                return level
        return level_named(written)


Formats = tuple[LineFormat, ...]


@cache
def built_in_formats() -> Formats:
    data = (files(__package__) / "formats.toml").read_bytes()
    return tuple(map(LineFormat, msgspec.toml.decode(data, type=dict[str, list[LogFormat]])["log-format"]))


def compiled(entries: Sequence[LogFormat]) -> Formats:
    """Compile a user's formats. Raise HsearchError if one has an invalid pattern."""
    return _compiled(msgspec.json.encode(entries)) if entries else ()


@lru_cache(maxsize=8)
def _compiled(entries: bytes) -> Formats:
    """Compile formats that are given as JSON, which can be a cache's key."""
    formats = []
    for entry in msgspec.json.decode(entries, type=list[LogFormat]):
        if bool(entry.pattern) == bool(entry.keys):
            raise HsearchError(f"log format {entry.name}: give a pattern for lines of text, or keys for objects")
        try:
            formats.append(LineFormat(entry))
        except re.error as error:
            raise HsearchError(f"log format {entry.name}: a pattern is invalid: {error}") from error
    return tuple(formats)
