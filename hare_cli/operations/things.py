"""Finds the thing that a location is in, which is a file, a message, an attachment or a member, and gives its bytes."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from functools import partial
from typing import IO, NamedTuple

from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.files.bundles import bundle_of, write_zipped
from hare_cli.files.compression import is_compressed, without_suffix
from hare_cli.files.identity import stamp_of
from hare_cli.files.opened import OpenFile
from hare_cli.files.paths import is_under
from hare_cli.files.skip import Skip
from hare_cli.files.walk import survey
from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.search.check import Checker
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key, Row
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.system.job import Job
from hare_cli.system.new_files import safe_name
from hare_cli.text.extraction.messages import CopyOrder, Form
from hare_cli.text.extraction.pool import copy_out
from hare_cli.text.formats import ENTRY_TYPES, extension, format_of
from hare_cli.text.formats.results import Envelope, Place
from hare_cli.text.passages import location_of
from hare_cli.types import Location

from .calls import Wanted
from .forget import being_forgotten

_TRIES = 3  # to copy from a file that is being written to
_BLOCK_BYTES = 1 << 20
_LONGEST_SUBJECT = 100  # characters, in a name
_SAVED_PAGES = ("mht", "mhtml", "doc", "dot", "docx", "rtf", "xls", "ppt", "pps", "pot")  # Office writes them too.
_CHANGED = "it is no longer where it was; run `hsearch index`, and search again"


class Thing(NamedTuple):
    record: FileRecord
    place: Place  # with no member, if it is the whole file
    row: Row | None = None  # a passage of it, by which it is known again in a file that has changed

    @property
    def identity(self) -> tuple[object, ...]:
        """Return what is equal for all the hits in one thing, and differs between two members of one name."""
        if self.place.member is None:
            return (self.record.doc,)
        return self.record.doc, self.place.member, self.place.origin, self.place.route

    @property
    def bundle(self) -> str | None:
        """Return the folder that is the document, if this is the file in a bundle on the disk that holds its text."""
        is_of_iwork = self.place.member is None and self.record.format.name in ("pages", "keynote", "numbers")
        return bundle_of(self.record.path) if is_of_iwork else None

    @property
    def stored_name(self) -> str:
        return (self.place.member or self.bundle or self.record.path).rpartition("/")[2]

    @property
    def is_a_message(self) -> bool:
        """Say whether it is mail. A saved web page has the form of a message too, but is known by its name."""
        if self.place.format == "mail":
            return self.place.extension not in _SAVED_PAGES
        return self.place.format == "outlook"

    @property
    def is_an_entry(self) -> bool:
        """Say whether it is a contact, or an entry of a calendar."""
        return self.place.format in ENTRY_TYPES

    def form(self, to_open: bool) -> Form:
        """Say how its bytes are written. A compressed file is saved as it is, but few programs could open it so."""
        if self.is_an_entry:
            return "message"
        if self.is_a_message:
            is_an_eml_file = self.place.member is None and self.stored_name.lower().endswith(".eml")
            return "stored" if is_an_eml_file else "message"
        is_an_archive = format_of(self.stored_name).name == "archive"
        was_read = not self.record.skipped and not self.place.unread
        return (
            "expanded" if to_open and was_read and is_compressed(self.stored_name) and not is_an_archive else "stored"
        )

    def name(self, to_open: bool) -> str:
        """Return a safe name for its file. To be opened, a PDF needs its extension."""
        name = self.stored_name
        if self.is_a_message:
            named = re.fullmatch(r"(?is)(.+)\.(?:eml|msg)", without_suffix(name))
            name = f"{named[1] if named else _title_of(self.place.mail or Envelope())}.eml"
        elif self.is_an_entry:
            name = f"{_title_of_entry(self.place)}.{self.place.extension}"
        elif self.form(to_open) == "expanded":
            name = without_suffix(name)
        if to_open and self.place.format == "pdf" and not name.lower().endswith(".pdf"):
            name += ".pdf"
        return safe_name(name)


class Things:
    """Finds things in one index, and copies them out of their files."""

    def __init__(self, store: Store, job: Job) -> None:
        self._store = store
        self._job = job

    def find(self, wanted: Sequence[Wanted]) -> list[Thing | HsearchError]:
        """Return the thing that each location is in, or the error that says why it can't be had."""
        reachable = self._reachable({one.location.path for one in wanted})
        return self._store.read(partial(_find, wanted, reachable))

    def require_unforgotten(self, thing: Thing) -> None:
        if not self._reachable({thing.record.path}):
            raise _failure(thing.record.path, None, "it is not an indexed file")

    def write(
        self, thing: Thing, form: Form, file: IO[bytes], check: Callable[[int], None] = lambda size: None
    ) -> None:
        """Write a thing's bytes to an empty file, or raise HsearchError.

        `check` is called now and then with the number of bytes so far, and can raise to stop.
        """

        def check_both() -> None:
            self._job.check()
            check(file.tell())

        try:
            if thing.bundle:
                write_zipped(thing.bundle, file, check_both)
                file.flush()
                return
            for _ in range(_TRIES):
                with OpenFile(thing.record.path) as source:
                    for block in self._blocks(thing, form, source, check_both):
                        file.write(block)
                    is_a_plain_copy = thing.place.member is None and form == "stored"
                    if stamp_of(source.path) == source.stamp or (is_a_plain_copy and thing.record.format.can_grow):
                        file.flush()
                        return
                file.seek(0)
                file.truncate()
        except Skip as skip:
            raise _failure(thing.record.path, thing.place.member, skip.without_advice().detail) from skip
        raise _failure(thing.record.path, thing.place.member, "its file keeps changing; try again")

    def _reachable(self, paths: set[str]) -> set[str]:
        """Keep the paths that the index covers now, and that nobody has asked it to forget."""
        home = self._store.home
        found = survey(self._store.selection(), sorted(paths), home).found
        forgotten = being_forgotten(home)
        return {path for path in paths if path in found and not any(is_under(path, scope) for scope in forgotten)}

    def _blocks(self, thing: Thing, form: Form, source: OpenFile, check: Callable[[], None]) -> Iterator[bytes]:
        """Yield a thing's bytes. Whatever has to be parsed or decompressed for that is left to a worker."""
        if thing.place.member is None and form == "stored":
            for start in range(0, source.size, _BLOCK_BYTES):
                check()
                yield source.read(start, min(source.size, start + _BLOCK_BYTES))
            return
        record = thing.record
        masked = record.access != "with secrets"
        order = CopyOrder(record.path, source.stamp.inode, record.format.name, masked, self._place_now(thing), form)
        with closing(copy_out(order, check)) as blocks:
            yield from blocks

    def _place_now(self, thing: Thing) -> Place:
        """Return where a member is in its file as that is now, or raise HsearchError.

        In a file that has changed, it must still have the same name, the same message and the same text at the same
        line. Otherwise there is no telling it from another.
        """
        if thing.place.member is None or thing.row is None:
            return Place()
        stored = thing.row.passage
        checker = Checker(partial(surroundings_of, self._store), self._job)
        [now] = checker.as_they_are_now(thing.record, {thing.row.key: stored})
        if not now or not now.place or not stored.place or now.line != stored.line:
            raise _failure(thing.record.path, thing.place.member, _CHANGED)
        if now.place.member != stored.place.member or heading_of(now.place) != heading_of(stored.place):
            raise _failure(thing.record.path, thing.place.member, _CHANGED)
        return Place(thing.place.member, origin=now.place.origin, route=now.place.route)


