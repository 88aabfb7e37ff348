"""The part of a standing query that is checked on each record's own text, with no model."""

import re
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix

import regex

from hare_cli.text.asked import PHRASE_OR_MINUS, forms_of, query_words
from hare_cli.text.folding import fold
from hare_cli.text.phrases import phrase_pattern
from hare_cli.text.words import STOP_WORDS, find_terms, spans_of
from hare_cli.types import Mode, Span

from .jargon import is_telling

_JOINS = str.maketrans("", "", "-_,'’")
_RUN = re.compile(r"\S+")
_AROUND = "?!,;:.()[]'‘’"
_LEVELS = ("DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL")
# Nobody types these in a sentence unless they mean that very one. WiFi and DNS are only words.
_IDENTIFIER = re.compile(
    r".*\d.*|\w+_\w+|\w+(?:Error|Exception)|(?:[A-Z]?[a-z]+)(?:[A-Z][a-z]+){2,}|/\S+|\S+[=@]\S+|\w\w+(?:\.\w\w+)+|E[A-Z]{5,}"
).fullmatch
_CODE = re.compile(r".*(?:[\d_=@/:\\+#]|\w\.\w|[a-z][A-Z]).*|[^a-z]*[A-Z]{2}[^a-z]*|[\W_]+").fullmatch
_A_RANGE = re.compile(r"\dxx|\d+(?:st|nd|rd|th)|[<>]=?\d.*", re.IGNORECASE).fullmatch
_COMPARING = frozenset(
    ["than", "over", "under", "above", "below", "least", "most", "within", "after", "exceeds", ">", "<"]
)
_GENERAL = frozenset(["anything", "something", "everything", "any", "all", "lines", "mention", "mentions", "involving"])
# "user ana" must be in a record. "for ana" may be no name, and only rules out a record that is for someone else.
_NAMED = re.compile(
    r"(?:(?P<user>(?:^|\b(?:for|by|from|as|of) )user)|(?<!ing )\bfor) (?P<name>[^\W\d]+)"
    r"(?=\s*$| (?:is|was|has|from|on|\w+ed)\b)"
)
_FOR = re.compile(r"\bfor ['\"]?([^\W\d]\w*)")
_CLOCK = re.compile(r"\d+(?:[-/:]\d+){2,}(?:[.,]\d+)?")


def squeezed(text: str) -> str:
    """What a quick look for part of a word is taken in."""
    return (text.lower() if text.isascii() else fold(text)).translate(_JOINS)


def _is_a_name(word: str) -> bool:
    is_ordinary = word in STOP_WORDS | _GENERAL or is_telling(word) or (word.endswith("s") and word.islower())
    return word in ("root", "admin") or not is_ordinary


class Phrase:
    """These very words."""

    def __init__(self, typed: str) -> None:
        self.typed, self._pattern = typed, regex.compile(phrase_pattern(typed))
        self.needle: str = max(re.findall(r"[a-z0-9]+", squeezed(typed)), key=len, default="")

    def is_in(self, text: str, squeezed_text: str) -> bool:
        return self.needle in squeezed_text and next(self.spans(text), None) is not None

    def spans(self, text: str) -> Iterator[Span]:
        return (found.span(1) for found in self._pattern.finditer(text))


class Token(Phrase):
    """A word, a code or an address, in any form that keyword search takes for it."""

    def __init__(self, typed: str) -> None:
        self._is_a_prefix = typed.endswith("*") and len(typed) > 1
        super().__init__(typed := typed.removesuffix("*") if self._is_a_prefix else typed)
        words = [word for word in query_words(typed) if (word.start, word.end) == (0, len(typed))]
        is_dotted = typed.count(".") > 1  # Without its dots, one address is like another.
        self._terms = frozenset(forms_of(words) if not is_dotted else ())
        self._is_a_number, self._spans_words = typed.isdigit() and len(typed) < 5, bool(re.match(r"\d{4}-\d\d", typed))
        # As grep would, ERR finds ERROR, and NoRoute finds NoRouteToHostException.
        self._is_a_part = len(typed) > 2 and typed.isalpha() and not typed[1:].islower() and typed.isascii()
        if self._spans_words:
            self.needle = typed[:4]
        elif self._terms and not self._is_a_prefix:
            self.needle = commonprefix(  # noqa: RUF071 (these are no paths)
                [self.needle, *(term.replace(".", " ") for term in self._terms if term.isascii())]
            )

    def spans(self, text: str) -> Iterator[Span]:
        if self._is_a_number:
            text = _CLOCK.sub(lambda clock: " " * len(clock[0]), text)
        if self._is_a_prefix or self._is_a_part:
            start = r"(?i)(?<![^\W_])" * self._is_a_prefix
            yield from (found.span() for found in re.finditer(start + re.escape(self.typed), text))
        if self._spans_words or not text.isascii():
            yield from _spans_of_terms.__wrapped__(text, self._terms)
        elif self._terms:
            for run in _RUN.finditer(text):
                if self.needle in run[0].lower().translate(_JOINS):
                    find = _spans_of_terms if len(run[0]) < 100 else _spans_of_terms.__wrapped__
                    yield from ((run.start() + a, run.start() + b) for a, b in find(run[0], self._terms))
        if not self.typed.isalpha():
            yield from super().spans(text)


