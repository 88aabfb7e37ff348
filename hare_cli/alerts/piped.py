"""A pipe that standing queries read, and of which nothing is kept."""

import math
import os
import queue
import stat
import threading
import time

from hare_cli.errors import HsearchError
from hare_cli.files import encoding
from hare_cli.text.blocks import end_of_last, normalise
from hare_cli.text.secrets.masks import mask
from hare_cli.text.secrets.values import Carry

from .feed import Feed
from .splitter import UNFINISHED_SECONDS

PATH = "-"
_READ_BYTES, _STEP_BYTES = 1 << 16, 1 << 18
_WAITING_BYTES = 32 << 20  # Past this, the pipe's writer has to wait.
_SAMPLE_BYTES = 1 << 12
_LONGEST_LINE = 1 << 24  # bytes; a longer one is taken in parts


class Piped:
    def __init__(self, descriptor: int, context: int, masked: bool, ended: threading.Event) -> None:
        """It reads at once, so that its writer needn't wait while the models load. `ended` is set at its end."""
        self._feed, self._masked, self._ended = Feed(PATH, context, masked), masked, ended
        self._waiting: queue.SimpleQueue[bytes | OSError] = queue.SimpleQueue()
        self._given = self._taken = 0  # bytes
        self._wide: str | None = None
        self._sample = b""  # the first lines that aren't UTF-8
        self._line, self._rest, self._changed_at = 1, b"", time.monotonic()
        self._secret: Carry | None = None
        self._is_closed = self._has_paused = False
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
        data, feed, self._is_closed = b"", self._feed, last_call
        while len(data) < _STEP_BYTES and not self._waiting.empty():
            if isinstance(more := self._waiting.get(), OSError):
                raise HsearchError(f"can't read the pipe: {more.strerror}")
            data += more
        if data:
            self._take(data)
        if not self.unread_bytes:
            if last_call and self._line == 1 and b"\r" in self._rest.rstrip(b"\r\0"):  # Lines end as on old Macs.
                self._rest = self._rest.replace(b"\r", b"\n")
                self._take(b"")
            if self._rest and not self._has_paused:
                quiet = math.inf if last_call else time.monotonic() - self._changed_at
                self._has_paused = quiet >= UNFINISHED_SECONDS
                line = self._text_of(self._rest)[0]
                line = mask(line, self._secret, growing=True)[0] if self._masked else line
                feed.add_unfinished(self._line, line, quiet, None)
            feed.pause(last_call)
        return [feed]

    def close(self) -> None:
        self._is_closed = True

    def _take(self, data: bytes) -> None:
        if not self._taken:
            self._wide = encoding.wide_encoding(data[: encoding.HEAD_BYTES])
        self._taken, self._changed_at, self._has_paused = self._taken + len(data), time.monotonic(), False
        data = self._rest + data
        end = end_of_last(data, "\n".encode(self._wide or "ascii")) or len(data) * (len(data) > _LONGEST_LINE)
        whole, length = self._text_of(data[:end])
        self._rest = data[length:]
        if whole:
            whole, self._secret = mask(whole, self._secret) if self._masked else (whole, None)
            self._feed.add(self._line, whole)
            self._line += whole.count("\n")

    def _text_of(self, data: bytes) -> tuple[str, int]:
        """Its encoding can only be judged from what has come so far."""
        codec = self._wide or encoding.UTF8
        if not self._wide and not encoding.is_utf8(data):
            codec = encoding.encoding_of(self._sample + data[:_READ_BYTES])
            others = (line for line in data.splitlines(keepends=True) if not encoding.is_utf8(line))
            self._sample += b"".join(others)[:_SAMPLE_BYTES] + b"\n" if len(self._sample) < _SAMPLE_BYTES else b""
        text, length = encoding.decode_lines(data, codec)
        return normalise(text).removeprefix("\ufeff"), length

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
