"""Turns a file's blocks into chunks that know their lines, and tracks where reading can resume."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from hare_cli.types import Location

from .blocks import Block, Mark
from .chunker import Chunker, Cut
from .formats import format_of
from .formats.results import Place


class Chunk(NamedTuple):
    text: str  # without the blank space around it
    line: int
    tokens: int
    place: Place | None


class Resume(Struct, frozen=True, omit_defaults=True):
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
        closed = [cut for cut in cuts if cut.closed or block.place]
        chunks = list(self._chunks(closed, block.place))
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

    def _chunks(self, cuts: list[Cut], part: Place | None) -> Iterator[Chunk]:
        for chunk in chunks_of(self._text, self._line, cuts):
            yield (
                chunk._replace(place=place_of(chunk.line, chunk.text, self._cues, part))
                if self._cues or part
                else chunk
            )


def chunks_of(whole: str, line: int, cuts: list[Cut]) -> Iterator[Chunk]:
    """`whole` starts on that line."""
    start = 0
    for cut in cuts:
        text = whole[start : cut.end]
        blank = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
        if own := text[blank:].rstrip():
            yield Chunk(own, line + text.count("\n", 0, blank), cut.tokens, None)
        start, line = cut.end, line + text.count("\n")


def place_of(line: int, text: str, cues: dict[int, float], part: Place | None) -> Place | None:
    times = [cues.get(line + n) for n in range(text.count("\n") + 1)] if cues else []
    if times.count(None) < len(times):
        return Place(times=tuple(times))
    return part if part != Place() else None


def location_of(path: str, chunk: Chunk, focus: int = 0) -> Location:
    """`focus` is an offset into the chunk's text, on its best line."""
    place, format, row = chunk.place or Place(), format_of(path), chunk.text.count("\n", 0, focus)
    return Location(
        path=path,
        start_line=chunk.line,
        end_line=chunk.line + chunk.text.count("\n"),
        line=chunk.line + row,
        member=place.member,
        page=place.page,
        unit=format.unit if place.page else None,
        sheet=place.sheet or None,
        time=next((time for time in (*place.times[row:], *reversed(place.times)) if time is not None), None),
        extracted=format.is_document,
    )
