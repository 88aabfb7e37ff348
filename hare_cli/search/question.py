"""Takes a query apart: its words, its quoted phrases, and what it leaves out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hare_cli.engines.protocol import Vectors
from hare_cli.queries.words import PHRASE_OR_MINUS, Word, query_words
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.types import Correction, Span
from hare_cli.words.analysis import STOP_WORDS

from .spelling import Speller

_KINDS = frozenset(["class", "def", "fn", "func", "function", "method", "struct", "type", "definition", "defined"])
_MOST_IDENTIFIERS, _SHORT_QUERY = 4, 3
_GIBBERISH_PIECES = 0.4  # tokens for each letter; English words have under 0.25


@dataclass
class Question:
    meaning: str  # what to encode
    words: list[Word] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # as it was typed
    unwanted_terms: list[str] = field(default_factory=list)
    unwanted_phrases: list[str] = field(default_factory=list)
    is_gibberish: bool = False
    identifiers: list[str] = field(default_factory=list)  # what a short query may want the definition of


class Example(NamedTuple):
    """A file or a passage, as something to search for."""

    words: str
    text: str  # some of it
    vector: Vectors | None
    docs: tuple[int, ...]  # this and the next are the example itself
    keys: tuple[Key, ...]

    def question(self) -> Question:
        return Question(self.text, query_words(self.words))


def understand(
    text: str, snapshot: Snapshot, count_tokens: Callable[[Sequence[str]], list[int]] | None, typing: bool = False
) -> Question:
    """`count_tokens` is the model's, if meaning is searched too. While `typing`, the last word may be unfinished."""
    question, quoted = Question(text), list[Span]()
    has_more = bool(PHRASE_OR_MINUS.sub(lambda found: found[2] or "", text).strip())
    for found in PHRASE_OR_MINUS.finditer(text):
        unwanted = (found[1] or found[3] or "").strip()
        if unwanted and has_more and not (found[3] and _is_an_option(found, snapshot)):
            _leave_out(question, unwanted, not found[3], snapshot)
            text = text[: found.start()] + " " * len(found[0]) + text[found.end() :]
        elif phrase := (found[1] or found[2] or "").strip():
            question.phrases.append(phrase)
            quoted.append(found.span())
    question.words, question.identifiers = query_words(text), _identifiers_in(text)
    typed = [word for word in question.words if not any(start <= word.start < end for start, end in quoted)]
    speller = Speller(snapshot.vocabulary, count_tokens)
    speller.add_run_together(typed, text)
    unfinished = [word for word in typed if typing and word.end == len(text)]
    for word in reversed(typed):
        if word in unfinished and (meant := speller.add_continuations(word)):
            text = text[: word.start] + meant if word.is_plain else text
        # In a longer query the other words carry the meaning, and a wrong guess at a rare name would bend it.
        elif (meant := _widen(word, text, speller, question)) and len(question.words) <= _SHORT_QUERY:
            text = text[: word.start] + meant + text[word.end :]
    # Nonsense breaks into odd word pieces, and so lands near any passage that is full of them.
    if count_tokens and not any(map(speller.has, question.words)) and (letters := "".join(text.split())).isascii():
        question.is_gibberish = count_tokens([text])[0] > _GIBBERISH_PIECES * len(letters)
    question.meaning = " ".join(text.split()) if question.left_out else text
    return question


def _identifiers_in(text: str) -> list[str]:
    names = re.findall(r"\w+(?![\w.])|\w+(?=\.(?!\w))", text)  # Of Store.create, only the last part.
    telling = [name for name in names if name not in _KINDS and name.lower() not in STOP_WORDS] or names
    return telling if len(telling) <= _MOST_IDENTIFIERS else []


def _widen(word: Word, text: str, speller: Speller, question: Question) -> str | None:
    """Gives a word to encode in its place, if there is one."""
    if text[word.end : word.end + 1] == "*" and not text[word.end + 1 : word.end + 2].isalnum():
        meant = None if speller.has(word) else speller.complete(word)
        speller.add_wildcard(word)
        return meant
    if speller.has(word):
        speller.add_compounds(word)
        return None
    meant, typed = speller.complete(word), text[word.start : word.end]
    is_an_acronym = typed.isupper() and len(typed) <= 5
    if not speller.has(word) and not is_an_acronym and (meant := speller.correct(word)):
        question.corrections.insert(0, Correction(typed, meant))
    return meant


def _is_an_option(minus: re.Match[str], snapshot: Snapshot) -> bool:
    """Whether some passage has this very word with its dash, and the command that the query puts before it."""
    flag = next((word for word in query_words(minus[0]) if word.typed.startswith("-")), None)
    if not flag:
        return True
    before = [word for word in query_words(PHRASE_OR_MINUS.sub("", minus.string[: minus.start()])) if not word.is_part]
    term = next(iter(flag.forms))
    if not snapshot.vocabulary.count(term):
        return False
    return not before or any(snapshot.has_together([term, next(iter(word.forms))]) for word in before[-3:])


def _leave_out(question: Question, typed: str, is_quoted: bool, snapshot: Snapshot) -> None:
    question.left_out.append(typed)
    whole = [word for word in query_words(typed) if (word.start, word.end) == (0, len(typed.rstrip("*")))]
    if whole and not is_quoted:
        if typed.endswith("*"):
            Speller(snapshot.vocabulary, None).add_wildcard(whole[0])
        question.unwanted_terms += whole[0].forms
    else:
        question.unwanted_phrases.append(typed)
