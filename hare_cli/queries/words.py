"""The words that a query asks for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

from hare_cli.words.analysis import Term, analyse, unspaced_breaks
from hare_cli.words.stop_words import STOP_WORDS

from .codes import Specificity, specificity_of
from .syntax import is_a_prefix

_WITHOUT_CENTS = 0.6  # 1250 is worth less than 1250.00, since it is a term of 1250.50 too.
_BARE = 0.4  # This is what "net" is worth to a query for .NET, and "will" to one for Will.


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
    is_a_name: bool = False  # a small word whose capital counts, such as Will
    bare_forms: frozenset[str] = frozenset()  # those of its forms that lack its leading dot or its capital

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

    @property
    def strict_forms(self) -> dict[str, float]:
        """Return the forms that have the word's leading dot or its capital. For most words, that is all of them."""
        return {form: worth for form, worth in self.forms.items() if form not in self.bare_forms}


def query_words(text: str, is_indexed: Callable[[str], bool] = lambda term: True) -> list[Word]:
    """Return a text's words in order, without repeats, and without stop words unless there is nothing else.

    Each word has its `forms`, the indexed terms that a text can match it by, each with a worth from 0 to 1. They
    include the term of any compound around it, as get_user_name is around "user". A leading dot, as in .NET, and
    the capital of a name such as Will count only if that term `is_indexed`.
    """
    terms = _terms_asked_for(text)
    # Both kinds are keyed by the span of the word's letters.
    preferred = {(term.start + 1, term.end): term for term in terms if term.role == "dotted"}
    preferred |= {_span(term): term for term in terms if term.role == "name" and not is_a_prefix(text, term.end)}
    terms = [term for term in terms if term.role not in ("dotted", "name")]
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
        word = Word(first.unstemmed, start, end, forms, is_plain, is_part, straddles)
        better = preferred.get((start, end))
        # An identifier or a date is specific enough as it is.
        if better and is_plain and is_indexed(better.text):
            word = _preferring(word, better)
        words.setdefault(word.term, word)
    return [word for word in words.values() if word.is_a_name or word.typed not in STOP_WORDS] or list(words.values())


def as_one_word(text: str) -> Word | None:
    """Return the word that covers all of a text, if there is one.

    It is for exact matching, so a leading dot is required. A capital is not, since a word alone shows no name.
    """
    for word in query_words(text, lambda term: term.startswith(".")):
        if (word.start, word.end) == (0, len(text)):
            return replace(word, forms=word.strict_forms)
    return None


def forms_of(words: list[Word]) -> frozenset[str]:
    """Return every term that can stand for any of these words."""
    return frozenset(form for word in words for form in word.forms)


def _terms_asked_for(text: str) -> list[Term]:
    """Return a query's terms, without those that serve only to be found and those that are pieces of a number."""
    terms = [term for term in analyse(text) if term.role != "broad"]
    numbers = [term for term in terms if term.role == "number"]
    return [term for term in terms if not any(_is_cut_from(term, number) for number in numbers)]


def _preferring(word: Word, term: Term) -> Word:
    """Return a word that asks for `term`, with its leading dot or its capital, and takes the bare word for less."""
    bare = {form: _BARE for form in word.forms if form != term.text}
    return Word(
        term.unstemmed,
        term.start,
        term.end,
        {term.text: 1.0, **bare},
        is_a_name=term.role == "name",
        bare_forms=frozenset(bare),
    )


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
