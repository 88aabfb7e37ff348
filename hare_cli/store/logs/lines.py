"""Reads a log's lines as its records are made of them: masked, but with JSON as it was written."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hare_cli.logs.journal import with_bytes_as_text
from hare_cli.text.blocks import Block, Mark
from hare_cli.text.secrets.values import MASK
from hare_cli.text.source import Source

_LONGEST_OBJECT = 20_000  # characters. A longer one holds a picture or the like, which the index's text leaves out.


class Lines(NamedTuple):
    """Some consecutive lines."""

    start: Mark
    texts: list[str]


def lines_from(source: Source, start: Mark, size: int) -> Iterator[Lines]:
    """Yield a log's lines in blocks, up to byte `size`. A line that is longer than a block is put together again."""
    unended: Lines | None = None
    for block in source.blocks(start, size):
        lines = Lines(block.start, _lines_of(block))
        if unended:
            lines = Lines(unended.start, [*unended.texts[:-1], unended.texts[-1] + lines.texts[0], *lines.texts[1:]])
        unended = None if block.text.endswith("\n") else lines
        if not unended:
            yield lines
    if unended:
        yield unended


def _lines_of(block: Block) -> list[str]:
    """Split a block into its masked lines. The index flattens JSON, but an object with no secret stays JSON."""
    lines = block.text.removesuffix("\n").split("\n")
    if "{" not in block.written:
        return lines
    written = with_bytes_as_text(block.written).removesuffix("\n").split("\n")
    if len(written) != len(lines):
        return lines
    return [
        original if original.startswith("{") and MASK not in line and len(original) <= _LONGEST_OBJECT else line
        for original, line in zip(written, lines, strict=True)
    ]


def mark_before(marks: Sequence[Mark], line: int) -> int:
    """Return the index of the last mark that isn't after the start of this line."""
    return max(0, bisect_right(marks, line, key=lambda mark: mark.line) - 1)


class LineReader:
    """Gives stretches of a log's lines. It is quickest if they are asked for in order."""

    def __init__(self, source: Source, marks: Sequence[Mark], size: int) -> None:
        self._source = source
        self._marks = marks
        self._size = size
        self._blocks: Iterator[Lines] = iter(())
        self._first = 0  # the number of the first line that is held
        self._held: list[str] = []

    def between(self, first: int, end: int) -> list[str]:
        """Return the lines from `first` up to `end`, which isn't included."""
        after_held = self._first + len(self._held)
        if not self._first <= first < after_held:
            mark = self._marks[mark_before(self._marks, first)]
            if first < self._first or mark.line > after_held:
                self._blocks = lines_from(self._source, mark, self._size)
                after_held = mark.line
            self._first = after_held
            self._held = []
        while self._first + len(self._held) < end and (block := next(self._blocks, None)):
            passed = min(len(self._held), max(0, first - self._first))
            self._held = self._held[passed:] + block.texts
            self._first += passed
        return self._held[first - self._first : end - self._first]
