"""Finds names by scattered letters, as fzf does: "txrt25" finds "Tax return 2025.pdf".

A fit is close if it enters each word that it uses at that word's first letter, as people do when they shorten a name.
Any other is loose, and ranks below all the close ones. The names lie end to end in one array, so that each typed
letter is placed in all of them at once.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hare_cli.types import Span
from hare_cli.words.analysis import spans_of
from hare_cli.words.folding import CJK, fold

Numbers = NDArray[np.int64]

_LONGEST = 64  # letters. Nobody scatters more.
# What a letter earns, by where it is placed. Each letter that is skipped between two others costs 1.
_AFTER_THE_LAST = 16
_AT_A_WORDS_START = 14
_AT_THE_NAMES_START = 8  # besides that
_IN_A_FOLDER = -10
_INSIDE_A_NEW_WORD = -10_000  # This outweighs all else, so that a score says whether its fit is close.
_ANY_SCORE = 10**7  # more than the difference between any two

# These are the kinds of character. One that stands alone, as punctuation and Chinese do, is a word by itself.
_ALONE, _SMALL, _CAPITAL, _DIGIT = range(4)
_UNSPACED = re.compile(f"[{CJK}]")


class _Placings(NamedTuple):
    """Each position that one typed letter can have, with the best way to place the letters before it."""

    positions: Numbers  # in order
    owners: Numbers  # the number of the name that each is in
    words: Numbers  # the number of the word that each is in
    scores: Numbers
    previous: Numbers  # an index into the placings of the letter before


class Names:
    """Some names, each with the folders by which it may be found too, made ready for matching."""

    def __init__(self, folders: Sequence[str], names: Sequence[str]) -> None:
        """Take each name, and its folders with a slash after each."""
        text = "".join(f"{folder}{name}\0" for folder, name in zip(folders, names, strict=True))
        folder_lengths = np.array([len(folder) for folder in folders], np.int64)
        self.lengths = np.array([len(name) for name in names], np.int64)
        self._ends = np.cumsum(folder_lengths + self.lengths + 1)
        self.starts = self._ends - 1 - self.lengths  # of the names themselves
        self._letters, kinds = _letters_and_kinds(text)
        self._starts_a_word = _starts_of_words(kinds)
        self._words = np.cumsum(self._starts_a_word, dtype=np.int32)
        self._found: dict[str, tuple[NDArray[np.int32], NDArray[np.int32]]] = {}

    def fits(self, letters: str) -> "Fits":
        """Find the names that have the letters of each typed word in order. The words may come in any order."""
        words = "".join(map(_folded, letters[:_LONGEST])).split()
        may_fit = np.ones(len(self.lengths), bool)
        for letter in set("".join(words)):
            may_fit &= self._among(self._occurrences(letter)[1])
        placed = []
        for word in words:
            placed.append(self._place(word, may_fit))
            may_fit = self._among(placed[-1][-1].owners)
        return Fits(self, np.flatnonzero(may_fit), placed)

    def _among(self, owners: NDArray[np.integer]) -> NDArray[np.bool_]:
        is_among = np.zeros(len(self.lengths), bool)
        is_among[owners] = True
        return is_among

    def _occurrences(self, letter: str) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return each position of a letter, and the number of the name that it is in."""
        if letter not in self._found:
            positions = np.flatnonzero(self._letters == ord(letter))
            owners = np.searchsorted(self._ends, positions, "right")
            self._found[letter] = positions.astype(np.int32), owners.astype(np.int32)
        return self._found[letter]

    def _place(self, word: str, may_fit: NDArray[np.bool_]) -> list[_Placings]:
        """Place a word's letters one after another in the names that may fit."""
        steps: list[_Placings] = []
        for letter in word:
            placings = self._first_placings(letter, may_fit)
            if steps:
                placings = _following(steps[-1], placings)
            steps.append(placings._replace(scores=placings.scores + self._worth_of_the_place(placings)))
            may_fit = self._among(placings.owners)
        return steps

    def _first_placings(self, letter: str, may_fit: NDArray[np.bool_]) -> _Placings:
        """Return a letter's positions, each scored as a way into its word."""
        all_positions, all_owners = self._occurrences(letter)
        kept = np.flatnonzero(may_fit[all_owners])
        positions = all_positions[kept].astype(np.int64)
        inside = 0 if letter.isdigit() else _INSIDE_A_NEW_WORD  # People shorten 1999 to 99.
        scores = np.where(self._starts_a_word[positions], _AT_A_WORDS_START, inside)
        words = self._words[positions].astype(np.int64)
        return _Placings(positions, all_owners[kept].astype(np.int64), words, scores, np.zeros_like(positions))

    def _worth_of_the_place(self, placings: _Placings) -> Numbers:
        offsets = placings.positions - self.starts[placings.owners]
        return np.select([offsets < 0, offsets == 0], [_IN_A_FOLDER, _AT_THE_NAMES_START], 0)


