"""Masks text that is already cut into chunks, where a secret can lie across two."""

from bisect import bisect_right
from collections.abc import Sequence

from hare_cli.types import Span

from ..chunks import Chunk
from .masks import covered, find_secrets
from .values import Carry


def joined(chunks: Sequence[Chunk], gap: str, most_breaks: int = 100) -> tuple[str, list[int]]:
    """The chunks as one text, with `gap` between any two on one line; and where each starts in it."""
    pieces, starts, length, line = list[str](), list[int](), 0, chunks[0].line
    for chunk in chunks:
        between = "\n" * min(chunk.line - line, most_breaks) or gap * bool(starts)
        starts.append(length + len(between))
        pieces += [between, chunk.text]
        length, line = starts[-1] + len(chunk.text), chunk.last_line
    return "".join(pieces), starts


def mask_chunks(chunks: Sequence[Chunk], carry: Carry | None) -> tuple[list[str], Carry | None]:
    """A cut in a line may have been at a space or inside a word, so both are tried."""
    spans: list[list[Span]] = [[] for _ in chunks]
    after = None
    for gap in (" ", ""):
        text, starts = joined(chunks, gap)
        found, after = find_secrets(text, carry)
        for start, end in found:
            for n in range(max(0, bisect_right(starts, start) - 1), bisect_right(starts, end - 1)):
                if start - starts[n] < len(chunks[n].text):
                    spans[n].append((max(0, start - starts[n]), end - starts[n]))
    return [covered(chunk.text, own) for chunk, own in zip(chunks, spans, strict=True)], after
