"""The one analysis of words. The index, queries, marks and standing queries all get their terms here."""

import operator
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex
from icu4py.breakers import WordBreaker

from hare_cli.types import Span

from .capitals import names_in
from .figures import Form, Role, dates_in, numbers_in, spanning_forms
from .folding import (
    APOSTROPHES,
    CJK,
    INVISIBLE,
    SOFT_HYPHEN,
    SOUTHEAST_ASIAN,
    TERMINAL_CODES,
    fold,
    has_codes,
    without_codes,
)
from .stemmers import stemmer_of
from .stop_words import STOP_WORDS

_LETTERS = r"\p{L}\p{N}\p{M}"
# A piece is words with the punctuation that can join them. Only `spanning_forms` reach from one piece into another.
_JOINS = rf"[-_+#{APOSTROPHES}]|(?<=\d)[.,/](?=\d)|(?<=\b[A-Z])\.(?=[A-Z]\b)"
_PIECE = regex.compile(rf"(?:[{_LETTERS}{INVISIBLE}]+|{_JOINS})+")
_ASCII_PIECE = re.compile(rf"(?:[A-Za-z0-9]+|{_JOINS})+")  # the same, several times as fast
_SPACED = rf"[[{_LETTERS}]--[{CJK}{SOUTHEAST_ASIAN}{APOSTROPHES}]]+"
_WORD = regex.compile(rf"(?V1)([{CJK}]+)|([{SOUTHEAST_ASIAN}]+)|{_SPACED}(?:[{INVISIBLE}]+{_SPACED})*")
_ASCII_WORD = re.compile(r"(?!)()()|[A-Za-z0-9]+")  # It has the two groups of `_WORD`, which never match.
_ALL_CJK = re.compile(f"[{CJK}]+").fullmatch
_FOREIGN_WORD = regex.compile(
    rf"(?V1)[[\p{{L}}\p{{M}}]--[{CJK}{SOUTHEAST_ASIAN}{APOSTROPHES}äöüÄÖÜ]]{{1,130}}"
).fullmatch
_CHARACTER = re.compile(".[\uff9e\uff9f]?")  # Half-width katakana writes its voicing marks apart.
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_HASH = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8,}", re.IGNORECASE)
_SYMBOLS = re.compile(r"(?:\+\+|#)(?![A-Za-z+#])")
_UNDERSCORED = re.compile(r"(?<![^\W_])[^\W_]++(?:_++[^\W_]++)+")
_CHAIN = re.compile(rf"(?<![^\W_])[^\W_]++(?:(?:[-/]|(?<=[A-Z])\.|[{APOSTROPHES}](?![sS]\b))[^\W_]++)+")
_FLAG = re.compile(r"--?(\w+(?:-\w+)*)")
# A dot leads a word if a space, an opening bracket or a separator comes before it, with at most quotes or emphasis in
# between. Chinese and Japanese have no spaces, so there capitals must tell .NET from a file's extension.
_LEADING_DOT = re.compile(
    rf"""(?:(?<![^\s(\[{{<>/\\=:,;|+–—（「，、。：-])["“„«`*_~!{APOSTROPHES}]*+|(?<=[{CJK}])(?=\.[A-Z]{{2}}))"""
    r"\.(?=[^\W\d_])"
)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_LONGEST_WORD = 130
_LONGEST_JOINED = 80
_CACHED_RUNS = 300_000
_LONGEST_CACHED = 40

# In capitals these are names, such as IT and WHO. Those taken out are what people type as operators.
_ACRONYMS = frozenset(word.upper() for word in STOP_WORDS if 1 < len(word) < 4) - {"AND", "OR", "NOT", "THE"}


class Term(NamedTuple):
    """A form under which text[start:end] is found. One word can have several."""

    text: str  # folded and stemmed
    start: int
    end: int
    unstemmed: str
    role: Role


