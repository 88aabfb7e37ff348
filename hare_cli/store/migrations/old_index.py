"""What the readers of the old formats share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from hare_cli.errors import HsearchError
from hare_cli.files.selection import Selection
from hare_cli.system.home import Home
from hare_cli.system.locks import turn

from ..manifest import Manifest
from ..record import FileRecord
from ..rows import Key, Row
from ..selection_file import read_selection
from ..table import Table, Version, manifests, roll_back


class OldIndex(ABC):
    """Reads an index of an earlier format, and gives what it holds in today's terms."""

    LOCK: str  # the file on which that format's writers took turns

    def __init__(self, home: Home, folder: Path, manifest: Manifest) -> None:
        self.home = home
        self.folder = folder
        self.manifest = manifest

    def locked(self, check: Callable[[], None]) -> AbstractContextManager[None]:
        """Take the old format's write lock, so that no process of the old version writes meanwhile."""
        return turn(self.folder / self.LOCK, check)

    def selection(self) -> Selection:
        return read_selection(self.folder, self._parse_selection)

    def table(self) -> Version | None:
        """Open the latest version of the old table. Return None if it has no version."""
        folder = self._table_folder()
        if not manifests(folder):
            return None
        table = Table(folder, self.manifest.width)
        return table.at(table.latest())

    def drop_damaged_versions(self) -> int:
        """Go back to the latest version of the old table that reads whole. Return how many versions were dropped."""
        return roll_back(self._table_folder(), self.manifest.width)

    def records(self, table: Version) -> list[FileRecord]:
        """Return the latest record of each file, leaving out files of which some rows are missing."""
        stored = table.stored_records()
        try:
            records = [self._parse_record(text) for text in stored]
        except (ValueError, TypeError, KeyError) as error:
            raise HsearchError(f"a file's record can't be read: {error}") from error
        latest = {record.path: record for record in sorted(records, key=lambda record: record.serial)}
        counts = table.rows_by_doc()
        return [record for record in latest.values() if counts[record.doc] >= record.rows]

    def present_weights(self) -> str:
        """Identify the weights that the index's engine runs today. If they have changed, its vectors are dropped."""
        return self.manifest.weights

    @abstractmethod
    def rows(self, table: Version, keys: Sequence[Key]) -> dict[Key, Row]:
        """Read those of these passages and names that the table has, with their vectors."""

    @abstractmethod
    def clear_caches(self, records: Sequence[FileRecord]) -> None:
        """Take secrets, and whatever the new records can't use, out of the files beside the table."""

    def _table_folder(self) -> Path:
        return self.folder / "table"

    @abstractmethod
    def _parse_selection(self, data: Any) -> Selection: ...

    @abstractmethod
    def _parse_record(self, text: str) -> FileRecord:
        """Turn a stored record into today's. Mark its reader as outdated, so that the file is read again."""


def outdated(format_name: str) -> str:
    """Name a version of this file format's reader that no release has had, which marks a file to be read again."""
    return f"{format_name} 0"
