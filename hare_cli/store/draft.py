"""A whole new table, built beside the one in use and put in its place in one step."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from hare_cli.disk import sync_paths, write_twice
from hare_cli.files.selection import Selection
from hare_cli.locks import turn

from . import memory
from .catalogue import Catalogue
from .format1 import Format1Store
from .manifest import Manifest
from .record import Record
from .rows import Row, name_row, to_arrow
from .store import Store
from .table import FRAGMENT_ROWS, Table
from .vocabulary import VocabularyFile
from .writer import VECTOR_INDEX_ROWS


class Draft:
    """The caller holds the write lock. Until `publish` has written the manifest, the index is as it was."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._folder, self._manifest, self._vectors = folder, manifest, 0
        self._path = _draft_in(folder, manifest)
        self._rows: list[Row] = []
        self._names: dict[int, str] = {}
        self.records: list[Record] = []
        Table.create(self._path, manifest.width)
        self._table = Table(self._path, manifest.width)

    def add_record(self, record: Record) -> None:
        self.records.append(record)
        if record.name_start is not None:
            self.add([name_row(record)], record)

    def add(self, rows: Sequence[Row], of: Record) -> None:
        self._rows += rows
        self._names[of.doc] = of.name
        self._vectors += sum(row.vector is not None for row in rows)
        if len(self._rows) >= FRAGMENT_ROWS:
            self._table.append(to_arrow(self._rows, [], self._manifest.width, self._names))
            self._rows, self._names = [], {}
            memory.release_freed()

    def publish(self, selection: Selection) -> None:
        if self._rows or self.records:
            self._table.append(to_arrow(self._rows, self.records, self._manifest.width, self._names))
        self._table.rebuild_indexes()
        if self._vectors >= VECTOR_INDEX_ROWS:
            self._table.build_vector_index()
        self._table.compact()
        files = Catalogue(self.records)
        VocabularyFile(self._folder).keep_up(self._table.at(self._table.latest()), files, afresh=True)
        sync_paths(self._path, self._folder)
        write_twice(self._folder / "selection.json", selection)
        self._manifest.write(self._folder)
        finish_swap(self._folder, self._manifest)

    def discard(self) -> None:
        """On a full disk, this gives the room back."""
        if Manifest.read(self._folder).format != self._manifest.format:
            shutil.rmtree(self._path, ignore_errors=True)


def is_unswapped(folder: Path, manifest: Manifest) -> bool:
    return _draft_in(folder, manifest).exists()


def finish_swap(folder: Path, manifest: Manifest) -> None:
    """Safe to repeat, after a crash at any point since the manifest was written."""
    with turn(folder / Store.LOCK):
        if is_unswapped(folder, manifest):
            _shut_out_format_1(folder)
            shutil.rmtree(folder / "table", ignore_errors=True)
            (folder / "committed").unlink(missing_ok=True)
            _draft_in(folder, manifest).rename(folder / "table")
            sync_paths(folder)


def _shut_out_format_1(folder: Path) -> None:
    """A process of that version would take the new table for damage, and wipe it. So make its lock impossible."""
    if not (lock := folder / Format1Store.LOCK).is_dir():
        lock.unlink(missing_ok=True)
        lock.mkdir()


def _draft_in(folder: Path, manifest: Manifest) -> Path:
    return folder / f"table-{manifest.format}"
