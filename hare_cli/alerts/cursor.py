"""Hands on each line that a followed file gains, once."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from hare_cli.files.bookmarks import Bookmark
from hare_cli.files.compression import is_compressed
from hare_cli.files.failures import failures_as_skips
from hare_cli.files.follow import Tail
from hare_cli.files.skip import Skip
from hare_cli.text.blocks import Block
from hare_cli.text.source import START, Access, Source

from .feed import CR_SECONDS, Feed
from .history import History, Rewrite
from .table import TableMasker

_OLD_BYTES = 4 << 20  # Before this much of a long file's end, its lines are only counted.
_STEP_CHARACTERS = 1 << 18  # Then other files get their turn.


class Cursor:
    """How far one followed file has been read. It passes each new block of lines to the file's feed."""

    def __init__(
        self, tail: Tail, access: Access, context: int, once: bool, replaced: "Cursor | None", may_refuse: bool
    ) -> None:
        """Start where the tail's new text begins.

        With `once`, the file is read to its end and not followed, so it may be a document. `replaced` is the cursor of
        an earlier version of the file. With `may_refuse`, a file that starts out as binary, or as nothing but secrets,
        is not matched.
        """
        self.tail = tail
        self.refusal: Skip | None = None  # why its text can't be matched, if it can't
        self._may_refuse = may_refuse and tail.end.offset > 0
        self.feed = Feed(tail.path, context, access != "with secrets")
        self.is_waiting = False  # Its unread bytes can't be understood until more have come, or some time has passed.
        self._access = access
        self._once = once
        self._mark = START  # at the first line that isn't whole yet
        self._block_starts: deque[tuple[int, int]] = deque()  # the line and the offset of each new block of lines
        self._utf8_bytes = 0
        self._bytes_read = 0
        self._steps: Iterator[bool] | None = None
        self._steps_end = tail.end  # how far those steps read
        self._first_cr_at: float | None = None
        self._history = History()
        self._rewrite = Rewrite(replaced._history, tail.was_moved_here) if replaced else None
        self._pass_over_old_text()

    @property
    def unread_bytes(self) -> int:
        return max(0, self.tail.end.offset - self._bytes_read)

    def bookmark(self) -> Bookmark:
        """Return a position in the file before which every match has been reported."""
        waiting_from = self.feed.unreported_from or self._mark.line
        starts = self._block_starts
        while len(starts) > 1 and starts[1][0] <= waiting_from:
            starts.popleft()
        offset = self._mark.offset
        if starts and waiting_from < self._mark.line:
            _, offset = starts[0]
        offset = max(offset, self.tail.start)
        if offset == self.tail.end.offset or is_compressed(self.tail.file.path):
            return self.tail.end
        return Bookmark.at(self.tail.file, offset)

    def read(self, last_call: bool) -> None:
        """Pass the next part of the file's new text to the feed.

        With `last_call`, wait for nothing more to be written.
        """
        tail = self.tail
        self.feed.path = tail.path
        self.is_waiting = bool(self.unread_bytes) and not last_call and self._must_wait()
        if self.unread_bytes and not self.is_waiting:
            self._pass_over_old_text()  # The file may have been skipped until now.
            if self._steps is None or self._steps_end is not tail.end:
                self._steps = self._read_on(tail.end.offset)
                self._steps_end = tail.end
            has_more = next(self._steps, False)
            if not has_more:
                self._steps = None
        if not self.unread_bytes:
            if self._rewrite and self._rewrite.is_over:
                self._rewrite = None
            self.pause(last_call)

    def pause(self, last_call: bool) -> None:
        """Tell the feed that there is nothing more to read just now, and how long the file has been quiet."""
        self.feed.pause(last_call, time.monotonic() - self.tail.changed_at)

    def _must_wait(self) -> bool:
        """Say whether the file may be half saved, or its first line may be in the middle of being redrawn."""
        now = time.monotonic()
        if self._rewrite and self._rewrite.may_be_half_written(self.tail.end.offset, now - self.tail.changed_at):
            return True
        if self._mark.offset or (self._first_cr_at and now >= self._first_cr_at + CR_SECONDS):
            return False
        source = self._source()
        if source is None or not source.has_cr_line_ends:
            return False
        self._first_cr_at = self._first_cr_at or now
        return True

    def _read_on(self, size: int) -> Iterator[bool]:
        """Pass the text up to byte `size` to the feed. Yield True after each part, so that other files get a turn."""
        first = self._mark.line
        old = self._old_lines(size)
        characters = 0
        for block in self._blocks(size):
            row = block.start.line - first
            self._take(block, old[row : row + block.end.line - block.start.line + 1])
            characters += len(block.text)
            if characters > _STEP_CHARACTERS and not old:
                self._bytes_read = min(self._mark.offset, size - 1)
                characters = 0
                yield True
        if self._once or self._is_intact():
            self._bytes_read = size

    def _is_intact(self) -> bool:
        """Say whether the file still has the bytes that were seen in it.

        A compressed file is taken to have them: looking would mean expanding it again, and nothing truncates one.
        """
        return is_compressed(self.tail.file.path) or self.tail.is_intact()

    def _take(self, block: Block, old: list[bool]) -> None:
        """Pass a block to the feed, and remember its lines.

        `old` marks those of its first lines that are only context.
        """
        if block.is_whole:
            self._history.add(self._lines_of(block))
            self._block_starts.append((block.start.line, block.start.offset))
            self._mark = block.end
        else:
            self._history.unfinished = self.feed.text_of(block)
        self.feed.take(block, old)

    def _lines_of(self, block: Block) -> list[str]:
        return self.feed.text_of(block).removesuffix("\n").split("\n")

    def _pass_over_old_text(self) -> None:
        """Read the text from before the watch began as context that is never matched. Do nothing if that is done."""
        size = self.tail.start
        if self._bytes_read or not size:
            return
        source = self._source() if size > _OLD_BYTES else None
        if source and not source.format.is_extracted:
            head = next(self._blocks(size), None)
            if head and head.is_whole:
                self.feed.pass_over(head)  # A table's header says which of its columns are secret.
            self._mark = source.text.mark_near(size - _OLD_BYTES)
            self._history.is_all = False
        last: list[Block] = []  # Only the last two blocks are near enough to be context.
        for block in self._blocks(size):
            if len(last) > 1:
                self._history.add(self._lines_of(last[0]))
                self.feed.pass_over(last.pop(0))
            last.append(block)
            self._bytes_read = size
        for block in last:
            self._take(block, [True] * (block.text.count("\n") + 1))

    def _old_lines(self, size: int) -> list[bool]:
        """Say of each unread line whether an editor kept it from the file that this one has just replaced.

        Return an empty list if no file was replaced.
        """
        if not self._rewrite:
            return []
        return self._rewrite.old_among(map(self.feed.text_of, self._blocks(size)))

    @contextmanager
    def _noting_refusal(self) -> Iterator[None]:
        """Catch a failure to read the file, and keep it as the reason why the file isn't matched."""
        try:
            with failures_as_skips():
                yield
        except Skip as skip:
            self.refusal = skip

    def _source(self) -> Source | None:
        """Open the file's text, and tell the feed its format.

        If the file can't be matched, note why and return None.
        """
        with self._noting_refusal():
            as_written = ("log", "jsonl") if self._once else ("log", "jsonl", "mailbox")
            source = Source(
                self.tail.file,
                self._access,
                as_written=as_written,
                utf8_bytes=self._utf8_bytes,
                caller_masks=True,
                may_refuse_text=self._may_refuse,
            )
            if source.format.is_extracted and not self._once:
                raise Skip("no text", "it is a document, which only `tail` without --watch can match")
            if source.format.is_extracted:
                return source
            self._may_refuse = False  # Nothing that is written to a log later can end its watch.
            self._utf8_bytes = source.text.utf8_bytes
            self.feed.has_cues = source.format.name in ("srt", "vtt")
            is_a_table = source.format.name == "table"
            if self.feed.masker.table is None and (is_a_table or self._access == "pipe"):
                self.feed.masker.table = TableMasker(is_certain=is_a_table)
            return source
        return None

    def _blocks(self, size: int) -> Iterator[Block]:
        """Yield the blocks from the first line that isn't whole yet up to byte `size`."""
        source = self._source() if size > self._mark.offset else None
        if source is None:
            return
        with self._noting_refusal():
            for block in source.blocks(self._mark, size):
                if not self._is_intact():  # It was truncated just now, and the next poll will see to that.
                    return
                yield block
