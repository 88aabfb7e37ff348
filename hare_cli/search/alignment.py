"""Lines a query's tokens up with a passage's: each of the query's takes the closest of the passage's.

That is MaxSim at the level of tokens. It also shows which sentences of the passage answer.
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

_LONGEST_TITLE = 100  # characters
_LONGEST_SENTENCE = 32  # tokens. A longer one is cut into equal parts.
_EXCERPT_TOKENS = 60
_NEAR_TOKENS = 32
_NEAR_STEP = 8
_WITHOUT_THE_TITLE = 0.2  # When sentences are compared, this much of their match without the title is added.
# A line that starts with a small letter goes on with the sentence of the line before.
_WRAPPED_LINES = re.compile(r"[^\n]+(?:\n(?=[a-z])[^\n]+)*")
_WORD = re.compile(r"\w+")


class TitledText(NamedTuple):
    """A passage as a model reads it: a line that says where it is from, and then the text."""

    title: str  # It is empty, or ends in a newline.
    text: str  # What the model is not to read is blanked, so offsets are those of the passage.

    @property
    def whole(self) -> str:
        return self.title + self.text


def titled_text_of(candidate: Candidate) -> TitledText:
    """Return the visible text of a candidate, under its file's name and its last heading."""
    passage = candidate.passage
    name = spoken(candidate.record.name).rpartition(" / ")[2]
    heading = (
        " ".join(visible_text(passage.place.headings[-1]).split()) if passage.place and passage.place.headings else ""
    )
    if _words_in(name) <= _words_in(heading):  # Many a note starts with its own name.
        name = ""
    title = " > ".join(filter(None, (name, heading)))[:_LONGEST_TITLE]
    return TitledText(title + "\n", visible_text(passage.text, passage.front_matter_end))


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


class Alignment:
    """The cosines between the tokens of a titled text and those of a query."""

    def __init__(self, titled: TitledText, tokens: TokenVectors, query: Vectors) -> None:
        self._titled = titled
        cosines = tokens.vectors @ query.T  # [text's token, query's token]
        in_title = bisect_left(tokens.starts, len(titled.title))
        self._by_title = cosines[:in_title].max(0, initial=0)  # [query's token]
        self._cosines = cosines[in_title:]
        self._starts = [start - len(titled.title) for start in tokens.starts[in_title:]]  # offsets into the text

    @property
    def best_cosines(self) -> Vectors:
        """Each query token's best cosine in the title or the text."""
        return np.asarray(np.maximum(self._by_title, self._cosines.max(0, initial=0)))

    @property
    def match(self) -> float:
        """How well the title and the text together match the query."""
        return _match_of(self.best_cosines)

    @property
    def near_match(self) -> float:
        """How well the title and the best stretch of about two sentences match the query."""
        starts = range(0, max(1, len(self._cosines) - _NEAR_TOKENS + _NEAR_STEP), _NEAR_STEP)
        by_stretch = np.array([self._cosines[start : start + _NEAR_TOKENS].max(0, initial=0) for start in starts])
        return _match_of(np.maximum(self._by_title, by_stretch))

    def best_excerpt(self) -> TitledText:
        """Return the text with only some sentences left, of about 60 tokens in all, that best cover the query.

        Each sentence is chosen for what it adds to those before, so they need not be neighbours.
        """
        if len(self._starts) <= _EXCERPT_TOKENS:
            return self._titled
        left = dict(self._by_sentence)
        covered = self._by_title
        room = _EXCERPT_TOKENS
        characters = [" "] * len(self._titled.text)
        while left:
            first, end = max(left, key=lambda sentence: _worth_of(left[sentence], covered))
            covered = np.maximum(covered, left.pop((first, end)))
            start, stop = self._span_of(first, end)
            characters[start:stop] = self._titled.text[start:stop]
            room -= end - first
            left = {(first, end): cosines for (first, end), cosines in left.items() if end - first <= room}
        return TitledText(self._titled.title, "".join(characters))

    def best_sentence(self) -> tuple[Span, int] | None:
        """Return where in the passage the sentence is that matches the query best, and the offset of its best token.

        Return None if the text has no tokens.
        """
        if not self._starts:
            return None
        first, end = max(self._by_sentence, key=lambda tokens: _worth_of(self._by_sentence[tokens], self._by_title))
        best_token = first + int(self._cosines[first:end].max(1).argmax())
        # A long sentence is compared in parts, and shown whole.
        whole = next((start, stop) for start, stop in pairwise(self._sentence_bounds) if start <= first < stop)
        return self._span_of(*whole), self._starts[best_token]

    @cached_property
    def _by_sentence(self) -> dict[Span, Vectors]:
        """Each query token's best cosine in each sentence, which is a range of tokens. A long one is cut into parts."""
        bounds = [0]
        for start, end in pairwise(self._sentence_bounds):
            parts = math.ceil((end - start) / _LONGEST_SENTENCE)
            bounds += [start + (end - start) * (part + 1) // parts for part in range(parts)]
        return {(first, end): self._cosines[first:end].max(0) for first, end in pairwise(bounds)}

    @cached_property
    def _sentence_bounds(self) -> list[int]:
        """The first token of each sentence, and then the number of tokens."""
        offsets = [
            lines.start() + end
            for lines in _WRAPPED_LINES.finditer(self._titled.text)
            for _, end in sentences(lines[0])
        ]
        return sorted({0, *(bisect_left(self._starts, offset) for offset in offsets), len(self._starts)})

    def _span_of(self, first: int, end: int) -> Span:
        """Turn a range of tokens into offsets in the text, without the blank space around it."""
        text = self._titled.text
        start = self._starts[first]
        stop = self._starts[end] if end < len(self._starts) else len(text)
        stretch = text[start:stop]
        return stop - len(stretch.lstrip()), start + len(stretch.rstrip())


def _match_of(best_cosines: Vectors) -> float:
    """Average the query tokens' best cosines. Given those of several stretches of text, return the best average.

    The worse-matched half of the tokens count three times as much, since an answer has all parts of its question.
    """
    in_order = np.sort(best_cosines, axis=-1)
    worse_half = in_order[..., : math.ceil(in_order.shape[-1] / 2)]
    return float(np.max(in_order.mean(-1) + worse_half.mean(-1)) / 2)


def _worth_of(best_cosines: Vectors, covered: Vectors) -> float:
    """Score a sentence, mostly by what it adds to the part of the query that is `covered` already."""
    return float(np.maximum(covered, best_cosines).mean() + _WITHOUT_THE_TITLE * best_cosines.mean())
