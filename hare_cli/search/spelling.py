"""Widens a query's words from the index's own: to what they begin, to compounds that hold them, and past a typo."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from string import ascii_lowercase

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from hare_cli.queries.words import Word
from hare_cli.store.vocabulary import LONG_WORD, Vocabulary
from hare_cli.words.analysis import STOP_WORDS, stem
from hare_cli.words.folding import CJK, fold

_GUESS, _LONG_SHOT = 0.9, 0.5  # what a match is worth, where the word itself is worth 1
_MOST_GUESSES, _MOST_WILDCARDS = 30, 1000
_ENDINGS = ("", "s", "es", "d", "ed", "ing", "er", "ly")
_JOINS_PARTICLES = re.compile("[\u05d0-\u05ea\u0621-\u064a]")  # Hebrew and Arabic put "the" and "and" on the next word.
_IS_CJK = re.compile(f"[{CJK}]").match


class Speller:
    def __init__(self, vocabulary: Vocabulary, count_tokens: Callable[[Sequence[str]], list[int]] | None) -> None:
        """With a model's `count_tokens`, a word that the model knows is left to be matched by its meaning."""
        self._vocabulary, self._count_tokens = vocabulary, count_tokens

    def has(self, word: Word) -> bool:
        return any(map(self._vocabulary.count, word.forms))

    def add_wildcard(self, word: Word) -> None:
        self._add(word, self._terms_starting(word, _MOST_WILDCARDS), 1.0, _MOST_WILDCARDS)

    def add_continuations(self, word: Word) -> str | None:
        """For a word that may be half typed. If anything begins so, gives the likeliest whole word."""
        is_whole = self._vocabulary.has_word(word.typed) or (len(word.typed) < 3 and word.typed in STOP_WORDS)
        self._add(word, self._terms_starting(word, _MOST_WILDCARDS), _GUESS)
        if is_whole or not self.has(word):
            return None
        return self._commonest(self._vocabulary.words_starting(word.typed)) or word.typed

    def add_run_together(self, words: Sequence[Word], text: str) -> None:
        """`roll back` finds rollback, and `yd17 kxr` finds YD17KXR."""
        runs = list(re.finditer(r"[^\W_]+", text))
        for first, run in enumerate(runs):
            for last in runs[first + 1 : first + 4]:
                joined = stem(fold(re.sub(r"[ -]", "", text[run.start() : last.end()])))
                if len(joined) >= 6 and self._vocabulary.count(joined):
                    for word in words:
                        if run.start() <= word.start and word.end <= last.end():
                            word.forms.setdefault(joined, _GUESS)

    def add_compounds(self, word: Word) -> None:
        """Few English words are this long, so `port` never finds passport, as Versicherung finds Autoversicherung."""
        if word.is_plain and len(word.typed) >= 5:
            longer = self._vocabulary.words_holding(word.typed, only_long=True)
            self._add(word, (stem(own) for own in longer if _is_part_of(word.typed, own, 4)), _LONG_SHOT)

    def complete(self, word: Word) -> str | None:
        """For a word that the index lacks. Gives the likeliest whole word, unless this is a word in its own right."""
        typed = word.typed
        if word.is_part or _IS_CJK(typed) or not typed.isalnum() or len(typed) < (3 if word.is_plain else 5):
            return None
        is_known = self._is_known(typed)
        self._add(word, self._terms_starting(word, _MOST_WILDCARDS), _LONG_SHOT if is_known else _GUESS)
        if self.has(word) or not word.is_plain:
            return None if is_known else self._commonest(self._vocabulary.words_starting(typed))
        if _JOINS_PARTICLES.match(typed):
            longer = [own for own in self._vocabulary.words_holding(typed, False) if len(own) <= len(typed) + 4]
        elif len(typed) >= 4:
            longer = self._vocabulary.words_holding(typed, only_long=is_known)
            longer = [own for own in longer if _is_part_of(typed, own, 3) or len(typed) > LONG_WORD // 2]
        else:
            longer = []
        self._add(word, map(stem, longer), _LONG_SHOT if is_known else _GUESS)
        return None

    def correct(self, word: Word) -> str | None:
        """For a word that nothing begins with or holds. Gives the word that was probably meant."""
        typed, vocabulary = word.typed, self._vocabulary
        if not word.is_plain or len(typed) < 4 or self._is_known(typed):
            return None
        slips = 1 if len(typed) < 8 else 2
        choices = vocabulary.words_starting(typed[0], range(len(typed) - slips, len(typed) + slips + 1))
        choices += filter(vocabulary.has_word, _other_beginnings(typed))
        near = extract(typed, choices, scorer=OSA.distance, score_cutoff=slips, limit=None)
        # A short word is one letter from many others, so only a swap or a dropped letter counts.
        near = [found for found in near if len(typed) > 4 or len(found[0]) > 4 or sorted(found[0]) == sorted(typed)]
        meant = self._commonest([own for own, distance, _ in near if distance == near[0][1]])
        self._add(word, [stem(meant)] if meant else [], _GUESS)
        return meant

    def _terms_starting(self, word: Word, most: int) -> list[str]:
        """A stem can be shorter than what was typed of its word, so both lists are searched."""
        vocabulary = self._vocabulary
        return [*map(stem, vocabulary.words_starting(word.typed)[:most]), *vocabulary.terms_starting(word.typed, most)]

    def _add(self, word: Word, terms: Iterable[str], worth: float, most: int = _MOST_GUESSES) -> None:
        counts = {term: self._vocabulary.count(term) for term in dict.fromkeys(terms)}
        for term in sorted(filter(counts.__getitem__, counts), key=lambda term: -counts[term])[:most]:
            word.forms.setdefault(term, worth)

    def _commonest(self, words: list[str]) -> str | None:
        counts = {word: self._vocabulary.count(stem(word)) for word in sorted(words)[:_MOST_WILDCARDS]}
        return max(filter(counts.__getitem__, counts), key=counts.__getitem__, default=None)

    def _is_known(self, typed: str) -> bool:
        """The model has one token for it, perhaps without its ending."""
        bare = [f" {typed.removesuffix(end)}" for end in _ENDINGS if typed.endswith(end) and len(typed) > len(end) + 2]
        return bool(self._count_tokens and bare and 1 in self._count_tokens(bare))


def _is_part_of(part: str, word: str, rest: int) -> bool:
    """It begins or ends the word, but for an ending, and leaves this many letters for another part."""
    return len(word) >= len(part) + rest and (word.startswith(part) or part in word[-len(part) - 2 :])


def _other_beginnings(typed: str) -> Iterator[str]:
    """What it would be if the slip were in its first letter."""
    yield from (typed[1:], typed[1] + typed[0] + typed[2:])
    for letter in ascii_lowercase if typed.isascii() else ():
        yield from (letter + typed, letter + typed[1:])
