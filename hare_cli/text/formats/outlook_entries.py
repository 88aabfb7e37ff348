"""Writes Outlook's contacts as vCard, and its appointments and tasks as iCalendar.

The numbers of the properties are from Microsoft's [MS-OXPROPS]. Those from 0x8000 on are the names of named ones.
"""

import base64
import hashlib
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo

from .content_lines import escaped, quoted, written
from .entry_times import zone_named
from .outlook_storage import Storage
from .recurrence import WEEKDAYS

SUBJECT = 0x0037
SENDER = 0x0C1A
SENDERS_ADDRESSES = (0x5D01, 0x0C1F)
CHANGED = 0x3008
CATEGORIES = "Keywords"

_CLASS = 0x001A
_NAME = 0x3001
_ADDRESSES = (0x39FE, 0x3003)
_ROLE = 0x0C15
_CREATED = 0x3007
_CHILDREN = 0x3A58
_STARTS = (0x820D, 0x0060)
_ENDS = (0x820E, 0x0061)
_LOCATION = 0x8208
_IS_ALL_DAY = 0x8215
_ZONE = 0x825E
_RECURRENCE = 0x8216
_TASKS_RECURRENCE = 0x8116
_TASKS_STATUS = 0x8101
_TASKS_OWNER = 0x811F
_TASKS_DAYS = {"DTSTART": 0x8104, "DUE": 0x8105, "COMPLETED": 0x810F}
_TASKS_STATUSES = {1: "IN-PROCESS", 2: "COMPLETED"}
_CONTACTS_DAYS = {"BDAY": 0x3A42, "ANNIVERSARY": 0x3A41}
# Each of these properties of a vCard is made of several of Outlook's.
_IN_PIECES = {
    "N": (0x3A11, 0x3A06, 0x3A44, 0x3A45, 0x3A05),
    "ORG": (0x3A16, 0x3A18),
    "ADR;TYPE=work": (0x804A, 0x3A19, 0x8045, 0x8046, 0x8047, 0x8048, 0x8049),
    "ADR;TYPE=home": (0x3A5E, 0, 0x3A5D, 0x3A59, 0x3A5C, 0x3A5B, 0x3A5A),
    "ADR;TYPE=other": (0x3A64, 0, 0x3A63, 0x3A5F, 0x3A62, 0x3A61, 0x3A60),
    "ADR": (0x3A2B, 0, 0x3A29, 0x3A27, 0x3A28, 0x3A2A, 0x3A26),  # the one for post, which is mostly one of the others
}
# Each of these is repeated for every one of Outlook's that is set.
_REPEATED = {
    "NICKNAME": (0x3A4F,),
    "TITLE": (0x3A17,),
    "ROLE": (0x3A46,),
    "TEL;TYPE=work": (0x3A08, 0x3A1B, 0x3A57),
    "TEL;TYPE=home": (0x3A09, 0x3A2F),
    "TEL;TYPE=cell": (0x3A1C,),
    "TEL;TYPE=car": (0x3A1E,),
    "TEL;TYPE=pager": (0x3A21,),
    "TEL;TYPE=x-assistant": (0x3A2E,),
    "TEL;TYPE=work,fax": (0x3A24,),
    "TEL;TYPE=home,fax": (0x3A25,),
    "TEL;TYPE=fax": (0x3A23,),
    "TEL": (0x3A1A, 0x3A1F, 0x3A02, 0x3A1D, 0x3A2C, 0x3A2D, 0x3A4B),
    "URL": (0x3A51, 0x3A50, 0x802B),
    "X-MS-IMADDRESS": (0x8062,),
    "X-MS-MANAGER": (0x3A4E,),
    "X-MS-ASSISTANT": (0x3A30,),
    "X-MS-SPOUSE": (0x3A48,),
    "X-PHONETIC-FIRST-NAME": (0x802C,),
    "X-PHONETIC-LAST-NAME": (0x802D,),
    "X-PHONETIC-ORG": (0x802E,),
    "X-OTHER": (0x804F, 0x8050, 0x8051, 0x8052),
}
_NOBODY = ("", "Unknown")  # The second is the user of an Outlook that has no account.
_EMAILS = ((0x8083, 0x8084), (0x8093, 0x8094), (0x80A3, 0x80A4))  # The first of a pair can be a path in Exchange.
# The rest is for a recurrence, whose layout is in [MS-OXOCAL].
_YEARLY = 0x200D
_BY_DAY, _BY_WEEK, _BY_MONTH, _BY_NTH_WEEKDAY = range(4)
_ENDS_ON_A_DAY = 0x2021
_ENDS_AFTER_A_COUNT = 0x2022
_DAY_MINUTES = 24 * 60


