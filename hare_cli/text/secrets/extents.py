"""Finds where a value ends, given where it starts."""

import re
from typing import NamedTuple

from hare_cli.types import Span

from .prose import has_function_word, is_a_description, is_a_remark, is_inflected, is_surely_a_description
from .shapes import is_like_a_password, is_placeholder, is_plainly_code
from .values import MASK, REACH

_OPENING_QUOTE = re.compile(r"""[bru@LN]?(\\{0,7}+(?:"{3}|'{3}|["'`])|&quot;)|([「『])""")
_LONGEST_QUOTED = 8000
_WORD = re.compile(r"[^\s\x1b，。、；（]*+")
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}
# What ends a field before its line ends: a comment, a remark, a table's next cell, or another label.
# One word with a digit in brackets, as in "Summer (2024)", is no remark.
_END_OF_FIELD = re.compile(
    r"\s(?:#|//|--?|–|—|\||<-|←)\s|\s\((?![^\s()\d]*+\d[^\s()]*+\))|\t|\s{3}|\x1b|</|<br|\s\|\Z"
    r"|(?:[,;](?:\s[\w-]{1,30}+){0,2}?|\s(?i:old|new|current|confirm|admin|root|guest|wi-?fi))?\s[\w-]{1,30}+(?::\s|=)"
)


class Quoted(NamedTuple):
    """The span inside a pair of quotes. If no closing quote was found, it runs as far as one was looked for."""

    start: int
    end: int
    is_closed: bool


def quoted_at(line: str, at: int) -> Quoted | None:
    """Return the span inside the quotes that open at offset `at`, or None if no quote opens there.

    A quote doesn't close the string if it is escaped or doubled, or if a letter or a digit follows it.
    """
    opening = _OPENING_QUOTE.match(line, at)
    if not opening:
        return None
    quote = opening[1] or {"「": "」", "『": "』"}[opening[2]]
    start = opening.end()
    end = line.find(quote, start, start + _LONGEST_QUOTED)
    while end >= 0:
        after = end + len(quote)
        is_escaped = line.endswith("\\", start, end) and not line.endswith("\\\\", start, end)
        if end > start and line.startswith(quote, after):  # SQL and YAML double a quote to escape it.
            after += len(quote)
        elif end == start or not (is_escaped or re.match(r"[A-Za-z0-9]", line[after : after + 1])):
            return Quoted(start, end, True)
        end = line.find(quote, after, start + _LONGEST_QUOTED)
    return Quoted(start, min(len(line), start + _LONGEST_QUOTED), False)


def word_at(line: str, at: int) -> str:
    """Return the word that starts at offset `at`, cut off at a length that is enough to judge it by."""
    return _word_between(line, at, at + REACH // 2)


def end_of_word(line: str, at: int, value: str) -> int:
    """Return the offset at which `value`, which starts at `at`, ends in the line.

    `word_at` cuts very long words off. If the value is that long, return the end of the whole word.
    """
    if len(value) < REACH // 2 - 8:
        return at + len(value)
    return at + len(_word_between(line, at, len(line)))


def _word_between(line: str, start: int, end: int) -> str:
    """Return the characters from `start` to the next space or other word break, stopping at `end` at the latest."""
    found = _WORD.match(line, start, end)
    return found[0] if found else ""


def trimmed(word: str) -> str:
    """Strip from the end of a word the punctuation that belongs to the text around it.

    A closing bracket stays if the word also opens it: "abc(1))," gives "abc(1)".
    """
    if word.endswith("..."):
        return word
    while word:
        last = word[-1]
        closes_outer = last in _BRACKETS and word.count(last) > word.count(_BRACKETS[last])
        if last not in ",;.:\"'`\\|" and not closes_outer:
            break
        word = word[:-1]
    return word


def field_at(line: str, at: int, is_sure: bool = False) -> Span | None:
    """Return the span of the secret in the field that starts at offset `at`, or None if the field holds none.

    A field runs to the end of its line, or to a comment, a table's next cell or another label. The secret is the whole
    field, or only its first word if a remark follows that. `is_sure` says that the field's label leaves no doubt, and
    then fewer phrases pass for a mere description of the secret.
    """
    text = line[at : at + REACH // 2]
    following = _END_OF_FIELD.search(text)
    text = text[: following.start() if following else None].rstrip()
    words = text.split()
    if not words or words[0].startswith(MASK) or is_placeholder(text):
        return None
    first_word = trimmed(words[0])
    is_a_link = re.match(r"\[[^\]]*\]\(", text)
    if is_placeholder(first_word) or is_plainly_code(first_word) or is_a_link:
        return None
    if len(words) == 1:
        return at, end_of_word(line, at, text if text[-1] not in ",;." else first_word)
    # A mask shortens a field, which must not make a passphrase of what was too long for one.
    is_described = MASK in text or is_a_description(words)
    if is_like_a_password(first_word):
        is_only_first_word = (
            is_described or has_function_word(words[1:]) or first_word != words[0] or len(first_word) >= 10
        )
        return at, at + len(first_word if is_only_first_word else text)
    if not is_described:
        return at, at + len(text)
    stands_apart = first_word != words[0] or words[1] in ("and", "but", "so", "then") or words[1][0] == "#"
    starts_a_remark = is_a_remark(first_word) or is_inflected(first_word) or is_a_description([first_word])
    if stands_apart and first_word.islower() and not starts_a_remark:
        return at, at + len(first_word)  # As in "sunflower, but ask the manager".
    if is_sure and MASK not in text and not is_surely_a_description(words):
        return at, at + len(text)
    return None
