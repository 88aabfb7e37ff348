"""What the readers of the old formats share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from hare_cli.files.selection import Selection
from hare_cli.system.home import Home
from hare_cli.system.locks import turn

from ..manifest import Manifest
from ..record import FileRecord
from ..rows import Key, Row
from ..selection_file import read_selection
from ..table import Damaged, Table, Version, drop_version, manifests


class OldIndex(ABC):
    """Reads an index of an earlier format, and gives what it holds in today's terms."""

    LOCK: str  # the file on which that format's writers took turns

    def __init__(self, home: Home, folder: Path, manifest: Manifest) -> None:
        self.home = home
        self.folder = folder
        self.manifest = manifest

    def locked(self, check: Callable[[], None]) -> AbstractContextManager[None]:
        """Keeps out any process of the old version."""
        return turn(self.folder / self.LOCK, check)

    def selection(self) -> Selection:
        return read_selection(self.folder, self._parse_selection)

    def table(self) -> Version | None:
        """The latest version of its table, or None if there is none. Raises Damaged."""
        if not manifests(self._table_folder()):
            return None
        table = Table(self._table_folder(), self.manifest.width)
        return table.at(table.latest())

    def drop_latest_version(self) -> None:
        drop_version(manifests(self._table_folder())[0])

    def records(self, table: Version) -> list[FileRecord]:
        """The latest record of each file. Raises Damaged."""
        stored = table.select("record IS NOT NULL", ["record"])["record"].to_pylist()
        try:
            records = [self._parse_record(text) for text in stored]
        except (ValueError, TypeError, KeyError) as error:
            raise Damaged("a file's record can't be read") from error
        latest = {record.path: record for record in sorted(records, key=lambda record: record.serial)}
        return list(latest.values())

    def present_weights(self) -> str:
        """What this version calls the weights that the index's engine runs. If that is new, its vectors are no use."""
        return self.manifest.weights

    @abstractmethod
    def rows(self, table: Version, keys: Sequence[Key]) -> dict[Key, Row]:
        """Those of these passages and names that the table has, with their vectors."""

    @abstractmethod
    def clear_caches(self, records: Sequence[FileRecord]) -> None:
        """Take secrets, and whatever the new records can't use, out of the files beside the table."""

    def _table_folder(self) -> Path:
        return self.folder / "table"

    @abstractmethod
    def _parse_selection(self, data: Any) -> Selection: ...

    @abstractmethod
    def _parse_record(self, text: str) -> FileRecord:
        """Its reader is `outdated(...)`, so that the file is read again as soon as it can be."""


def outdated(format_name: str) -> str:
    """A name for that format's reader which no release has used."""
    return f"{format_name} 0"
