"""Takes a log's line apart into its time, level, source, message and other fields, whatever program wrote it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hare_cli.types import Level
from hare_cli.words.folding import without_codes

from .formats import Formats, LineFormat, built_in_formats
from .headers import guess_header, level_opening
from .levels import level_of_priority
from .objects import Pairs, pairs_in
from .quantities import seconds_in

_LONGEST_READ = 4000  # characters of a line that isn't an object
_AN_ID = re.compile(r"(?:.*[_.-])?(?:id|uuid|pid|tid)|.*[a-z]I[dD]|_.*").fullmatch
_A_CAUSE = re.compile(r"err|exc|reason|cause", re.IGNORECASE).match
_MOST_WRAPPINGS = 2  # as when syslog passes on what Docker says of a program's line


class Fields(NamedTuple):
    """The parts of a log's line. A line that has no header is all message."""

    message: str
    time: str | None = None  # as it is written
    level: Level | None = None
    source: str = ""  # the program or the class
    speaker: str | None = None  # which only an object can name
    is_object: bool = False
    extra: str = ""  # an object's other fields, as key=value
    named: Sequence[tuple[str, str]] = ()  # every field that its format names, or every key of an object
    formats: Formats = ()  # its own format, and then that of any line that it wraps

    @property
    def has_header(self) -> bool:
        return bool(self.time or self.level or self.formats)

    @property
    def is_in_a_text_format(self) -> bool:
        """Say whether a format's pattern has matched, which leaves no doubt that a program logged the line."""
        return any(format.pattern for format in self.formats)

    @property
    def program(self) -> str:
        """Name the program that writes its format, if only one does."""
        return self.formats[-1].entry.program if self.formats else ""

    @property
    def is_slow(self) -> bool | None:
        """Say whether the duration that its format names is a second or more. Return None if it names none."""
        duration = next((value for name, value in self.named if name == "duration"), None)
        if duration is None or self.is_object:
            return None
        unit = self.formats[-1].entry.units.get("duration", "") if duration[-1:].isdigit() else ""
        return (seconds_in(duration + unit) or 0) >= 1

    @property
    def time_formats(self) -> tuple[str, ...]:
        return tuple(time_format for format in self.formats for time_format in format.time_formats)


def fields_of(line: str, formats: Formats = ()) -> Fields:
    """Take a log's line apart, by the first format that fits it or else by its look. Terminal escapes are dropped.

    `formats` are the user's, and are tried before the built-in ones.
    """
    line = without_codes(line).strip()
    fields = _by_a_format(line, formats, _MOST_WRAPPINGS)
    if fields:
        return fields
    fields = Fields(*guess_header(line[:_LONGEST_READ]))
    # A header may be followed by an object, as when `docker logs --timestamps` prints a structured log.
    is_structured = fields.has_header and (fields.message.startswith("{") or "msg=" in fields.message)
    inner = _by_a_format(fields.message, formats, 0) if is_structured else None
    return _around(fields, inner) if inner else fields


def with_second_line(fields: Fields, line: str) -> Fields:
    """Add what a record's second line holds, if its format has a header of two lines."""
    format = fields.formats[0] if fields.formats else None
    found = format.second_line.match(line) if format and format.second_line else None
    if not (format and found):
        return fields
    second = _of_groups(found, format)
    return fields._replace(
        message=second.message or fields.message, level=second.level, named=(*fields.named, *second.named)
    )


def _by_a_format(line: str, users_formats: Formats, wrappings_left: int) -> Fields | None:
    """Take a line apart by the first format that fits it. If that one wraps another program's line, read that too."""
    fields = _by_one_of((*users_formats, *built_in_formats()), line)
    if not (fields and fields.formats[0].entry.wraps and wrappings_left):
        return fields
    inner = _by_a_format(without_codes(fields.message), users_formats, wrappings_left - 1)
    if inner and inner.message:
        return _around(fields, inner)
    header = guess_header(fields.message[:_LONGEST_READ])
    if header.time and header.level:
        return _around(fields, Fields(*header))
    level = header.level or level_opening(fields.message) or fields.level
    return fields._replace(time=fields.time or header.time, level=level)


def _by_one_of(formats: Formats, line: str) -> Fields | None:
    """Take a line apart by the first of these formats that fits it, or return None if none does."""
    pairs = pairs_in(line)
    keys = {key.lower() for key, _ in pairs or ()}
    start = line[:_LONGEST_READ]
    for format in formats:
        if format.pattern:
            found = format.pattern.match(start)
            if found:
                return _of_groups(found, format)
        elif pairs is not None and format.needs <= keys:
            return _of_object(pairs, format)
    return None


def _around(outer: Fields, inner: Fields) -> Fields:
    """Join a header's fields with those of the line that it wraps.

    The program knows its own level best. The wrapper's time is taken, since every one of its lines has one.
    """
    return outer._replace(
        message=inner.message,
        time=outer.time or inner.time,
        level=inner.level or outer.level,
        source=(inner.source if inner.is_object else "") or outer.source or inner.source,
        extra=inner.extra,
        named=(*outer.named, *inner.named),
        formats=(*outer.formats, *inner.formats),
    )


def _of_groups(found: re.Match[str], format: LineFormat) -> Fields:
    """Make a line's fields from the named groups of its format's pattern. A field that is only a dash is absent."""
    groups = {name: value for name, value in found.groupdict().items() if value and (value != "-" or name == "level")}
    message = groups.get("message", "")
    if format.entry.message:
        message = format.entry.message.format_map(defaultdict(str, groups))
    elif "message" not in found.re.groupindex:
        message = found.string[found.end() :]
    return Fields(
        message=message.strip(),
        time=groups.get("time"),
        level=_level_among(groups, format),
        source=groups.get("source", ""),
        named=tuple(groups.items()),
        formats=(format,),
    )


def _of_object(pairs: Pairs, format: LineFormat) -> Fields:
    """Sort an object's keys and values into its message, time, level, source and speaker.

    The other pairs become `extra`, with any cause of an error first, and ids left out.
    """
    by_role: dict[str, str] = {}
    others: list[str] = []
    for path, value in pairs:
        if not value:
            continue
        key = path.rpartition(".")[2]
        role = format.roles.get(path.lower()) or format.roles.get(key.lower())
        if role and role not in by_role:
            by_role[role] = value.strip()
        elif not _AN_ID(key) and not format.entry.wraps:
            position = 0 if _A_CAUSE(key) else len(others)
            others.insert(position, f"{key}={value}")
    return Fields(
        message=by_role.get("message", ""),
        time=by_role.get("time"),
        level=_level_among(by_role, format),
        source=by_role.get("source", ""),
        speaker=by_role.get("speaker"),
        is_object=True,
        extra=" ".join(others),
        named=(*pairs, *by_role.items()),
        formats=(format,),
    )


def _level_among(named: dict[str, str], format: LineFormat) -> Level | None:
    """Return the level that a format's level field gives, or else syslog's priority."""
    return format.level_of(named.get(format.entry.level_field, "")) or level_of_priority(named.get("priority", ""))
