"""The one analysis of words. The index, queries, phrases, marks and standing queries all get theirs here."""

import operator
import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex
import Stemmer

from hare_cli.types import Span

TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_CJK_RANGES = [
    (0x3040, 0x30FF),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0xF900, 0xFAFF),
    (0x20000, 0x2FFFF),
]
_CJK = "".join(f"{chr(first)}-{chr(last)}" for first, last in _CJK_RANGES)
_LETTERS = r"\p{L}\p{N}\p{M}"
_WORD = regex.compile(rf"(?V1)([{_CJK}]+)|[[{_LETTERS}]--[{_CJK}]]+")
_ASCII_WORD = re.compile(r"(?!)()|[A-Za-z0-9]+")  # the same, several times as fast
_SPANS_WORDS = re.compile(r"[_\x1b]|\d\.\d")  # without these, no term reaches past punctuation
_IS_CJK = re.compile(f"[{_CJK}]").match
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_JOINED = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]++(?:_++[A-Za-z0-9]++)+")
_DOTTED = re.compile(r"(?<![\d.])\d+(?:\.\d+)+")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8,}", re.IGNORECASE)
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_LATIN_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})
_LONGEST_WORD, _CACHED_RUNS = 130, 300_000

_STOP_WORDS = frozenset(
    """a about an and are as at be but by can could did do does for from had has have he her him his how i if in into
    is it its me my no not of on or our s she should so such t than that the their them then there these they this to
    us was we were what when where which who whom why will with would you your""".split()  # noqa: SIM905
)


class Term(NamedTuple):
    """A form under which text[start:end] is found. One word can have several."""

    text: str  # folded and stemmed
    start: int
    end: int
    unstemmed: str


def analyse(text: str) -> Iterator[Term]:
    """No term depends on anything past the blank space around it."""
    if "\x1b" in text:
        text = TERMINAL_CODES.sub(lambda code: " " * len(code[0]), text)
    stem = _stemmer.own.stemWord
    for form, start, end in _forms(text):
        if _IS_CJK(form):
            yield Term(form, start, end, form)
        elif len(form) <= _LONGEST_WORD:
            form = form.lower() if form.isascii() else _folded(form)
            yield Term(stem(form), start, end, form)


def index_terms(runs: Iterable[str]) -> list[str]:
    """For each run of characters between two spaces, its terms, with spaces between."""
    if len(_terms_of_runs) > _CACHED_RUNS:
        _terms_of_runs.clear()
    return list(map(_terms_of_runs.__getitem__, runs))


def query_terms(text: str) -> list[Term]:
    """Without repeats, or forms that would match too much, and without stop words unless there is nothing else."""
    numbers = [found.span() for found in re.finditer(rf"(\b[vV])?{_DOTTED.pattern}", text)]

    def is_too_wide(term: Term) -> bool:
        """Such as a part of a version or an address, or one character of a Chinese word."""
        if "." in term.text:
            return all(term.end != end for _, end in numbers)
        if any(start <= term.start and term.end <= end for start, end in numbers):
            return True
        beside = text[max(0, term.start - 1) : term.end + 1]
        return term.end - term.start == 1 and bool(re.search(f"[{_CJK}]{{2}}", beside))

    unique = list({term.text: term for term in analyse(text) if not is_too_wide(term)}.values())
    return [term for term in unique if term.unstemmed not in _STOP_WORDS] or unique


def find_terms(text: str, wanted: frozenset[str]) -> list[Term]:
    """Where a text has any of these terms, in order."""
    found, runs = [], list(re.finditer(r"\S+", text))
    for run, terms in zip(runs, index_terms(run[0] for run in runs), strict=True):
        if not wanted.isdisjoint(terms.split()):
            at = run.start()
            found += [t._replace(start=at + t.start, end=at + t.end) for t in analyse(run[0]) if t.text in wanted]
    return sorted(found, key=lambda term: term.start)


def spans_of(terms: list[Term]) -> tuple[Span, ...]:
    """With those that touch or overlap joined."""
    spans: list[Span] = []
    for _, start, end, _ in terms:
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return tuple(spans)


def phrase_pattern(phrase: str) -> str:
    """A pattern, in Rust's syntax, for these very words in any case and spacing, and not as part of longer ones."""

    def is_in_a_word(character: str) -> bool:
        return bool((word := _WORD.fullmatch(character)) and not word[1])

    words = ["".join(f"\\x{{{ord(character):x}}}" for character in word) for word in phrase.split()]
    other = rf"[^{_LETTERS}]|[{_CJK}]"
    start = rf"(?:^|{other}|{TERMINAL_CODES.pattern})" if is_in_a_word(phrase[0]) else ""
    end = f"(?:$|{other})" if is_in_a_word(phrase[-1]) else ""
    return start + "(?i:" + r"\s+".join(words) + ")" + end


def _forms(text: str) -> Iterator[tuple[str, int, int]]:
    for word in (_ASCII_WORD if text.isascii() else _WORD).finditer(text):
        name, (start, end) = word[0], word.span()
        if word[1]:  # These scripts have no spaces, so each character is a term, and so is each pair.
            yield from ((text[a : a + n], a, a + n) for n in (1, 2) for a in range(start, end - n + 1))
            continue
        yield name, start, end
        if 4 <= len(name) <= 80 and name.isascii() and not (name.isalpha() and name[1:].islower()):
            if _HASH.fullmatch(name):
                yield name[:7], start, end
            elif len(parts := list(_PART.finditer(text, start, end))) > 1:
                yield from ((part[0], *part.span()) for part in parts if len(part[0]) > 1)
    if "_" in text:
        yield from ((name[0].replace("_", ""), *name.span()) for name in _JOINED.finditer(text) if len(name[0]) <= 80)
    for number in _DOTTED.finditer(text) if "." in text else ():
        for last in list(re.finditer(r"\.\d+", number[0]))[:7]:  # 3.11 finds 3.11.7
            yield number[0][: last.end()], number.start(), number.start() + last.end()


def _folded(word: str) -> str:
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return unicodedata.normalize("NFC", bare).translate(_LATIN_LETTERS).replace(" ", "")


class _Stemmers(threading.local):
    def __init__(self) -> None:
        self.own = Stemmer.Stemmer("english", 0)


class _TermsOfRuns(dict[str, str]):
    """Most runs of characters between two spaces have been seen before, and a lookup is far quicker than `analyse`."""

    def __missing__(self, run: str) -> str:
        """Each shortcut gives what `analyse` would."""
        if run.isascii() and run.isalpha() and run[1:].islower() and len(run) <= _LONGEST_WORD:
            terms: str = _stemmer.own.stemWord(run.lower())
        elif _SPANS_WORDS.search(run) or (run.isascii() and run.isalnum()):
            terms = " ".join([term.text for term in analyse(run)])
        elif not (word := _WORD.fullmatch(run)):  # words with punctuation around them, which are likely to be known
            terms = " ".join([self[found[0]] for found in _WORD.finditer(run)])
        elif word[1]:
            return " ".join([*run, *map(operator.add, run, run[1:])])
        else:
            terms = _stemmer.own.stemWord(_folded(run)) if len(run) <= _LONGEST_WORD else ""
        if len(run) <= 40:
            self[run] = terms
        return terms


_stemmer, _terms_of_runs = _Stemmers(), _TermsOfRuns()
