"""Finds how much of some text is prose, and how much of that prose isn't English.

py3langid says whether a text is English. Loading its model takes 100 MB of memory and a temporary file of 68 MB, so it
is asked only about text whose words aren't plainly English.
"""

from collections.abc import Container
from functools import cache
from typing import Any

import regex

from hare_cli.logs.events import events_in

ENOUGH_BYTES = 2000
FOREIGN_SHARE = 0.2

# Prose has five words in a row, or a dozen letters of a script without spaces. Tables, paths and most code don't.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
_PROSE = regex.compile(
    rf"(?:{_UNSPACED}[\p{{P}}\d]?){{12,}}+|(?<![\w\-./])(?:[\p{{L}}\p{{M}}'’\-\u200c]++[,.;:!?،।)]?\s\(?){{4,}}\p{{L}}*+"
)
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_LISTED_SHARE = 0.7  # In English prose nearly all words are in the list. In French or Dutch, about half are.
_MOSTLY_LISTED = 0.62  # This leaves more room for jargon and code.
_FEWEST_BYTES = 16  # A shorter text could be in any language.
# py3langid spreads a short English sentence's probability over many languages, so English need not come first.
_LEAST_PROBABILITY = 0.003
_WORTH_TRYING = 0.1  # A language counts if it has this share of the likeliest one's probability.
_SHORT_NOTE = 80  # characters. It counts as prose even without five words in a row.
_WRITTEN_AS = {"nb": "no", "nn": "no", "bs": "hr", "ms": "id"}  # These inflect their words alike.


@cache
def english_words() -> Container[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(language="en"))


def is_foreign(text: str) -> bool:
    """Say whether the text is surely not English. A few words of jargon don't make it so."""
    words = _lower_case_words(text)
    if not _may_be_foreign(words):
        return False
    identifier = _identifier()
    # The language model couldn't be loaded, so the English word list alone decides.
    if identifier is None:
        return _english_share(words) < 0.5
    probabilities: dict[str, float] = dict(identifier.rank(" ".join(words)))
    # English need not come first: a short sentence's probability is spread over many languages.
    return probabilities["en"] < _LEAST_PROBABILITY


def foreign_languages_of(text: str) -> list[str]:
    """Return the codes of the languages that a text may well be in. There are none for English, a table or code.

    Languages as close as Danish and Norwegian can both be returned, and so can several for a few words.
    """
    prose = text if len(text) <= _SHORT_NOTE else " ".join(_PROSE.findall(text))
    words = [word.lower() for word in _WORD.findall(prose)]
    identifier = _identifier() if words and _english_share(words) < _LISTED_SHARE else None
    if identifier is None:
        return []
    probabilities: dict[str, float] = dict(identifier.rank(" ".join(words)))
    likeliest = max(probabilities.values())
    if probabilities["en"] >= _WORTH_TRYING * likeliest:
        return []
    likely = [language for language in probabilities if probabilities[language] >= _WORTH_TRYING * likeliest]
    return [_WRITTEN_AS.get(language, language) for language in likely]


def is_mostly_english(text: str) -> bool:
    """Say quickly, by the word list alone, whether a model that knows only English could read the text."""
    words = _lower_case_words(text)
    return _size_of(words) < _FEWEST_BYTES or _english_share(words) >= _MOSTLY_LISTED


class Prose:
    """A sample of passages, of which only the prose counts."""

    def __init__(self) -> None:
        self._bytes = 0.0
        self._doubtful: list[tuple[str, float]] = []  # prose that may be foreign, and the bytes that it stands for

    def add(self, passage: str, weight: float = 1) -> None:
        """Add a passage that stands for `weight` such passages. A log's passage has no prose.

        Its prose is counted in bytes. If too few of its words are English, it is kept for a closer look later.
        """
        if events_in(passage):
            return
        prose = " ".join(_PROSE.findall(passage))
        size = weight * len(prose.encode())
        self._bytes += size
        if _may_be_foreign(_lower_case_words(prose)):
            self._doubtful.append((prose, size))

    @property
    def foreign_share(self) -> float:
        """Return the share of the sampled prose that isn't English.

        Return 0 without asking the language model if the sample is too small, or if too little of it is doubtful to
        exceed FOREIGN_SHARE.
        """
        doubtful_bytes = sum(size for _, size in self._doubtful)
        if self._bytes < ENOUGH_BYTES or doubtful_bytes <= FOREIGN_SHARE * self._bytes:
            return 0.0
        return sum(size for prose, size in self._doubtful if is_foreign(prose)) / self._bytes


def _lower_case_words(text: str) -> list[str]:
    """Return the words that have no capital. A name or an abbreviation says little about the language around it."""
    return [word for word in _WORD.findall(text) if word == word.lower()]


def _may_be_foreign(words: list[str]) -> bool:
    """Say whether there are enough words to judge by, and too few of them are in the English word list."""
    return _size_of(words) >= _FEWEST_BYTES and _english_share(words) < _LISTED_SHARE


def _english_share(words: list[str]) -> float:
    """Return the share of the words' bytes that are in English words."""
    return _size_of([word for word in words if word in english_words()]) / _size_of(words)


def _size_of(words: list[str]) -> int:
    return len("".join(words).encode())


@cache
def _identifier() -> Any:
    """Load py3langid's model. Return None if there is no room to unpack it: a full disk must not end an alert."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    try:
        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except OSError:
        return None
