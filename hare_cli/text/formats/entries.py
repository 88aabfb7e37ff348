"""Divides a calendar or an address book into its entries. Each becomes a whole small file of the same format.

vCard 2.1, 3 and 4, iCalendar and vCalendar are read, also with no extension. A `.vcf` that holds no vCard, as in
genetics, is text. Each contact, event, to-do and journal entry is a member, such as `contact 3`, and counts as a file,
as a message does. Photos, keys, reminders and programs' ids are left out, and an entry with nothing else isn't counted.
A field that makes no sense is kept as it is written. A file that is cut short keeps its entries, and `(the rest)` is
counted as `damaged`.

An entry's date is:

- An event or a journal entry: When it starts. One that repeats has only its first date, and one that lasts all day has
  noon. A time with no zone is in the zone of the machine that indexed it.
- A to-do: When it is due, or else when it starts, was done or was written.
- A contact: When it was last revised, or else when its file changed.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

from hare_cli.files.compression import damage_in, expands_past
from hare_cli.files.encoding import HEAD_BYTES, decode, detect, wide_encoding
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from .archive import too_many
from .content_lines import unfolded, with_lf
from .results import Member, Origin

_NAMES = {b"VEVENT": "event", b"VTODO": "to-do", b"VJOURNAL": "journal", b"VCARD": "contact"}
_BOUNDARY = re.compile(rb"(?i)\n(BEGIN|END): ?(VCALENDAR|VTIMEZONE|VEVENT|VTODO|VJOURNAL|VCARD)[ \t]*(?=\n)")
_BEGUN = re.compile(rb"\nBEGIN: ?([\w-]+)")
_ENDED = re.compile(rb"\nEND:(.*)")
_JOINED_FILES = re.compile(rb"(?i)(END:V(?:CARD|CALENDAR)\n*+)(?:\xef\xbb\xbf)?(?=BEGIN:)")
_ABOUT_THE_CALENDAR = re.compile(rb"(?i)\n(?:VERSION|PRODID|METHOD|TZ|X-WR-CALNAME|X-WR-TIMEZONE)[:;].{0,500}(?=\n)")
_ZONE_DEFINED = re.compile(rb"(?i)\nTZID(?:;[^:\n]*)?:(.*)")
_ZONE_USED = re.compile(rb'(?i);TZID=(?:"([^"\n]*)"|([^:;\n]*))')
_AN_AGENT = re.compile(rb"(?i)\nAGENT:\Z")  # In vCard 2.1, this comes before a card that lies inside another.
_LONGEST_HEAD = 4096  # bytes of a calendar's own properties
_LONGEST_ZONE = 1 << 16


class _Calendar(NamedTuple):
    """What a calendar's entries need from it."""

    head: bytes
    zones: dict[bytes, bytes]  # their definitions, by their names


class _Entry(NamedTuple):
    kind: bytes
    start: int
    end: int
    calendar: _Calendar


def members(stream: IO[bytes], size: int, start: Origin) -> Iterator[Member]:
    """Yield each entry from `start` on. Raise Skip after the last if the file is cut short."""
    data = _read(stream, size)
    charset = _charset_of(data)
    entries, is_whole = _entries_in(data)
    for number, entry in enumerate(entries[start.number :], start.number):
        content = _as_a_file(entry, data)
        format = "contact" if entry.kind == b"VCARD" else "event"
        name = f"{_NAMES[entry.kind]} {number + 1}"
        yield Member(name, len(content), partial(io.BytesIO, content), Origin(0, number), charset, format=format)
    damage = damage_in(stream)
    if damage or not is_whole:
        raise Skip("damaged", damage or "it is cut short")