def format_of(storage: Storage) -> str | None:
    """Return "contact" or "event" for an item that is no message."""
    kind = _class_of(storage)
    if kind.startswith("ipm.contact."):
        return "contact"
    # The last is a changed occurrence, which is attached to its series.
    return "event" if kind.startswith(("ipm.appointment.", "ipm.task.", "ipm.ole.class.{00061055")) else None


def is_an_invitation(storage: Storage) -> bool:
    return _class_of(storage).startswith("ipm.schedule.meeting.") and storage.time(*_STARTS) is not None


def recipients_of(storage: Storage) -> list[tuple[int, str, str]]:
    """Return each recipient's role, name and address."""
    recipients = storage.storages("__recip_version1.0_")
    return [(each.number(_ROLE) & 3, each.text(_NAME), each.text(*_ADDRESSES)) for each in recipients]


def converted(storage: Storage, notes: str, attachments: list[tuple[str, bytes]]) -> bytes:
    """Return a whole .vcf or .ics file of the item, with these notes, and attachments of these names and bytes."""
    shared = [f"CATEGORIES:{','.join(map(escaped, storage.texts(CATEGORIES)))}"]
    for name, data in attachments:
        shared.append(
            f"ATTACH;ENCODING=BASE64;VALUE=BINARY;X-FILENAME={quoted(name)}:{base64.b64encode(data).decode()}"
        )
    changed = _in_utc(storage.time(CHANGED, _CREATED))
    if format_of(storage) == "contact":
        fields = [*dict.fromkeys(_contact(storage)), f"NOTE:{escaped(notes)}", f"REV:{changed}", *shared]
        return written(["BEGIN:VCARD", "VERSION:3.0", *fields, "END:VCARD"])

    kind = "VTODO" if _class_of(storage).startswith("ipm.task.") else "VEVENT"
    fields = [f"SUMMARY:{escaped(storage.text(SUBJECT))}", *(_task if kind == "VTODO" else _appointment)(storage)]
    fields += [f"UID:{hashlib.sha256(written(fields)).hexdigest()[:32]}", f"DTSTAMP:{changed}"]
    entry = [f"BEGIN:{kind}", *fields, f"DESCRIPTION:{escaped(notes)}", *shared, f"END:{kind}"]
    return written(["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//hsearch//EN", *entry, "END:VCALENDAR"])


def _class_of(storage: Storage) -> str:
    """Return the item's class with a dot after it, so that a test of its start takes in its subclasses alone."""
    return storage.text(_CLASS).lower() + "."


def _contact(storage: Storage) -> Iterator[str]:
    yield f"FN:{escaped(storage.text(_NAME, SUBJECT))}"
    streets = set()
    for head, keys in _IN_PIECES.items():
        pieces = [escaped(storage.text(key)) for key in keys]
        if head != "ADR" or tuple(pieces[2:]) not in streets:
            yield f"{head}:{';'.join(pieces)}"
        streets.add(tuple(pieces[2:]))
    for head, keys in _REPEATED.items():
        yield from (f"{head}:{escaped(storage.text(key))}" for key in keys)
    for pair in _EMAILS:
        yield f"EMAIL:{escaped(next((text for text in map(storage.text, pair) if '@' in text), ''))}"
    yield from (f"X-MS-CHILD:{escaped(child)}" for child in storage.texts(_CHILDREN))
    yield from (f"{name}:{_nearest_day(storage.time(key))}" for name, key in _CONTACTS_DAYS.items())


def _task(storage: Storage) -> Iterator[str]:
    yield from (f"{name};VALUE=DATE:{_nearest_day(storage.time(key))}" for name, key in _TASKS_DAYS.items())
    yield from _recurrence(storage.binary(_TASKS_RECURRENCE))
    yield f"STATUS:{_TASKS_STATUSES.get(storage.number(_TASKS_STATUS), 'NEEDS-ACTION')}"
    yield f"CONTACT:{escaped(storage.text(_TASKS_OWNER))}"


