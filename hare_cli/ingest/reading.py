"""Reads what is new in one file, as updates that can each be committed.

A longer file doesn't prove an append, so resuming first checks the SHA-256 of what was read. While following a file of
over 16 MB, its inode and its first and last 4 KB stand in for that, for up to 30 s. Hits are checked in full meanwhile.
"""

import hashlib
import time
from collections.abc import Callable, Generator, Iterator
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.files.failures import failures_as_skips
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.tally import Stop
from hare_cli.store.tasks import OCR
from hare_cli.system.job import Job
from hare_cli.text.extraction.messages import Event, HeardSoFar, Surroundings
from hare_cli.text.pictures.asking import fingerprint_of
from hare_cli.text.source import ANYWHERE, TOP, Access, Source

from .cutting import Cutting, cuttings_by
from .damage import damage_has_changed, with_damage
from .extracted import Extraction
from .plain import PlainReading
from .replay import Replays
from .update import Update, blank_record, skipping

FULL_CHECK_SECONDS = 30.0
_SHORTCUT_BYTES = 16 << 20  # Hashing less than this costs too little to be worth avoiding.
_EDGE_BYTES = 4096
# Passages that are read again in place lose their vectors at the first commit. Past this many, a new reading is best.
_MOST_REPLACED_BY_AN_APPEND = 50_000
_MOST_REPLACED_AFTER_OCR = 2500


class _Shortcut(NamedTuple):
    """For a while, a long followed file is taken to have only grown if its inode and its two ends are as they were."""

    inode: int
    edges: bytes
    digest: "hashlib._Hash"
    expires: float


class Reader:
    """Reads one file after another. It is not for sharing between threads."""

    def __init__(
        self,
        cutting: Callable[[], Cutting],
        job: Job,
        following: bool = False,
        replays: Replays | None = None,
        give_way: Callable[[], object] = lambda: None,
    ) -> None:
        """Make a reader of files, which turns what is new in each into rows to commit.

        `cutting` says how to cut the next file. A reader that is `following` growing files keeps shortcuts: saved
        hashes that spare hashing a long file at each append. `replays` has the paths that OCR has just been through.
        Each is read from the first page that waited. `give_way` may wait for more urgent work.
        """
        self.cutting = cutting
        self.job = job
        self.replays = replays or {}
        self.shortcuts: dict[str, _Shortcut] | None = {} if following else None
        self.between_blocks: Callable[[], object] = lambda: None  # a hook for the caller's own work
        self._give_way = give_way
        self._scanned_sizes: set[int] = set()  # of the files that have text from OCR
        self._scanned_sizes_in: Catalogue | None = None  # the file records that those sizes were taken from

    @classmethod
    def using(cls, embedder: Embedder, job: Job, following: bool = False, replays: Replays | None = None) -> "Reader":
        """Make a reader that cuts text for this engine, and gives way to alerts."""
        return cls(cuttings_by(embedder), job, following, replays, embedder.runner.give_way_to_alerts)

    @property
    def is_following(self) -> bool:
        return self.shortcuts is not None

    def read(
        self,
        path: str,
        access: Access,
        name_start: int,
        files: Catalogue,
        surroundings: Surroundings = ANYWHERE,
        by_sight: bool = False,
    ) -> Generator[Update, None, None]:
        """Yield a file's updates, of which each builds on the one before. Raise OSError or Skip if it won't open.

        An update is new rows with the file's record so far. A file that opens but can't be read, or that has no
        text as yet, gives an update that skips it. `name_start` is where in the path its searchable name begins.
        With `by_sight`, a picture is to be found by what it shows.
        """
        base = files.at(path)
        with OpenFile(path) as file:
            try:
                with failures_as_skips():
                    source = Source(file, access, surroundings)
                    blank = blank_record(path, file.status, access, name_start, files, base)
                    blank = blank.with_identity(reader=source.format.reader)
                    is_a_picture = source.format.name == "picture"
                    if is_a_picture and by_sight:
                        blank = blank.with_identity(picture=fingerprint_of(file))
                    reading = _FileReading(self, source)
                    if source.format.kind == "recording":
                        updates = reading.of_a_recording(base, blank)
                    elif is_a_picture and not self._may_be_scanned(file, files):
                        updates = reading.at_a_glance(base, blank)
                    else:
                        updates = reading.updates(base, blank)
                    for update in updates:
                        yield update
                        base = update.record
            except Skip as skip:
                # Part of the file may be committed by now, and this record has to replace that.
                blank = blank_record(path, file.status, access, name_start, files, base)
                yield skipping(base, blank.with_progress(trusted=file.stamp_is_safe), skip)

    def check(self) -> None:
        """Stop if the job is cancelled, and give way to other work. This is called between blocks."""
        self.job.check()
        self._give_way()
        self.between_blocks()

    def _may_be_scanned(self, picture: OpenFile, files: Catalogue) -> bool:
        """Say whether OCR may have read this picture, under any name.

        It goes by the size alone, since even hashing every photograph would take too long.
        """
        if picture.path in self.replays:  # OCR has just been through it.
            return True
        if self._scanned_sizes_in is not files:  # The cached sizes are from other records.
            self._scanned_sizes_in = files
            self._scanned_sizes = {record.stamp.size for record in (*files.all(), *files.retired()) if record.scans}
        return picture.stamp.size in self._scanned_sizes


