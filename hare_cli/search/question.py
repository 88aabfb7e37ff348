"""Understands a query with the index's help: what its words may stand for, and what a minus means."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hare_cli.engines.protocol import Vectors
from hare_cli.queries.codes import is_a_lone_code
from hare_cli.queries.patterns import LinePattern
from hare_cli.queries.syntax import Clause, Condition, blanked, clauses_in, is_a_prefix, split_wildcard
from hare_cli.queries.words import Word, as_one_word, query_words
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.types import Correction, Request
from hare_cli.words.stop_words import STOP_WORDS

from .inflections import add_inflections
from .spelling import Speller

_KINDS = frozenset(["class", "def", "fn", "func", "function", "method", "struct", "type", "definition", "defined"])
_MOST_IDENTIFIERS = 4
_SHORT_QUERY = 3  # words
_LONGEST_ACRONYM = 5
_GIBBERISH_PIECES = 0.4  # tokens for each letter; English words have under 0.25

_CountTokens = Callable[[Sequence[str]], list[int]]


@dataclass
class Question:
    """A query as it was understood."""

    meaning: str  # what to encode
    words: list[Word] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # as it was typed
    unwanted_terms: list[str] = field(default_factory=list)
    unwanted_phrases: list[str] = field(default_factory=list)
    is_gibberish: bool = False
    identifiers: list[str] = field(default_factory=list)  # what a short query may want the definition of
    doubtful_forms: set[str] = field(default_factory=set)  # foreign forms of its words that are English words too
    regex: LinePattern | None = None
    is_only_codes: bool = False  # such as an address, an error's number or an identifier

    @property
    def is_exact(self) -> bool:
        """Say whether every hit must have some very text: a phrase, or a match of a regex."""
        return bool(self.phrases or self.regex)


class Example(NamedTuple):
    """A file or a passage, as something to search for."""

    words: str  # its most telling ones
    text: str  # some of it
    vector: Vectors | None
    docs: tuple[int, ...]  # the example itself, if it is a file
    keys: tuple[Key, ...]  # the example itself, if it is a passage

    def question(self) -> Question:
        return Question(self.text, query_words(self.words))


def understand(
    request: Request, conditions: Sequence[Condition], snapshot: Snapshot, count_tokens: _CountTokens | None
) -> Question:
    """Work out which words, phrases and exclusions a query has, and what text to encode for it.

    `conditions` are the parts of the query that filters have taken. `count_tokens` is the model's, if there is one.
    While the user is typing, the last word may be unfinished. Words that are unfinished or misspelt are widened with
    the index's terms, except inside quotes.
    """
    query = blanked(request.text, conditions)
    clauses = [clause for clause in clauses_in(query, wants_more=bool(conditions or request.regex)) if clause.text]
    phrases = [clause for clause in clauses if clause.kind == "phrase"]
    plain = blanked(query, clauses)
    exclusions = [clause for clause in clauses if clause.excludes and not _is_an_option(clause, plain, snapshot)]
    text = blanked(query, exclusions)
    words = query_words(text, lambda term: snapshot.vocabulary.count(term) > 0)
    question = Question(text, words, [phrase.text for phrase in phrases], identifiers=_identifiers_in(text))
    question.is_only_codes = bool(words) and not phrases and all(map(is_a_lone_code, text.split()))

    speller = Speller(snapshot.vocabulary, count_tokens)
    for exclusion in exclusions:
        _leave_out(question, exclusion, speller, snapshot)
    unquoted = [
        word for word in question.words if not any(phrase.start <= word.start < phrase.end for phrase in phrases)
    ]
    absent = [word for word in unquoted if not speller.has(word)]
    question.doubtful_forms = add_inflections(unquoted, text, snapshot)
    for word in filter(speller.has, absent):  # It is no typo then, but it may still be the start of a longer word.
        speller.complete(word)
    text = _respell(question, unquoted, text, speller, request.typing)
    # The verb "will" is so common that it would drown the name. Only a query of that one word may mean either.
    if len(text.split()) > 1:
        for word in words:
            if word.is_a_name:
                word.forms = word.strict_forms
    if count_tokens and not any(map(speller.has, question.words)):
        question.is_gibberish = _is_gibberish(text, count_tokens)
    question.meaning = " ".join(text.split()) if exclusions or conditions else text
    return question


def _is_an_option(clause: Clause, plain: str, snapshot: Snapshot) -> bool:
    """Say whether the minus before a word is part of it, as in `rm -rf`, rather than an exclusion.

    It is if some passage has the word with its dash, and with one of the three words before it in the query. A negative
    number needs no such word. `plain` is the query with its clauses blanked.
    """
    if clause.kind != "excluded word":
        return False
    flag = next((word for word in query_words(f"-{clause.text}") if word.typed.startswith("-")), None)
    if not flag or not snapshot.vocabulary.count(flag.term):
        return False
    before = [word for word in query_words(plain[: clause.start]) if not word.is_part]
    if not before or clause.text[0].isdigit():
        return True
    return any(snapshot.has_together([flag.term, word.term]) for word in before[-3:])


def _leave_out(question: Question, exclusion: Clause, speller: Speller, snapshot: Snapshot) -> None:
    """Add an exclusion, such as -docker, to the parsed query: a word in all its forms, and anything else as typed.

    A word with a wildcard also excludes the index's terms that begin with it.
    """
    question.left_out.append(exclusion.text)
    typed, has_wildcard = split_wildcard(exclusion.text)
    word = as_one_word(typed) if exclusion.kind == "excluded word" else None
    if not word:
        question.unwanted_phrases.append(typed if exclusion.kind == "excluded word" else exclusion.text)
        return
    if has_wildcard:
        speller.add_wildcard(word)
    doubtful = add_inflections([word], typed, snapshot)
    question.unwanted_terms += [form for form in word.forms if form not in doubtful]


def _identifiers_in(text: str) -> list[str]:
    """Return the names whose definition a short query may want. Of Store.create, that is only the last part."""
    names = re.findall(r"\w+(?![\w.])|\w+(?=\.(?!\w))", text)
    telling = [name for name in names if name not in _KINDS and name.lower() not in STOP_WORDS] or names
    return telling if len(telling) <= _MOST_IDENTIFIERS else []


def _respell(question: Question, words: list[Word], text: str, speller: Speller, typing: bool) -> str:
    """Add to each word the other terms that it may stand for. Return the text with the words probably meant.

    While the user is `typing`, the last word is completed. Other words are replaced in the text only if the query is
    short. Typos that were corrected are noted in the `question`.
    """
    speller.add_run_together(words, text)
    length = len(text)
    for word in reversed(words):  # Going backwards, a replacement moves no word that is still to come.
        if typing and word.end == length:
            finished = speller.add_continuations(word)
            if finished:
                if word.is_plain:
                    text = text[: word.start] + finished
                continue
        meant = _widen(word, text, speller, question)
        # In a longer query the other words carry the meaning, and a wrong guess at a rare name would bend it.
        if meant and len(question.words) <= _SHORT_QUERY:
            text = text[: word.start] + meant + text[word.end :]
    return text


def _widen(word: Word, text: str, speller: Speller, question: Question) -> str | None:
    """Add to a query word's forms the index's terms that it begins, is part of or is a typo for.

    A word with a wildcard gets all that it begins, and one that the index has gets its compounds. Any other is
    completed, or failing that corrected, unless it looks like an acronym. A correction is noted in the `question`.
    Return the word to encode in its place, or None to encode it as it was typed.
    """
    if is_a_prefix(text, word.end):
        meant = None if speller.has(word) else speller.complete(word)
        speller.add_wildcard(word)
        return meant
    if speller.has(word):
        speller.add_compounds(word)
        return None
    meant = speller.complete(word)
    typed = text[word.start : word.end]
    is_an_acronym = typed.isupper() and len(typed) <= _LONGEST_ACRONYM
    # The index has the word now if completing it added any forms.
    if speller.has(word) or is_an_acronym:
        return meant
    meant = speller.correct(word)
    if meant:
        question.corrections.insert(0, Correction(typed, meant))
    return meant


def _is_gibberish(text: str, count_tokens: _CountTokens) -> bool:
    """Say whether the model breaks a text into unusually many tokens.

    Such a query's vector would lie near any passage that is full of odd tokens.
    """
    letters = "".join(text.split())
    return letters.isascii() and count_tokens([text])[0] > _GIBBERISH_PIECES * len(letters)
