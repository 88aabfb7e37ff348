"""Widens a query's words from the index's: to what they begin, to compounds that hold them, and past a typo."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from string import ascii_lowercase

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from hare_cli.queries.words import Word
from hare_cli.store.vocabulary import LONG_WORD, Vocabulary
from hare_cli.words.analysis import STOP_WORDS, stem
from hare_cli.words.folding import CJK, fold

# These are what a match is worth, where the word itself is worth 1.
_GUESS = 0.9
_LONG_SHOT = 0.5

_MOST_GUESSES = 30
_MOST_WILDCARDS = 1000
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "er", "ly")
_JOINS_PARTICLES = re.compile("[\u05d0-\u05ea\u0621-\u064a]")  # Hebrew and Arabic put "the" and "and" on the next word.
_IS_CJK = re.compile(f"[{CJK}]").match


class Speller:
    def __init__(self, vocabulary: Vocabulary, count_tokens: Callable[[Sequence[str]], list[int]] | None) -> None:
        """With a model's `count_tokens`, a word that the model knows is left to be matched by its meaning."""
        self._vocabulary = vocabulary
        self._count_tokens = count_tokens

    def has(self, word: Word) -> bool:
        """Tells whether the index has any form of a word."""
        return any(map(self._vocabulary.count, word.forms))

    def add_wildcard(self, word: Word) -> None:
        """Adds the terms that begin with a word, each at full worth."""
        self._add(word, self._terms_starting(word), 1.0, _MOST_WILDCARDS)

    def add_continuations(self, word: Word) -> str | None:
        """Adds the terms that begin with a word that may be half typed. If it is, gives the likeliest whole word."""
        is_whole = self._vocabulary.has_word(word.typed) or (len(word.typed) < 3 and word.typed in STOP_WORDS)
        self._add(word, self._terms_starting(word), _GUESS)
        if is_whole or not self.has(word):
            return None
        return self._commonest(self._vocabulary.words_starting(word.typed)) or word.typed

    def add_run_together(self, words: Sequence[Word], text: str) -> None:
        """Adds what neighbouring words spell together, so that `roll back` finds rollback, and `yd17 kxr` YD17KXR."""
        runs = list(re.finditer(r"[^\W_]+", text))
        for first, run in enumerate(runs):
            for last in runs[first + 1 : first + 4]:
                joined = stem(fold(re.sub(r"[ -]", "", text[run.start() : last.end()])))
                if len(joined) >= 6 and self._vocabulary.count(joined):
                    for word in words:
                        if run.start() <= word.start and word.end <= last.end():
                            word.forms.setdefault(joined, _GUESS)

    def add_compounds(self, word: Word) -> None:
        """Adds the long compounds that hold a word. Versicherung finds Autoversicherung, but `port` not passport."""
        if word.is_plain and len(word.typed) >= 5:
            longer = self._vocabulary.words_holding(word.typed, only_long=True)
            self._add(word, (stem(compound) for compound in longer if _is_part_of(word.typed, compound, 4)), _LONG_SHOT)

    def complete(self, word: Word) -> str | None:
        """Adds the terms that begin with a word that the index lacks, or else those that hold it.

        Gives the likeliest whole word, unless the model knows this as a word in its own right.
        """
        typed = word.typed
        if word.is_part or _IS_CJK(typed) or not typed.isalnum() or len(typed) < (3 if word.is_plain else 5):
            return None
        is_known = self._is_known(typed)
        worth = _LONG_SHOT if is_known else _GUESS
        self._add(word, self._terms_starting(word), worth)
        if word.is_plain and not self.has(word):
            self._add(word, map(stem, self._words_holding(typed, is_known)), worth)
            return None
        return None if is_known else self._commonest(self._vocabulary.words_starting(typed))

    def correct(self, word: Word) -> str | None:
        """Adds and gives the word that was probably meant, for one that nothing in the index begins with or holds."""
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
        """Gives the index's words that are this one with a particle joined on, or are compounds of it."""
        if _JOINS_PARTICLES.match(typed):
            return [word for word in self._vocabulary.words_holding(typed, False) if len(word) <= len(typed) + 4]
        if len(typed) < 4:
            return []
        longer = self._vocabulary.words_holding(typed, only_long=only_long)
        return [word for word in longer if _is_part_of(typed, word, 3) or len(typed) > LONG_WORD // 2]

    def _terms_starting(self, word: Word) -> list[str]:
        """Looks among words as well as terms, since a stem can be shorter than what was typed of its word."""
        words = self._vocabulary.words_starting(word.typed)[:_MOST_WILDCARDS]
        return [*map(stem, words), *self._vocabulary.terms_starting(word.typed, _MOST_WILDCARDS)]

    def _add(self, word: Word, terms: Iterable[str], worth: float, most: int = _MOST_GUESSES) -> None:
        """Makes the commonest of these terms forms of a word."""
        counts = {term: self._vocabulary.count(term) for term in dict.fromkeys(terms)}
        present = [term for term in counts if counts[term]]
        for term in sorted(present, key=lambda term: -counts[term])[:most]:
            word.forms.setdefault(term, worth)

    def _commonest(self, words: list[str]) -> str | None:
        counts = {word: self._vocabulary.count(stem(word)) for word in sorted(words)[:_MOST_WILDCARDS]}
        return max((word for word in counts if counts[word]), key=lambda word: counts[word], default=None)

    def _is_known(self, typed: str) -> bool:
        """Tells whether the model has one token for a word, perhaps without its ending."""
        bare = [f" {typed.removesuffix(end)}" for end in _ENDINGS if typed.endswith(end) and len(typed) > len(end) + 2]
        return bool(self._count_tokens and bare and 1 in self._count_tokens(bare))


def _is_part_of(part: str, word: str, rest: int) -> bool:
    """Tells whether a part begins or ends a word, but for an ending, and leaves `rest` letters for another part."""
    return len(word) >= len(part) + rest and (word.startswith(part) or part in word[-len(part) - 2 :])


def _is_a_likely_slip(typed: str, meant: str) -> bool:
    """Lets only a swap or a dropped letter count in a short word, which is one letter from many others."""
    return len(typed) > 4 or len(meant) > 4 or sorted(meant) == sorted(typed)


def _other_beginnings(typed: str) -> Iterator[str]:
    """Gives what a word could have been, if the slip is in its first letter."""
    yield from (typed[1:], typed[1] + typed[0] + typed[2:])
    if typed.isascii():
        for letter in ascii_lowercase:
            yield from (letter + typed, letter + typed[1:])
