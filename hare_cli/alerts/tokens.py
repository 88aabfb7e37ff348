"""Finds a phrase, a word or a code in a record, quickly enough to look in every one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix

import regex

from hare_cli.logs.wording import NO_FAILURE
from hare_cli.queries.phrases import phrase_pattern
from hare_cli.queries.words import forms_of, query_words
from hare_cli.types import Span
from hare_cli.words.analysis import find_terms
from hare_cli.words.folding import fold

_JOINS = str.maketrans("", "", "-_,'’")
_RUN = re.compile(r"\S+")
_CLOCK = re.compile(r"\d+(?:[-/:]\d+){2,}(?:[.,]\d+)?")


def squeezed(text: str) -> str:
    """What a quick look for part of a word is taken in."""
    return (text.lower() if text.isascii() else fold(text)).translate(_JOINS)


class Phrase:
    """These very words."""

    def __init__(self, typed: str) -> None:
        self.typed, self._pattern = typed, regex.compile(phrase_pattern(typed))
        self.needle: str = max(re.findall(r"[a-z0-9]+", squeezed(typed)), key=len, default="")

    def is_in(self, text: str, squeezed_text: str) -> bool:
        return self.needle in squeezed_text and next(self.spans(text), None) is not None

    def spans(self, text: str) -> Iterator[Span]:
        return (found.span(1) for found in self._pattern.finditer(text))


class Token(Phrase):
    """A word, a code or an address, in any form that keyword search takes for it."""

    def __init__(self, typed: str) -> None:
        self._is_a_prefix = typed.endswith("*") and len(typed) > 1
        super().__init__(typed := typed.removesuffix("*") if self._is_a_prefix else typed)
        words = [word for word in query_words(typed) if (word.start, word.end) == (0, len(typed))]
        is_dotted = typed.count(".") > 1  # Without its dots, one address is like another.
        self._terms = frozenset(forms_of(words) if not is_dotted else ())
        self._is_a_number, self._spans_words = typed.isdigit() and len(typed) < 5, bool(re.match(r"\d{4}-\d\d", typed))
        # As grep would, ERR finds ERROR, and NoRoute finds NoRouteToHostException.
        self._is_a_part = len(typed) > 2 and typed.isalpha() and not typed[1:].islower() and typed.isascii()
        key, _, value = typed.partition("=")
        pair = rf"""(?<![\w-]){re.escape(key)}["']?\s*[=:]\s*["']?{re.escape(value)}(?!\w)"""
        self._pair = re.compile(pair, re.IGNORECASE) if key and value else None  # as JSON writes it too
        if self._spans_words:
            self.needle = typed[:4]
        elif self._terms and not self._is_a_prefix:
            self.needle = commonprefix(  # noqa: RUF071 (these are no paths)
                [self.needle, *(term.replace(".", " ") for term in self._terms if term.isascii())]
            )

    def spans(self, text: str) -> Iterator[Span]:
        if self._is_a_number:
            text = _CLOCK.sub(lambda clock: " " * len(clock[0]), text)
        elif self.typed == "ERROR":  # That asks for the level, and not for "error": null.
            text = NO_FAILURE.sub(lambda none: " " * len(none[0]), text)
        if self._pair:
            yield from (found.span() for found in self._pair.finditer(text))
        if self._is_a_prefix or self._is_a_part:
            start = r"(?i)(?<![^\W_])" * self._is_a_prefix
            yield from (found.span() for found in re.finditer(start + re.escape(self.typed), text))
        if self._spans_words or not text.isascii():
            yield from _spans_of_terms.__wrapped__(text, self._terms)
        elif self._terms:
            for run in _RUN.finditer(text):
                if self.needle in run[0].lower().translate(_JOINS):
                    find = _spans_of_terms if len(run[0]) < 100 else _spans_of_terms.__wrapped__
                    yield from ((run.start() + a, run.start() + b) for a, b in find(run[0], self._terms))
        if not self.typed.isalpha():
            yield from super().spans(text)


@lru_cache(maxsize=10_000)
def _spans_of_terms(text: str, terms: frozenset[str]) -> list[Span]:
    return [(term.start, term.end) for term in find_terms(text, terms)] if terms else []
