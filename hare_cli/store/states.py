"""Saved recurrent states: a cache of files beside the table, each named by the context that it follows."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hare_cli.system.disk import write_atomically

from .record import FileRecord

_CHECKSUM_BYTES = 32
_LONG_FILE_BYTES = 256_000  # A state is smaller than this.
_NEWEST_FILES = 8  # They keep their states, however little text there is.


class States:
    def __init__(self, folder: Path, weights: Callable[[], str]) -> None:
        self.folder = folder
        self._weights = weights
        self.cap = 256 * 10**6  # bytes
        self._written = 0

    @property
    def overdue(self) -> bool:
        """Whether enough has been written since the last `prune` to matter against the cap."""
        return self._written > self.cap // 8

    @property
    def is_worth_pruning(self) -> bool:
        """Whether more than a few states have been written since the last `prune`."""
        return self._written > _NEWEST_FILES * _LONG_FILE_BYTES // 4

    def load(self, context: int) -> bytes | None:
        """Give the encoder's saved state after the passage whose hash is `context`, or None if missing or damaged."""
        try:
            data = (self.folder / self._name(context)).read_bytes()
        except FileNotFoundError:
            return None
        state = data[_CHECKSUM_BYTES:]
        return state if data[:_CHECKSUM_BYTES] == self._checksum(context, state) else None

    def save(self, context: int, state: bytes) -> None:
        self.folder.mkdir(exist_ok=True)
        write_atomically(self.folder / self._name(context), self._checksum(context, state) + state, durable=False)
        self._written += len(state)

    def prune(self, records: Iterable[FileRecord]) -> None:
        """Delete the saved encoder states that none of these files resumes from, and those that there is no room for.

        The files that changed most recently keep theirs, up to `cap` bytes. Short files that have never grown share
        less room than that. If one of those loses its state and then grows, its last few passages are read again.
        """
        changed: dict[str, int] = {}  # by a state's file name: the latest mtime of a file that needs it
        likely_to_be_used: set[str] = set()
        text_bytes = 0
        for record in records:
            text_bytes += record.size if record.format.can_grow else 0
            for name in map(self._name, record.saved_states):
                changed[name] = max(changed.get(name, 0), record.stamp.mtime)
                if record.progress.may_grow or record.passages_to_encode or record.size >= _LONG_FILE_BYTES:
                    likely_to_be_used.add(name)
        self._written = 0  # bytes saved since the last pruning
        room = self.cap
        room_for_others = text_bytes // 2
        with suppress(FileNotFoundError):
            entries = sorted(os.scandir(self.folder), key=lambda entry: -changed.get(entry.name, 0))
            for place, entry in enumerate(entries):
                is_wanted = entry.name in changed
                if is_wanted and entry.name not in likely_to_be_used:
                    room_for_others -= entry.stat().st_size
                    is_wanted = room_for_others >= 0 or place < _NEWEST_FILES
                if is_wanted:
                    room -= entry.stat().st_size
                if not is_wanted or room < 0:
                    os.unlink(entry)

    def _name(self, context: int) -> str:
        return context.to_bytes(8, signed=True).hex()

    def _checksum(self, context: int, state: bytes) -> bytes:
        return hashlib.sha256((self._weights() + self._name(context)).encode() + state).digest()