def _starting_anew(base: FileRecord | None, blank: FileRecord) -> Update:
    return Update(base, blank, "updated" if base and not base.skipped else "added")


def start_after_ocr(record: FileRecord) -> Stop:
    """Return the point from which a file is read again after OCR: the first member that waited, or else the top.

    A member is a message or a file inside a mailbox or an archive. The top is taken too if very many passages follow
    it.
    """
    task = record.task(OCR)
    start = task.start if task else None
    if start and start.passages and record.passages - start.passages <= _MOST_REPLACED_AFTER_OCR:
        return start
    return Stop()


def _start_after_append(record: FileRecord) -> Stop:
    """Return where extraction goes on: at the last member, which may have been half there, or else at the top.

    A member is a message or a file inside a mailbox or an archive. The top is taken too if the last is very long.
    """
    the_top = Stop()
    last_member = record.last
    if not last_member or not last_member.passages:  # It counts the passages that come before it.
        return the_top
    passages_in_it = record.passages - last_member.passages
    return last_member if passages_in_it <= _MOST_REPLACED_BY_AN_APPEND else the_top


class _FileReading:
    """Finds out how much of one open file is new, and reads that."""

    def __init__(self, reader: Reader, source: Source) -> None:
        """Get ready to find out how much of the open file in `source` is new, and to read that.

        A shortcut is a saved hash that spares hashing a long followed file again at each append.
        """
        self._reader = reader
        self._source = source
        self._file = source.file
        self._digest = hashlib.sha256()
        self._hashed_bytes = 0  # how many of the file's first bytes `_digest` has had
        self._expires = time.monotonic() + FULL_CHECK_SECONDS  # when a shortcut that this reading leaves runs out
        self._fully_hashed = True  # False if a shortcut stood in for hashing the file's start

    @cached_property
    def _cutting(self) -> Cutting:
        """The way to cut this file. It loads the model, so it is asked for only when there is text to cut."""
        return self._reader.cutting()

    def updates(self, base: FileRecord | None, blank: FileRecord) -> Iterator[Update]:
        """Go on from the stored record `base` if that is possible, and otherwise fill `blank` from the file's start.

        Give the updates to commit, each of which is new rows with the record so far. `blank` is the record of a new
        reading.
        """
        if base and self._is_read_alike(base, blank) and self._continues(base):
            resumed = self._resume(base, base.with_identity(stamp=self._file.stamp, device=blank.device))
            if resumed is not None:
                return resumed
        is_extracted = self._source.format.is_extracted
        # Plain text is hashed as it is read. An extracted file keeps the hash that checking it has just made.
        if not (is_extracted and self._fully_hashed):
            self._digest = hashlib.sha256()
            self._hashed_bytes = 0
            self._fully_hashed = True
        first = _starting_anew(base, blank)
        return self._extract(first, Stop()) if is_extracted else self._read_plain(first)

    def at_a_glance(self, base: FileRecord | None, blank: FileRecord) -> Iterator[Update]:
        """Give the updates of what a picture's header says. The picture isn't hashed until OCR has been through it."""
        events = self._source.events(TOP, self._reader.check, at_a_glance=True)
        return self._from_events(_starting_anew(base, blank), Stop(), events)

    def of_a_recording(self, base: FileRecord | None, blank: FileRecord) -> Iterator[Update]:
        """Give the updates of as much of a recording as has been heard.

        While its draft grows it is read again in place, and the passages that are as they were keep their vectors.
        """
        events = self._source.events(TOP, self._reader.check)
        heard = next(events)
        assert isinstance(heard, HeardSoFar)
        first = _starting_anew(base, blank)
        if base and self._is_read_alike(base, blank):
            record = base.with_identity(stamp=self._file.stamp, device=blank.device)
            is_the_same = heard.transcript == base.progress.transcript
            if is_the_same and heard.digest and base.complete:
                return iter([Update(base, self._finished(record), "unchanged", resumed_past=base.size)])
            if is_the_same or (heard.digest and not base.digest and base.stamp == record.stamp):
                record = record.with_progress(revision=base.revision + 1, revised_from=0)
                first = Update(base, record, "resumed", resumed_past=base.size)
        return self._from_events(first, Stop(), (event for event in chain([heard], events)))

    def _is_read_alike(self, base: FileRecord, blank: FileRecord) -> bool:
        """Say whether the same bytes would give the same passages now as they did for `base`.

        `base` is the file's stored record, and `blank` is the one that a new reading would start from.
        """
        if base.progress.roughly_cut and not self._cutting.is_rough:  # It was cut with no model, and there is one now.
            return False
        way_of_reading = attrgetter("reader", "access", "name_start", "picture")
        if base.skipped or way_of_reading(base.identity) != way_of_reading(blank.identity):
            return False
        # The ignore rules don't matter to it, or are the same.
        return base.rules in ("", self._source.surroundings.around.digest)

    def _resume(self, base: FileRecord, record: FileRecord) -> Iterator[Update] | None:
        """Give the updates that read a file on from its stored record `base`, or None if a new reading is best.

        `record` is `base` with the file's present size, times and inode. A file with nothing new gives one update,
        "unchanged". Plain text goes on from its end. An archive or a mailbox goes on from its last member or, after
        OCR, from the first that had unread pages. None means that this would be the file's top.
        """
        file = self._file
        has_new_pages = file.path in self._reader.replays and bool(base.unscanned)
        is_as_read = base.complete and base.size == file.size and not damage_has_changed(base, file)
        if is_as_read and not has_new_pages:
            return iter([Update(base, self._finished(record), "unchanged", resumed_past=base.size)])
        if not self._source.format.is_extracted:
            return self._read_plain(Update(base, record, "resumed", resumed_past=base.size, appended=base.complete))
        if has_new_pages:
            start = start_after_ocr(base)
            record = record.without_task(OCR).with_progress(revision=base.revision + 1, revised_from=start.passages)
        else:
            start = _start_after_append(base)
        if not start.passages:
            return None
        return self._extract(Update(base, record, "resumed", resumed_past=base.size), start)

    def _continues(self, base: FileRecord) -> bool:
        """Say whether the file still starts with what was read, and decodes alike.

        Being longer doesn't prove an append, so this hashes that start, and leaves the hash in `_digest`.
        """
        file = self._file
        if file.size < base.size or (file.size > base.size and not self._source.format.can_grow):
            return False
        shortcut = self._shortcut_past(base)  # a saved hash of that start, for a long followed file
        if shortcut:
            self._digest = shortcut.digest.copy()
            self._expires = shortcut.expires
            self._fully_hashed = False
        else:
            self._digest = file.hash_prefix(base.size)
        self._hashed_bytes = base.size
        if self._digest.hexdigest() != base.digest:
            return False
        self._source.known_utf8_bytes = base.utf8_bytes
        return self._source.how == (base.encoding, base.layout)

    def _shortcut_past(self, base: FileRecord) -> _Shortcut | None:
        """Return the saved hash of what was read of this file, its shortcut, or None if it must be hashed again.

        A shortcut holds for a short time, while the file has grown past its record `base`, and has the same inode and
        the same bytes at both ends of what was read.
        """
        file = self._file
        shortcut = (self._reader.shortcuts or {}).get(file.path)
        if not shortcut or time.monotonic() >= shortcut.expires or file.size <= base.size:
            return None
        if shortcut.inode != file.stamp.inode or shortcut.digest.hexdigest() != base.digest:
            return None
        return shortcut if shortcut.edges == file.edges(base.size, _EDGE_BYTES) else None

    def _extract(self, first: Update, start: Stop) -> Iterator[Update]:
        """Hash the rest of a document, archive or mailbox, and yield the updates of its text from `start` on.

        `first` is the update that gets the first rows, and `start` is the member or message at which extraction begins.
        """
        file = self._file
        self._digest = file.hash_on(self._digest, self._hashed_bytes, file.size, self._reader.job.check)
        first.record = first.record.with_progress(digest=self._digest.hexdigest())
        # Pages that the record lists as waiting for OCR stay without text, so that its lines stay the same.
        self._source.surroundings = replace(self._source.surroundings, withheld=first.record.unscanned)
        yield from self._from_events(first, start, self._events(first.record, start))

    def _from_events(self, first: Update, start: Stop, events: Generator[Event, None, None]) -> Iterator[Update]:
        cutter, memory, is_rough = self._cutting
        first.record = first.record.with_progress(size=self._file.size, roughly_cut=is_rough)
        extraction = Extraction(self._source, first, start, cutter, memory)
        return self._finishing(extraction.updates(events, self._reader.check))

    def _events(self, record: FileRecord, start: Stop) -> Generator[Event, None, None]:
        """Give the events, such as pieces of text, of extracting this file from `start` on.

        If OCR has just been through the file, and the replay of its events still holds, replay that. Otherwise ask
        a worker process.
        """
        replay = self._reader.replays.get(record.path)
        if replay and replay.stands_for(self._source, start.origin):
            return replay.play()
        return self._source.events(start.origin, self._reader.check)

    def _read_plain(self, first: Update) -> Iterator[Update]:
        cutter, memory, is_rough = self._cutting
        first.record = first.record.with_progress(roughly_cut=is_rough)
        reading = PlainReading(self._source, first, self._digest, cutter, memory)
        yield from self._finishing(reading.updates(self._reader.check))

    def _finishing(self, updates: Iterator[Update]) -> Iterator[Update]:
        """Pass updates on, and add to the last what is known only at the file's end.

        That is whether a compressed file was cut short, and whether the record can be trusted without hashing the file
        again.
        """
        for update in updates:
            if update.record.complete:
                update.record = self._finished(with_damage(update.record, self._file))
            yield update

    def _finished(self, record: FileRecord) -> FileRecord:
        """Return the record marked as complete, and as trusted if an equal stamp will prove that the file is unchanged.

        A stamp is the file's size, times and inode. For a long followed file, also save a shortcut: its hash so far,
        which spares hashing it all at the next append.
        """
        shortcuts = self._reader.shortcuts
        if shortcuts is not None and record.size >= _SHORTCUT_BYTES and self._source.format.can_grow:
            edges = self._file.edges(record.size, _EDGE_BYTES)
            shortcuts[record.path] = _Shortcut(record.stamp.inode, edges, self._digest.copy(), self._expires)
        return record.with_progress(complete=True, trusted=self._fully_hashed and self._file.stamp_is_safe)
