"""A pipe that standing queries read, and of which nothing is kept."""

import codecs
import math
import os
import queue
import stat
import threading
import time

from hare_cli.errors import HsearchError
from hare_cli.files.encoding import encoding_of
from hare_cli.text.blocks import normalise
from hare_cli.text.secrets.masks import mask
from hare_cli.text.secrets.values import Carry

from .feed import Feed
from .splitter import UNFINISHED_SECONDS

PATH = "-"
_READ_BYTES, _STEP_BYTES = 1 << 16, 1 << 18
_WAITING_BYTES = 32 << 20  # Past this, the pipe's writer has to wait.
_LONGEST_LINE = 1 << 24  # characters; a longer one is taken in parts


class Piped:
    def __init__(self, descriptor: int, context: int, masked: bool, ended: threading.Event) -> None:
        """It reads at once, so that its writer needn't wait while the models load. `ended` is set at its end."""
        self._feed, self._masked, self._ended = Feed(PATH, context, masked), masked, ended
        self._waiting: queue.SimpleQueue[bytes | OSError] = queue.SimpleQueue()
        self._given = self._taken = 0  # bytes
        self._decoder: codecs.IncrementalDecoder | None = None
        self._line, self._rest, self._changed_at = 1, "", time.monotonic()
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
            if last_call and self._line == 1 and "\r" in self._rest.rstrip("\r"):  # Lines end as on old Macs.
                self._rest = self._rest.replace("\r", "\n")
                self._take(b"")
            if self._rest and not self._has_paused:
                quiet = math.inf if last_call else time.monotonic() - self._changed_at
                self._has_paused = quiet >= UNFINISHED_SECONDS
                line = normalise(self._rest)
                line = mask(line, self._secret, growing=True)[0] if self._masked else line
                feed.add_unfinished(self._line, line, quiet, None)
            feed.pause(last_call)
        return [feed]

    def close(self) -> None:
        self._is_closed = True

    def _take(self, data: bytes) -> None:
        if self._decoder is None and (not data.isascii() or (b"\0" in data[:2] and not self._taken)):
            self._decoder = codecs.getincrementaldecoder(
                encoding_of(data if not self._taken else data.replace(b"\0", b""))
            )("replace")
        text = self._rest + (self._decoder.decode(data) if self._decoder else data.decode())
        self._taken, self._changed_at, self._has_paused = self._taken + len(data), time.monotonic(), False
        end = text.rfind("\n") + 1 or len(text) * (len(text) > _LONGEST_LINE)
        whole, self._rest = normalise(text[:end]).removeprefix("\ufeff"), text[end:].removeprefix("\ufeff")
        if whole:
            whole, self._secret = mask(whole, self._secret) if self._masked else (whole, None)
            self._feed.add(self._line, whole)
            self._line += whole.count("\n")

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
