"""Changes an index. `Store.writing` gives one out, under the write lock."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hare_cli.text.extraction.scans import Scans

from . import memory
from .catalogue import Catalogue
from .logs.cache import LogCache
from .record import FileRecord
from .rows import Key, Row, among, to_arrow
from .snapshot import Snapshot
from .states import States
from .table import Table

UNPURGED = "unpurged"  # a file that is there while the disk may still hold deleted text


class Writer:
    def __init__(
        self,
        folder: Path,
        table: Table,
        snapshot: Snapshot,
        states: States,
        scans: Scans,
        logs: LogCache,
        publish: Callable[[Catalogue], Snapshot],
    ) -> None:
        """Make the writer of the index in `folder`, whose write lock the caller holds.

        `states` is the cache of the encoder's saved states, and `scans` that of the pages which OCR has read. After
        each change, `publish` is given the file records, shows that version to readers and returns it.
        """
        self._folder = folder
        self._table = table
        self._states = states
        self._publish = publish
        self._scans = scans
        self._logs = logs
        self.snapshot = snapshot  # always the latest

    @property
    def files(self) -> Catalogue:
        return self.snapshot.files

    def commit(self, rows: Sequence[Row], records: Sequence[FileRecord], dropped: Sequence[Key] = ()) -> None:
        """Store rows and file records, and delete the rows with the `dropped` keys, all or nothing.

        Each row must come with its file's record, so with no records nothing is done. A record with a new doc, which is
        a new reading of the file, retires the one that its path had.
        """
        if records:
            table = to_arrow(rows, records, self._table.width, {record.doc: record.name for record in records})
            self._table.upsert(table, [key.packed() for key in dropped])
            if len(rows) > 1000:
                memory.release_freed()
            self.snapshot = self._publish(self.files.changed(entered=records))

    def remove(self, records: Iterable[FileRecord]) -> None:
        """Delete these files' rows, and any that are left from earlier readings of the same paths.

        If they held any text or name, or had pages for OCR, ask for a purge, which takes it off the disk too.
        """
        gone = {record.doc: record for record in records}
        paths = {record.path for record in gone.values()}
        gone |= {record.doc: record for record in self.files.retired() if record.path in paths}
        if any(record.rows > 1 or record.unscanned for record in gone.values()):
            self.ask_for_purge()
        if gone:
            self._table.delete(among("doc", gone))
            self.snapshot = self._publish(self.files.changed(removed=gone))

    def ask_for_purge(self) -> None:
        """Note that deleted text must be taken off the disk. Call this before the commit that deletes it."""
        marker = self._folder / UNPURGED
        if not marker.exists():  # Its age says how long the purge has waited.
            marker.touch()

    def tidy(self) -> None:
        """Compact, bring the indexes up to date, and remove earlier versions."""
        self._table.build_vector_index()
        self._compact()
        self.snapshot.save_vocabulary(afresh=False)
        self._states.prune([*self.files.all(), *self.files.retired()])  # A new reading may come to the same end.

    def purge(self, vectors_too: bool = False) -> None:
        """Make the disk hold nothing of what was deleted: in the table, its indexes, or the caches beside it.

        The vector index has no text and is slow to build, so it is built again only with `vectors_too`.
        """
        if vectors_too:
            self._table.drop_vector_index()
        with ThreadPoolExecutor(1, "vocabulary") as thread:  # Both go through all the text.
            counting = thread.submit(self.snapshot.save_vocabulary, afresh=True)
            self._table.rebuild_indexes()  # Updating the full-text index would keep the deleted words.
            self._table.build_vector_index()
        counting.result()
        self._compact(deleted_share=0)
        self._states.prune(self.files.all())
        self._logs.keep_only({record.doc for record in self.files.all()})
        self.prune_scans()
        (self._folder / UNPURGED).unlink(missing_ok=True)

    def prune_scans(self) -> None:
        """Keep what OCR has read only of the pages that some file has."""
        records = (*self.files.all(), *self.files.retired())
        self._scans.keep_only(key for record in records for key in (*record.scans, *record.unscanned))

    def _compact(self, deleted_share: float = 0.1) -> None:
        self._table.compact(deleted_share)
        self._table.reopen()
        self.snapshot = self._publish(self.files)
        memory.release_freed()
