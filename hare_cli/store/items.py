"""The items that an index holds: files, messages, attachments and archives' members.

A file's record says little of what is inside it, so its items are read from its rows' places, and then remembered.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hare_cli.files.bundles import bundle_of
from hare_cli.system.disk import loads
from hare_cli.text.chats import envelope_at, envelope_of
from hare_cli.text.dated import Dated, date_in_name
from hare_cli.text.formats import ENTRY_TYPES, extension, format_of
from hare_cli.text.formats.results import Envelope, Place, Sent

from .catalogue import Catalogue
from .record import FileRecord
from .rows import NAME, Key, among, among_keys, is_a_first_passage
from .table import Version

_MESSAGES = ("mail", "outlook")
_WITH_MEMBERS = (*_MESSAGES, "mailbox", "entries", "archive")
_SELF_DATED = ("markdown", "org", "asciidoc", "picture")  # Their first passages can give them tags and a date.
_NEVER_DATED_BY_NAME = ("code", "log", "mailbox")
_NOON = time(12)  # A day's middle is in that day for an asker in almost any zone.
_DAY_SECONDS = 86_400  # A camera's clock can be in a zone that is ahead.
_LONG_LIST = 300  # files. For more, it is quicker to read the places of them all than to name them.
_NOWHERE = Place()


class IndexedItem(Struct, gc=False):
    """One thing that a person would open. A mailbox is no item, since its messages are."""

    record: FileRecord
    place: Place  # of its first passage
    numbers: range  # of its passages, which for an archive are those of its members
    line: int
    date: float  # in seconds since the epoch
    type: str  # its extension, which is "eml" for any message
    is_an_archive: bool = False  # Its members are items too.
    is_attached: bool = False  # to a message, by itself or inside an archive
    attachments: tuple[str, ...] = ()  # the names of a message's
    sent: Sent | None = None  # It is one message of a chat, and `numbers` are the passages that have that message.

    @property
    def member(self) -> str | None:
        return self.place.member

    @property
    def is_a_message(self) -> bool:
        return self.place.format in _MESSAGES

    @property
    def is_an_entry(self) -> bool:
        """Say whether it is a contact, or an entry of a calendar."""
        return self.place.format in ENTRY_TYPES

    @property
    def mail(self) -> Envelope | None:
        """Return the envelope of the message that it is, or is attached to."""
        return self.place.mail

    @property
    def name(self) -> str:
        """Return its name without any folders. A message goes by its subject, and an entry by its title."""
        if self.is_an_entry and self.place.headings:
            return self.place.headings[0]
        if self.is_a_message and self.mail and self.mail.subject:
            return self.mail.subject
        path = self.member or self.record.name or self.record.path
        return (bundle_of(path) or path).rpartition("/")[2]

    @property
    def tags(self) -> tuple[str, ...]:
        return (*self.place.tags, *self.mail.tags) if self.mail else self.place.tags

    @property
    def first_key(self) -> Key:
        """Return the key of its first passage, or of its name if it has no text."""
        return Key(self.record.doc, self.numbers.start if self.numbers else NAME)


class _Start(NamedTuple):
    """The first passage of a member, or of a file's own text."""

    number: int
    line: int
    place: Place


class _Known(NamedTuple):
    record: FileRecord
    starts: list[_Start]
    items: list[IndexedItem]


class ItemCache:
    """Remembers each file's items while the file stays the same. Of a mailbox that grows, it reads only the rest."""

    def __init__(self) -> None:
        self._known: dict[int, _Known] = {}  # by doc
        self._lock = threading.Lock()

    def items_of(self, records: Sequence[FileRecord], version: Version, files: Catalogue) -> list[IndexedItem]:
        """Return the items of some of the `files` of one version of the table."""
        with self._lock:
            known = self._known
            changed = [record for record in records if record.doc not in known or known[record.doc].record != record]
            if changed:
                self._learn(changed, version)
                self._known = {doc: entry for doc, entry in known.items() if files.of(doc)}
            return [item for record in records for item in known[record.doc].items]

    def _learn(self, records: Sequence[FileRecord], version: Version) -> None:
        starts: dict[int, list[_Start]] = {}
        first_unread: dict[int, int] = {}  # by doc, for the files whose places must be read
        for record in records:
            earlier = self._known.get(record.doc)
            if earlier and earlier.record.holds_same_text(record):
                starts[record.doc] = earlier.starts
                continue
            kept = 0
            if earlier and _has_only_grown(earlier.record, record):
                kept = earlier.record.settled
                starts[record.doc] = [start for start in earlier.starts if start.number < kept]
            if record.passages and (
                _has_members(record) or record.format.name in _SELF_DATED or record.format.is_a_chat
            ):
                first_unread[record.doc] = kept

        new_starts = _read_starts([record for record in records if record.doc in first_unread], first_unread, version)
        for record in records:
            all_starts = [*starts.get(record.doc, ()), *new_starts.get(record.doc, ())]
            self._known[record.doc] = _Known(record, all_starts, list(_items_in(record, all_starts)))


