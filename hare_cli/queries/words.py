"""The words that a query asks for."""

from dataclasses import dataclass
from itertools import groupby

from hare_cli.words.analysis import STOP_WORDS, Term, analyse, unspaced_breaks

from .codes import Specificity, specificity_of

_WITHOUT_CENTS = 0.6  # 1250 is worth less than 1250.00, since it is a term of 1250.50 too.


@dataclass
class Word:
    """A word of a query. A text matches it by having any of its forms."""

    typed: str  # folded, but not stemmed
    start: int
    end: int
    forms: dict[str, float]  # terms, each with its worth from 0 to 1; the one that was typed comes first
    is_plain: bool = False  # letters alone, and no part of an identifier: it could be misspelt
    is_part: bool = False  # of an identifier, a code or a date that is asked for too
    straddles: bool = False  # a pair of characters from two words, in a script that has no spaces

    @property
    def term(self) -> str:
        """Return the term of the word as it was typed, which is its first form."""
        return next(iter(self.forms))

    @property
    def specificity(self) -> Specificity:
        """Grade the word as a code. Capitals don't count, since a search ignores case."""
        return specificity_of(self.typed.lower())

    @property
    def is_exact(self) -> bool:
        """Say whether it is a code, an amount or a date, which nobody types unless they mean that very one."""
        return not self.is_part and self.specificity == Specificity.EXACT_VALUE


def query_words(text: str) -> list[Word]:
    """Return a text's words in order, without repeats, and without stop words unless there is nothing else.

    Each word has its `forms`, the indexed terms that a text can match it by, each with a worth from 0 to 1. They
    include the term of any compound around it, as get_user_name is around "user".
    """
    terms = _terms_asked_for(text)
    compounds = [term for term in terms if term.role != "word"]
    is_shouted = text.isupper() and len(text.split()) > 3
    breaks = unspaced_breaks(text)
    words: dict[str, Word] = {}
    for (start, end), group in groupby(sorted(terms, key=_span), _span):
        spellings = _spellings(list(group), is_shouted)
        if not spellings:
            continue
        first = spellings[0]
        around = [term for term in compounds if term.start <= start and end <= term.end and _span(term) != (start, end)]
        forms = {term.text: 1.0 for term in (*spellings, *around)}
        # 1250.00 also matches 1250, for less, since 1250.50 has that term too.
        if first.text.endswith(".00"):
            forms[first.text.removesuffix(".00")] = _WITHOUT_CENTS
        # It is part of an identifier, a code or a date that is asked for too.
        is_part = any(term.role != "joined" for term in around)
        is_plain = first.role == "word" and text[start:end].isalpha() and not is_part
        # Chinese and Japanese are indexed by pairs of characters, and this pair lies across two words.
        straddles = end - start == 2 and start + 1 in breaks
        words.setdefault(first.text, Word(first.unstemmed, start, end, forms, is_plain, is_part, straddles))
    return [word for word in words.values() if word.typed not in STOP_WORDS] or list(words.values())


def as_one_word(text: str) -> Word | None:
    """Return the word that covers all of a text, if there is one."""
    return next((word for word in query_words(text) if (word.start, word.end) == (0, len(text))), None)


def forms_of(words: list[Word]) -> frozenset[str]:
    """Return every term that can stand for any of these words."""
    return frozenset(form for word in words for form in word.forms)


def _terms_asked_for(text: str) -> list[Term]:
    """Return a query's terms, without those that serve only to be found and those that are pieces of a number."""
    terms = [term for term in analyse(text) if term.role != "broad"]
    numbers = [term for term in terms if term.role == "number"]
    return [term for term in terms if not any(_is_cut_from(term, number) for number in numbers)]


def _spellings(terms: list[Term], is_shouted: bool) -> list[Term]:
    """Choose which of the terms for one word of a query to search for.

    A "joined" term, which only runs several words together, is never chosen. An acronym such as WHO is searched for
    without the word "who". If the whole query `is_shouted` in capitals, it is the other way round.
    """
    terms = [term for term in terms if term.role != "joined"]
    others = [term for term in terms if not term.text.isupper()]
    if is_shouted:
        return others
    return [term for term in terms if term.text.isupper()] or others


def _span(term: Term) -> tuple[int, int]:
    return term.start, term.end


def _is_cut_from(term: Term, number: Term) -> bool:
    """Say whether a term has only some of a number, as the 80 of 47,80 and the v3 of v3.11 do."""
    holds_it = term.start <= number.start and number.end <= term.end
    return term.start < number.end and number.start < term.end and not holds_it
