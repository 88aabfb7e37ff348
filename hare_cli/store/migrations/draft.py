"""A whole new table, built beside the one in use and put in its place in one step."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from hare_cli.files.selection import Selection
from hare_cli.system.disk import sync_paths, write_twice

from .. import memory
from ..catalogue import Catalogue
from ..manifest import FORMAT, Manifest
from ..record import FileRecord
from ..rows import Row, to_arrow
from ..selection_file import selection_path
from ..table import FRAGMENT_ROWS, Table
from ..vocabulary import VocabularyFile

_DRAFT = f"table-{FORMAT}"


class Draft:
    """Until `publish` has written the manifest, the index is as it was."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        """Create an empty table beside the one in use, for a migration to fill. `manifest` describes the new index."""
        self._folder = folder
        self._manifest = manifest
        self._path = folder / _DRAFT
        self._rows: list[Row] = []  # not written yet
        self._names: dict[int, str] = {}  # the names of those rows' files, by doc
        self.records: list[FileRecord] = []  # written last, by `publish`
        Table.create(self._path, manifest.width)
        self._table = Table(self._path, manifest.width)

    def add_record(self, record: FileRecord) -> None:
        self.records.append(record)

    def add(self, rows: Sequence[Row], of: FileRecord) -> None:
        """Add rows `of` one file to the new table. They are held back until there are enough for a full fragment."""
        self._rows += rows
        self._names[of.doc] = of.name
        if len(self._rows) >= FRAGMENT_ROWS:
            self._table.append(to_arrow(self._rows, [], self._manifest.width, self._names))
            self._rows = []
            self._names = {}
            memory.release_freed()

    def publish(self, selection: Selection) -> None:
        """Finish the new table and its indexes, sync them, and write the selection of paths and the manifest.

        The manifest comes last, since writing it is the step that switches the index to the new format.
        """
        if self._rows or self.records:
            self._table.append(to_arrow(self._rows, self.records, self._manifest.width, self._names))
        self._table.rebuild_indexes()
        self._table.build_vector_index()
        self._table.compact()
        files = Catalogue(self.records)
        VocabularyFile(self._folder).keep_up(self._table.at(self._table.latest()), files, afresh=True)
        sync_paths(self._path, self._folder)
        write_twice(selection_path(self._folder), selection)
        self._manifest.write(self._folder)

    def discard(self) -> None:
        """Remove the draft, unless it was published. On a full disk, this gives the room back."""
        if Manifest.read(self._folder).format != self._manifest.format:
            shutil.rmtree(self._path, ignore_errors=True)


def is_unswapped(folder: Path) -> bool:
    """Say whether a draft has yet to take the old table's place. The manifest must have the present format."""
    return (folder / _DRAFT).exists()


def finish_swap(folder: Path) -> None:
    """Put the draft in the old table's place. This is safe to repeat after a crash."""
    shutil.rmtree(folder / "table", ignore_errors=True)
    (folder / "committed").unlink(missing_ok=True)
    (folder / _DRAFT).rename(folder / "table")
    sync_paths(folder)
