"""The part of a standing query that is checked on each record's own text, with no model."""

import re

from hare_cli.queries.words import PHRASE_OR_MINUS
from hare_cli.types import Mode, Span
from hare_cli.words.analysis import STOP_WORDS, spans_of
from hare_cli.words.folding import fold

from .jargon import is_telling
from .tokens import Phrase, Token

_AROUND = "?!,;:.()[]'‘’"
_LEVELS = ("DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL")
# Nobody types these in a sentence unless they mean that very one. WiFi and DNS are only words.
_IDENTIFIER = re.compile(
    r".*\d.*|\w+_\w+|\w+(?:Error|Exception)|(?:[A-Z]?[a-z]+)(?:[A-Z][a-z]+){2,}"
    r"|/\S+|\S+[=@]\S+|\w\w+(?:\.\w\w+)+|E[A-Z]{5,}"
).fullmatch
_CODE = re.compile(r".*(?:[\d_=@/:\\+#]|\w[.-]\w|[a-z][A-Z]).*|[^a-z]*[A-Z]{2}[^a-z]*|[\W_]+").fullmatch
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
# An address, a path or a code can be left out too. -1 is only a number.
_PHRASE_OR_MINUS = re.compile(PHRASE_OR_MINUS.pattern + r"|(?<!\S)-([\w/][^\s\"]{2,})")
_FOR = re.compile(r"\bfor ['\"]?([^\W\d]\w*)")


def _is_a_name(found: re.Match[str]) -> bool:
    if (word := found["name"]) in STOP_WORDS | _GENERAL:
        return False
    is_introduced = " " in (found["user"] or "")  # as in "for user postgres"
    return (
        is_introduced or word in ("root", "admin") or not (is_telling(word) or (word.endswith("s") and word.islower()))
    )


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
        named = [found for found in _NAMED.finditer(loose) if _is_a_name(found)] if mode != "semantic" else []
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
        has_more = bool(_PHRASE_OR_MINUS.sub(lambda found: found[2] or "", query).strip())
        wanted = loose = query
        for found in reversed(list(_PHRASE_OR_MINUS.finditer(query))):
            unwanted, phrase = (found[1] or found[3] or found[4] or "").strip(), (found[2] or "").strip()
            if not has_more:  # A query of nothing but -words asks for them, as it does in a search.
                unwanted, phrase = "", found[0].strip('"')
            if unwanted:
                self.unwanted.append(Phrase(unwanted) if found[1] else Token(unwanted))
            elif phrase:
                self.needed.append(Phrase(phrase))
            wanted = wanted[: found.start()] + phrase + wanted[found.end() :]
            loose = loose[: found.start()] + " " + loose[found.end() :]
        self._wanted = Phrase(wanted := " ".join(wanted.split()) or query)
        return wanted, loose
