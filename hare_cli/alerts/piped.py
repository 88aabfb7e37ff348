"""A pipe that standing queries read, and of which nothing is kept."""

import io
import os
import queue
import stat
import threading
import time

from hare_cli.errors import HsearchError
from hare_cli.files import encoding
from hare_cli.text.blocks import Decoding, Mark, end_of_last, read_blocks
from hare_cli.text.formats import PLAIN
from hare_cli.text.redrawing import LONGEST_DRAFT

from .feed import CR_SECONDS, Feed
from .table import Table

PATH = "-"
_READ_BYTES = 1 << 16
_STEP_BYTES = 1 << 18
_WAITING_BYTES = 32 << 20  # Past this, the pipe's writer has to wait.
_SAMPLE_BYTES = 1 << 12
_DRAFTS_BYTES = 1 << 19  # Of a line that is redrawn again and again, at most twice this is kept.
_FORMAT = PLAIN._replace(line_bytes=1 << 24)  # A longer line is taken in parts.


class Piped:
    def __init__(self, descriptor: int, context: int, masked: bool, ended: threading.Event) -> None:
        """It reads at once, so that its writer needn't wait while the models load. `ended` is set at its end."""
        self._feed = Feed(PATH, context, masked)
        self._feed.masker.table = Table(is_certain=False)
        self._ended = ended
        self._waiting: queue.SimpleQueue[bytes | OSError] = queue.SimpleQueue()
        self._given = 0  # bytes that the pipe has given
        self._taken = 0  # those of them that have been read
        self._wide: str | None = None
        self._sample = b""  # the first lines that aren't UTF-8
        self._line = 1
        self._rest = b""  # that line, as far as it has come
        self._line_end = "\n"
        self._first_cr_at: float | None = None
        self._changed_at = time.monotonic()
        self._is_closed = False
        try:
            self.is_a_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
            threading.Thread(target=self._copy, args=[os.dup(descriptor)], daemon=True).start()
        except OSError as error:
            raise HsearchError(f"can't read the pipe: {error.strerror}") from error

    @property
    def unread_bytes(self) -> int:
        return self._given - self._taken

    def poll(self) -> None:
        pass

    def read(self, last_call: bool) -> list[Feed]:
        self._is_closed = last_call
        data = b""
        while len(data) < _STEP_BYTES and not self._waiting.empty():
            more = self._waiting.get()
            if isinstance(more, OSError):
                raise HsearchError(f"can't read the pipe: {more.strerror}")
            data += more
        if data:
            self._take(data)
        if self._proves_to_have_cr_line_ends(is_all=last_call and not self.unread_bytes):
            self._line_end = "\r"
            self._read_rest()
        if not self.unread_bytes:
            self._feed.pause(last_call, time.monotonic() - self._changed_at)
        return [self._feed]

    def close(self) -> None:
        self._is_closed = True

    def _take(self, data: bytes) -> None:
        if not self._taken:
            self._wide = encoding.wide_encoding(data[: encoding.HEAD_BYTES])
        self._taken += len(data)
        self._changed_at = time.monotonic()
        self._rest += data
        if b"\n" in data:
            self._line_end = "\n"
        self._read_rest()

    def _read_rest(self) -> None:
        """Reads it as a file's bytes are read, and keeps only the line that has no end yet."""
        data = self._rest
        reading = Decoding(_FORMAT, self._codec_of(data), self._line_end, masked=False)
        length = 0
        for block in read_blocks(io.BytesIO(data), reading, Mark(0, self._line), len(data)):
            self._feed.take(block)
            if block.is_whole:
                length = block.end.offset
                self._line = block.end.line
            elif block.is_redrawn and len(block.written) <= LONGEST_DRAFT and len(block.raw) > 2 * _DRAFTS_BYTES:
                length += end_of_last(block.raw[:-_READ_BYTES], "\r".encode(reading.codec)) or 0
        self._rest = data[length:]

    def _proves_to_have_cr_line_ends(self, is_all: bool) -> bool:
        if self._line > 1 or not encoding.ends_lines_with_cr(io.BytesIO(self._rest), len(self._rest)):
            return False
        self._first_cr_at = self._first_cr_at or time.monotonic()
        is_long = len(self._rest) >= _DRAFTS_BYTES
        return is_all or is_long or time.monotonic() >= self._first_cr_at + CR_SECONDS

    def _codec_of(self, data: bytes) -> str:
        """A pipe's encoding can only be judged from what has come so far."""
        if self._wide or encoding.is_utf8(data):
            return self._wide or encoding.UTF8
        codec = encoding.encoding_of(self._sample + data[:_READ_BYTES])
        if len(self._sample) < _SAMPLE_BYTES:
            others = (line for line in data.splitlines(keepends=True) if not encoding.is_utf8(line))
            self._sample += b"".join(others)[:_SAMPLE_BYTES] + b"\n"
        return codec

    def _copy(self, descriptor: int) -> None:
        try:
            while not self._is_closed:
                if self.unread_bytes > _WAITING_BYTES:
                    time.sleep(0.01)
                elif data := os.read(descriptor, _READ_BYTES):
                    self._given += len(data)
                    self._waiting.put(data)
                else:
                    break
        except OSError as error:
            self._waiting.put(error)
        finally:
            os.close(descriptor)
            self._ended.set()