def analyse(text: str) -> list[Term]:
    """Return all of a text's terms, each with its place."""
    plain = without_codes(text)
    terms = [_term(form, piece.start()) for piece in _pieces(plain) for form in _forms(piece[0])]
    terms += map(_term, _dotted_forms(plain))
    return _placed([*terms, *map(_term, spanning_forms(plain)), *_name_terms(plain)], text)


def index_terms(runs: Iterable[str]) -> list[str]:
    """Return, for each run of characters between two spaces, its terms joined by spaces.

    Terms that reach past a space are not among them: `spanning_terms` gives those.
    A term is a word as it is indexed: folded and stemmed. The results are cached, and the cache is emptied when it
    grows too large.
    """
    if len(_terms_of_runs) > _CACHED_RUNS:
        _terms_of_runs.clear()
    return list(map(_terms_of_runs.__getitem__, runs))


def spanning_terms(text: str) -> list[str]:
    """Return the terms that depend on what lies past a space, such as those of 15 June 2025 and of "ask Will"."""
    plain = without_codes(text)
    figures = spanning_forms(plain) if any(map(str.isdigit, plain)) else ()
    return [term.text for term in (*map(_term, figures), *_name_terms(plain))]


def terms_in(text: str) -> list[str]:
    """Return the same terms as `analyse`, without their places and far more quickly."""
    return [*" ".join(index_terms(text.split())).split(), *spanning_terms(text)]


def stem(folded: str) -> str:
    stemmed: str = stemmer_of("en").stemWord(folded)
    return stemmed


def find_terms(text: str, wanted: Collection[str]) -> list[Term]:
    """Return each occurrence in the text of any `wanted` term, with its offsets, in the order of the text.

    A term is a word as it is indexed: folded and stemmed. The text is split into pieces, such as "get_user" or
    "3.11", and only those whose cached terms include a wanted one are analysed in full. A terminal's escape
    sequences are ignored.
    """
    plain = without_codes(text)
    pieces = list(_pieces(plain))
    wanted = frozenset(wanted)
    found = [
        _term(form, piece.start())
        for piece, terms in zip(pieces, index_terms(piece[0] for piece in pieces), strict=True)
        if not wanted.isdisjoint(terms.split())
        for form in _forms(piece[0])
    ]
    # Terms that reach past a space, such as dates and phone numbers, always have a digit.
    if any(map(str.isdigit, "".join(wanted))):
        found += map(_term, spanning_forms(plain))
    if any(term.startswith(".") for term in wanted):
        found += map(_term, _dotted_forms(plain))
    if any(map(str.istitle, wanted)):
        found += _name_terms(plain)
    return sorted(_placed([term for term in found if term.text in wanted], text), key=lambda term: term.start)


def unspaced_breaks(text: str) -> set[int]:
    """Return the offsets at which ICU's dictionary ends a word of Chinese or Japanese."""
    if text.isascii():
        return set()
    runs = re.finditer(f"[{CJK}]+", text)
    return {run.start() + end for run in runs for _, end in WordBreaker(run[0], "zh").segments()}


def spans_of(found: Iterable[Span]) -> tuple[Span, ...]:
    """Sort spans, and join those that touch or overlap."""
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            last_start, last_end = spans[-1]
            spans[-1] = (last_start, max(last_end, end))
        else:
            spans.append((start, end))
    return tuple(spans)


def _pieces(text: str) -> Iterator[re.Match[str]]:
    """Find the stretches of text that are words with the punctuation that can join them, such as get_user or 3.11."""
    pieces: Iterator[re.Match[str]] = (_ASCII_PIECE if text.isascii() else _PIECE).finditer(text)
    return pieces


def _placed(terms: list[Term], text: str) -> list[Term]:
    """Map the terms' offsets back to `text`. They were found in a copy without its terminal escape sequences."""
    if not has_codes(text):
        return terms
    hidden = {n for code in TERMINAL_CODES.finditer(text) for n in range(*code.span())}
    shown = [n for n in range(len(text)) if n not in hidden]
    return [term._replace(start=shown[term.start], end=shown[term.end - 1] + 1) for term in terms]


