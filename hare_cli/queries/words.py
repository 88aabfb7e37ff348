"""The words that a query asks for."""

import re
from dataclasses import dataclass
from itertools import groupby

from hare_cli.words.analysis import STOP_WORDS, Term, analyse, unspaced_breaks

# A quotation mark with no partner is only punctuation.
_QUOTED = r'["“„]([^"“”„]*)["”“]'
# Its groups are a phrase to leave out, a phrase to find, and a word to leave out.
PHRASE_OR_MINUS = re.compile(rf"(?<!\S)-{_QUOTED}|{_QUOTED}|(?<!\S)-([^\W\d_][\w'’+#-]+\*?)(?!\S)")
_AMOUNT = re.compile(r"[1-9]\d*\.\d\d")
_WITHOUT_CENTS = 0.6  # 1250 is a term of 1250.50 too.
_PART_OF_A_DATE = re.compile(r"(\d{4}|--\d\d)-\d\d")


@dataclass
class Word:
    """Any of its forms matches it."""

    typed: str  # folded, but not stemmed
    start: int
    end: int
    forms: dict[str, float]  # terms, each with its worth from 0 to 1; the word's own comes first
    is_plain: bool = False  # letters alone, and no part of an identifier: it could be misspelt
    is_part: bool = False  # of an identifier, a code or a date that is asked for too
    straddles: bool = False  # a pair of characters from two words, in a script that has no spaces

    @property
    def is_exact(self) -> bool:
        """A code, an amount or a date, which nobody types unless they mean that very one."""
        if self.is_part or _PART_OF_A_DATE.fullmatch(self.typed):
            return False
        digits = sum(map(str.isdigit, self.typed))
        return digits >= 5 or (digits >= 2 and len(self.typed) >= 6) or bool(_AMOUNT.fullmatch(self.typed))


def query_words(text: str) -> list[Word]:
    """In order, without repeats, and without stop words unless there is nothing else."""
    terms = [term for term in analyse(text) if term.role != "broad"]
    numbers = [term for term in terms if term.role == "number"]
    terms = [term for term in terms if not any(_is_cut_from(term, number) for number in numbers)]
    wider = [term for term in terms if term.role != "word"]
    is_shouted = text.isupper() and len(text.split()) > 3
    words, breaks = dict[str, Word](), unspaced_breaks(text)
    for (start, end), same in groupby(sorted(terms, key=_span), _span):
        # An acronym stands for itself alone: IT is not it.
        own = [term for term in same if term.role != "joined" and not (is_shouted and term.text.isupper())]
        if own := [term for term in own if term.text.isupper()] or own:
            around = [term for term in wider if term.start <= start and end <= term.end and _span(term) != (start, end)]
            forms = dict.fromkeys((term.text for term in (*own, *around)), 1.0)
            if own[0].text.endswith(".00"):
                forms[own[0].text[:-3]] = _WITHOUT_CENTS
            is_part = any(term.role != "joined" for term in around)
            is_plain = own[0].role == "word" and text[start:end].isalpha() and not is_part
            straddles = end - start == 2 and start + 1 in breaks
            words.setdefault(own[0].text, Word(own[0].unstemmed, start, end, forms, is_plain, is_part, straddles))
    return [word for word in words.values() if word.typed not in STOP_WORDS] or list(words.values())


def forms_of(words: list[Word]) -> frozenset[str]:
    return frozenset(form for word in words for form in word.forms)


def _span(term: Term) -> tuple[int, int]:
    return term.start, term.end


def _is_cut_from(term: Term, number: Term) -> bool:
    """Such as the 80 of 47,80, or the v3 of v3.11."""
    holds_it = term.start <= number.start and number.end <= term.end
    return term.start < number.end and number.start < term.end and not holds_it