@lru_cache(maxsize=10_000)
def _spans_of_terms(text: str, terms: frozenset[str]) -> list[Span]:
    return [(term.start, term.end) for term in find_terms(text, terms)] if terms else []


class Literal:
    def __init__(self, query: str, mode: Mode) -> None:
        self.unwanted, self.needed = list[Phrase](), list[Phrase]()
        self._as_typed = Phrase(query)
        wanted, loose = self._take_out_phrases(query)
        typed = [token.strip(_AROUND) or token for token in loose.split()]
        is_all_codes = all(map(_CODE, typed)) and not (loose.isupper() and len(typed) > 3)
        values = [
            token
            for token, before in zip(typed, ["", *typed], strict=False)
            if is_all_codes
            or token in _LEVELS
            or (_IDENTIFIER(token) and not _A_RANGE(token) and before not in _COMPARING)
        ]
        named = [found for found in _NAMED.finditer(loose) if _is_a_name(found["name"])] if mode != "semantic" else []
        values = [*values, *(found["name"] for found in named if found["user"])] if mode != "semantic" else []
        self._for = [Token(found["name"]) for found in named if not found["user"]]
        words = [token for token in typed if token not in values and fold(token) not in STOP_WORDS | _GENERAL]
        self.has_values, self.needed = bool(values or self.needed), self.needed + list(map(Token, values))
        self.words = list(map(Token, words if words or self.needed else typed))
        self._uses_words = mode != "semantic"
        self.needs_a_model = mode != "keyword" and (bool(self.words) or mode == "semantic")
        # With a value or a phrase, or alone, the words themselves settle it. "no problem" doesn't hold "a problem".
        self._words_settle_it = self.has_values or len(typed) == 1 or mode == "keyword"
        # Templates have no numbers, so what they are compared with has none.
        numbers = {token for token in values if not re.search(r"[g-zG-Z]{2}", token)}
        self.meaning = " ".join(token for token in wanted.split() if token.strip(_AROUND) not in numbers) or wanted

    def allows(self, text: str, squeezed_text: str) -> bool:
        """Whether it has all that it must, and nothing that it mustn't."""
        for phrase in self.needed:
            if not phrase.is_in(text, squeezed_text):
                return False
        for name in self._for:
            if not name.is_in(text, squeezed_text) and (other := _FOR.search(text)) and other[1] not in STOP_WORDS:
                return False
        for phrase in self.unwanted:
            if phrase.is_in(text, squeezed_text):  # But "rm -rf" is a command with its option.
                return self._uses_words and self._as_typed.is_in(text, squeezed_text)
        return True

    def is_in(self, text: str, squeezed_text: str, by_words_alone: bool = False) -> bool:
        """Whether a text that it allows is a match, whatever a model would say."""
        if not (self._uses_words or by_words_alone):
            return False
        if self._words_settle_it or by_words_alone:
            return all(word.is_in(text, squeezed_text) for word in self.words)
        return self._as_typed.is_in(text, squeezed_text) or self._wanted.is_in(text, squeezed_text)

    def marks(self, text: str, squeezed_text: str) -> tuple[Span, ...]:
        present = (own for own in (*self.needed, *self.words) if own.needle in squeezed_text)
        return spans_of(span for own in present for span in own.spans(text))

    def _take_out_phrases(self, query: str) -> tuple[str, str]:
        """The query without what it leaves out, and then without its phrases too."""
        has_more = bool(PHRASE_OR_MINUS.sub(lambda found: found[2] or "", query).strip())
        wanted = loose = query
        for found in reversed(list(PHRASE_OR_MINUS.finditer(query))):
            unwanted, phrase = (found[1] or found[3] or "").strip(), (found[2] or "").strip()
            if not has_more:  # A query of nothing but -words asks for them, as it does in a search.
                unwanted, phrase = "", found[0].strip('"')
            if unwanted:
                self.unwanted.append(Token(unwanted) if found[3] else Phrase(unwanted))
            elif phrase:
                self.needed.append(Phrase(phrase))
            wanted = wanted[: found.start()] + phrase + wanted[found.end() :]
            loose = loose[: found.start()] + " " + loose[found.end() :]
        self._wanted = Phrase(wanted := " ".join(wanted.split()) or query)
        return wanted, loose
