"""Widens a query's words from the index's: to what they begin, to compounds that hold them, and past a typo.

A word that the index has is never changed. A typo becomes the commonest word that is one slip away, or two for a word
of eight letters or more. Numbers, identifiers, short words in capitals and quoted words are never corrected. Nor is a
word that the model knows, unless the search is by keyword alone.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from string import ascii_lowercase

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from hare_cli.queries.words import Word
from hare_cli.store.vocabulary import LONG_WORD, Vocabulary
from hare_cli.words.analysis import stem
from hare_cli.words.folding import CJK, fold
from hare_cli.words.stop_words import STOP_WORDS

# These are what a match is worth, where the word itself is worth 1.
_GUESS = 0.9
_LONG_SHOT = 0.5

_MOST_GUESSES = 30
_MOST_WILDCARDS = 1000
_MOST_RUN_TOGETHER = 4  # words
_SHORTEST_JOINED = 6  # letters
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "er", "ly")
_JOINS_PARTICLES = re.compile("[\u05d0-\u05ea\u0621-\u064a]")  # Hebrew and Arabic put "the" and "and" on the next word.
_IS_CJK = re.compile(f"[{CJK}]").match


class Speller:
    """Adds to a query's words the terms of the index that they may stand for."""

    def __init__(self, vocabulary: Vocabulary, count_tokens: Callable[[Sequence[str]], list[int]] | None) -> None:
        """Use this index's words. With a model's `count_tokens`, leave the words that it knows uncorrected."""
        self._vocabulary = vocabulary
        self._count_tokens = count_tokens

    def has(self, word: Word) -> bool:
        """Say whether the index has any form of a word."""
        return any(map(self._vocabulary.count, word.forms))

    def add_wildcard(self, word: Word) -> None:
        """Add the terms that begin with a word, each at full worth."""
        self._add(word, self._terms_starting(word), 1.0, _MOST_WILDCARDS)

    def add_continuations(self, word: Word) -> str | None:
        """Add the terms that begin with a word that may be half typed.

        Return the likeliest whole word, or None if it is whole already or nothing begins with it.
        """
        is_whole = self._vocabulary.has_word(word.typed) or (len(word.typed) < 3 and word.typed in STOP_WORDS)
        self._add(word, self._terms_starting(word), _GUESS)
        if is_whole or not self.has(word):
            return None
        return self._commonest(self._vocabulary.words_starting(word.typed)) or word.typed

    def add_run_together(self, words: Sequence[Word], text: str) -> None:
        """Add what neighbouring words spell together, so that `roll back` finds rollback, and `yd17 kxr` YD17KXR.

        If the index has the joined term, it becomes a form of each of those `words`, which lie in the query's `text`.
        """
        runs = list(re.finditer(r"[^\W_]+", text))
        for first, run in enumerate(runs):
            for last in runs[first + 1 : first + _MOST_RUN_TOGETHER]:
                joined = stem(fold(re.sub(r"[ -]", "", text[run.start() : last.end()])))
                if len(joined) >= _SHORTEST_JOINED and self._vocabulary.count(joined):
                    for word in words:
                        if run.start() <= word.start and word.end <= last.end():
                            word.forms.setdefault(joined, _GUESS)

    def add_compounds(self, word: Word) -> None:
        """Add the long compounds that hold a word. Versicherung finds Autoversicherung, but `port` not passport."""
        if word.is_plain and len(word.typed) >= 5:
            longer = self._vocabulary.words_holding(word.typed, only_long=True)
            self._add(word, (stem(compound) for compound in longer if _is_part_of(word.typed, compound, 4)), _LONG_SHOT)

    def complete(self, word: Word) -> str | None:
        """Add to a query word's forms the index's terms that begin with it, or else the words that hold it.

        This is for a word that the index lacks. Return the likeliest whole word that it begins. Return None if there is
        none, or if the model knows what was typed as a word. A word that is short, CJK or part of an identifier is left
        alone.
        """
        typed = word.typed
        shortest = 3 if word.is_plain else 5
        if word.is_part or _IS_CJK(typed) or not typed.isalnum() or len(typed) < shortest:
            return None
        is_known = self._is_known(typed)
        worth = _LONG_SHOT if is_known else _GUESS
        self._add(word, self._terms_starting(word), worth)
        if word.is_plain and not self.has(word):
            self._add(word, map(stem, self._words_holding(typed, is_known)), worth)
            return None
        return None if is_known else self._commonest(self._vocabulary.words_starting(typed))

    def correct(self, word: Word) -> str | None:
        """Find the index's commonest word that is a typo away from this one, add it as a form, and return it.

        Return None if there is none, or if the word is too short, is no plain word or is known to the model.
        """
        typed = word.typed
        if not word.is_plain or len(typed) < 4 or self._is_known(typed):
            return None
        most_slips = 1 if len(typed) < 8 else 2
        lengths = range(len(typed) - most_slips, len(typed) + most_slips + 1)
        choices = self._vocabulary.words_starting(typed[0], lengths)
        choices += filter(self._vocabulary.has_word, _other_beginnings(typed))
        near = extract(typed, choices, scorer=OSA.distance, score_cutoff=most_slips, limit=None)
        slips = {choice: distance for choice, distance, _ in near if _is_a_likely_slip(typed, choice)}
        fewest = min(slips.values(), default=0)
        meant = self._commonest([choice for choice in slips if slips[choice] == fewest])
        if meant:
            self._add(word, [stem(meant)], _GUESS)
        return meant

    def _words_holding(self, typed: str, only_long: bool) -> list[str]:
        """Return the index's words that are this one with a particle joined on, or are compounds of it.

        The first is for Hebrew and Arabic, which join "the" and "and" to the next word. In other scripts, a short word
        has no compounds, and `only_long` looks among the index's long words alone.
        """
        if _JOINS_PARTICLES.match(typed):
            return [
                word for word in self._vocabulary.words_holding(typed, only_long=False) if len(word) <= len(typed) + 4
            ]
        if len(typed) < 4:
            return []
        longer = self._vocabulary.words_holding(typed, only_long=only_long)
        return [word for word in longer if _is_part_of(typed, word, 3) or len(typed) > LONG_WORD // 2]

    def _terms_starting(self, word: Word) -> list[str]:
        """Return the index's terms that begin with a word, and the stems of its words that do.

        Both are needed, since a stem can be shorter than what was typed of its word.
        """
        words = self._vocabulary.words_starting(word.typed)[:_MOST_WILDCARDS]
        return [*map(stem, words), *self._vocabulary.terms_starting(word.typed, _MOST_WILDCARDS)]

    def _add(self, word: Word, terms: Iterable[str], worth: float, most: int = _MOST_GUESSES) -> None:
        """Add to a word's forms the `most` commonest of these terms, each at this worth."""
        counts = {term: self._vocabulary.count(term) for term in dict.fromkeys(terms)}
        present = [term for term in counts if counts[term]]
        for term in sorted(present, key=lambda term: -counts[term])[:most]:
            word.forms.setdefault(term, worth)

    def _commonest(self, words: list[str]) -> str | None:
        """Return whichever of these words the most rows have, or None if the index has none of them."""
        counts = {word: self._vocabulary.count(stem(word)) for word in sorted(words)[:_MOST_WILDCARDS]}
        return max((word for word in counts if counts[word]), key=lambda word: counts[word], default=None)

    def _is_known(self, typed: str) -> bool:
        """Say whether the model has a single token for a word, with or without an ending such as -ing."""
        bare = [f" {typed.removesuffix(end)}" for end in _ENDINGS if typed.endswith(end) and len(typed) > len(end) + 2]
        return bool(self._count_tokens and bare and 1 in self._count_tokens(bare))


def _is_part_of(part: str, word: str, rest: int) -> bool:
    """Say whether `word` is a compound of `part` and at least `rest` more letters.

    The part must be at the start, or at the end but for an ending of up to two letters.
    """
    return len(word) >= len(part) + rest and (word.startswith(part) or part in word[-len(part) - 2 :])


def _is_a_likely_slip(typed: str, meant: str) -> bool:
    """Say whether a near word is a likely typo.

    A short word is one letter from many others, so there only swapped letters or a dropped one count.
    """
    return len(typed) > 4 or len(meant) > 4 or sorted(meant) == sorted(typed)


def _other_beginnings(typed: str) -> Iterator[str]:
    """Yield what a word could have been, if the slip is in its first letter."""
    yield from (typed[1:], typed[1] + typed[0] + typed[2:])
    if typed.isascii():
        for letter in ascii_lowercase:
            yield from (letter + typed, letter + typed[1:])
