"""One index's folder. There is one writer at a time, and readers never wait for it."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from hare_cli.errors import HsearchError
from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.selection import Selection
from hare_cli.system.disk import copies_agree, loads, read_either, write_twice
from hare_cli.system.home import Home
from hare_cli.system.locks import turn
from hare_cli.system.settings import Settings
from hare_cli.text.extraction.scans import Scans

from .catalogue import Catalogue
from .logs.cache import LogCache
from .manifest import Manifest
from .record import FileRecord
from .selection_file import read_selection, selection_path
from .snapshot import Caches, Snapshot
from .states import States
from .table import Damaged, Table
from .vocabulary import VocabularyFile
from .writer import Writer

T = TypeVar("T")

_READ_TRIES = 8


class Store:
    def __init__(self, home: Home, folder: Path, manifest: Manifest) -> None:
        """Stand for the index in `folder`. Its table is opened only when it is first used."""
        self.home = home
        self.folder = folder
        self.manifest = manifest
        # The encoder's saved states, from which appends go on.
        self.states = States(folder / "states", lambda: self.manifest.weights)
        self.scans = Scans(str(folder / "scans"))  # the pages that OCR has read
        self.logs = LogCache(folder / "logs")  # the lines, times and wordings of logs' records
        self.whisper: str = Settings().whisper  # the size with which its recordings are heard
        self._caches = Caches(VocabularyFile(folder))
        self.next_upkeep = 0.0  # by the monotonic clock: a busy index isn't compacted before then
        self._table: Table | None = None
        self._snapshot: Snapshot | None = None  # the latest version that was loaded
        self._loading = threading.RLock()  # guards the opening of the table and of snapshots
        self._writing = False  # whether a writer of this store holds the write lock
        # The paths to index, cached with their file's stamp. Threads replace the pair at once.
        self._selection: tuple[Stamp | None, Selection] = (None, Selection())

    @staticmethod
    def create(folder: Path, manifest: Manifest, selection: Selection) -> None:
        """Make an empty index. A folder that has lost only its manifest keeps its earlier selection."""
        folder.mkdir(exist_ok=True)
        if read_either(selection_path(folder)) is None:
            write_twice(selection_path(folder), selection)
        (folder / "committed").unlink(missing_ok=True)  # It names a version of the table that is being replaced.
        Table.create(folder / "table", manifest.width)
        manifest.write(folder)

    # The table

    @property
    def table(self) -> Table:
        """The LanceDB table. Only the modules of `store/` should use it."""
        with self._loading:
            if self._table is None:
                self._table = Table(self.folder / "table", self.manifest.width)
            return self._table

    def snapshot(self) -> Snapshot:
        """Give the latest version of the index, which includes other processes' commits.

        Raise Damaged if the table's latest version is older than the last commit that was noted.
        """
        with self._loading:
            if self._snapshot and self._writing:  # We hold the write lock, so no one else can have committed.
                return self._snapshot
            if self._table and self._table.was_replaced():
                self.close()
            committed = self.committed()
            number = self.table.latest()
            if number < committed:
                raise Damaged("its latest changes are missing")
            if not self._snapshot or self._snapshot.number != number:
                self._snapshot = self._load(number)
            return self._snapshot

    def read(self, work: Callable[[Snapshot], T]) -> T:
        """Do `work` on the latest version, and again if upkeep removes that version meanwhile."""
        for attempt in range(1, _READ_TRIES):
            tried = self._snapshot
            try:
                tried = self.snapshot()
                return work(tried)
            except Damaged:
                time.sleep(0.02 * attempt)
                if attempt > 2 and self._is_still_latest(tried):
                    break  # No upkeep is to blame, so the last try will report the damage.
        return work(self.snapshot())

    def _is_still_latest(self, snapshot: Snapshot | None) -> bool:
        """Say whether this snapshot is surely the table's latest version. While we write, or on damage, say no."""
        if self._writing or snapshot is not self._snapshot:
            return False
        try:
            return snapshot is self.snapshot()
        except Damaged:
            return False

    @property
    def files(self) -> Catalogue:
        return self.read(lambda snapshot: snapshot.files)

    def locked(self, check: Callable[[], None] = lambda: None) -> AbstractContextManager[None]:
        return turn(self.folder / "commit.lock", check)

    @contextmanager
    def writing(self, check: Callable[[], None] = lambda: None) -> Iterator[Writer]:
        """Take the index's write lock, and yield a writer. `check` is called while waiting, and can raise to give up.

        Raise HsearchError if the index has meanwhile been given other model weights.
        """
        with self.locked(check):
            if Manifest.read(self.folder).weights != self.manifest.weights:
                raise HsearchError("another version of hsearch has taken this index over: run the command again")
            with self._loading:
                snapshot = self.snapshot()
                writer = Writer(self.folder, self.table, snapshot, self.states, self.scans, self.logs, self._publish)
                self._writing = True
            try:
                yield writer
            finally:
                self._writing = False

    def close(self) -> None:
        """Drop every cache: the next use reads the disk afresh."""
        with self._loading:
            self._table = None
            self._snapshot = None

    def committed(self) -> int:
        """Give the table's version at the last commit. LanceDB itself wouldn't notice if that version were lost."""
        with suppress(FileNotFoundError, ValueError):
            return int((self.folder / "committed").read_bytes())
        return 0

    def _publish(self, files: Catalogue) -> Snapshot:
        """Make the table's latest version, whose records are `files`, the snapshot that readers get, and return it.

        Its number is also noted in the file `committed`, by which a lost version can be noticed later.
        """
        self._snapshot = Snapshot(self.table, self.table.latest(), files, self._caches)
        with suppress(OSError):  # Without the note, a lost version goes unnoticed, and nothing worse happens.
            descriptor = os.open(self.folder / "committed", os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, b"%19d\n" % self._snapshot.number)
            finally:
                os.close(descriptor)
        return self._snapshot

    def _load(self, number: int) -> Snapshot:
        """Read the file records of this version of the table into a snapshot. Raise Damaged if one is garbled."""
        stored = self.table.at(number).stored_records()
        try:
            records = loads(f"[{','.join(stored)}]", list[FileRecord])
        except (ValueError, TypeError) as error:
            raise Damaged("a file's record can't be read") from error
        return Snapshot(self.table, number, Catalogue(records), self._caches)

    # The selection

    def selection(self) -> Selection:
        """Give the selection as it is on disk now: the paths to index, and the rules that keep things out.

        It is cached while its file's stamp (size, times and inode) stays the same. To change it, use
        `changing_selection`.
        """
        stamp = stamp_of(selection_path(self.folder))
        if stamp is None or stamp != self._selection[0]:
            # A file that was written just now can change again and keep its stamp.
            trusted_stamp = stamp if stamp and stamp.is_old_enough() else None
            self._selection = (trusted_stamp, read_selection(self.folder))
        return self._selection[1]

    @contextmanager
    def changing_selection(self) -> Iterator[Selection]:
        """Yield the selection, the paths to index and to keep out, for the block to change under the write lock.

        It is saved afterwards if it has changed, or if its file and the spare copy disagree.
        """
        with self.locked():
            selection = read_selection(self.folder)
            path = selection_path(self.folder)
            yield selection
            if selection != read_selection(self.folder) or not copies_agree(path):
                write_twice(path, selection)