def _term(form: Form, at: int = 0) -> Term:
    """Fold and stem one spelling of a word (a form) into the term under which it is indexed.

    `at` is added to the form's offsets. An acronym that spells a stop word, such as IT or WHO, comes with the role
    "joined". It keeps its capitals and gets the role "whole", so that a query asks for it.
    """
    folded = form.text if _ALL_CJK(form.text) else fold(form.text)
    if form.role == "joined" and form.text in _ACRONYMS:
        return Term(form.text, at + form.start, at + form.end, form.text, "whole")
    return Term(stem(folded), at + form.start, at + form.end, folded, form.role)


def _name_terms(text: str) -> Iterator[Term]:
    """Yield a term that keeps its capital for each small word that may be a name, such as Will."""
    for name in names_in(text):
        yield Term(name.text, name.start, name.end, name.text.lower(), "name" if name.is_sure else "broad")


def _dotted_forms(text: str) -> Iterator[Form]:
    """Yield each word that has a leading dot, together with the dot. A version is left off, so .NET8 gives .NET."""
    if "." not in text:
        return
    for dot in _LEADING_DOT.finditer(text):
        word = _WORD.match(text, dot.end())
        if word and not any(word.groups()) and len(word[0]) <= _LONGEST_WORD:
            name = word[0].rstrip("0123456789")
            yield Form(f".{name}", dot.end() - 1, dot.end() + len(name), "dotted")


def _forms(piece: str) -> Iterator[Form]:
    """Yield each spelling (form) under which a piece of text, such as "get_user" or "3.11", can be found.

    A piece is words with the punctuation that joins them. The forms are those of each word, that of a command-line
    flag, and those that the words make together. Overlong words give none.
    """
    words = list((_ASCII_WORD if piece.isascii() else _WORD).finditer(piece))
    for word in words:
        start, end = word.span()
        cjk, southeast_asian = word.groups()
        if cjk:  # Each character is a term, and so is each pair, which finds words that no dictionary has.
            yield from _characters_and_pairs(piece, start, end)
        elif southeast_asian:
            for first, last in WordBreaker(southeast_asian, "th").segments():
                yield Form(southeast_asian[first:last], start + first, start + last, "word")
        elif end - start <= _LONGEST_WORD:
            yield from _forms_of_word(piece, start, end)
    flag = _FLAG.match(piece)
    if words and flag and flag.end() <= _LONGEST_JOINED:
        yield Form("-" + flag[1].replace("-", ""), *flag.span(), "whole")
    if len(words) > 1:
        yield from _forms_across_words(piece)
    # One word can still be a date, as 20250615 is.
    elif len(piece) >= 8:
        yield from dates_in(piece)


def _characters_and_pairs(piece: str, start: int, end: int) -> Iterator[Form]:
    """Yield each character of a Chinese, Japanese or Korean run, and then each pair of neighbours.

    A query asks for forms whose role is "word", and never for "broad" ones. So a longer run is searched by its
    pairs, but can still be found by a query of one character.
    """
    matches = list(_CHARACTER.finditer(piece, start, end))
    role: Role = "broad" if len(matches) > 1 else "word"
    characters = [Form(unicodedata.normalize("NFKC", match[0]).strip(), *match.span(), role) for match in matches]
    yield from characters
    for first, second in pairwise(characters):
        yield Form(first.text + second.text, first.start, second.end, "word")


