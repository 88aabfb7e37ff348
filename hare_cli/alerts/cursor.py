"""Hands out each sentence that a followed file gains, once."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from hare_cli.files.bookmarks import Bookmark
from hare_cli.files.follow import Tail
from hare_cli.files.skip import Skip
from hare_cli.text.blocks import Block
from hare_cli.text.source import START, Access, Source

from .history import History, Rewrite
from .sentences import Sentence, sentences

_PAUSE_SECONDS = 0.6  # An unfinished sentence is scored once its writer has paused this long.


@dataclass
class OpenLine:
    """What has been done about a file's last line, which is read again until it is whole."""

    text: str = ""
    old: int = 0  # characters that were there before following began
    scored: dict[int, str] = field(default_factory=dict)  # sentences, by where they start
    printed: set[int] = field(default_factory=set)
    held: bool = False  # its last sentence waits for more, or for a pause


class New(NamedTuple):
    sentence: Sentence
    line: OpenLine | None  # set if the sentence may be given again, longer, unless its start is added to `printed`
    start: int


class Cursor:
    def __init__(self, tail: Tail, access: Access, replaced: "Cursor | None" = None) -> None:
        self._tail, self._access = tail, access
        self._mark, self._ascii_bytes = START, 0  # the mark is at the first line that isn't whole yet
        self._open, self._history, self._replaced = OpenLine(), History(), replaced
        self._rewrite: Rewrite | None = None
        self._pass_over_old_text()

    @property
    def is_due(self) -> bool:
        """Whether an unfinished sentence has waited long enough."""
        return self._open.held and self._has_paused

    def bookmark(self) -> Bookmark | None:
        tail = self._tail
        bookmark = Bookmark.at(tail.file, max(self._mark.offset, tail.start))
        return bookmark if tail.is_intact() else None

    def read(self, last_call: bool) -> Iterator[New]:
        self._pass_over_old_text()  # The file may have been skipped until now.
        first, old = self._mark.line, self._old_lines()
        self._open.held = False
        for block in self._blocks(self._tail.file.size):
            lines, open_line = block.text.split("\n"), self._open
            may_grow = not (block.is_whole or last_call or self._has_paused)
            for n, line in enumerate(lines):
                if (row := block.start.line + n - first) < len(old) and old[row]:
                    open_line.old = len(line) if n == 0 else open_line.old
                    continue
                for start, end in sentences(line):
                    text = line[start:end].strip()
                    if n == 0:
                        is_old = len(line[:end].rstrip()) <= open_line.old
                        if is_old or start in open_line.printed or open_line.scored.get(start) == text:
                            continue
                        if may_grow and (end == len(line) or not block.settled):
                            open_line.held = True
                            continue
                        open_line.scored[start] = text
                    yield New(
                        Sentence(self._tail.path, block.start.line + n, text), open_line if n == 0 else None, start
                    )
            self._pass(block)

    @property
    def _has_paused(self) -> bool:
        return time.monotonic() - self._tail.changed_at >= _PAUSE_SECONDS

    def _pass_over_old_text(self) -> None:
        for block in self._blocks(self._tail.start) if self._mark == START and not self._open.text else ():
            self._pass(block)
            self._open.old = len(self._open.text)

    def _pass(self, block: Block) -> None:
        if block.is_whole:
            self._history.add(block.text.removesuffix("\n").split("\n"))
            self._mark, self._open = block.end, OpenLine()
        else:
            self._open.text = block.text

    def _old_lines(self) -> list[bool]:
        """Just after the file was replaced, which of its unread lines the earlier file had."""
        if replaced := self._replaced:
            in_place = replaced._tail.end.inode == self._tail.end.inode
            self._rewrite, self._replaced = Rewrite(replaced._history, replaced._open.text, in_place), None
        elif self._rewrite and self._rewrite.is_over:
            self._rewrite = None
        if not self._rewrite:
            return []
        blocks = self._blocks(self._tail.file.size)
        return self._rewrite.old_among([hash(line) for b in blocks for line in b.text.removesuffix("\n").split("\n")])

    def _blocks(self, size: int) -> Iterator[Block]:
        tail = self._tail
        with suppress(Skip):  # The indexer says why.
            if size > self._mark.offset and not (source := Source(tail.file, self._access)).format.is_document:
                source.find_encoding(self._ascii_bytes)
                self._ascii_bytes = source.ascii_bytes
                for block in source.blocks(self._mark, size):
                    if not tail.is_intact():  # It was truncated just now, and the next poll will see to that.
                        return
                    yield block
