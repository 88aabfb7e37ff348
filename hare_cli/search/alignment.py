"""Lines a query's tokens up with a passage's: each of the query's takes the closest of the passage's.

The mean of those cosines is MaxSim at the level of tokens. It also shows which sentences of the passage answer.
"""

import math
import re
from bisect import bisect_left
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hare_cli.engines.protocol import TokenVectors, Vectors
from hare_cli.logs.speech import sentences
from hare_cli.text.names import spoken
from hare_cli.text.visible import visible_text
from hare_cli.types import Span

from .candidate import Candidate

_LONGEST_TITLE = 80  # characters
_LONGEST_SENTENCE = 40  # tokens. A longer one is cut into equal parts.
_EXCERPT_TOKENS = 60
_WITHOUT_THE_TITLE = 0.2  # When excerpts are compared, this much of their match without the title is added.
# A line that starts with a small letter goes on with the sentence of the line before.
_WRAPPED_LINES = re.compile(r"[^\n]+(?:\n(?=[a-z])[^\n]+)*")


class TitledText(NamedTuple):
    """Some of a passage as a model reads it: a line that says where it is from, and then the text."""

    title: str  # It ends in a newline.
    text: str
    start: int  # the offset of `text` in its passage

    @property
    def whole(self) -> str:
        return self.title + self.text


def titled_text_of(candidate: Candidate) -> TitledText:
    """Return the visible text of a candidate, under its file's name and its last heading."""
    parts = [spoken(candidate.record.name).rpartition(" / ")[2]]
    place = candidate.passage.place
    if place and place.headings:
        parts.append(" ".join(visible_text(place.headings[-1]).split()))
    title = " > ".join(dict.fromkeys(filter(None, parts)))[:_LONGEST_TITLE]
    return TitledText(title + "\n", visible_text(candidate.passage.text, candidate.passage.front_matter_end), 0)


class Alignment:
    """The cosines between the tokens of a titled text and those of a query."""

    def __init__(self, titled: TitledText, tokens: TokenVectors, query: Vectors) -> None:
        self._titled = titled
        cosines = tokens.vectors @ query.T  # [text's token, query's token]
        in_title = bisect_left(tokens.starts, len(titled.title))
        self._by_title = cosines[:in_title].max(0, initial=0)  # [query's token]
        self._cosines = cosines[in_title:]
        self._starts = [start - len(titled.title) for start in tokens.starts[in_title:]]  # offsets into the text

    @cached_property
    def match(self) -> float:
        """The mean, over the query's tokens, of each one's best cosine in the title or the text."""
        return float(np.maximum(self._by_title, self._cosines.max(0, initial=0)).mean())

    def best_excerpt(self) -> TitledText:
        """Return the consecutive sentences, of about 60 tokens in all, that match the query best."""
        bounds = self._sentence_bounds()
        runs = []
        for first in bounds[:-1]:
            last_bound = bisect_left(bounds, first + _EXCERPT_TOKENS + 1) - 1
            runs.append((first, bounds[last_bound]))
        if not runs:
            return self._titled
        start, end = self._span_of(*max(runs, key=self._worth_of))
        return TitledText(self._titled.title, self._titled.text[start:end], self._titled.start + start)

    def best_sentence(self) -> tuple[Span, int] | None:
        """Return where in the passage the sentence is that matches the query best, and the offset of its best token.

        Return None if the text has no tokens.
        """
        if not self._starts:
            return None
        first, end = max(pairwise(self._sentence_bounds()), key=self._worth_of)
        best_token = first + int(self._cosines[first:end].max(1).argmax())
        start, stop = self._span_of(first, end)
        offset = self._titled.start
        return (offset + start, offset + stop), offset + self._starts[best_token]

    def _worth_of(self, tokens: tuple[int, int]) -> float:
        """Score a range of tokens, mostly by what it adds to the title's match with the query."""
        first, end = tokens
        best = self._cosines[first:end].max(0)
        return float(np.maximum(self._by_title, best).mean() + _WITHOUT_THE_TITLE * best.mean())

    def _sentence_bounds(self) -> list[int]:
        """List the first token of each sentence, and then the number of tokens."""
        offsets = [
            lines.start() + end
            for lines in _WRAPPED_LINES.finditer(self._titled.text)
            for _, end in sentences(lines[0])
        ]
        ends = {bisect_left(self._starts, offset) for offset in offsets}
        bounds = [0]
        for start, end in pairwise(sorted({0, *ends, len(self._starts)})):
            parts = math.ceil((end - start) / _LONGEST_SENTENCE)
            bounds += [start + (end - start) * (part + 1) // parts for part in range(parts)]
        return bounds

    def _span_of(self, first: int, end: int) -> Span:
        """Turn a range of tokens into offsets in the text, without the blank space after it."""
        text = self._titled.text
        start = self._starts[first]
        stop = self._starts[end] if end < len(self._starts) else len(text)
        return start, start + len(text[start:stop].rstrip())
