"""Takes a pipe's bytes as fast as they come, and holds them for a slower reader."""

import io
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

_IN_MEMORY = 4 << 20  # bytes. Any more go to files that have no names, and that vanish once they are read.
_ON_A_FULL_DISK = 256 << 20  # Only past this many in memory does the pipe's writer have to wait.
_FILE_BYTES = 16 << 20
_READ_BYTES = 1 << 16


class Spool:
    def __init__(self, chunks: Iterator[bytes], folder: Path) -> None:
        """Start reading `chunks`, on a thread. What doesn't fit in memory waits on the disk that `folder` is on."""
        self.received = 0  # bytes
        self.error: OSError | None = None  # that ended the reading
        self._folder = folder if folder.is_dir() else None
        self._waiting: deque[bytes | IO[bytes]] = deque()
        self._in_memory = 0  # bytes
        self._has_ended = False
        self._changed = threading.Condition()
        threading.Thread(target=self._fill, args=[chunks], daemon=True).start()

    def __iter__(self) -> Iterator[bytes]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._has_ended)
                if not self._waiting:
                    return
                held = self._waiting.popleft()
                if isinstance(held, bytes):
                    self._in_memory -= len(held)
                self._changed.notify_all()
            with io.BytesIO(held) if isinstance(held, bytes) else held as file:
                file.seek(0)
                while data := file.read(_READ_BYTES):
                    yield data

    def close(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _fill(self, chunks: Iterator[bytes]) -> None:
        try:
            for data in chunks:
                with self._changed:
                    self._changed.wait_for(lambda: self._in_memory < _ON_A_FULL_DISK or self._has_ended)
                    if self._has_ended:
                        return
                    self._hold(data)
                    self._changed.notify_all()
        except OSError as error:
            self.error = error
        finally:
            self.close()

    def _hold(self, data: bytes) -> None:
        self.received += len(data)
        if self._in_memory >= _IN_MEMORY:
            with suppress(OSError):
                last = self._waiting[-1]
                if isinstance(last, bytes) or last.tell() >= _FILE_BYTES:
                    last = tempfile.TemporaryFile(buffering=0, dir=self._folder)  # noqa: SIM115
                    self._waiting.append(last)
                data = data[last.write(data) :]
        if data:
            self._waiting.append(data)
            self._in_memory += len(data)
