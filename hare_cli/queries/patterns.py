"""Patterns that are matched line by line, on RE2, which takes time in step with the text whatever the pattern."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import re2

from hare_cli.errors import HsearchError
from hare_cli.system import limits
from hare_cli.types import Span

from .phrases import phrase_pattern

_OPTIONS = re2.Options()
_OPTIONS.never_nl = True
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 64 << 20
_ESCAPE = re.compile(r"\\(?:U(?P<code>[0-9a-f]{8})|(?P<other>.))", re.DOTALL)


class LinePattern:
    """A regular expression or a phrase. No match of it runs from one line into the next."""

    def __init__(self, source: str, group: int = 0) -> None:
        """Compile a pattern in RE2's syntax, or raise HsearchError. A match's `group` is the part of it to mark."""
        try:
            re2.compile(source, _OPTIONS)  # An error then quotes the pattern as it was typed.
        except re2.error as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
            raise HsearchError(
                f"--regex: {reason}. The syntax is RE2's, with no look-around or back-reference"
            ) from None
        # RE2 has these for the ends of a whole text, and here each line is one.
        by_lines = _ESCAPE.sub(lambda found: {"A": "^", "z": "$"}.get(found["other"], found[0]), source)
        self.source = f"(?m){by_lines}"
        self._group = group
        self._compiled = re2.compile(self.source.encode(), _OPTIONS)

    def is_in(self, text: str) -> bool:
        return self._compiled.search(text.encode(errors="replace")) is not None

    def spans(self, text: str) -> list[Span]:
        """Return where the matches are in a text, in order."""
        data = text.encode(errors="replace")
        spans = []
        position = 0
        while position <= len(data) and (found := self._compiled.search(data, position)):
            start, end = found.span(self._group)
            spans.append((start, end))
            position = end if end > start else _end_of_line(data, end) + 1
        return spans if len(data) == len(text) else _in_characters(spans, data)

    def lines_in(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield each line of a text that has a match, with the number of lines before it."""
        data = text.encode(errors="replace")
        position = 0
        lines_before = 0
        while position < len(data) and (found := self._compiled.search(data, position)):
            start = data.rfind(b"\n", 0, found.start()) + 1
            if start == len(data):  # Nothing after the last line's end is a line.
                return
            end = _end_of_line(data, found.start())
            lines_before += data.count(b"\n", position, start)
            yield lines_before, data[start:end].decode()
            lines_before += 1
            position = end + 1


def checked_regex(pattern: str, ignore_case: bool) -> str:
    """Return a user's pattern as a request takes it. Raise HsearchError if it is empty, too long or invalid."""
    if not 0 < len(pattern) <= limits.QUERY_CHARACTERS:
        raise HsearchError(f"--regex takes a pattern of 1 to {limits.QUERY_CHARACTERS:,} characters")
    # The text that it searches has composed accents, so the pattern must have them too.
    pattern = unicodedata.normalize("NFC", pattern.encode(errors="replace").decode())
    pattern_of_regex(pattern)  # This refuses one that is invalid.
    return f"(?i){pattern}" if ignore_case else pattern


@lru_cache(maxsize=32)
def pattern_of_regex(source: str) -> LinePattern:
    return LinePattern(source)


@lru_cache(maxsize=32)
def pattern_of_phrase(phrase: str) -> LinePattern:
    """Return the pattern that finds a quoted phrase on one line."""
    return LinePattern(_in_re2(phrase_pattern(phrase)), group=1)


@lru_cache(maxsize=32)
def pattern_of_prefix(letters: str) -> LinePattern:
    """Return the pattern that finds the start of a word, as kuber* asks for."""
    return LinePattern(_in_re2(phrase_pattern(letters, may_go_on=True)), group=1)


def _in_re2(pattern: str) -> str:
    """Rewrite the few escapes of a phrase's pattern that RE2 reads in another way."""

    def rewritten(escape: re.Match[str]) -> str:
        if escape["code"]:
            return rf"\x{{{escape['code']}}}"
        return r"[\s\pZ]" if escape["other"] == "s" else escape[0]  # To RE2, a no-break space is no space.

    return _ESCAPE.sub(rewritten, pattern)


def _end_of_line(data: bytes, position: int) -> int:
    end = data.find(b"\n", position)
    return len(data) if end < 0 else end


def _in_characters(spans: list[Span], data: bytes) -> list[Span]:
    """Turn spans of UTF-8 bytes, which are in order, into spans of characters."""
    converted = []
    position = 0
    characters = 0
    for start, end in spans:
        first = characters + len(data[position:start].decode(errors="ignore"))
        characters = first + len(data[start:end].decode(errors="ignore"))
        position = end
        converted.append((first, characters))
    return converted