def _find(wanted: Sequence[Wanted], reachable: set[str], snapshot: Snapshot) -> list[Thing | HsearchError]:
    """Look up each location's file, and the passage that tells which of the file's members or messages it is in."""
    records = {path: record for path in reachable if (record := snapshot.files.at(path)) and _is_shown(record)}
    inside = [one.location for one in wanted if one.location.path in records and one.location.extracted]
    keys = snapshot.keys_at([(records[at.path].doc, at.start_line) for at in inside])
    key_at: dict[Location, Key] = {at: key for at, key in zip(inside, keys, strict=True) if key}
    rows = snapshot.rows(key_at.values()) if key_at else {}

    found: list[Thing | HsearchError] = []
    for one in wanted:
        at = one.location
        record = records.get(at.path)
        row = rows.get(key_at[at]) if at in key_at else None
        if not record:
            reason = "it is not an indexed file" if stamp_of(at.path) else "it is gone"
            found.append(_failure(at.path, None, reason))
        elif at.member is None:
            found.append(_whole_file(record, row))
        elif row and _is_in(row, at) and _has_the_words(one, record, snapshot):
            found.append(_member(record, row, at.member))
        else:
            found.append(_failure(at.path, at.member, _CHANGED))
    return found


def _is_shown(record: FileRecord) -> bool:
    """Say whether a search can give this file. Of the skipped ones, it gives those that are found by their names."""
    return not record.skipped or record.name_start is not None


