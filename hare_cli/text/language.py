"""How much of some text is prose, and how much of that prose isn't English."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cache

import regex

from hare_cli.logs.events import events_in

ENOUGH_BYTES, FOREIGN_SHARE = 2000, 0.2

# Five words in a row, or a dozen letters of a script that has no spaces. Tables, paths and most code have neither.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_PROSE = regex.compile(
    rf"(?:{_UNSPACED}[\p{{P}}\d]?){{12,}}+|(?<![\w\-./])(?:[\p{{L}}\p{{M}}'’\-\u200c]++[,.;:!?،।)]?\s\(?){{4,}}\p{{L}}*+"
)
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_KNOWN_SHARE = 0.7  # In English prose nearly all words are in the list. In French or Dutch, about half are.
_FEWEST_WORDS = 3


@cache
def english_words() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(language="en"))


@dataclass
class Prose:
    """In bytes."""

    english: float = 0
    foreign: float = 0

    def add(self, passage: str, weight: float = 1) -> None:
        """`weight` is how many such passages this one stands for."""
        prose = "" if events_in(passage) else " ".join(_PROSE.findall(passage))
        if (known := list(_are_known(prose))) and len(known) >= _FEWEST_WORDS:
            size = weight * len(prose.encode())
            if sum(known) >= _KNOWN_SHARE * len(known):
                self.english += size
            else:
                self.foreign += size

    @property
    def foreign_share(self) -> float:
        """Zero if there is too little to tell."""
        size = self.english + self.foreign
        return self.foreign / size if size >= ENOUGH_BYTES else 0.0


def is_foreign(sentence: str) -> bool:
    """Only if that is plain, since a few words of jargon can fill an English one."""
    known = list(_are_known(sentence))
    return len(known) > _FEWEST_WORDS and 2 * sum(known) < len(known)


def _are_known(prose: str) -> Iterator[bool]:
    """A capital marks a name or an abbreviation, which is in no language's list."""
    for word in _WORD.findall(prose):
        if not word.isascii() and regex.search(_UNSPACED, word):
            yield from [False] * (len(word) // 2)
        elif word == word.lower() and (len(word) > 1 or not word.isascii()):
            yield word in english_words()
