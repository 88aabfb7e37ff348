"""Cuts text into passages whose ends depend only on the text, so that they survive appends and edits.

Text is split into atoms: a word, or 32 characters of a long one, with what
follows it. A passage ends on the atom, in the second half of what would fit, that
makes the best break. A hash of the text before each settles ties, which brings
the ends back into step soon after an edit.
"""

import math
import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hare_cli.engines.protocol import PASSAGE_TOKENS, Tokenizer

# Anything that moves a passage's end needs new versions of the readers in formats/, so that files are read again.
PASSAGE_BYTES = 4096

_ATOM = re.compile(r"(?=.)[^ \t\n,;。！？，、；]{0,32}+[,;。！？，、；]?+[ \t]{0,32}+\n{0,8}+", re.DOTALL)
_SENTENCE_END = re.compile(r"([.!?][\"'”’)\]]*[ \t]+|[。！？][ \t]*)\Z")
_INSIDE_WORD, _WORD, _CLAUSE, _LINE, _SENTENCE, _SENTENCE_AND_LINE, _PARAGRAPH = range(7)
_HASHED_ATOMS = 24
_CACHED_ATOMS = 600_000

# An atom's facts share one integer, which makes a text's facts one dictionary pass: (shift, mask).
_HASH, _BREAK, _CHARACTERS, _BYTES, _TOKENS = (0, 2**32 - 1), (32, 7), (35, 127), (42, 255), (50, 511)


class Cut(NamedTuple):
    end: int
    tokens: int
    closed: bool  # no later text can move this end


def _break_after(atom: str) -> int:
    if atom.endswith("\n"):
        if atom.endswith("\n\n"):
            return _PARAGRAPH
        return _SENTENCE_AND_LINE if _SENTENCE_END.search(atom[:-1] + " ") else _LINE
    if _SENTENCE_END.search(atom):
        return _SENTENCE
    if atom.rstrip(" \t").endswith(tuple(",;，、；")):
        return _CLAUSE
    return _WORD if atom[-1] in " \t" else _INSIDE_WORD


class RoughTokenizer:
    """Stands in while a model can't be had, so that text can be stored and found by its words meanwhile."""

    most_tokens = PASSAGE_TOKENS
    additive = True

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """English takes about four bytes to a token."""
        return [math.ceil(len(text.strip().encode()) / 4) for text in texts]


class Cutter:
    """Not for sharing between threads."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._known: dict[str, int] = {}

    def cut(self, text: str, settled: int, preface: str = "") -> list[Cut]:
        """Cuts that cover all of `text`, of which only text[:settled] is sure to stay as it is.

        Each leaves room for `preface`, and counts its tokens.
        """
        spare = min(self._tokenizer.count_tokens([preface])[0], self._tokenizer.most_tokens // 2) if preface else 0
        limit = self._tokenizer.most_tokens - spare
        if 0 < len(text) < (short := limit // 2) and len(text.encode()) < short:  # No token is under a byte.
            return [Cut(len(text), spare + self._tokenizer.count_tokens([text])[0], False)]
        facts = self._facts(_ATOM.findall(text))
        breaks = (facts >> _BREAK[0]) & _BREAK[1]
        hashes, ends, sizes, tokens = (
            np.concatenate(([0], np.cumsum((facts >> shift) & mask)))
            for shift, mask in (_HASH, _CHARACTERS, _BYTES, _TOKENS)
        )

        def fitting(first: int, budget: int, share: float) -> int:
            by_tokens = tokens.searchsorted(tokens[first] + int(budget * share), "right")
            by_size = sizes.searchsorted(sizes[first] + int(PASSAGE_BYTES * share), "right")
            return max(first + 1, int(min(by_tokens, by_size)) - 1)

        def best_end(first: int, budget: int) -> int:
            last = fitting(first, budget, 1)
            if last == len(facts):
                return last
            options = np.arange(fitting(first, budget, 0.5), last + 1)
            nearby = (hashes[options] - hashes[np.maximum(options - _HASHED_ATOMS, first)]) & _HASH[1]
            return int(options[::-1][np.argmax(((breaks[options - 1] << 32) | nearby)[::-1])])

        cuts: list[Cut] = []
        first = 0
        while first < len(facts):
            overflow = fitting(first, limit, 1)
            closed = overflow < len(facts) and bool(ends[overflow + 1] < settled)
            budget = limit
            while True:
                last = best_end(first, budget)
                count = estimate = int(tokens[last] - tokens[first])
                if not (self._tokenizer.additive and breaks[first:last].all()):
                    count = self._tokenizer.count_tokens([text[ends[first] : ends[last]]])[0]
                if count <= limit or last == first + 1:
                    break
                budget = min(budget - 1, estimate * limit // count) if estimate else -1
            cuts.append(Cut(int(ends[last]), spare + count, closed and (not cuts or cuts[-1].closed)))
            first = last
        return cuts

    def _facts(self, atoms: list[str]) -> NDArray[np.int64]:
        if len(self._known) > _CACHED_ATOMS:
            self._known.clear()
        if new := list(set(atoms).difference(self._known)):
            # Tokenizers that keep spaces attach them to the word after.
            counts = self._tokenizer.count_tokens([" " + atom.rstrip(" ") for atom in new])
            for atom, count in zip(new, counts, strict=True):
                data = atom.encode()
                self._known[atom] = (
                    zlib.crc32(data)
                    | _break_after(atom) << _BREAK[0]
                    | len(atom) << _CHARACTERS[0]
                    | len(data) << _BYTES[0]
                    | min(count, _TOKENS[1]) << _TOKENS[0]
                )
        return np.fromiter(map(self._known.__getitem__, atoms), np.int64, len(atoms))
