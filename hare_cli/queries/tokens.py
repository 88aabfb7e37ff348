"""Finds a phrase, a word or a code in a log record, quickly enough to look in every one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix

import regex

from hare_cli.logs.grouping import Record
from hare_cli.logs.outcomes import NO_FAILURE
from hare_cli.types import Span
from hare_cli.words.analysis import find_terms
from hare_cli.words.folding import TERMINAL_CODES, fold, has_codes, without_codes

from .phrases import phrase_pattern
from .syntax import split_wildcard
from .words import as_one_word

_JOINS = str.maketrans("", "", "-_,'’")
_RUN = re.compile(r"\S+")
_CLOCK = re.compile(r"\d+(?:[-/:]\d+){2,}(?:[.,]\d+)?")
_DATE = re.compile(r"\d{4}-\d\d")
_LONGEST_CACHED = 100  # characters


def squeezed(text: str) -> str:
    """Fold a text and take out what joins words, so that a plain substring test can quickly rule a word out."""
    text = without_codes(text)
    return (text.lower() if text.isascii() else fold(text)).translate(_JOINS)


class Phrase:
    """Matches the very words that were typed."""

    def __init__(self, typed: str) -> None:
        """Compile a pattern for the typed words, and choose a `needle` by which most texts are quickly ruled out."""
        self.typed = typed
        self._pattern = regex.compile(phrase_pattern(typed))
        # Every text that matches has this, once it is squeezed.
        self.needle: str = max(re.findall(r"[a-z0-9]+", squeezed(typed)), key=len, default="")

    def is_in(self, text: str, squeezed_text: str) -> bool:
        return self.needle in squeezed_text and next(self.spans(text), None) is not None

    def is_met(self, text: str, squeezed_text: str, record: Record | None) -> bool:
        """Say whether a text has the phrase. Only a condition on a field looks at the `record` whose text it is."""
        return self.is_in(text, squeezed_text)

    def spans(self, text: str) -> Iterator[Span]:
        return (match.span(1) for match in self._pattern.finditer(text))


class Token(Phrase):
    """Matches a word, a code or an address, in any form that keyword search takes for it."""

    def __init__(self, typed: str) -> None:
        """Prepare the ways in which a text can have this word of a query. A final * makes it a prefix.

        The `needle` is a substring that every match has, by which most texts are quickly ruled out.
        """
        typed, is_a_prefix = split_wildcard(typed)
        super().__init__(typed)
        word = as_one_word(typed)
        is_an_address = typed.count(".") > 1  # Without its dots, one address is like another.
        # These are the stemmed forms under which the word would be indexed.
        self._terms = frozenset(word.forms if word and not is_an_address else ())
        self._is_a_short_number = typed.isdigit() and len(typed) < 5
        self._is_a_date = bool(_DATE.match(typed))
        self._pair = _pattern_of_a_pair(typed)  # for key=value, which JSON writes in another way
        self._part = _pattern_of_a_part(typed, is_a_prefix)  # for a match inside a longer word
        if self._is_a_date:
            self.needle = typed[:4]  # Only the year is the same however a date is written.
        elif self._terms and not is_a_prefix:
            spellings = [self.needle, *(term.lstrip(".").replace(".", " ") for term in self._terms if term.isascii())]
            self.needle = commonprefix(spellings)  # noqa: RUF071 (these are no paths)

    def spans(self, text: str) -> Iterator[Span]:
        """Yield where a text has this word: as a key and value, inside a longer name, in another form, or as typed."""
        if self._is_a_short_number:  # A record's time is full of short numbers.
            text = _CLOCK.sub(_as_spaces, text)
        elif self.typed == "ERROR":  # That asks for the level, and not for "error": null.
            text = NO_FAILURE.sub(_as_spaces, text)
        # A colour code ends in a letter, which these patterns would take for the start of the word after it.
        uncoloured = TERMINAL_CODES.sub(_as_spaces, text) if has_codes(text) else text
        if self._pair:
            yield from (match.span() for match in self._pair.finditer(uncoloured))
        if self._part:
            yield from (match.span() for match in self._part.finditer(uncoloured))
        if self._is_a_date or not text.isascii():
            yield from _spans_of_terms(text, self._terms)
        elif self._terms:
            # Analysis is slow, so only the runs between spaces that have the needle are analysed.
            for run in _RUN.finditer(text):
                if self.needle in squeezed(run[0]):
                    find = _cached_spans_of_terms if len(run[0]) < _LONGEST_CACHED else _spans_of_terms
                    yield from ((run.start() + start, run.start() + end) for start, end in find(run[0], self._terms))
        if not self.typed.isalpha():
            yield from super().spans(text)


class Name(Phrase):
    """Matches a name such as Will, and not the small word that it spells."""

    def spans(self, text: str) -> Iterator[Span]:
        return iter(_spans_of_terms(text, frozenset([self.typed.capitalize()])))


def _pattern_of_a_pair(typed: str) -> re.Pattern[str] | None:
    """Return a pattern for a typed key=value that also matches it as JSON writes it, or None for any other word."""
    key, _, value = typed.partition("=")
    if not (key and value):
        return None
    return re.compile(rf"""(?<![\w-]){re.escape(key)}["']?\s*[=:]\s*["']?{re.escape(value)}(?!\w)""", re.IGNORECASE)


def _pattern_of_a_part(typed: str, is_a_prefix: bool) -> re.Pattern[str] | None:
    """Return a pattern for what may be part of a word: a prefix, or a name with inner capitals.

    As with grep, ERR finds ERROR, and NoRoute finds NoRouteToHostException. Return None for any other word, which must
    match whole.
    """
    if is_a_prefix:
        return re.compile(rf"(?<![^\W_]){re.escape(typed)}", re.IGNORECASE)
    if len(typed) > 2 and typed.isalpha() and typed.isascii() and not typed[1:].islower():
        return re.compile(re.escape(typed))
    return None


def _as_spaces(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _spans_of_terms(text: str, terms: frozenset[str]) -> list[Span]:
    return [(term.start, term.end) for term in find_terms(text, terms)] if terms else []


_cached_spans_of_terms = lru_cache(maxsize=10_000)(_spans_of_terms)
