"""The one parser of a query's text, for searches and for standing queries. Whatever is in no clause is plain words.

A `-word` is taken as an option to search for, as in `rm -rf`, if some passage has it, dash and all, with one of the
three words before it. `-x`, `-110`, `-12.50` and `--force` always are, and a longer number is if any passage has it
with its minus. A standing query has no index to ask, so there a word or a longer number leaves out, except in a record
that has the whole query as it was typed.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from hare_cli.errors import HsearchError
from hare_cli.system import limits
from hare_cli.system.terminal_codes import UNSEEN_MARK

QUOTED = r'["“„]([^"“”„]*)["”“]'  # A quotation mark with no partner is only punctuation.
_END = r"[,;.?!]*(?!\S)"
_WORD = r"\.?[^\W\d_][\w'’+#-]+\*?"  # It has two characters or more, since -x is always an option.
_CODE = r'(?:[\w/]|\.[^\W\d])[^\s"]+[^\s",;.?!]'  # It has three characters or more.
_NUMBER = r"\d{1,3}|\d[\d,]*\.\d+|\d[\d.]*,\d+"  # -110 and -12.50 are negative numbers, and exclude nothing.
_CLAUSE = re.compile(rf"(?<!\S)-{QUOTED}|{QUOTED}|(?<!\S)-(?!(?:{_NUMBER}){_END})({_WORD}|{_CODE}){_END}")
_NAME = r"(?P<minus>-(?=[\w.]+:))?(?P<name>[^\W\d][\w.]*+)"  # Only a filter, which has a colon, can take a minus.
_VALUE = r'(?:(?P<value>[^\s"“”„]*[^\s"“”„,;.])|(?<=:)["“„](?P<quoted>[^"“”„]+)["”“])'
_CONDITION = re.compile(
    rf"{QUOTED}|(?<!\S)(?:{_NAME}(?P<operator>[<>!]=|[:=<>]){_VALUE}|(?P<statuses>[1-5][xX][xX]))[,;.]*(?!\S)"
)


class Clause(NamedTuple):
    """A part of a query that is more than plain words."""

    kind: Literal[
        "phrase",  # "connection refused"
        "excluded phrase",  # -"hello world"
        "excluded word",  # -docker, -dock*, -.env, -10.0.0.7
        "option",  # -rf, in a query that has nothing else to ask for
    ]
    text: str  # without its quotation marks, and without the minus that excludes it
    start: int
    end: int

    @property
    def excludes(self) -> bool:
        return self.kind in ("excluded phrase", "excluded word")


class Condition(NamedTuple):
    """A word such as type:pdf, from:"Anna Lee" or status>=500. It is plain text unless a filter or a field takes it."""

    name: str
    operator: str  # a colon, =, !=, <, >, <= or >=
    value: str
    start: int
    end: int
    is_negated: bool = False  # by a minus before it
    is_alternative: bool = False  # OR joins it to the one before, and it starts at that OR

    def is_named(self, *names: str) -> bool:
        """Say whether it is written as one of these names, in any case, and then a colon and a value."""
        return self.name.lower() in names and self.operator == ":"


def clean_query(text: str) -> str:
    """Return a query as valid, normalised Unicode. Refuse one that is empty or too long."""
    if len(text) > limits.QUERY_CHARACTERS:
        raise HsearchError(f"the query has {len(text):,} characters, over the limit of {limits.QUERY_CHARACTERS:,}")
    text = unicodedata.normalize("NFC", re.sub(UNSEEN_MARK, "", text).encode(errors="replace").decode()).strip()
    if not text:
        raise HsearchError("the query is empty")
    return text


def conditions_in(query: str) -> list[Condition]:
    """Return, in order, the words of a query that look like type:pdf or status>=500, and lie outside its quotes.

    A word such as 5xx is short for status=5xx.
    """
    conditions = []
    for match in _CONDITION.finditer(query):
        if match["name"]:
            value = match["value"] or match["quoted"]
            conditions.append(Condition(match["name"], match["operator"], value, *match.span(), bool(match["minus"])))
        elif match["statuses"]:
            conditions.append(Condition("status", "=", match["statuses"], *match.span()))
    return conditions


def clauses_in(query: str, wants_more: bool = False) -> list[Clause]:
    """Return a query's quoted phrases and its exclusions, such as -docker, in order.

    A query of nothing but exclusions asks for them instead, so "-rf" alone searches for that option. That is
    not so if it `wants_more` than this text shows, as when conditions have been taken out of it.
    """
    clauses = [_clause_of(match) for match in _CLAUSE.finditer(query)]
    if wants_more or has_wanted_text(query):
        return clauses
    return [_asked_for(clause) for clause in clauses]


def joined_by_or(query: str, conditions: Sequence[Condition]) -> list[Condition]:
    """Return these conditions of a query, each marked as an alternative if only OR parts it from the one before."""
    joined = list(conditions[:1])
    for before, condition in pairwise(conditions):
        if query[before.end : condition.start].split() == ["OR"]:
            condition = condition._replace(start=before.end, is_alternative=True)
        joined.append(condition)
    return joined


def has_wanted_text(query: str) -> bool:
    """Say whether a query has anything besides exclusions."""
    return bool(wanted_text(query, map(_clause_of, _CLAUSE.finditer(query))).strip())


def wanted_text(query: str, clauses: Iterable[Clause]) -> str:
    """Return the query without its exclusions and quotation marks."""
    return _replaced(query, clauses, lambda clause: "" if clause.excludes else clause.text)


def plain_text(query: str, clauses: Iterable[Clause]) -> str:
    """Return the query with a space in place of each of these clauses."""
    return _replaced(query, clauses, lambda clause: " ")


def blanked(query: str, parts: Iterable[Clause | Condition]) -> str:
    """Return the query with these parts overwritten by spaces, so that all else keeps its offset."""
    characters = list(query)
    for part in parts:
        characters[part.start : part.end] = " " * (part.end - part.start)
    return "".join(characters)


def is_a_prefix(text: str, end: int) -> bool:
    """Say whether the word that ends at this offset is followed by a wildcard, as in kuber*."""
    return text[end : end + 1] == "*" and not text[end + 1 : end + 2].isalnum()


def split_wildcard(word: str) -> tuple[str, bool]:
    """Return a word without its wildcard, and whether it had one."""
    if len(word) > 1 and is_a_prefix(word, len(word) - 1):
        return word[:-1], True
    return word, False


def _clause_of(match: re.Match[str]) -> Clause:
    """Turn a match of `_CLAUSE` into an excluded word (-word), an excluded phrase (-"a b") or a phrase ("a b")."""
    excluded_phrase, phrase, excluded_word = match.groups()
    if excluded_word:
        return Clause("excluded word", excluded_word, *match.span())
    if excluded_phrase is not None:
        return Clause("excluded phrase", excluded_phrase.strip(), *match.span())
    return Clause("phrase", phrase.strip(), *match.span())


def _asked_for(clause: Clause) -> Clause:
    """Turn an exclusion into a clause that asks for the same text."""
    if clause.kind == "excluded word":
        return clause._replace(kind="option", text=f"-{clause.text}")
    return clause._replace(kind="phrase")


def _replaced(query: str, clauses: Iterable[Clause], replacement: Callable[[Clause], str]) -> str:
    """Return the query with each of these clauses replaced by the text that `replacement` gives for it."""
    pieces = []
    position = 0
    for clause in clauses:
        pieces += [query[position : clause.start], replacement(clause)]
        position = clause.end
    return "".join([*pieces, query[position:]])
