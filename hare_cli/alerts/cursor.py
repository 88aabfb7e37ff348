"""Hands on each line that a followed file gains, once.

What is handed on depends on what is done to the file.

- `touch`, `chmod`: nothing
- Another file is moved over it, as by `sed -i` and most editors: the lines that changed
- It is deleted and made again, or stays empty for a second: all of it
- It is written over with the same lines, or with only their start: all of it
- It is written over, and the first line that differs has only another time, number or id: all of it
- It is written over in any other way, and most of its lines are old: the lines that changed

So an editor that saves in place repeats the alerts if it changed nothing, changed a number first, or only cut the end
off. A job that says all it said before and more, within one poll of 20 ms, looks like an append.

To see that a file was written over with the very same bytes takes inotify on Linux, or kqueue on macOS. Neither hears
what another machine does to a shared folder. Linux reports `touch -m` as a write. In a file that was over 4 MB when the
watch began, an edit to what came before its last 4 MB isn't seen.
"""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from hare_cli.files.bookmarks import Bookmark
from hare_cli.files.compression import is_compressed
from hare_cli.files.failures import failures_as_skips
from hare_cli.files.follow import Tail
from hare_cli.files.skip import Skip
from hare_cli.logs.formats import Formats
from hare_cli.text.blocks import Block
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.source import START, Access, Source

from .feed import CR_SECONDS, Feed
from .history import History, Rewrite
from .table import TableMasker
from .watermarks import Watermarks

_OLD_BYTES = 4 << 20  # Before this much of a long file's end, its lines are only counted.
_STEP_CHARACTERS = 1 << 18  # Then other files get their turn.


