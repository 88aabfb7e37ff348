"""Decodes sound that is still arriving, in the worker. FFmpeg waits inside its reads, so it gets a thread."""

import io
import os
import queue
import select
import threading
from collections.abc import Iterator
from typing import Any

from .decoding import Block, Recording

_POLL_SECONDS = 0.02
_PAUSE_SECONDS = 0.05  # With no block for this long, the decoder has caught up with the writer.
_WAITING_BLOCKS = 16  # Any more sound stays in its file or pipe, so memory doesn't grow when hearing is slow.


class Unseekable(io.RawIOBase):
    """Reads a pipe."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.is_waiting = False  # for its writer

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.is_waiting = not select.select([self._descriptor], [], [], 0)[0]
        count = os.readv(self._descriptor, [buffer])
        self.is_waiting = False
        return count


class GrowingFile(Unseekable):
    """Reads a file from its start as if it were a pipe. It ends at the file's end once `side_pipe` is closed."""

    def __init__(self, descriptor: int, side_pipe: int) -> None:
        super().__init__(descriptor)
        self._side_pipe = side_pipe
        self._end: int | None = None  # the file's size when that happened

    def readinto(self, buffer: Any) -> int:
        while True:
            if self._end is None and select.select([self._side_pipe], [], [], 0)[0]:
                self._end = os.fstat(self._descriptor).st_size
            if self._end is not None and os.lseek(self._descriptor, 0, os.SEEK_CUR) >= self._end:
                return 0
            count = os.readv(self._descriptor, [buffer])
            self.is_waiting = count == 0
            if count or self._end is not None:
                return count
            select.select([self._side_pipe], [], [], _POLL_SECONDS)


def as_they_arrive(stream: Unseekable) -> Iterator[Block | None]:
    """Yield the stream's sound until it ends, and None whenever all that has been written so far is decoded."""
    blocks: queue.Queue[Block | Exception | None] = queue.Queue(_WAITING_BLOCKS)

    def decode() -> None:
        try:
            for block in Recording(stream).blocks():  # type: ignore[arg-type]
                blocks.put(block)
        except Exception as error:
            blocks.put(error)
        else:
            blocks.put(None)

    threading.Thread(target=decode, daemon=True).start()
    while True:
        if blocks.empty() and stream.is_waiting:
            yield None
        try:
            block = blocks.get(timeout=_PAUSE_SECONDS)
        except queue.Empty:
            continue
        if block is None:
            return
        if isinstance(block, Exception):
            raise block
        yield block
