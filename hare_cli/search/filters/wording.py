"""What the filters have in common that look for words in an item's sender, subject, folders and the like."""

import re
import unicodedata
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import ClassVar, Self

from hare_cli.queries.syntax import Condition
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.items import IndexedItem
from hare_cli.types import Request
from hare_cli.words.folding import fold

from .base import Choice, ItemTest, SearchFilter

TextTest = Callable[[str], bool]

_WORD = re.compile(r"[^\W\d_]+|\d+")


@lru_cache(maxsize=50_000)
def spaced_words(text: str) -> str:
    """Return a text's folded words with a space on each side of each: "Tax_Return2025" gives " tax return 2025 "."""
    words = _WORD.findall(unicodedata.normalize("NFC", text))
    return f" {' '.join(map(fold, words))} "


def has_whole_words(value: str) -> TextTest:
    wanted = spaced_words(value)
    return (lambda text: wanted in spaced_words(text)) if wanted.strip() else (lambda text: value in text)


def has_words_that_begin(value: str) -> TextTest:
    wanted = spaced_words(value).rstrip()
    return lambda text: bool(wanted) and wanted in spaced_words(text)


def has_letters(value: str) -> TextTest:
    wanted = spaced_words(value).replace(" ", "")
    return lambda text: wanted in spaced_words(text).replace(" ", "") if wanted else value in text


@dataclass(frozen=True)
class WordsFilter(SearchFilter):
    """Keeps the items that have each of some values in one of their fields.

    A value is matched in the strictest way that any item passes. So `from:ann` is Ann if there is one, and else Anna.
    """

    name: ClassVar[str]
    other_names: ClassVar[Sequence[str]] = ()
    nothing_passes: ClassVar[str]  # what to say then, with {} for the value
    ways: ClassVar[Sequence[Callable[[str], TextTest]]] = (has_whole_words, has_words_that_begin, has_letters)

    values: tuple[str, ...]

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        return condition.is_named(cls.name, *cls.other_names) and not condition.value.startswith(
            ":"
        )  # name::new is code.

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        return cls(tuple(condition.value for condition in conditions)) if conditions else None

    @abstractmethod
    def texts_of(self, item: IndexedItem) -> Iterable[str]:
        """Return the texts of which one must have the value."""

    def test(self, choice: Choice) -> ItemTest:
        tests = []
        for value in self.values:
            passes = next((test for test in self.tests_for(value, choice) if any(map(test, choice.items))), None)
            if passes is None:
                lack = self.nothing_passes.format(value)
                choice.unknown.append(f"{lack}; to search for the text {self.name}:{value}, put it in quotes")
                return lambda item: False
            tests.append(passes)
        return tests[0] if len(tests) == 1 else lambda item: all(passes(item) for passes in tests)

    def tests_for(self, value: str, choice: Choice) -> Iterable[ItemTest]:
        """Return the ways in which an item can have a value, the strictest first."""
        return [self.testing_texts(way(value)) for way in self.ways]

    def testing_texts(self, matches: TextTest) -> ItemTest:
        matches = cache(matches)  # Many items have the same sender or folder.
        return lambda item: any(map(matches, self.texts_of(item)))
