"""Turns a file's blocks into chunks that know their lines, and tracks where reading can resume."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .blocks import Block, Mark, Page
from .chunker import Chunker, Cut


class Chunk(NamedTuple):
    text: str  # without the blank space around it
    line: int
    tokens: int
    place: dict[str, Any] | None  # its page and sheet, or the time of each of its lines


class Resume(NamedTuple):
    """The end of the last closed chunk."""

    mark: Mark = Mark()
    skip: int = 0  # characters after the mark


class ChunkStream:
    def __init__(self, chunker: Chunker, resume: Resume) -> None:
        self._chunker = chunker
        self._starts = [(resume.mark, -resume.skip)]  # blocks, and where each begins in `_text`
        self._skip = resume.skip
        self._text, self._line = "", resume.mark.line  # all that follows the last closed chunk
        self._cues: dict[int, float] = {}
        self._open: list[Cut] = []

    @property
    def resume(self) -> Resume:
        mark, at = self._starts[0]
        return Resume(mark, -at)

    def feed(self, block: Block) -> list[Chunk]:
        """The chunks that this block closes."""
        skipped = min(self._skip, len(block.text))
        self._starts.append((block.start, len(self._text) - self._skip))
        self._skip -= skipped
        self._line += block.text.count("\n", 0, skipped)
        self._text += block.text[skipped:]
        self._cues |= block.cues

        cuts = self._chunker.cut(self._text, len(self._text) - len(block.text) + block.settled)
        closed = [cut for cut in cuts if cut.closed or block.page]
        chunks = list(self._chunks(closed, block.page))
        taken = closed[-1].end if closed else 0
        self._open = [cut._replace(end=cut.end - taken) for cut in cuts[len(closed) :]]
        self._line += self._text.count("\n", 0, taken)
        self._text = self._text[taken:]
        self._cues = {line: time for line, time in self._cues.items() if line >= self._line}
        self._starts = [(mark, at - taken) for mark, at in self._starts]
        while len(self._starts) > 1 and self._starts[1][1] <= 0:
            del self._starts[0]
        return chunks

    def open_chunks(self) -> list[Chunk]:
        return list(self._chunks(self._open, None))

    def _chunks(self, cuts: list[Cut], page: Page | None) -> Iterator[Chunk]:
        start, line = 0, self._line
        for cut in cuts:
            text = self._text[start : cut.end]
            blank = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
            if own := text[blank:].rstrip():
                first = line + text.count("\n", 0, blank)
                yield Chunk(own, first, cut.tokens, place_of(first, own, self._cues, page))
            start, line = cut.end, line + text.count("\n")


def place_of(line: int, text: str, cues: dict[int, float], page: Page | None) -> dict[str, Any] | None:
    times = [cues.get(line + n) for n in range(text.count("\n") + 1)] if cues else []
    if times.count(None) < len(times):
        return {"times": times}
    return {"page": page.number, "sheet": page.name} if page and page.number else None