class Cursor:
    """How far one followed file has been read. It passes each new block of lines to the file's feed."""

    def __init__(
        self,
        tail: Tail,
        access: Access,
        context: int,
        formats: Formats,
        once: bool,
        replaced: "Cursor | None",
        may_refuse: bool,
        surroundings: Surroundings,
    ) -> None:
        """Start reading a followed file, which `tail` holds open, at the point where its new text begins.

        `context` is how many lines to show around a match. With `once`, the file is read to its end and not followed,
        so it may be a document. `replaced` is the cursor of an earlier version of the file. With `may_refuse`, a file
        that starts out as binary, or as nothing but secrets, is not matched.
        """
        self.tail = tail
        self.refusal: Skip | None = None  # why its text can't be matched, if it can't
        self._may_refuse = may_refuse and tail.end.offset > 0
        self.feed = Feed(tail.path, context, access != "with secrets", formats)  # masks and splits the lines
        self.feed.watermarks = Watermarks(tail.reported)
        self.is_waiting = False  # Its unread bytes can't be understood until more have come, or some time has passed.
        self._access = access
        self._once = once
        self._surroundings = surroundings
        self._mark = START  # at the first line that isn't whole yet
        self._block_starts: deque[tuple[int, int]] = deque()  # the line and the offset of each new block of lines
        self._utf8_bytes = 0  # how much of the file is known to be valid UTF-8
        self._bytes_read = 0  # the offset that reading has reached
        self._steps: Iterator[bool] | None = None  # a read in progress, which pauses after each part
        self._steps_end = tail.end  # how far those steps read
        self._first_cr_at: float | None = None  # when the file was first seen to end its lines with CR alone
        self._history = History()  # hashes of its lines, to recognise them if the file is replaced
        # This tells the lines that were kept from the earlier version from the new ones.
        self._rewrite = Rewrite(replaced._history, tail.was_moved_here) if replaced else None
        self._pass_over_old_text()

    @property
    def unread_bytes(self) -> int:
        return max(0, self.tail.end.offset - self._bytes_read)

    @property
    def has_checked_all(self) -> bool:
        """Say whether every match in the file's text has been reported, or the file can't be matched at all."""
        return bool(self.refusal) or not (self.unread_bytes or self.feed.unreported_from)

    def bookmark(self) -> Bookmark:
        """Return the end of the file, with how much before it is unfinished and what has been reported of that.

        The unfinished part starts with the block that has the first line still to be reported, or else where reading
        has got to. It never starts before the point where following began.
        """
        waiting_from = self.feed.unreported_from or self._mark.line
        starts = self._block_starts  # (line, byte offset) pairs, oldest first
        while len(starts) > 1 and starts[1][0] <= waiting_from:
            starts.popleft()
        offset = self._mark.offset
        if starts and waiting_from < self._mark.line:
            _, offset = starts[0]
        unfinished = self.tail.end.offset - max(offset, self.tail.start)
        if unfinished <= 0 or self.refusal:
            return self.tail.end
        return replace(self.tail.end, unfinished=unfinished, reported=self.feed.watermarks.reached)

    def read(self, last_call: bool) -> None:
        """Pass the next part of the file's new text to the feed, which splits it into records for matching.

        Read nothing while the file may be half saved or its line ends are in doubt, unless `last_call` says to wait for
        no more writes. Once all is read, tell the feed, so that it can release what it held back.
        """
        tail = self.tail
        self.feed.path = tail.path
        self.feed.modified = tail.end.modified / 1e9
        self.is_waiting = bool(self.unread_bytes) and not last_call and self._must_wait()
        if self.unread_bytes and not self.is_waiting:
            self._pass_over_old_text()  # The file may have been skipped until now.
            # Begin a new read, unless one is paused partway and the file's end hasn't moved since.
            if self._steps is None or self._steps_end is not tail.end:
                self._steps = self._read_on(tail.end.offset)
                self._steps_end = tail.end
            has_more = next(self._steps, False)
            if not has_more:
                self._steps = None
        if not self.unread_bytes:
            if self._rewrite and self._rewrite.is_over:
                self._rewrite = None  # No more lines can be left over from the file that this one replaced.
            self.pause(last_call)

    def pause(self, last_call: bool) -> None:
        """Tell the feed that there is nothing more to read just now, and how long the file has been quiet."""
        self.feed.pause(last_call, time.monotonic() - self.tail.changed_at)

    def _must_wait(self) -> bool:
        """Say whether to put off reading, because the file may be half saved or its line ends are still in doubt.

        A file that starts with CRs and no LF may use CR to end lines, or may hold a progress bar that is being redrawn.
        It gets `CR_SECONDS` to show which, counted from the first call that sees this.
        """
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
        """Pass the text up to byte `size` to the feed. Yield True after each part, so that other files get a turn.

        The feed splits the text into records for matching. If this file replaced an earlier version, lines that were
        kept from that are marked as old, so that they aren't matched again.
        """
        first = self._mark.line
        old = self._old_lines(size)
        characters = 0
        for block in self._blocks(size):
            row = block.start.line - first
            self._take(block, old[row : row + block.end.line - block.start.line + 1])
            characters += len(block.text)
            if characters > _STEP_CHARACTERS and not old:
                # Stay short of `size`, so that the file counts as unread until this generator has finished.
                self._bytes_read = min(self._mark.offset, size - 1)
                characters = 0
                yield True
        # A followed file that was truncated meanwhile has not been read to `size`.
        if self._once or self._is_intact():
            self._bytes_read = size

    def _is_intact(self) -> bool:
        """Say whether the file still has the bytes that were seen in it.

        A compressed file is taken to have them: looking would mean expanding it again, and nothing truncates one.
        """
        return is_compressed(self.tail.file.path) or self.tail.is_intact()

    def _take(self, block: Block, old: list[bool]) -> None:
        """Pass a block of lines to the feed, which splits them into records, and remember them in case of a rewrite.

        `old` says of each line, from the first on, whether it is only context and must not match. The reading position
        moves on only if the block is whole, so a last line that has no end yet is read again.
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
        """Read the text from before the watch began as context that is never matched. Do nothing if that is done.

        Of a long file, only the head and the last `_OLD_BYTES` are read. Blocks that are too far back to be shown go
        only to the masker, since they can make later lines secret.
        """
        size = self.tail.start
        if self._bytes_read or not size:
            return
        source = self._source() if size > _OLD_BYTES else None
        if source and not source.format.is_extracted:
            head = next(self._blocks(size), None)
            if head and head.is_whole:
                self.feed.pass_over(head)  # A table's header says which of its columns are secret.
            self._mark = source.text.mark_near(size - _OLD_BYTES)
            self._history.is_all = False  # The lines that were skipped are missing from it.
        last_blocks: list[Block] = []  # Only the last two are near enough to be context.
        for block in self._blocks(size):
            if len(last_blocks) > 1:
                self._history.add(self._lines_of(last_blocks[0]))
                self.feed.pass_over(last_blocks.pop(0))
            last_blocks.append(block)
            self._bytes_read = size
        for block in last_blocks:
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
        """Open the file's text, and tell the feed that splits it whether it is subtitles or may be a table.

        If the file can't be matched, keep the reason in `refusal` and return None. That includes a document whose text
        has to be extracted, such as a PDF, unless the file is read `_once` and not followed.
        """
        with self._noting_refusal():
            # Files in these formats are read as plain lines, without their formats' readers.
            as_written = ("log", "jsonl", "json_text", "json_chat", *(() if self._once else ("mailbox",)))
            source = Source(
                self.tail.file,
                self._access,
                self._surroundings,
                as_written=as_written,
                utf8_bytes=self._utf8_bytes,
                caller_masks=True,
                may_refuse_text=self._may_refuse,
            )
            self.feed.has_cues = source.format.name in ("srt", "vtt", "recording")
            if source.format.kind == "recording" and not self._once:
                raise Skip("no text", "it is a recording, which only `tail` follows, and only under a recording's name")
            if source.format.is_extracted and not self._once:
                raise Skip("no text", "it is a document, which only `tail` without --watch can match")
            if source.format.is_extracted:
                return source
            self._may_refuse = False  # Nothing that is written to a log later can end its watch.
            self._utf8_bytes = source.text.utf8_bytes
            is_a_table = source.format.name == "table"
            if self.feed.masker.table is None and (is_a_table or self._access == "pipe"):
                self.feed.masker.table = TableMasker(is_certain=is_a_table)
            return source
        return None

    def _blocks(self, size: int) -> Iterator[Block]:
        """Yield the file's text in blocks of lines, from the first line not yet read in full up to byte `size`.

        If the file can't be read, stop, and keep the reason in `refusal`.
        """
        source = self._source() if size > self._mark.offset else None
        if source is None:
            return
        with self._noting_refusal():
            for block in source.blocks(self._mark, size):
                if not self._is_intact():  # It was truncated just now, and the next poll will see to that.
                    return
                yield block
