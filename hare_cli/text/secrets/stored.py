"""Masks text that is already cut into passages, where a secret can lie across two."""

from bisect import bisect_right
from collections.abc import Sequence

from hare_cli.types import Span

from ..passages import Passage
from .masks import covered, find_secrets
from .values import Carry


def joined(passages: Sequence[Passage], gap: str, most_breaks: int = 100) -> tuple[str, list[int]]:
    """The passages as one text, with `gap` between any two on one line; and where each starts in it."""
    pieces, starts, length, line = list[str](), list[int](), 0, passages[0].line
    for passage in passages:
        between = "\n" * min(passage.line - line, most_breaks) or gap * bool(starts)
        starts.append(length + len(between))
        pieces += [between, passage.text]
        length, line = starts[-1] + len(passage.text), passage.last_line
    return "".join(pieces), starts


def mask_passages(passages: Sequence[Passage], carry: Carry | None) -> tuple[list[str], Carry | None]:
    """A cut in a line may have been at a space or inside a word, so both are tried."""
    spans: list[list[Span]] = [[] for _ in passages]
    after = None
    for gap in (" ", ""):
        text, starts = joined(passages, gap)
        found, after = find_secrets(text, carry)
        for start, end in found:
            for n in range(max(0, bisect_right(starts, start) - 1), bisect_right(starts, end - 1)):
                if start - starts[n] < len(passages[n].text):
                    spans[n].append((max(0, start - starts[n]), end - starts[n]))
    return [covered(passage.text, own) for passage, own in zip(passages, spans, strict=True)], after