class Fits:
    """The names that have some letters. Of two that fit equally well, the shorter is first, and then the earlier."""

    def __init__(self, names: Names, numbers: Numbers, placed: Sequence[Sequence[_Placings]]) -> None:
        self._names = names
        self._placed = placed
        self._best: list[Numbers] = []  # for each typed word, an index into its last letter's placings for each name
        scores = np.zeros(len(numbers), np.int64)
        reaches_the_name = np.zeros(len(numbers), bool)
        for *_, last in placed:
            best = _best_so_far(last.scores, last.owners)[np.searchsorted(last.owners, numbers, "right") - 1]
            self._best.append(best)
            scores += last.scores[best]
            reaches_the_name |= last.positions[best] >= names.starts[numbers]
        is_close = (scores > _INSIDE_A_NEW_WORD // 2) & reaches_the_name
        self._order = np.lexsort((names.lengths[numbers], -scores, ~is_close))
        self.numbers: list[int] = numbers[self._order].tolist()  # of the names, the best first
        self.close = int(is_close.sum())  # how many fit closely

    def marks(self, rank: int) -> tuple[Span, ...]:
        """Return where the letters are in the name that has this rank. Those in its folders are left out."""
        start = int(self._names.starts[self.numbers[rank]])
        offsets = []
        for steps, best in zip(self._placed, self._best, strict=True):
            index = best[self._order[rank]]
            for step in reversed(steps):
                offsets.append(int(step.positions[index]) - start)
                index = step.previous[index]
        return spans_of((offset, offset + 1) for offset in offsets if offset >= 0)


def _following(before: _Placings, placings: _Placings) -> _Placings:
    """Keep the placings that follow one of the letter before in the same name, and join each to the best of those."""
    nearest = np.searchsorted(before.positions, placings.positions) - 1
    kept = np.flatnonzero(nearest >= 0)
    kept = kept[before.owners[nearest[kept]] == placings.owners[kept]]
    positions, owners, words, for_entering, _ = (column[kept] for column in placings)
    nearest = nearest[kept]

    # With its position added, an earlier placing's score can be compared with others whatever the gap that follows.
    reach = before.scores + before.positions
    previous = _best_so_far(reach, before.owners)[nearest]
    best = reach[previous] + for_entering
    in_the_word = _best_so_far(reach, before.words)[nearest]
    for candidates, is_possible, earned in (
        (in_the_word, before.words[nearest] == words, 0),
        (nearest, before.positions[nearest] == positions - 1, _AFTER_THE_LAST),
    ):
        offered = reach[candidates] + earned
        is_better = is_possible & (offered > best)
        previous = np.where(is_better, candidates, previous)
        best = np.where(is_better, offered, best)
    return _Placings(positions, owners, words, best - (positions - 1), previous)


def _best_so_far(scores: Numbers, groups: Numbers) -> Numbers:
    """Return for each index that of the highest score up to it in its group. The groups' numbers never fall."""
    keys = groups * _ANY_SCORE + scores
    is_a_record = keys == np.maximum.accumulate(keys)
    return np.maximum.accumulate(np.where(is_a_record, np.arange(len(keys)), 0))


def _letters_and_kinds(text: str) -> tuple[NDArray[np.uint32], NDArray[np.uint8]]:
    """Return the code of each character once it is folded, and its kind."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    counts = np.bincount(codes)
    letters = np.zeros(len(counts), np.uint32)
    kinds = np.zeros(len(counts), np.uint8)
    for code in np.flatnonzero(counts).tolist():
        letters[code] = ord(_folded(chr(code)))
        kinds[code] = _kind_of(chr(code))
    return letters[codes], kinds[codes]


def _starts_of_words(kinds: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Say of each character whether it starts a word. "TaxReturn2025" has three words, and "PDFViewer" two."""
    before = np.roll(kinds, 1)
    is_capitalised = (before == _CAPITAL) & (kinds == _SMALL)
    starts: NDArray[np.bool_] = (kinds == _ALONE) | ((kinds != before) & ~is_capitalised) | np.roll(is_capitalised, -1)
    return starts


def _kind_of(character: str) -> int:
    if character.isdigit():
        return _DIGIT
    if character.isupper():
        return _CAPITAL
    is_a_letter_or_an_accent = unicodedata.category(character)[0] in "LM"
    return _SMALL if is_a_letter_or_an_accent and not _UNSPACED.match(character) else _ALONE


def _folded(character: str) -> str:
    """Fold a character to just one, so that offsets into a name stay true."""
    return fold(character)[:1] or character
