"""Mends words that are broken at a line's end. The hyphen may be dropped (ware-house) or kept (third-party)."""

import re
from collections.abc import Container, Sequence

from hare_cli.words.folding import SOFT_HYPHEN

from ..language import english_words

AT_A_LINES_END = "\x02"  # This stands for a hyphen and the line end after it.
_FINAL_HYPHEN = re.compile(r"[-\xad\u2010](?<=[^\W\d_].)\n(?=[^\W_])")
_HALF = re.compile(r"[\w-]+")
_LONGEST_HALF = 100
_WORD = re.compile(r"\w+(?:-\w+)*")


def marked(text: str) -> str:
    """Mark each hyphen that ends a line inside a word, for `mended` to decide on."""
    return _FINAL_HYPHEN.sub(AT_A_LINES_END, text)


def mended(pages: Sequence[str]) -> list[str]:
    """Join the words that are broken at lines' ends. The document's own spelling decides how, and then a word list."""
    if not any(AT_A_LINES_END in page for page in pages):
        return list(pages)
    used = set(_WORD.findall(" ".join({word for page in pages for word in page.lower().split()})))
    return [_mended_page(page, used) for page in pages]


def _mended_page(page: str, used: Container[str]) -> str:
    first, *rest = page.split(AT_A_LINES_END)
    pieces = [first]
    for piece in map(str.lstrip, rest):
        backwards = pieces[-1][-_LONGEST_HALF:][::-1]
        pieces += [_joint(_first_word(backwards)[::-1], _first_word(piece), used), piece]
    return "".join(pieces)


def _first_word(text: str) -> str:
    found = _HALF.match(text)
    return found[0] if found else ""


def _joint(before: str, after: str, used: Container[str]) -> str:
    """Return what goes between the halves of a word that was broken at a line's end: a hyphen or nothing.

    `used` has the document's words, in lower case. If neither they nor the word list decide, return a soft hyphen, so
    that the word is found both whole and by its halves.
    """
    left = before.lower().rpartition("-")[2]
    right = after.lower().partition("-")[0]
    if f"{before}-{after}".lower() in used or not (left[-1:].isalpha() and right[:1].isalpha()):
        return "-"
    if (before + after).lower() in used:
        return ""
    if after[0].isupper() != before[-1].isupper():
        return "-"
    if left + right in english_words():
        return ""
    if "-" in before + after or all(len(half) > 2 and half in english_words() for half in (left, right)):
        return "-"
    return SOFT_HYPHEN