def _forms_of_word(piece: str, start: int, end: int) -> Iterator[Form]:
    """Yield a word itself, the parts of an identifier, a hash's short form, and other spellings.

    The word is `piece[start:end]`. Each form's role says what a query does with it. It asks for a "word", and for a
    "whole" along with the words inside it. It may take a "joined" form in place of those words. It never asks for a
    "broad" one, which only lets the text be found by less, such as a hash's first seven characters.
    """
    name = piece[start:end]
    if symbols := _SYMBOLS.match(piece, end):
        yield Form(name + symbols[0], start, symbols.end(), "whole")
        if len(name) == 1:  # C++ is not C.
            return
    parts = []
    if 4 <= len(name) <= _LONGEST_JOINED and name.isascii() and not (name.isalpha() and name[1:].islower()):
        if _HASH.fullmatch(name):
            yield Form(name[:7], start, end, "broad")
        else:
            parts = list(_PART.finditer(piece, start, end))
    if name.isascii() or fold(name):
        yield Form(name, start, end, "whole" if len(parts) > 1 else "word")
    if len(parts) > 1:
        yield from (Form(part[0], *part.span(), "word") for part in parts if len(part[0]) > 1)
    elif not name.isascii() and name.count(SOFT_HYPHEN) == 1:  # It may be a compound that a line's end broke.
        hyphen = piece.index(SOFT_HYPHEN, start)
        for first, last in ((start, hyphen), (hyphen + 1, end)):
            if fold(piece[first:last]):
                yield Form(piece[first:last], first, last, "broad")
    # A stop word in capitals, such as IT, may be a name, and gets a form that keeps its case.
    if name in _ACRONYMS:
        yield Form(name, start, end, "joined")
    elif not name.isascii():
        spelled = name.lower().translate(_UMLAUTS)  # Müller is also written Mueller.
        if spelled != name.lower():
            yield Form(spelled, start, end, "word")


def _forms_across_words(piece: str) -> Iterator[Form]:
    """Yield a piece's numbers, and its words run together where underscores or other punctuation join them.

    For example, "get_user" gives "getuser", and "e-mail" gives "email". A query asks for a form whose role is
    "whole" as well as for its words, and takes a "joined" one in their place.
    """
    numbers = list(numbers_in(piece)) if any(map(str.isdigit, piece)) else []
    yield from numbers
    if "_" in piece:
        for name in _UNDERSCORED.finditer(piece):
            if len(name[0]) <= _LONGEST_JOINED:
                yield Form(name[0].replace("_", ""), *name.span(), "whole")
    for chain in _CHAIN.finditer(piece):
        joined = "".join(character for character in chain[0] if character.isalnum() and character not in APOSTROPHES)
        is_in_a_number = any(number.start < chain.end() and chain.start() < number.end for number in numbers)
        if len(joined) <= _LONGEST_JOINED and not is_in_a_number and (len(joined) >= 6 or not joined.isdigit()):
            is_a_reference_number = len(joined) >= 5 and not joined.isalpha()
            yield Form(joined, *chain.span(), "whole" if is_a_reference_number else "joined")


class _TermsOfRuns(dict[str, str]):
    """Caches the terms of each run of characters between two spaces, since a lookup is far quicker than `analyse`."""

    def __missing__(self, run: str) -> str:
        """Work out the terms of a new run, and cache them if they are worth it.

        Each shortcut gives what `analyse` would. Short numbers and runs of CJK seldom recur, and aren't cached.
        A run is the characters between two spaces. Its terms are its words as they are indexed, joined by spaces.
        """
        if run.isascii() and run.isalpha() and run[1:].islower() and len(run) <= _LONGEST_WORD:
            terms = stem(run.lower())
        elif run.isascii() and run.isdigit() and len(run) < 8:
            return run
        elif _FOREIGN_WORD(run) and not run.isascii():
            terms = stem(fold(run))
        else:
            plain = without_codes(run)
            pieces = [piece[0] for piece in _pieces(plain)]
            if pieces != [run]:
                dotted = [_term(form).text for form in _dotted_forms(plain)]
                terms = " ".join([*filter(None, map(self.__getitem__, pieces)), *dotted])
            elif _ALL_CJK(run) and unicodedata.is_normalized("NFKC", run):
                return " ".join([*run, *map(operator.add, run, run[1:])])
            else:
                terms = " ".join([_term(form).text for form in _forms(run)])
        if len(run) <= _LONGEST_CACHED:
            self[run] = terms
        return terms


_terms_of_runs = _TermsOfRuns()