def _is_in(row: Row, at: Location) -> bool:
    """Say whether a passage lies in the member that a location names. The index may have changed since that was given.

    A mailbox's messages have only numbers for names, and those pass to others when one is deleted.
    """
    stored = location_of(at.path, row.passage)
    is_a_chat = bool(row.passage.place and row.passage.place.messages)  # It is opened whole.
    is_the_same_message = is_a_chat or (stored.subject, stored.sender, stored.date) == (at.subject, at.sender, at.date)
    return is_the_same_message and f"{stored.member}/".startswith(f"{at.member}/")


def _has_the_words(wanted: Wanted, record: FileRecord, snapshot: Snapshot) -> bool:
    """Say whether the index still has a hit's words at its line. Two members of one name may have changed places."""
    if not wanted.words:
        return True
    line = wanted.location.line
    passages = snapshot.passages_with(record, [line])
    return wanted.words in "".join(passage.text for passage in passages if passage.last_line >= line)


def _whole_file(record: FileRecord, row: Row | None) -> Thing:
    place = row.passage.place if row else None
    if place and place.format in ENTRY_TYPES and not place.member:  # It is Outlook's.
        return Thing(record, place)
    mail = row.passage.place.mail if row and row.passage.place and not row.passage.place.member else None
    format = None if record.skipped else record.format.name
    return Thing(record, Place(format=format, extension=extension(record.path), mail=mail))


def _member(record: FileRecord, row: Row, member: str) -> Thing:
    """Return the member that a passage is in, or the inner archive of this name that holds that member."""
    place = row.passage.place or Place()
    if place.is_inline and place.member == member:
        place = place.as_a_person_sees_it()
        return Thing(record, place, row) if place.member else _whole_file(record, None)
    if place.member != member:
        place = replace(place, member=member, format=None, extension=None, unread=None)
    return Thing(record, place, row)


def heading_of(place: Place) -> tuple[str, str, int | None]:
    """Return what tells one message from another. A mail program may change the rest, such as its tags."""
    mail = place.mail or Envelope()
    return mail.subject, mail.sender, mail.date


def _title_of_entry(place: Place) -> str:
    """Name a contact after its person, and an event after its day and its title."""
    date = place.mail.date if place.mail and place.format == "event" else None
    return _title_of(Envelope(place.headings[0] if place.headings else str(place.format), date=date))


def _title_of(mail: Envelope) -> str:
    """Name a message after its day and its subject."""
    subject = re.sub(r"[/\\]", " ", mail.subject)[:_LONGEST_SUBJECT] or "message"
    return subject if mail.date is None else f"{datetime.fromtimestamp(mail.date):%Y-%m-%d} {subject}"


def _failure(path: str, member: str | None, reason: str) -> HsearchError:
    return HsearchError(f"{path}, {member}: {reason}" if member else f"{path}: {reason}")
