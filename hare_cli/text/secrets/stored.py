"""Masks text that is already cut into passages, where a secret can lie across two."""

from bisect import bisect_right
from collections.abc import Sequence

from hare_cli.types import Span

from ..passages import Passage
from .masks import find_secrets, replace_with_masks
from .values import Carry


def joined(passages: Sequence[Passage], gap: str, most_breaks: int = 100) -> tuple[str, list[int]]:
    """Join passages into one text, and return it with the offset at which each passage starts in it.

    Passages on different lines are parted by as many line breaks as lay between them, up to `most_breaks`. Passages on
    the same line are parted by `gap`.
    """
    pieces: list[str] = []
    starts: list[int] = []
    length = 0
    previous_line = passages[0].line
    for passage in passages:
        between = "\n" * min(passage.line - previous_line, most_breaks)
        if starts and not between:
            between = gap
        starts.append(length + len(between))
        pieces += [between, passage.text]
        length = starts[-1] + len(passage.text)
        previous_line = passage.last_line
    return "".join(pieces), starts


def mask_passages(passages: Sequence[Passage], carry: Carry | None) -> tuple[list[str], Carry | None]:
    """Return the masked text of each of these consecutive passages, and the carry for the text after them.

    A secret may lie across two passages, so they are searched as one text. A line may have been cut at a space or
    inside a word, so they are joined both with and without a space.
    """
    spans_by_passage: list[list[Span]] = [[] for _ in passages]
    carry_after = None
    for gap in (" ", ""):
        text, starts = joined(passages, gap)
        secrets, carry_after = find_secrets(text, carry)
        for start, end in secrets:
            first_passage = max(0, bisect_right(starts, start) - 1)
            last_passage = bisect_right(starts, end - 1) - 1
            for index in range(first_passage, last_passage + 1):
                offset = starts[index]
                if start - offset < len(passages[index].text):
                    spans_by_passage[index].append((max(0, start - offset), end - offset))
    masked = [
        replace_with_masks(passage.text, spans) for passage, spans in zip(passages, spans_by_passage, strict=True)
    ]
    return masked, carry_after
