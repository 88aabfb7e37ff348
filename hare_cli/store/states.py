"""Saved recurrent states: a cache of files beside the table, each named by the context that it follows."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hare_cli.system.disk import write_atomically

from .record import FileRecord

_CHECKSUM_BYTES = 32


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
        """Delete the saved encoder states that none of these files resumes from.

        If the rest take more than `cap` bytes, keep those of the files that changed most recently.
        """
        changed: dict[str, int] = {}  # by a state's file name: the latest mtime of a file that needs it
        for record in records:
            for context in record.saved_states:
                name = self._name(context)
                changed[name] = max(changed.get(name, 0), record.stamp.mtime)
        self._written = 0  # bytes saved since the last pruning
        room = self.cap
        with suppress(FileNotFoundError):
            for entry in sorted(os.scandir(self.folder), key=lambda entry: -changed.get(entry.name, 0)):
                is_needed = entry.name in changed
                if is_needed:
                    room -= entry.stat().st_size
                if not is_needed or room < 0:
                    os.unlink(entry)

    def _name(self, context: int) -> str:
        return context.to_bytes(8, signed=True).hex()

    def _checksum(self, context: int, state: bytes) -> bytes:
        return hashlib.sha256((self._weights() + self._name(context)).encode() + state).digest()