def _read(stream: IO[bytes], size: int) -> bytes:
    """Return all of the file, in an encoding that keeps ASCII, with an LF before and after each line."""
    limit = limits.expanded(size, limits.DOCUMENT_BYTES)
    if size > limit:
        raise Skip("too large", f"{limits.size(size)}, over the limit of {limits.size(limit)}")
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise expands_past(limit)
    if wide_encoding(data[:HEAD_BYTES]):
        data = decode(data).encode()
    return b"\n%b\n" % _JOINED_FILES.sub(rb"\1\n", with_lf(data.removeprefix(b"\xef\xbb\xbf").strip()))


def _charset_of(data: bytes) -> str | None:
    """Find the encoding of the whole file, since one entry has too little text to tell it by."""
    if data.isascii():
        return None
    joined = unfolded(data)
    return detect(io.BytesIO(joined), len(joined), b"").codec


def _entries_in(data: bytes) -> tuple[list[_Entry], bool]:
    """Find the entries, and say whether the file ends as it should. One that lacks its end stops at the next."""
    entries: list[_Entry] = []
    calendar = _Calendar(b"\nVERSION:2.0", {})
    is_in_a_calendar = False
    opened: re.Match[bytes] | None = None  # the start of the entry or the zone that is being passed
    agents = 0
    at = 0  # where the latest boundary is

    def close(begin: re.Match[bytes], end: int) -> None:
        kind = begin[2].upper()
        if kind != b"VTIMEZONE":
            entries.append(_Entry(kind, begin.start(), end, calendar))
        elif end - begin.start() < _LONGEST_ZONE and (name := _ZONE_DEFINED.search(data, begin.start(), end)):
            calendar.zones[name[1].replace(b"\\", b"").strip(b'" ')] = data[begin.start() : end] + b"\nEND:VTIMEZONE"
        if len(entries) > limits.MEMBERS:
            raise too_many()

    for boundary in _BOUNDARY.finditer(data):
        at = boundary.start()
        begins = boundary[1].upper() == b"BEGIN"
        if opened and begins and _AN_AGENT.search(data, max(0, at - len(b"\nAGENT:")), at):
            agents += 1
            continue
        if agents and not begins:
            agents -= 1
            continue
        if opened:
            close(opened, at)
        opened = None
        agents = 0
        if boundary[2].upper() == b"VCALENDAR":
            is_in_a_calendar = begins
            calendar = _Calendar(_head_of(data, boundary.end()), {}) if begins else calendar
        elif begins:
            opened = boundary
    if opened:
        close(opened, len(data) - 1)
    return entries, (not opened and not is_in_a_calendar) or _has_a_misspelt_end(data[at:])


def _has_a_misspelt_end(tail: bytes) -> bool:
    """Say whether what follows the last boundary has an END that names nothing, and that no cut could have left."""
    names = [b"VCALENDAR", b"VTIMEZONE", *_NAMES, *_BEGUN.findall(tail.upper())]
    ends = _ENDED.findall(tail.upper())
    return bool(ends) and not any(name.startswith(ends[-1].strip()) for name in names)


def _head_of(data: bytes, start: int) -> bytes:
    """Return those properties of the calendar at `start` that say how its entries are to be read."""
    following = _BOUNDARY.search(data, start, start + _LONGEST_HEAD)
    end = following.start() + 1 if following else start + _LONGEST_HEAD
    return b"".join(_ABOUT_THE_CALENDAR.findall(unfolded(data[start:end])))


def _as_a_file(entry: _Entry, data: bytes) -> bytes:
    """Return an entry as a file of its own. A calendar's comes with the time zones that it names."""
    content = b"%b\nEND:%b" % (data[entry.start : entry.end], entry.kind)
    if entry.kind != b"VCARD":
        used = dict.fromkeys(quoted or bare for quoted, bare in _ZONE_USED.findall(unfolded(content)))
        zones = b"".join(entry.calendar.zones.get(name, b"") for name in used)
        content = b"\nBEGIN:VCALENDAR%b%b%b\nEND:VCALENDAR" % (entry.calendar.head, zones, content)
    return (content[1:] + b"\n").replace(b"\n", b"\r\n")
