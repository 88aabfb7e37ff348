"""The part of a standing query that is checked on each log record's text, with no model."""

import re

from hare_cli.logs.grouping import Record
from hare_cli.logs.jargon import is_telling
from hare_cli.types import Mode, Span
from hare_cli.words.analysis import spans_of
from hare_cli.words.folding import fold
from hare_cli.words.stop_words import STOP_WORDS

from .codes import Specificity, specificity_of
from .fields import field_conditions_in, field_tests_in
from .syntax import Clause, blanked, clauses_in, plain_text, wanted_text
from .tokens import Name, Phrase, Token
from .words import query_words

_PUNCTUATION = "?!,;:.()[]'‘’"
_DOTTED_WORD = re.compile(r"[(\['‘]*\.[^\W\d_]")
_LEVELS = ("DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL")
_RANGE = re.compile(r"\dxx|\d+(?:st|nd|rd|th)|[<>]=?\d.*", re.IGNORECASE)
_COMPARING = frozenset(
    ["than", "over", "under", "above", "below", "least", "most", "within", "after", "exceeds", ">", "<"]
)
_GENERAL = frozenset(["anything", "something", "everything", "any", "all", "lines", "mention", "mentions", "involving"])
_EMPTY_WORDS = STOP_WORDS | _GENERAL
# "user ana" must be in a record. "for ana" may be no name, and only rules out a record that is for someone else.
_NAMED = re.compile(
    r"(?:(?P<user>(?:^|\b(?:for|by|from|as|of) )user)|(?<!ing )\bfor) (?P<name>[^\W\d]+)"
    r"(?=\s*$| (?:is|was|has|from|on|\w+ed)\b)"
)
_FOR_SOMEONE = re.compile(r"\bfor ['\"]?([^\W\d]\w*)")
_NON_HEX_LETTERS = re.compile(r"[g-zG-Z]{2}")


class LiteralQuery:
    """What one standing query asks of a log record's very words.

    Each method takes a text twice: as it is written, and as `tokens.squeezed` gives it.
    """

    def __init__(self, query: str, mode: Mode) -> None:
        """Sort a standing query into what a record must have, what it must not have, and the remaining words.

        A record must meet the conditions on fields, and have the quoted phrases. Unless the `mode` is semantic, it must
        also have the values: codes, ids, levels and users' names. `meaning` is the text for the models.
        """
        self._as_typed = Phrase(query)
        self.fields = field_tests_in(query)
        query = blanked(query, field_conditions_in(query))
        clauses = clauses_in(query, wants_more=bool(self.fields))
        wanted = " ".join(wanted_text(query, clauses).split()) or query
        plain = plain_text(query, clauses)
        typed = [_without_punctuation(word) for word in plain.split()]
        self._uses_words = mode != "semantic"
        self._without_exclusions = Phrase(wanted)

        self.needed = [Phrase(clause.text) for clause in clauses if clause.text and not clause.excludes]
        self.unwanted = [_matcher_of(clause) for clause in clauses if clause.text and clause.excludes]

        values: list[str] = []
        self._possible_names: list[Token] = []  # words after "for", which may or may not be someone's name
        if self._uses_words:
            names = [match for match in _NAMED.finditer(plain) if _is_a_name(match)]
            values = _values_among(typed, plain.isupper()) + [match["name"] for match in names if match["user"]]
            self._possible_names = [Token(match["name"]) for match in names if not match["user"]]
        self.needed += map(Token, values)
        self.has_values = bool(self.needed or self.fields)

        small_names = {plain[word.start : word.end] for word in query_words(plain) if word.is_a_name}
        words = [word for word in typed if word in small_names or fold(word) not in _EMPTY_WORDS]
        words = [word for word in words if word not in values]
        if not words and not self.has_values:
            words = typed
        self.words = [Name(word) if word in small_names else Token(word) for word in words]
        self.needs_a_model = bool(wanted.strip()) if mode == "semantic" else mode == "hybrid" and bool(self.words)
        self._any_order_will_do = self.has_values or len(typed) == 1 or mode == "keyword"
        self.meaning = _without_numbers(wanted, values)

    def allows(self, text: str, squeezed_text: str, record: Record | None = None) -> bool:
        """Say whether a text has the query's phrases and values, isn't about someone else, and has no exclusion.

        `squeezed_text` is the same text, folded for quick substring tests. An exclusion is overlooked if the text has
        the whole query as it was typed, except in semantic mode. `record` is the log record whose text it is, if any.
        """
        for phrase in self.needed:
            if not phrase.is_in(text, squeezed_text):
                return False
        for field in self.fields:
            if not field.is_met(text, squeezed_text, record):
                return False
        # A query that says "for ana" rules out a text that lacks "ana" and says "for bob".
        for name in self._possible_names:
            if not name.is_in(text, squeezed_text) and _is_for_someone(text):
                return False
        for phrase in self.unwanted:
            if phrase.is_met(text, squeezed_text, record):
                # A text that has the whole query shows that it is a command with its option, such as "rm -rf".
                return self._uses_words and self._as_typed.is_in(text, squeezed_text)
        return True

    def has_all_words(self, text: str, squeezed_text: str) -> bool:
        """Say whether a text has each of the query's words, in any order. This decides when there is no model."""
        return all(word.is_in(text, squeezed_text) for word in self.words)

    def is_a_certain_match(self, text: str, squeezed_text: str) -> bool:
        """Say whether a text that `allows` has passed matches so plainly that no model need be asked.

        If the query is one word or names a value, having all of its words is enough. Otherwise the text must have the
        query word for word, since "no problem" has all that counts in "a problem". In semantic mode nothing is certain.
        """
        if not self._uses_words:
            return False
        if self._any_order_will_do:
            return self.has_all_words(text, squeezed_text)
        return self._as_typed.is_in(text, squeezed_text) or self._without_exclusions.is_in(text, squeezed_text)

    def marks(self, text: str, squeezed_text: str) -> tuple[Span, ...]:
        """Find the query's phrases, values and words in a text."""
        present = (phrase for phrase in (*self.needed, *self.fields, *self.words) if phrase.needle in squeezed_text)
        return spans_of(span for phrase in present for span in phrase.spans(text))


