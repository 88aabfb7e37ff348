"""Reads some lines, a page or a member of an indexed file."""

from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

from hare_cli.errors import HsearchError
from hare_cli.files.failures import open_for_reading
from hare_cli.files.paths import is_under
from hare_cli.files.skip import Skip
from hare_cli.files.walk import survey
from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.store.items import IndexedItem, once_for_each_chat
from hare_cli.store.record import FileRecord
from hare_cli.system.job import Job
from hare_cli.text.blocks import Block
from hare_cli.text.excerpts import MOST_LINES, Excerpter, Extent, is_in_member
from hare_cli.text.formats.results import Place
from hare_cli.text.source import TOP, Source, access_to
from hare_cli.types import Excerpt

from .absences import no_pages, no_such_member, why_absent
from .calls import ReadCall
from .forget import being_forgotten
from .library import Library
from .things import heading_of


def read(library: Library, call: ReadCall, job: Job) -> Excerpt:
    """Read some lines of an indexed file, as it is now. The call can keep them to one page, or to one member.

    The excerpt is cut off at a limit of lines and of characters, and says so. Raise HsearchError if the file isn't
    indexed or can't be read as text, or if the lines, the page or the member don't exist.
    """
    store = library.find(call.choice, job)
    path = call.path
    selection = store.selection()
    record = store.files.at(path)
    is_forgotten = any(is_under(path, scope) for scope in being_forgotten(library.home))
    if not record or record.skipped or is_forgotten or path not in survey(selection, [path], library.home).found:
        raise HsearchError(f"{path} is not an indexed file")
    extent = _checked_extent(call)
    items = store.read(lambda snapshot: snapshot.items_of([record])) if record.format.kind == "container" else []
    members = [item for item in once_for_each_chat(items) if item.member and not item.is_an_archive]
    access = access_to(path, selection.with_secrets, library.home)
    surroundings = surroundings_of(store, record)
    try:
        with open_for_reading(path) as file:
            return _Reader(Source(file, access, surroundings), record, members, extent, job).excerpt()
    except Skip as skip:
        raise HsearchError(f"{path}: {skip}") from skip


def _checked_extent(call: ReadCall) -> Extent:
    if not 1 <= call.start_line <= call.end_line:
        raise HsearchError("lines count from 1, and end_line can't come before start_line")
    if call.start_column < 1 or (call.page is not None and call.page < 1):
        raise HsearchError("pages and columns count from 1")
    member = (call.member or "").strip("/") or None
    return Extent(call.start_line, call.end_line, call.start_column, call.page, member)


class _Reader:
    """Reads one extent of an open file. All its text and page numbers come from the file, and none from the index.

    The index only says where in an archive or a mailbox to start, and which message a number stands for.
    """

    def __init__(
        self, source: Source, record: FileRecord, members: Sequence[IndexedItem], extent: Extent, job: Job
    ) -> None:
        self._source = source
        self._record = record
        self._members = members
        self._extent = extent
        self._job = job
        self._is_a_container = source.format.kind == "container"

    def excerpt(self) -> Excerpt:
        path = self._record.path
        extent = self._extent
        if extent.is_of_a_part and not self._source.format.is_extracted:
            raise no_such_member(path, extent.member, ()) if extent.member else no_pages(path)
        lines_in_file = 0
        if self._is_a_container and extent.member:
            excerpter = self._read_member(extent.member)
        elif self._is_a_container and extent.page:
            raise HsearchError(f"{path} holds many documents: name the member whose page {extent.page} it is")
        elif self._is_as_indexed():
            excerpter = self._read(self._blocks_from_the_start_line())
            lines_in_file = self._record.lines
        else:
            excerpter = self._read(self._source.blocks())
        if excerpter.starts_past_its_line:
            raise HsearchError(f"{path}: that line ends before column {extent.start_column}")
        excerpt = excerpter.excerpt(path, lines_in_file)
        if excerpt is None:
            raise why_absent(path, extent, excerpter)
        return excerpt

    def _is_as_indexed(self) -> bool:
        """Say whether the index's line numbers hold: the file is unchanged, or is a mailbox that has only grown."""
        record = self._record
        file = self._source.file
        if record.is_outdated:
            return False
        is_untouched = file.stamp == record.stamp
        if not self._is_a_container or (is_untouched and record.trusted):
            return is_untouched
        return (is_untouched or record.format.can_grow) and file.starts_with(record.size, record.digest)

    def _blocks_from_the_start_line(self) -> Generator[Block, None, None]:
        """Yield the file's blocks, but pass over the members that end before the wanted lines."""
        extent = self._extent
        origins = list(dict.fromkeys(item.place.origin or TOP for item in self._members)) or [TOP]
        first = max(0, bisect_right(origins, extent.start_line, key=lambda origin: origin.line) - 1)
        if self._source.format.name != "mailbox":
            yield from self._source.blocks(origin=origins[first])
            return
        # A mailbox can be entered anywhere at no cost. Taking a message at a time, no worker has to be broken off.
        last_line = min(extent.end_line, extent.start_line + MOST_LINES - 1)
        for origin in origins[first:-1]:
            if origin.line > last_line:
                return
            yield from self._source.blocks(only=origin)
        yield from self._source.blocks(origin=origins[-1])

    def _read_member(self, member: str) -> Excerpter:
        """Read a member of an archive or a mailbox, from where the index says that it starts if it still does."""
        path = self._record.path
        is_a_mailbox = self._source.format.name == "mailbox"
        stored = self._stored_items_in(member)
        if not stored:
            # A mailbox's messages have only numbers, which mean nothing but what the index has given them to.
            if is_a_mailbox or (self._record.complete and self._is_as_indexed()):
                raise no_such_member(path, member, (item.member for item in self._members))
            return self._read(self._source.blocks())

        place = stored[0].place
        origin = place.origin or TOP
        # A message with a date is known again by its heading, so nothing else in its mailbox need be as it was.
        if (is_a_mailbox and place.mail and place.mail.date) or self._is_as_indexed():
            is_a_folder = (stored[-1].place.origin or TOP) != origin
            excerpter = self._read(self._source.blocks(origin=origin, only=None if is_a_folder else origin))
            if _has_found(excerpter, place):
                return excerpter
        excerpter = self._read(self._source.blocks())
        if is_a_mailbox and not _has_found(excerpter, place):
            raise HsearchError(f"{path} has changed, and {member} is no longer the same message: search again")
        return excerpter

    def _stored_items_in(self, member: str) -> list[IndexedItem]:
        """Return the indexed member of this name, or else those that it holds. Of two, `start_line` chooses."""
        inside = [item for item in self._members if is_in_member(item.place, member)]
        named = [item for item in inside if item.member == member]
        begun = [item for item in named if item.line <= self._extent.start_line]
        return begun[-1:] or named[:1] or inside

    def _read(self, blocks: Generator[Block, None, None]) -> Excerpter:
        excerpter = Excerpter(self._extent, self._is_a_container)
        with closing(blocks):
            excerpter.read(self._until_cancelled(blocks))
        return excerpter

    def _until_cancelled(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            self._job.check()
            yield block


def _has_found(excerpter: Excerpter, stored: Place) -> bool:
    """Say whether a reading came upon a stored member: one of the same name, in a message with the same heading."""
    wanted = (stored.member, heading_of(stored))
    return any((stretch.place.member, heading_of(stretch.place)) == wanted for stretch in excerpter.stretches)