def _appointment(storage: Storage) -> Iterator[str]:
    zone = _zone_of(storage)
    for name, time in (("DTSTART", storage.time(*_STARTS)), ("DTEND", storage.time(*_ENDS))):
        if storage.number(_IS_ALL_DAY) & 0xFF:
            yield f"{name};VALUE=DATE:{_nearest_day(time.astimezone(zone) if time and zone else time)}"
        elif time and zone:
            yield f"{name};TZID={zone}:{time.astimezone(zone):%Y%m%dT%H%M%S}"
        else:
            yield f"{name}:{_in_utc(time)}"
    yield from _recurrence(storage.binary(_RECURRENCE))
    yield f"LOCATION:{escaped(storage.text(_LOCATION))}"
    if _class_of(storage).startswith("ipm.schedule.meeting.canceled."):
        yield "STATUS:CANCELLED"
    if not _class_of(storage).startswith("ipm.schedule.meeting.resp."):  # An answer's sender is an attendee.
        yield _person("ORGANIZER", storage.text(SENDER), storage.text(*SENDERS_ADDRESSES))
        yield from (_person("ATTENDEE", name, address) for _, name, address in recipients_of(storage))


def _person(role: str, name: str, address: str) -> str:
    """Write an organiser or an attendee. Where it knows no address, Outlook itself writes "invalid:nomail"."""
    value = f"mailto:{escaped(address)}" if "@" in address else "invalid:nomail" if name not in _NOBODY else ""
    return f"{role};CN={quoted(name)}:{value}"


def _zone_of(storage: Storage) -> tzinfo | None:
    """Return the zone in which an appointment's start is shown. Its definition has its name in Windows."""
    definition = storage.binary(_ZONE)
    length = int.from_bytes(definition[6:8], "little")
    return zone_named(definition[8 : 8 + 2 * length].decode("utf-16-le", "replace")) if length else None


def _in_utc(time: datetime | None) -> str:
    return f"{time:%Y%m%dT%H%M%SZ}" if time else ""


def _nearest_day(midnight: datetime | None) -> str:
    """Write a date. Outlook keeps one as the moment at which it began in its user's zone."""
    return f"{midnight + timedelta(hours=12):%Y%m%d}" if midnight else ""


def _recurrence(pattern: bytes) -> list[str]:
    """Return the lines that say how an item repeats, or none if it doesn't or if its pattern is damaged."""
    with suppress(struct.error, ValueError, OverflowError, StopIteration):
        frequency, kind, period = struct.unpack_from("<4xHH6xI", pattern)
        rest = pattern[22:]
        numbers = (number for (number,) in struct.iter_unpack("<I", rest[: len(rest) - len(rest) % 4]))
        rule = _rule(frequency, kind, period, numbers)
        ending, count, _ = next(numbers), next(numbers), next(numbers)
        deleted = [_day_at(next(numbers)) for _ in range(next(numbers))]
        moved = {_day_at(next(numbers)) for _ in range(next(numbers))}
        first, last = _day_at(next(numbers)), _day_at(next(numbers))
        if frequency == _YEARLY:
            rule += f";BYMONTH={first.month}"
        rule += {_ENDS_ON_A_DAY: f";UNTIL={last:%Y%m%d}", _ENDS_AFTER_A_COUNT: f";COUNT={count}"}.get(ending, "")
        left_out = ",".join(f"{day:%Y%m%d}" for day in deleted if day not in moved)
        return [f"RRULE:{rule}", f"EXDATE;VALUE=DATE:{left_out}"]
    return []


def _rule(frequency: int, kind: int, period: int, numbers: Iterator[int]) -> str:
    """Return how often a pattern repeats and on which days, taking from `numbers` those that its kind has."""
    if kind == _BY_DAY:
        return f"FREQ=DAILY;INTERVAL={max(1, period // _DAY_MINUTES)}"
    days = next(numbers)
    weekdays = ",".join(day for bit, day in enumerate(WEEKDAYS) if days >> bit & 1)
    if kind == _BY_WEEK:
        return f"FREQ=WEEKLY;INTERVAL={period};BYDAY={weekdays}"
    often = f"FREQ=YEARLY;INTERVAL={period // 12}" if frequency == _YEARLY else f"FREQ=MONTHLY;INTERVAL={period}"
    if kind == _BY_NTH_WEEKDAY:
        nth = next(numbers)  # The fifth means the last.
        return f"{often};BYDAY={weekdays};BYSETPOS={-1 if nth == 5 else nth}"
    return f"{often};BYMONTHDAY={days if kind == _BY_MONTH else -1}"


def _day_at(minutes: int) -> date:
    return date(1601, 1, 1) + timedelta(minutes=minutes)
