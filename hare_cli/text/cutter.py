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
# The kinds of break after an atom are numbered from the worst to the best.
_INSIDE_WORD, _WORD, _CLAUSE, _LINE, _SENTENCE, _SENTENCE_AND_LINE, _PARAGRAPH = range(7)
_HASHED_ATOMS = 24
_CACHED_ATOMS = 600_000

# An atom's facts share one integer, so that one pass through a dictionary gives those of a whole text.
# Each of these is a fact's shift and its mask.
_HASH = (0, 2**32 - 1)
_BREAK = (32, 7)
_CHARACTERS = (35, 127)
_BYTES = (42, 255)
_TOKENS = (50, 511)


class Cut(NamedTuple):
    """The end of a passage in a text."""

    end: int
    tokens: int
    closed: bool  # no later text can move this end


def _kind_of_break_after(atom: str) -> int:
    """Rate the end of this atom as a place to end a passage, from inside a word (worst) to a paragraph's end (best)."""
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
        """Estimate the counts. English takes about four bytes to a token."""
        return [math.ceil(len(text.strip().encode()) / 4) for text in texts]


class _Atoms:
    """A text's atoms. `hashes`, `characters`, `bytes` and `tokens` hold, at n, the total of the first n atoms."""

    def __init__(self, facts: NDArray[np.int64]) -> None:
        """Unpack the facts of a text's atoms, which are the words, or pieces of long words, that are never split.

        `facts` has one integer for each atom, made of bit fields. `breaks` rates each atom's end as a place to cut.
        The other arrays are running totals: at n, the sum over the first n atoms.
        """

        def totals(shift: int, mask: int) -> NDArray[np.int64]:
            return np.concatenate(([0], np.cumsum((facts >> shift) & mask)))

        self.count = len(facts)
        self.breaks = (facts >> _BREAK[0]) & _BREAK[1]
        self.hashes = totals(*_HASH)
        self.characters = totals(*_CHARACTERS)
        self.bytes = totals(*_BYTES)
        self.tokens = totals(*_TOKENS)

    def furthest_end(self, first: int, budget: int, share: float = 1) -> int:
        """Return the index after the last atom that fits in a passage which starts at atom `first`.

        The passage may take `share` of the `budget` of tokens and of the limit on bytes. It always holds at least one
        atom.
        An atom is a word, or a piece of a long one. `tokens` and `bytes` hold their running totals.
        """
        by_tokens = self.tokens.searchsorted(self.tokens[first] + int(budget * share), "right")
        by_bytes = self.bytes.searchsorted(self.bytes[first] + int(PASSAGE_BYTES * share), "right")
        return max(first + 1, int(min(by_tokens, by_bytes)) - 1)

    def best_end(self, first: int, budget: int) -> int:
        """Return the index of the atom before which the passage that starts at atom `first` should end.

        If all the remaining atoms fit in `budget` tokens, take them all. Otherwise choose within the second half of
        what fits: the best kind of break wins, then the highest hash of the atoms before it, then the latest.
        An atom is a word, or a piece of a long one. The hash makes the choice depend on the nearby text alone, so
        that the same ends are chosen again after an edit.
        """
        furthest = self.furthest_end(first, budget)
        if furthest == self.count:
            return furthest
        latest_first = np.arange(self.furthest_end(first, budget, 0.5), furthest + 1)[::-1]
        hashed_from = np.maximum(latest_first - _HASHED_ATOMS, first)
        hashes = (self.hashes[latest_first] - self.hashes[hashed_from]) & _HASH[1]
        scores = (self.breaks[latest_first - 1] << 32) | hashes
        return int(latest_first[np.argmax(scores)])


class Cutter:
    """Cuts text for one tokenizer. It remembers the atoms that it has seen, so threads must not share one."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._known: dict[str, int] = {}

    def cut(self, text: str, settled: int, preface: str = "") -> list[Cut]:
        """Return where each passage of the text ends, and whether that end is final.

        Only `text[:settled]` is sure to stay as it is. Each passage leaves room for `preface`, and its count of tokens
        includes those of the preface.
        The preface is the line of headings that is encoded before each passage. An end is final, or closed, if no
        appended text can move it. Text is cut only between atoms, which are words or pieces of long words.
        """
        preface_tokens = min(self._count_tokens(preface), self._tokenizer.most_tokens // 2) if preface else 0
        limit = self._tokenizer.most_tokens - preface_tokens
        if 0 < len(text) < limit // 2 and len(text.encode()) < limit // 2:  # No token is under a byte.
            return [Cut(len(text), preface_tokens + self._count_tokens(text), False)]
        atoms = _Atoms(self._packed_facts(_ATOM.findall(text)))
        cuts: list[Cut] = []
        first = 0
        closed = True
        while first < atoms.count:
            # An end is closed once the first atom that doesn't fit is settled, and all earlier ends are closed.
            overflow = atoms.furthest_end(first, limit)
            closed = closed and overflow < atoms.count and bool(atoms.characters[overflow + 1] < settled)
            end, tokens = self._end_of_passage(text, atoms, first, limit)
            cuts.append(Cut(int(atoms.characters[end]), preface_tokens + tokens, closed))
            first = end
        return cuts

    def _end_of_passage(self, text: str, atoms: _Atoms, first: int, limit: int) -> tuple[int, int]:
        """Return the end of the passage that starts with atom `first`, and its number of tokens.

        A passage can have more tokens than its atoms have apart. If that takes it over the limit, it is cut shorter.
        An atom is a word, or a piece of a long one, and the end is the index after the passage's last atom. A single
        atom is returned even if it is over the limit.
        """
        budget = limit
        while True:
            end = atoms.best_end(first, budget)
            estimate = int(atoms.tokens[end] - atoms.tokens[first])
            # With an additive tokenizer, the counts of whole words add up to that of their text.
            if self._tokenizer.additive and _INSIDE_WORD not in atoms.breaks[first:end]:
                count = estimate
            else:
                count = self._count_tokens(text[atoms.characters[first] : atoms.characters[end]])
            if count <= limit or end == first + 1:
                return end, count
            budget = min(budget - 1, estimate * limit // count) if estimate else -1

    def _count_tokens(self, text: str) -> int:
        return self._tokenizer.count_tokens([text])[0]

    def _packed_facts(self, atoms: list[str]) -> NDArray[np.int64]:
        """Return each atom's hash, break and lengths, packed into one integer.

        An atom is a word, or a piece of a long one, and its break rates its end as a place to cut. The lengths are
        in characters, bytes and tokens. Results are cached, so that the tokenizer sees only new atoms.
        """
        if len(self._known) > _CACHED_ATOMS:
            self._known.clear()
        new = list(set(atoms).difference(self._known))
        if new:
            # Tokenizers that keep spaces attach them to the word after.
            counts = self._tokenizer.count_tokens([" " + atom.rstrip(" ") for atom in new])
            for atom, count in zip(new, counts, strict=True):
                data = atom.encode()
                self._known[atom] = (
                    zlib.crc32(data)
                    | _kind_of_break_after(atom) << _BREAK[0]
                    | len(atom) << _CHARACTERS[0]
                    | len(data) << _BYTES[0]
                    | min(count, _TOKENS[1]) << _TOKENS[0]
                )
        return np.fromiter(map(self._known.__getitem__, atoms), np.int64, len(atoms))
