"""Keeps logs' indexes: in memory, and on the disk for the logs that are indexed. Any of them can be made again."""

import shutil
import threading
import zlib
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from hare_cli.files.identity import stamp_of
from hare_cli.logs.formats import Formats
from hare_cli.system.disk import write_atomically
from hare_cli.text.source import Access

from .entries import ENTRY, Entries, Head
from .index import LogIndex, OnProgress, rules_of

_MOST_RECORDS = 12_000_000  # in memory, at about 33 bytes each
_MOST_LOGS = 2000
_CHECKED_ENTRIES = 256  # The last so many are checked on loading, since a power cut may have lost them.


class LogFile(NamedTuple):
    """Names one reading of a log."""

    path: str
    access: Access
    doc: int | None = None  # its number in the index, if it is indexed


class _Saved(msgspec.Struct):
    head: Head
    checksum: int


class LogCache:
    """Gives each log's index. With a `folder`, it can save them: a head, and entries that are only appended to."""

    def __init__(self, folder: Path | None = None) -> None:
        self.formats: Formats = ()  # the user's
        self._folder = folder
        self._held: OrderedDict[LogFile, LogIndex] = OrderedDict()
        self._saved_sizes: dict[LogFile, tuple[object, int | None]] = {}  # each with what it depends on
        self._lock = threading.Lock()

    def current(self, file: LogFile, on_progress: OnProgress, known: LogIndex | None = None) -> LogIndex:
        """Return the index of a log as it is now, after reading what the `known` one lacks. Raise OSError or Skip."""
        log = (self.last_known(file) if known is None else known).updated(on_progress)
        with self._lock:
            self._held[file] = log
            self._held.move_to_end(file)
            records = sum(map(len, self._held.values()))
            while len(self._held) > 1 and (records > _MOST_RECORDS or len(self._held) > _MOST_LOGS):
                records -= len(self._held.popitem(last=False)[1])
        return log

    def last_known(self, file: LogFile) -> LogIndex:
        """Return a log's index as it was last made or saved, without looking at the log. It may be empty."""
        log = self._held.get(file)
        if log is not None and log.formats == self.formats:
            return log
        saved = self._saved(file)
        entries = self._entries_of(file, saved) if saved else None
        head = saved.head if saved and entries is not None else None
        return LogIndex(file.path, file.access, self.formats, head, entries)

    def saved_size(self, file: LogFile) -> int | None:
        """Return how many of a log's bytes its saved index covers, or None if there is none that can be used."""
        folder = self._folder_of(file)
        key = (stamp_of(folder / "head") if folder else None, self.formats)
        known = self._saved_sizes.get(file)
        if known is None or known[0] != key:  # A watch asks after every append, and a head can be large.
            saved = self._saved(file)
            known = (key, saved.head.end.offset if saved and saved.head.end else None)
            self._saved_sizes[file] = known
        return known[1]

    def save(self, file: LogFile, log: LogIndex) -> None:
        """Write the entries of the settled records that the disk lacks, and then the head. Hold the write lock."""
        folder = self._folder_of(file)
        assert folder
        folder.mkdir(parents=True, exist_ok=True)
        settled = log.entries[: log.head.settled]
        saved = self._saved(file)
        is_a_start = saved is not None and saved.checksum == _checksum_of(settled[: saved.head.settled])
        kept = saved.head.settled if saved and is_a_start else 0
        with (folder / "entries").open("ab") as entries:
            if entries.tell() < kept * ENTRY.itemsize:
                kept = 0
            entries.truncate(kept * ENTRY.itemsize)
            entries.write(settled[kept:].tobytes())
        write_atomically(
            folder / "head", msgspec.msgpack.encode(_Saved(log.head, _checksum_of(settled))), durable=False
        )

    def keep_only(self, docs: Collection[int]) -> None:
        """Delete the indexes of all logs but these, from the disk and from memory."""
        with self._lock:
            self._held = OrderedDict((file, log) for file, log in self._held.items() if file.doc in docs)
        self._saved_sizes = {}
        if self._folder and self._folder.exists():
            for folder in self._folder.iterdir():
                if not (folder.name.isdigit() and int(folder.name) in docs):
                    shutil.rmtree(folder, ignore_errors=True)

    def _folder_of(self, file: LogFile) -> Path | None:
        return self._folder / str(file.doc) if self._folder and file.doc is not None else None

    def _saved(self, file: LogFile) -> _Saved | None:
        """Read a log's saved head, unless it is missing, damaged, or from other formats or another version."""
        folder = self._folder_of(file)
        with suppress(OSError, msgspec.DecodeError):
            saved = msgspec.msgpack.decode((folder / "head").read_bytes(), type=_Saved) if folder else None
            if saved and saved.head.rules == rules_of(self.formats, file.access):
                return saved
        return None

    def _entries_of(self, file: LogFile, saved: _Saved) -> Entries | None:
        folder = self._folder_of(file)
        with suppress(OSError, ValueError):
            entries: Entries = np.fromfile(f"{folder}/entries", ENTRY, saved.head.settled)
            if _checksum_of(entries) == saved.checksum:
                return entries
        return None


def _checksum_of(entries: Entries) -> int:
    return zlib.crc32(entries[-_CHECKED_ENTRIES:].tobytes(), len(entries))