def once_for_each_chat(items: Iterable[IndexedItem]) -> list[IndexedItem]:
    """Let a chat's newest message stand for all of its messages among some items, which are in their files' order."""
    kept: list[IndexedItem] = []
    for item in items:
        if not (item.sent and kept and kept[-1].record is item.record and kept[-1].member == item.member):
            kept.append(item)
        elif item.date >= kept[-1].date:
            kept[-1] = item
    return kept


def date_of(record: FileRecord, place: Place | None, offset: int = 0) -> float:
    """Return the date of the item that a place is in, in seconds since the epoch.

    That is when its message was sent or its photograph taken, or the date in its name or its front matter.
    Otherwise, or if that is still to come, it is when its file last changed. In a chat, the message at `offset` counts.
    """
    place = place or _NOWHERE
    mail = envelope_at(place, offset)
    if mail and mail.date is not None:
        return mail.date
    if place.taken is not None and place.taken < datetime.now().timestamp() + _DAY_SECONDS:
        return place.taken
    changed = record.stamp.mtime / 1e9
    dated = None
    if (place.format or record.format.name) not in _NEVER_DATED_BY_NAME:
        dated = date_in_name(place.member or record.path)
    if dated is None and place.written:
        dated = Dated(date.fromisoformat(place.written))
    if dated is None or dated.day > date.today():
        return changed
    changed_on = date.fromtimestamp(min(max(changed, 0), datetime.now().timestamp()))
    if dated.day == (changed_on.replace(day=1) if dated.is_a_month else changed_on):
        return changed  # That is the same date, and more exact.
    return datetime.combine(dated.day, _NOON).timestamp()


def _has_members(record: FileRecord) -> bool:
    """Say whether a file may have members among its passages. A document has them only if something is embedded."""
    return record.format.name in _WITH_MEMBERS or record.tally.members > 0 or bool(record.tally.skipped)


def _has_only_grown(earlier: FileRecord, later: FileRecord) -> bool:
    is_later = later.size >= earlier.size and later.passages >= earlier.passages
    return later.format.name == "mailbox" and is_later and later.revision == earlier.revision


def _read_starts(
    records: Sequence[FileRecord], first_unread: dict[int, int], version: Version
) -> dict[int, list[_Start]]:
    """Read where each member of these files starts, from the passage `first_unread` on. A note has one start."""
    notes = [record.doc for record in records if record.format.name in _SELF_DATED]
    holders = [record.doc for record in records if record.format.name not in _SELF_DATED]
    conditions = []
    if notes:
        first_keys = [Key(doc, 0).packed() for doc in notes]
        conditions.append(is_a_first_passage() if len(notes) > _LONG_LIST else among("key", first_keys))
    if len(holders) > _LONG_LIST:
        conditions.append("line > 0")
    elif any(first_unread[doc] for doc in holders):
        conditions.append(among_keys({doc: [(first_unread[doc], NAME)] for doc in holders}, may_list=False))
    elif holders:
        conditions.append(among("doc", holders))
    if not conditions:
        return {}

    found = version.select(f"place IS NOT NULL AND ({' OR '.join(conditions)})", ["key", "line", "place"])
    found = found.sort_by("key")
    rows = zip(*(found[column].to_pylist() for column in ("key", "line", "place")), strict=True)
    starts: dict[int, list[_Start]] = defaultdict(list)
    # A message's passages mostly have the very same place, which is then decoded once.
    for stored_place, alike in groupby(
        ((*Key.unpacked(key), line, place) for key, line, place in rows), itemgetter(0, 3)
    ):
        doc, number, line, _ = next(alike)
        if number >= first_unread.get(doc, NAME):
            place = loads(stored_place[1], Place).as_a_person_sees_it()
            if not starts[doc] or place.messages or _member_at(starts[doc][-1].place) != _member_at(place):
                starts[doc].append(_Start(number, line, place))
    return starts


