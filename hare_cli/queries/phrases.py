"""Patterns for quoted text. They suit both the `regex` module and the store's filters, which use Rust's syntax."""

import re
from collections import defaultdict
from functools import cache

import regex

from hare_cli.words.folding import APOSTROPHES, CJK, SOFT_HYPHEN, SOUTHEAST_ASIAN, fold

_COLOUR_CODE = r"(?:\x1b|#033|\^\[)\[[0-9:;?]*[A-Za-z]"
_UNSPACED = CJK + SOUTHEAST_ASIAN
_OUTSIDE_WORDS = rf"[^\p{{L}}\p{{N}}\p{{M}}]|[{_UNSPACED}]"
_IN_A_WORD = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}{APOSTROPHES}]]")
_UNIT = regex.compile(rf"(?V1)(?:{_IN_A_WORD.pattern[5:]})+|\s+|.", regex.DOTALL)
_TAKES_VOWEL_MARKS = re.compile("[\u05d0-\u05ea\u0621-\u064a]")
_VOWEL_MARKS = "[\u0591-\u05c7\u0640\u064b-\u065f\u0670]*"
_LIGATURES = {"ffi": "ﬃ", "ffl": "ﬄ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "ss": "ß", "ae": "æ", "oe": "œ"}
_LETTER = re.compile("|".join([*_LIGATURES, "."]), re.IGNORECASE)
_ALIKE = (APOSTROPHES, f"-‐‑–{SOFT_HYPHEN}", '"“”')
_TURKISH_I = "iİıI"
_LONGEST_LOOSE = 300  # characters. A pattern for more, with every accent allowed, is too large to compile quickly.


def phrase_pattern(phrase: str, may_run_on: bool = False) -> str:
    """Gives a pattern whose group 1 is these very words, in any case and spacing, and not as part of longer ones.

    A letter that is typed bare matches it with any accent. With `may_run_on`, so does a text that ends partway through.
    """
    is_loose = len(phrase) <= _LONGEST_LOOSE
    first, *rest = (_unit(unit, is_loose) for unit in _UNIT.findall(phrase))
    codes = f"(?:{_COLOUR_CODE})*" if is_loose else ""
    or_the_end = "|$" if may_run_on else ""
    body = first + "".join(f"{codes}(?:{unit}{or_the_end})" for unit in rest)
    start = f"(?:^|{_OUTSIDE_WORDS}|{_COLOUR_CODE})" if _IN_A_WORD.match(phrase[0]) else ""
    end = f"(?:$|{_OUTSIDE_WORDS})" if _IN_A_WORD.match(phrase[-1]) else ""
    return f"{start}((?i:{body})){end}"


def literal(text: str) -> str:
    """Escapes a text in a way that both syntaxes take."""
    return "".join(map(_escaped, text))


def _unit(unit: str, is_loose: bool) -> str:
    """Gives the pattern for one word, one stretch of space or one other character."""
    if unit.isspace():
        return r"\s+"
    return f"{SOFT_HYPHEN}?".join(map(_letter, _LETTER.findall(unit))) if is_loose else literal(unit)


def _letter(letter: str) -> str:
    """Gives the pattern for a letter however it is typeset, or for letters that may be set as a ligature."""
    if len(letter) > 1:
        apart = f"{SOFT_HYPHEN}?".join(map(_letter, letter))
        return f"(?:{apart}|{_LIGATURES.get(fold(letter), letter)})"
    same = next((group for group in _ALIKE if letter in group), letter) + _accented().get(letter.lower(), "")
    if letter in _TURKISH_I:
        same += _TURKISH_I
    return f"[{literal(same)}]" + (_VOWEL_MARKS if _TAKES_VOWEL_MARKS.match(letter) else "")


def _escaped(character: str) -> str:
    return character if character.isalpha() else f"\\U{ord(character):08x}"


@cache
def _accented() -> dict[str, str]:
    """Gives, for each bare letter, the accented ones that fold to it."""
    found: dict[str, str] = defaultdict(str)
    for letter in map(chr, (*range(0xC0, 0x700), *range(0x1E00, 0x2000))):
        if letter.isalpha() and letter == letter.lower() != fold(letter):
            found[fold(letter)] += letter
    return dict(found)
