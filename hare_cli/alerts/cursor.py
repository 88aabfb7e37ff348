"""Hands on each line that a followed file gains, once."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from hare_cli.files.compression import is_compressed
from hare_cli.files.follow import Tail
from hare_cli.files.skip import Skip
from hare_cli.text.blocks import Block
from hare_cli.text.source import START, Access, Source

from .feed import Feed
from .history import History, Rewrite
from .splitter import SENTENCE_SECONDS, UNFINISHED_SECONDS

_OLD_BYTES = 4 << 20  # Before this much of a long file's end, its lines are only counted.
_OLD_LINES = 20  # of context, beside any that are to be shown
_STEP_CHARACTERS = 1 << 18  # Then other files get their turn.


class Cursor:
    def __init__(self, tail: Tail, access: Access, context: int, once: bool, replaced: "Cursor | None") -> None:
        """A document can only be read `once`, since it doesn't grow."""
        self.tail, self._access, self._context, self._once = tail, access, context, once
        self.feed = Feed(tail.path, context, access != "with secrets")
        self._mark, self._utf8_bytes = START, 0  # the mark is at the first line that isn't whole yet
        self._read = 0  # bytes
        self._steps: Iterator[None] | None = None
        self._steps_end = tail.end  # up to which they go
        self._unfinished: Block | None = None
        self._last_line, self._has_cues = "", False
        self._history, self._replaced = History(), replaced
        self._rewrite: Rewrite | None = None
        self._pass_over_old_text()

    @property
    def unread_bytes(self) -> int:
        return max(0, self.tail.end.offset - self._read)

    def read(self, last_call: bool) -> None:
        """Gives its feed a step's worth."""
        tail = self.tail
        self.feed.path = tail.path
        if self.unread_bytes:
            self._pass_over_old_text()  # The file may have been skipped until now.
            if self._steps is None or self._steps_end is not tail.end:
                self._steps, self._steps_end = self._read_on(tail.end.offset), tail.end
            if next(self._steps, True):
                self._steps = None
        if not self.unread_bytes:
            self.pause(last_call)

    def pause(self, last_call: bool) -> None:
        if block := self._unfinished:
            quiet = math.inf if last_call else time.monotonic() - self.tail.changed_at
            # Until then, the end of a line may be half of a secret or of a subtitle's time.
            if quiet > SENTENCE_SECONDS or block.settled > 0:
                self.feed.add_unfinished(block.start.line, block.text, quiet, block.cues.get(block.start.line))
            self._unfinished = None if quiet >= UNFINISHED_SECONDS else block
        self.feed.pause(last_call)

    def _read_on(self, size: int) -> Iterator[None]:
        """It yields after each step."""
        first, old, self._unfinished, characters = self._mark.line, self._old_lines(size), None, 0
        for block in self._blocks(size):
            at = block.start.line - first
            self._take(block, old[at : at + block.text.count("\n") + (not block.text.endswith("\n"))])
            if (characters := characters + len(block.text)) > _STEP_CHARACTERS and not old:
                self._read, characters = min(self._mark.offset, size - 1), 0
                yield
        if self._once or self._is_intact():
            self._read = size

    def _is_intact(self) -> bool:
        """Looking at a compressed file's ends means expanding it again, and nothing truncates one."""
        return is_compressed(self.tail.file.path) or self.tail.is_intact()

    def _take(self, block: Block, old: list[bool]) -> None:
        """`old` says of its first lines whether they were there before."""
        first, cues = block.start.line, block.cues if self._has_cues else None
        if not block.is_whole:
            self._unfinished, self._last_line = block, block.text
            if any(old):
                self.feed.add_unfinished(first, block.text, 0, block.cues.get(first), is_old=True)
            return
        self._history.add(lines := block.text.removesuffix("\n").split("\n"))
        self._mark, self._last_line = block.end, ""
        if not old:
            self.feed.add(first, block.text, cues, place=block.place)
            return
        for is_old, run in groupby(range(len(lines)), lambda n: n < len(old) and old[n]):
            numbers = list(run)[-(_OLD_LINES + self._context) * is_old :]
            self.feed.add(first + numbers[0], "".join(lines[n] + "\n" for n in numbers), cues, is_old)

    def _pass_over_old_text(self) -> None:
        if self._read or not (size := self.tail.start):
            return
        if size > _OLD_BYTES and (source := self._source()) and not source.format.is_extracted:
            self._mark, self._history.is_all = source.text.mark_near(size - _OLD_BYTES), False
        last: list[Block] = []
        for block in self._blocks(size):
            if len(last) > 1:
                self._history.add(last.pop(0).text.removesuffix("\n").split("\n"))
            last.append(block)
            self._read = size
        for block in last:
            self._take(block, [True] * (block.text.count("\n") + 1))

    def _old_lines(self, size: int) -> list[bool]:
        """Just after the file was replaced, which of its unread lines the earlier file had."""
        if replaced := self._replaced:
            in_place = replaced.tail.end.inode == self.tail.end.inode
            self._rewrite, self._replaced = Rewrite(replaced._history, replaced._last_line, in_place), None
        elif self._rewrite and self._rewrite.is_over:
            self._rewrite = None
        if not self._rewrite:
            return []
        blocks = self._blocks(size)
        return self._rewrite.old_among([hash(line) for b in blocks for line in b.text.removesuffix("\n").split("\n")])

    def _source(self) -> Source | None:
        with suppress(Skip):  # The indexer says why.
            as_written = ("log", "jsonl", "table", *(() if self._once else ("mailbox",)))
            source = Source(self.tail.file, self._access, as_written=as_written, utf8_bytes=self._utf8_bytes)
            if not source.format.is_extracted:
                self._utf8_bytes, self._has_cues = source.text.utf8_bytes, source.format.name in ("srt", "vtt")
            if self._once or not source.format.is_extracted:
                return source
        return None

    def _blocks(self, size: int) -> Iterator[Block]:
        if size > self._mark.offset and (source := self._source()):
            with suppress(Skip):
                for block in source.blocks(self._mark, size):
                    if not self._is_intact():  # It was truncated just now, and the next poll will see to that.
                        return
                    yield block