def _member_at(place: Place) -> tuple[object, ...]:
    """Identify the member that a place is in. Two members can have one name."""
    return place.member, place.origin, place.route


def _items_in(record: FileRecord, starts: Sequence[_Start]) -> Iterator[IndexedItem]:
    """Yield a file's items in order. An archive comes before its members, and a message before its attachments."""
    everything = range(record.passages)
    if record.format.is_a_chat and starts:
        yield from _messages_of(_item(record, _NOWHERE, everything, 1), starts)
        return
    if not _has_members(record) or not starts:
        place = starts[0].place if starts else _NOWHERE
        if record.passages or record.name:
            yield _item(record, place, everything, 1)
        return
    if record.format.name == "archive":
        yield _item(record, _NOWHERE, everything, 1, is_an_archive=True)
    elif record.format.name not in _WITH_MEMBERS and starts[0].place.member is not None:
        yield _item(record, _NOWHERE, range(0), 1)  # This document has no text but that of its members.

    holders: dict[str, IndexedItem] = {}  # the items so far, by their names as members
    by_member = [list(alike) for _, alike in groupby(starts, lambda start: _member_at(start.place))]
    ends = [*(alike[0].number for alike in by_member[1:]), record.passages]
    for alike, end in zip(by_member, ends, strict=True):
        start = alike[0]
        item = _item(record, start.place, range(start.number, end), start.line)
        yield from _archives_around(item, holders)
        _attach(item, holders)
        holders[item.member or ""] = item
        yield from _messages_of(item, alike) if alike[-1].place.messages else [item]


def _messages_of(chat: IndexedItem, starts: Sequence[_Start]) -> Iterator[IndexedItem]:
    """Yield an item for each message of a chat, or for each part of one that lies in several passages."""
    starts = [start for start in starts if start.place.messages]
    edges = [chat.numbers.start, *(start.number for start in starts[1:]), chat.numbers.stop]
    for start, (first, end) in zip(starts, pairwise(edges), strict=True):
        numbers = range(first, end)
        for sent in start.place.messages:
            mail = envelope_of(sent)
            place = replace(chat.place, mail=mail, messages=())
            sent_at = chat.date if mail.date is None else mail.date
            yield replace(chat, place=place, numbers=numbers, line=start.line + sent.line, date=sent_at, sent=sent)


def _item(record: FileRecord, place: Place, numbers: range, line: int, is_an_archive: bool = False) -> IndexedItem:
    item_type = "eml" if place.format in _MESSAGES else extension(place.member or record.path)
    item_type = ENTRY_TYPES.get(place.format or "", item_type)
    return IndexedItem(record, place, numbers, line, date_of(record, place), item_type, is_an_archive)


def _archives_around(item: IndexedItem, holders: dict[str, IndexedItem]) -> Iterator[IndexedItem]:
    """Yield an item for each inner archive that starts with this member. Such an archive has no passage of its own."""
    for name in _names_above(item.member):
        if name not in holders and format_of(name).name == "archive":
            place = Place(name, origin=item.place.origin, mail=item.mail)
            archive = _item(item.record, place, item.numbers, item.line, is_an_archive=True)
            _attach(archive, holders)
            holders[name] = archive
            yield archive
        elif name in holders and holders[name].is_an_archive:
            holders[name].numbers = range(holders[name].numbers.start, item.numbers.stop)


def _attach(item: IndexedItem, holders: dict[str, IndexedItem]) -> None:
    """Note whether an item lies inside a message, and add it to the attachments of the one that directly holds it."""
    above = [holders[name] for name in _names_above(item.member) if name in holders]
    item.is_attached = any(holder.is_a_message for holder in above)
    if item.member and above and above[-1].is_a_message:
        name = item.member.rpartition("/")[2]
        if item.is_an_entry and not extension(name):  # Its calendar or address book is what was attached.
            name = item.member.split("/")[-2]
            if name in above[-1].attachments:
                return
        above[-1].attachments += (name,)


def _names_above(member: str | None) -> Iterable[str]:
    """Return the names of all that a member lies in, the outermost first. The file itself has the empty name."""
    if member is None:
        return ()
    steps = member.split("/")
    return ["/".join(steps[:count]) for count in range(len(steps))]