def _without_punctuation(word: str) -> str:
    """Strip the punctuation around a word of a query. A leading dot, as in .env, is part of the word."""
    stripped = word.strip(_PUNCTUATION) or word
    return f".{stripped}" if _DOTTED_WORD.match(word) else stripped


def _matcher_of(exclusion: Clause) -> Phrase:
    """Return what finds an excluded word in any of its forms, an excluded field, or a phrase as it was typed."""
    if exclusion.kind != "excluded word":
        return Phrase(exclusion.text)
    return next(iter(field_tests_in(exclusion.text)), None) or Token(exclusion.text)


def _values_among(words: list[str], is_in_capitals: bool) -> list[str]:
    """Return those of a query's words that a log record must have.

    In a query of nothing but codes, that is all of them. Otherwise it is the identifiers and the levels, apart from a
    range or a bound such as 5xx or "over 500". A query of more than three words that `is_in_capitals` is only shouted,
    and isn't taken for codes.
    """
    is_shouted = is_in_capitals and len(words) > 3
    if all(specificity_of(word) >= Specificity.CODE for word in words) and not is_shouted:
        return words
    values = []
    for word, previous in zip(words, ["", *words], strict=False):
        is_a_bound = _RANGE.fullmatch(word) or previous in _COMPARING
        if word in _LEVELS or (specificity_of(word) >= Specificity.IDENTIFIER and not is_a_bound):
            values.append(word)
    return values


def _is_a_name(match: re.Match[str]) -> bool:
    """Say whether the word after "user" or "for" in a query is someone's name.

    A stop word never is. "root", "admin" and any word after a phrase such as "for user" always are. The rest
    are names unless they look plural, or tell what happened, as "failed" does.
    """
    word = match["name"]
    if word in _EMPTY_WORDS:
        return False
    is_introduced = " " in (match["user"] or "")  # It is in "for user postgres".
    if is_introduced or word in ("root", "admin"):
        return True
    is_plural = word.endswith("s") and word.islower()
    return not (is_telling(word) or is_plural)


def _is_for_someone(text: str) -> bool:
    """Say whether a text has "for" and a word that could be a name, as in "failed password for ana"."""
    match = _FOR_SOMEONE.search(text)
    return match is not None and match[1] not in STOP_WORDS


def _without_numbers(query: str, values: list[str]) -> str:
    """Take the numbers out of a query, since the templates that it is compared with have none."""
    numbers = {value for value in values if not _NON_HEX_LETTERS.search(value)}
    return " ".join(word for word in query.split() if _without_punctuation(word) not in numbers) or query
