"""Splits a line into the pieces that a standing query is compared with."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hare_cli.text.folding import TERMINAL_CODES

_SHORTEST, _LONGEST = 24, 400  # characters
_END = re.compile(r"[.!?][\"'”’)\]]*\s+|[。！？]\s*")
_CLOCK = re.compile(
    r"\A[\[(]?(\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?"
    r"\d\d?:\d\d:\d\d([.,]\d+)?(Z| ?[+-]\d\d:?\d\d)?[\])]?\s*"
)


class Sentence(NamedTuple):
    path: str
    line: int
    text: str


def sentences(line: str) -> Iterator[tuple[int, int]]:
    """Starts and ends. Text added to the line can change only the last."""
    start = 0
    while start < len(line):
        if found := _END.search(line, start + _SHORTEST, start + _LONGEST):
            end = found.end()
        elif len(line) - start > _LONGEST:
            end = line.rfind(" ", start + _SHORTEST, start + _LONGEST) + 1 or start + _LONGEST
        else:
            end = len(line)
        yield start, end
        start = end


def words_of(sentence: str) -> str:
    """What to embed: a log's colours and clock only dilute it. Empty if it has no letter."""
    words = _CLOCK.sub("", TERMINAL_CODES.sub("", sentence).strip())
    return words if any(map(str.isalpha, words)) else ""
