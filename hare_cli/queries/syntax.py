"""The one parser of a query's text, for searches and for standing queries. Whatever is in no clause is plain words."""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

_QUOTED = r'["“„]([^"“”„]*)["”“]'  # A quotation mark with no partner is only punctuation.
_END = r"[,;.?!]*(?!\S)"
_WORD = r"[^\W\d_][\w'’+#-]+\*?"  # It has two characters or more, since -x is always an option.
_CODE = r'[\w/][^\s"]+[^\s",;.?!]'  # It has three or more, since -10 is always a number.
_DECIMAL = r"\d[\d,]*\.\d+|\d[\d.]*,\d+"  # So is -12.50.
_CLAUSE = re.compile(rf"(?<!\S)-{_QUOTED}|{_QUOTED}|(?<!\S)-(?!(?:{_DECIMAL}){_END})({_WORD}|{_CODE}){_END}")


class Clause(NamedTuple):
    """A part of a query that is more than plain words."""

    kind: Literal[
        "phrase",  # "connection refused"
        "excluded phrase",  # -"hello world"
        "excluded word",  # -docker, -dock*, -10.0.0.7
        "option",  # -rf, in a query that has nothing else to ask for
    ]
    text: str  # without its quotation marks, and without the minus that excludes it
    start: int
    end: int

    @property
    def excludes(self) -> bool:
        return self.kind in ("excluded phrase", "excluded word")


def clauses_in(query: str) -> list[Clause]:
    """Gives a query's clauses in order. A query of nothing but exclusions asks for them instead."""
    clauses = [_clause_of(match) for match in _CLAUSE.finditer(query)]
    if wanted_text(query, clauses).strip():
        return clauses
    return [_asked_for(clause) for clause in clauses]


def wanted_text(query: str, clauses: Iterable[Clause]) -> str:
    """Gives the query without its exclusions and quotation marks."""
    return _replaced(query, clauses, lambda clause: "" if clause.excludes else clause.text)


def plain_text(query: str, clauses: Iterable[Clause]) -> str:
    """Gives the query with a space in place of each of these clauses."""
    return _replaced(query, clauses, lambda clause: " ")


def blanked(query: str, clauses: Iterable[Clause]) -> str:
    """Gives the query with these clauses overwritten by spaces, so that all else keeps its offset."""
    return _replaced(query, clauses, lambda clause: " " * (clause.end - clause.start))


def is_a_prefix(text: str, end: int) -> bool:
    """Tells whether the word that ends at this offset is followed by a wildcard, as in kuber*."""
    return text[end : end + 1] == "*" and not text[end + 1 : end + 2].isalnum()


def split_wildcard(word: str) -> tuple[str, bool]:
    """Gives a word without its wildcard, and whether it had one."""
    if len(word) > 1 and is_a_prefix(word, len(word) - 1):
        return word[:-1], True
    return word, False


def _clause_of(match: re.Match[str]) -> Clause:
    excluded_phrase, phrase, excluded_word = match.groups()
    if excluded_word:
        return Clause("excluded word", excluded_word, *match.span())
    if excluded_phrase is not None:
        return Clause("excluded phrase", excluded_phrase.strip(), *match.span())
    return Clause("phrase", phrase.strip(), *match.span())


def _asked_for(clause: Clause) -> Clause:
    if clause.kind == "excluded word":
        return clause._replace(kind="option", text=f"-{clause.text}")
    return clause._replace(kind="phrase")


def _replaced(query: str, clauses: Iterable[Clause], replacement: Callable[[Clause], str]) -> str:
    pieces = []
    position = 0
    for clause in clauses:
        pieces += [query[position : clause.start], replacement(clause)]
        position = clause.end
    return "".join([*pieces, query[position:]])
