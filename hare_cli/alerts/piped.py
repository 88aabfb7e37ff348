"""Reads a pipe for standing queries, and keeps nothing of it."""

import io
import os
import queue
import stat
import threading
import time

from hare_cli.errors import HsearchError
from hare_cli.files import encoding, sampling
from hare_cli.files.pipes import ToText, chunks_of
from hare_cli.logs.formats import Formats
from hare_cli.text.blocks import Decoding, Mark, end_of_last, read_blocks
from hare_cli.text.formats import BY_NAME, PLAIN
from hare_cli.text.formats.srt import starts_as_a_transcript
from hare_cli.text.redrawing import LONGEST_DRAFT

from .feed import CR_SECONDS, Feed
from .table import TableMasker

PATH = "-"
_READ_BYTES = 1 << 16
_STEP_BYTES = 1 << 18
_WAITING_BYTES = 32 << 20  # Past this, the pipe's writer has to wait.
_DRAFTS_BYTES = 1 << 19  # Of a line that is redrawn again and again, at most twice this is kept.
_FORMAT = PLAIN._replace(line_bytes=1 << 24)  # A longer line is taken in parts.


class Piped:
    """Reads a pipe on a thread, and passes its lines to a feed."""

    def __init__(
        self,
        descriptor: int,
        context: int,
        masked: bool,
        ended: threading.Event,
        formats: Formats = (),
        to_text: ToText = iter,
    ) -> None:
        """Start reading, so that the pipe's writer needn't wait while the models load. `ended` is set at its end.

        Matches get `context` lines around them, and hide their secrets if `masked`.
        """
        self._feed = Feed(PATH, context, masked, formats)  # masks the lines, and splits them into records
        self._feed.masker.table = TableMasker(is_certain=False)  # The pipe may carry a table with a secret column.
        self._ended = ended
        self._waiting: queue.SimpleQueue[bytes | HsearchError] = queue.SimpleQueue()  # from the reading thread
        self._given = 0  # bytes that the pipe has given
        self._taken = 0  # those of them that have been taken from `_waiting`
        self._encoding = encoding.StreamEncoding()
        self._line = 1  # the number of the line that has no end yet
        self._rest = b""  # that line, as far as it has come
        self._line_end = "\n"
        self._first_cr_at: float | None = None  # when it was first seen to end its lines with CR alone
        self._changed_at = time.monotonic()
        self._is_closed = False
        try:
            self.is_a_file = stat.S_ISREG(os.fstat(descriptor).st_mode)  # as with `< app.log`
            threading.Thread(target=self._copy, args=[os.dup(descriptor), to_text], daemon=True).start()
        except OSError as error:
            raise HsearchError(f"can't read the pipe: {error.strerror}") from error

    @property
    def unread_bytes(self) -> int:
        return self._given - self._taken

    def poll(self) -> None:
        """Do nothing, since a thread reads the pipe as its bytes come."""

    def read(self, last_call: bool) -> list[Feed]:
        """Pass some of the pipe's queued bytes to the feed that splits them into records, and return it in a list.

        Once none are left, tell the feed how long the pipe has been quiet, so that it can release what it held back.
        `last_call` also stops the thread that reads the pipe. An error that the thread met is raised here.
        """
        self._is_closed = last_call
        data = b""
        while len(data) < _STEP_BYTES and not self._waiting.empty():
            more = self._waiting.get()
            if isinstance(more, HsearchError):
                raise more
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
        """Add the pipe's bytes to the unfinished line, and pass the lines on. Any LF shows that LF ends its lines."""
        if not self._taken:
            self._feed.has_cues = starts_as_a_transcript(data)
        self._taken += len(data)
        self._changed_at = time.monotonic()
        self._rest += data
        if b"\n" in data:
            self._line_end = "\n"
        self._read_rest()

    def _read_rest(self) -> None:
        """Decode the buffered bytes as a file's are, pass their lines to the feed, and keep only an unfinished line."""
        data = self._rest
        format = BY_NAME["srt"] if self._feed.has_cues else _FORMAT
        decoding = Decoding(format, self._encoding.codec_for(data), self._line_end, masked=False)
        done = 0  # bytes that need not be kept
        for block in read_blocks(io.BytesIO(data), decoding, Mark(0, self._line), len(data)):
            self._feed.take(block)
            if block.is_whole:
                done = block.end.offset
                self._line = block.end.line
            elif block.is_redrawn and len(block.written) <= LONGEST_DRAFT and len(block.raw) > 2 * _DRAFTS_BYTES:
                # A progress bar may never end its line, so its old drafts are dropped.
                done += end_of_last(block.raw[:-_READ_BYTES], "\r".encode(decoding.codec)) or 0
        self._rest = data[done:]

    def _proves_to_have_cr_line_ends(self, is_all: bool) -> bool:
        """Say whether the pipe has had only CRs for so long that they must be its line ends.

        Until then they may be a progress bar that redraws the first line. The wait ends after `CR_SECONDS`, after many
        bytes, or once the text `is_all` that there will be.
        """
        if self._line > 1 or not sampling.ends_lines_with_cr(io.BytesIO(self._rest), len(self._rest)):
            return False
        self._first_cr_at = self._first_cr_at or time.monotonic()
        is_long = len(self._rest) >= _DRAFTS_BYTES
        return is_all or is_long or time.monotonic() >= self._first_cr_at + CR_SECONDS

    def _copy(self, descriptor: int, to_text: ToText) -> None:
        """Move the pipe's bytes, or its error, to the queue until it ends. This runs in a thread."""
        try:
            for data in to_text(chunks_of(descriptor)):
                self._given += len(data)
                self._waiting.put(data)
                while self.unread_bytes > _WAITING_BYTES and not self._is_closed:
                    time.sleep(0.01)
                if self._is_closed:
                    break
        except OSError as error:
            self._waiting.put(HsearchError(f"can't read the pipe: {error.strerror}"))
        except HsearchError as error:
            self._waiting.put(error)
        finally:
            os.close(descriptor)
            self._ended.set()
