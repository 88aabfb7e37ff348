"""No stale hit: checks passages against their files as they are now."""

from collections.abc import Iterable, Sequence

from hare_cli.files.blocks import Block
from hare_cli.files.chunker import CHUNK_BYTES
from hare_cli.files.chunks import Chunk, place_of
from hare_cli.files.skip import Skip
from hare_cli.files.source import Source, stamp_of
from hare_cli.index.record import Record


def is_untouched(record: Record) -> bool:
    return record.trusted and stamp_of(record.path) == record.stamp


def as_they_are_now(record: Record, chunks: Sequence[Chunk]) -> tuple[Sequence[Chunk | None], bool]:
    """Each chunk, at its new place if it moved, or None if it is gone; and whether the index is behind the file."""
    try:
        with Source(record.path) as source:
            source.admit()
            if source.size >= record.size and source.hash_prefix(record.size).hexdigest() == record.digest:
                grown = source.size > record.size
                source.find_encoding(record.ascii_bytes)
                if not grown or (source.kind != "document" and source.encoding == record.encoding):
                    return chunks, grown
            source.find_encoding()
            return _locate(source.blocks(), chunks), True
    except (OSError, Skip):
        return [None] * len(chunks), True


def _locate(blocks: Iterable[Block], chunks: Sequence[Chunk]) -> list[Chunk | None]:
    """Where a text occurs several times, the nearest to where it was."""
    found: list[Chunk | None] = [None] * len(chunks)
    carried = ""
    cues: dict[int, float] = {}
    for block in blocks:
        text, first = carried + block.text, block.start.line - carried.count("\n")
        cues = {line: time for line, time in cues.items() if line >= first} | block.cues
        for n, chunk in enumerate(chunks):
            at, counted, line = text.find(chunk.text), 0, first
            while at >= 0:
                line, counted = line + text.count("\n", counted, at), at
                if (best := found[n]) is None or abs(line - chunk.line) < abs(best.line - chunk.line):
                    found[n] = chunk._replace(line=line, place=place_of(line, chunk.text, cues, block.page))
                end_of_line = text.find("\n", at)
                at = text.find(chunk.text, end_of_line + 1) if end_of_line >= 0 and line < chunk.line else -1
        carried = "" if block.page else text[-CHUNK_BYTES:]
    return found
