"""Finds names by scattered letters, as fzf does: "txrt25" finds "Tax return 2025.pdf"."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from hare_cli.store.items import IndexedItem
from hare_cli.types import Span
from hare_cli.words.analysis import spans_of
from hare_cli.words.folding import fold

_LONGEST = 64  # letters. Nobody scatters more.
_MOST_STARTS = 8  # places in one name from which a match is tried
# What a letter earns, by where it is in the name.
_AT_A_WORDS_START = 2.0
_AFTER_THE_LAST = 2.0
_PER_SKIPPED = -0.1


class Fit(NamedTuple):
    score: float
    item: IndexedItem
    marks: tuple[Span, ...]


def named_by(letters: str, items: Iterable[IndexedItem]) -> list[Fit]:
    """Return the items whose names have the letters of each typed word in order, the best first."""
    words = _folded(letters[:_LONGEST]).split()
    # A name is first tested by these, which never go back over it.
    patterns = [re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, word))) for word in words]
    fits = []
    for item in items:
        name = item.name
        if all(pattern.match(_folded(name)) for pattern in patterns):
            placings = [_best_placing(word, name) for word in words]
            marks = spans_of((position, position + 1) for _, positions in placings for position in positions)
            fits.append(Fit(sum(score for score, _ in placings), item, marks))
    return sorted(fits, key=lambda fit: -fit.score)


@lru_cache(maxsize=200_000)
def _folded(name: str) -> str:
    """Fold a name letter for letter, so that offsets into it stay true."""
    return name.lower() if name.isascii() else "".join(fold(letter)[:1] or letter for letter in name)


def _best_placing(word: str, name: str) -> tuple[float, list[int]]:
    """Return the score and the positions of the best way found to place a word's letters in a name that has them."""
    folded = _folded(name)
    starts = [position for position, letter in enumerate(folded) if letter == word[0]][:_MOST_STARTS]
    placings = [_placing_from(start, word, name, by_words) for start in starts for by_words in (False, True)]
    return max((_score_of(positions, name), positions) for positions in placings if positions)


def _placing_from(start: int, word: str, name: str, by_words: bool) -> list[int]:
    """Place each letter at its next position or, `by_words`, at the start of a word if it doesn't follow at once."""
    folded = _folded(name)
    positions = [start]
    for letter in word[1:]:
        later = [position for position in range(positions[-1] + 1, len(folded)) if folded[position] == letter]
        if not later:
            return []
        if by_words and later[0] != positions[-1] + 1:
            later = [position for position in later if _starts_a_word(name, position)] or later
        positions.append(later[0])
    return positions


def _score_of(positions: list[int], name: str) -> float:
    score = _PER_SKIPPED * (positions[-1] - positions[0] + 1 - len(positions))
    for before, position in zip([-2, *positions], positions, strict=False):
        if position == before + 1:
            score += _AFTER_THE_LAST
        elif _starts_a_word(name, position):
            score += _AT_A_WORDS_START
    return score


def _starts_a_word(name: str, position: int) -> bool:
    before = name[position - 1] if position else " "
    letter = name[position]
    return not before.isalnum() or (before.islower() and letter.isupper()) or before.isdigit() != letter.isdigit()
