"""The table together with a catalogue of its files, kept in step. One writer at a time; readers never wait."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from . import memory
from .catalogue import Catalogue
from .locks import turn
from .record import Record
from .rows import ROW_COLUMNS, Row, among, from_arrow, to_arrow, vectors_in
from .table import Damaged, Table


class Store:
    def __init__(self, folder: Path, width: int) -> None:
        self.folder, self.width = folder / "table", width
        self.files = Catalogue()
        self.version = -1
        self._table: Table | None = None
        self._lock_path = folder / "write.lock"
        self._loading = threading.RLock()
        self._writing = False

    @property
    def table(self) -> Table:
        if self._table is None:
            self._table = Table(self.folder)
        return self._table

    def sync(self) -> None:
        """Catch up with other processes' commits."""
        with self._loading:
            if self._writing:
                return
            if self._table and self._table.was_replaced():
                self.close()
            if (version := self.table.version()) != self.version:
                self._load()
                self.version = version

    def reopen(self) -> None:
        """Drop LanceDB's caches, which hold on to replaced indexes and would hide damage."""
        table = Table(self.folder)
        with self._loading:
            if not self._table or table.inode != self._table.inode:
                self.version = -1
            self._table = table

    def close(self) -> None:
        """Drop every cache: the next use reads the disk afresh."""
        with self._loading:
            self._table, self.version = None, -1

    @contextmanager
    def locked(self, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        with turn(self._lock_path, check):
            yield

    @contextmanager
    def writing(self, check: Callable[[], None] = lambda: None) -> Iterator[None]:
        with self.locked(check):
            with self._loading:
                self.sync()
                self._writing = True
            try:
                yield
                self.version = self.table.version()
            except BaseException:
                self.version = -1  # The commit may have landed all the same.
                raise
            finally:
                self._writing = False

    def commit(self, rows: Sequence[Row], records: Sequence[Record], drop_keys: Sequence[int] = ()) -> None:
        if records:
            self.table.upsert(to_arrow(rows, records, self.width), drop_keys)
            if len(rows) > 1000:
                memory.release_freed()
            for record in records:
                self.files.enter(record)

    def remove(self, records: Iterable[Record]) -> None:
        """Delete these readings, and the earlier readings of the same files."""
        gone = {record.doc: record for record in records}
        paths = {record.path for record in gone.values()}
        gone |= {doc: record for doc, record in self.files.retired.items() if record.path in paths}
        if gone:
            self.table.delete(among("doc", gone))
        for doc in gone:
            self.files.remove(doc)

    def rows(self, keys: Iterable[int], vectors: bool = False) -> dict[int, Row]:
        found = self.table.select(among("key", keys), [*ROW_COLUMNS, "vector"] if vectors else ROW_COLUMNS)
        return {row.key: row for row in from_arrow(found)}

    def vectors_for(self, contexts: Iterable[int]) -> dict[int, NDArray[Any]]:
        found = self.table.select(among("context", set(contexts)), ["context", "vector"])
        pairs = zip(found["context"].to_pylist(), vectors_in(found), strict=True)
        return {context: vector for context, vector in pairs if vector is not None}

    def _load(self) -> None:
        stored = self.table.select("record IS NOT NULL", ["record"])
        try:
            loaded = [Record.loads(text) for text in stored["record"].to_pylist()]
        except (ValueError, TypeError) as error:
            raise Damaged("a file's record can't be read") from error
        catalogue = Catalogue()
        for record in sorted(loaded, key=lambda record: record.serial):
            catalogue.enter(record)
        self.files = catalogue
