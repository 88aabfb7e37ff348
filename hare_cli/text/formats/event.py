"""Reads one event, to-do or journal entry, in iCalendar or vCalendar, as a calendar program would show it."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta

from .content_lines import Properties, Property
from .entry_times import Moment, Zones, after, day_in_words, in_words, seconds_of
from .headings import Divider
from .mail import LONGEST_RECIPIENTS, MOST_TAGS, distinct_bodies
from .recurrence import rule_in_words
from .results import Envelope, Given, Member, Part, Place
from .webpage import text_of

_ZONE = re.compile(rb"(?is)\nBEGIN: ?VTIMEZONE[ \t]*\r.*?\nEND:VTIMEZONE")
_HTML = re.compile(r"(?i)<(?:br ?/?|/(?:a|b|p|i|u|li|div|span|html|html-blob))>")  # Google puts it in descriptions.
_LINKS = ("URL", "CONFERENCE", "X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "ATTACH")
_OTHER_FIELDS = {"COMMENT": "Comment", "CONTACT": "Contact", "RESOURCES": "Resources", "NAME": "Name"}
_ANSWERS = ("accepted", "declined", "tentative", "delegated")
_LONGEST_TITLE = 500


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield the text of a calendar that has one entry, and then the files that are attached to that."""
    entry = Properties(_ZONE.sub(b"", data), given.charset)
    zones = Zones(_ZONE.findall(data), entry.text("X-WR-TIMEZONE", "TZ"))
    title = entry.text("SUMMARY")
    organiser = ", ".join(map(_person, entry.all("ORGANIZER")))
    attendees = entry.all("ATTENDEE")
    calendar = entry.text("X-WR-CALNAME")
    above = [*_times(entry, zones), ("Where", _location(entry)), ("Status", _status(entry))]
    below = [
        ("Organiser", organiser),
        ("Attendees", ", ".join(map(_attendee, attendees))),
        *((label, each.text) for name, label in _OTHER_FIELDS.items() for each in entry.all(name)),
        *(("Link", _link(each)) for name in _LINKS for each in entry.all(name) if not each.is_base64),
        ("Categories", ", ".join(entry.categories())),
        ("Calendar", calendar),
    ]
    lines = [title, *_labelled(above), *_descriptions(entry, given.masked), *_labelled(below)]
    text = "\n".join(filter(None, lines))

    recipients = ", ".join(map(_person, attendees))[:LONGEST_RECIPIENTS]
    tags = tuple(filter(None, (calendar, *entry.categories())))[:MOST_TAGS]
    envelope = Envelope(title if len(title) <= _LONGEST_TITLE else "", organiser, _date(entry, zones), recipients, tags)
    yield from Divider(title).parts(text, place=Place(format="event", extension="ics", mail=envelope))
    yield from entry.attachments()


def _labelled(fields: list[tuple[str, str]]) -> list[str]:
    return [f"{label}: {value}" for label, value in dict.fromkeys(fields) if value]


def _moment(entry: Properties, zones: Zones, name: str) -> tuple[Moment, str] | None:
    """Return the date or the time in a property, with the name of its zone, if it has a sound one."""
    found = entry.first(name)
    return next(iter(zones.moments_in(found)), None) if found else None


def _date(entry: Properties, zones: Zones) -> int | None:
    """Return when a to-do is due, or else when the entry starts, or failing that when it was done or written."""
    for name in ("DUE", "DTSTART", "COMPLETED", "CREATED", "DCREATED", "LAST-MODIFIED", "DTSTAMP"):
        if found := _moment(entry, zones, name):
            return seconds_of(found[0])
    return None


def _times(entry: Properties, zones: Zones) -> Iterator[tuple[str, str]]:
    """Yield a label and some words for each thing that the entry says of its time."""
    yield "When", _when(entry, zones)
    for name, label in (("DUE", "Due"), ("COMPLETED", "Completed")):
        found = _moment(entry, zones, name)
        yield label, f"{in_words(found[0])} {found[1]}".strip() if found else entry.text(name)
    for rule in entry.all("RRULE"):
        yield "Repeats", rule_in_words(rule.text, zones)
    for name, label in (("RDATE", "Also on"), ("EXDATE", "Except on"), ("RECURRENCE-ID", "Replaces the one on")):
        yield label, ", ".join(day_in_words(day) for each in entry.all(name) for day, _ in zones.moments_in(each))


def _when(entry: Properties, zones: Zones) -> str:
    """Say from when to when the entry lasts. A start that is no real time is given as it is written."""
    found = _moment(entry, zones, "DTSTART")
    if not found:
        return entry.text("DTSTART")
    start, zone = found
    end, end_zone = _moment(entry, zones, "DTEND") or (after(start, entry.text("DURATION")), zone)
    is_marked = entry.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE"
    if not isinstance(start, datetime) or (is_marked and start.time() == time()):
        first = start.date() if isinstance(start, datetime) else start
        days = end.toordinal() - first.toordinal() if end else 1  # The day on which it ends is not part of it.
        last = f" to {in_words(first + timedelta(days - 1))}" if days > 1 else ""
        return f"{in_words(first)}{last}, all day" if _is_an_event(entry) else in_words(first)
    if not isinstance(end, datetime) or (end, end_zone) == found:
        return f"{in_words(start)} {zone}".strip()
    until = f"{end:%H:%M}" if end.date() == start.date() else in_words(end)
    return " ".join(filter(None, (in_words(start), zone if zone != end_zone else "", "to", until, end_zone)))


def _is_an_event(entry: Properties) -> bool:
    return any(begin.text.upper() == "VEVENT" for begin in entry.all("BEGIN"))


def _location(entry: Properties) -> str:
    found = entry.first("LOCATION")
    return ", ".join(filter(None, map(str.strip, found.text.splitlines()))) if found else ""


def _status(entry: Properties) -> str:
    """Say the entry's status, unless that is "confirmed", which most programs give to every event."""
    status = "cancelled" if entry.text("METHOD").upper() == "CANCEL" else entry.text("STATUS").lower()
    return "" if status == "confirmed" else status.replace("-", " ").replace("in process", "in progress")


def _descriptions(entry: Properties, masked: bool) -> list[str]:
    """Return the entry's descriptions as plain text. Outlook repeats one in HTML, which is kept if it says more."""
    texts = [each.text for name in ("DESCRIPTION", "X-ALT-DESC") for each in entry.all(name)]
    plain = [text_of(_as_html(text), masked=masked)[0].strip() if _HTML.search(text) else text for text in texts]
    return distinct_bodies(plain) if entry.first("X-ALT-DESC") and len(plain) <= 2 else plain


def _as_html(text: str) -> str:
    """Keep the line ends of a description that mixes tags with plain text."""
    return text if "<html" in text[:500].lower() else text.replace("\n", "<br>")


def _person(found: Property) -> str:
    """Write an organiser or an attendee as mail would. Apple gives an account's path for a value, which is left out."""
    value = re.sub(r"(?i)\Amailto:", "", " ".join(found.text.split()))
    address = found.parameters.get("EMAIL") or (value if "@" in value else "")
    name = " ".join(found.parameters.get("CN", "").split())
    if name and address and name != address:
        return f"{name} <{address}>"
    return name or address or value


def _attendee(found: Property) -> str:
    answer = (found.parameters.get("PARTSTAT") or found.parameters.get("STATUS", "")).lower()
    return f"{_person(found)} ({answer})" if answer in _ANSWERS else _person(found)


def _link(found: Property) -> str:
    return f"{found.parameters.get('FILENAME', '')} {found.text}".strip()
