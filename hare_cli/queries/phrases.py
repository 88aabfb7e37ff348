"""Patterns for quoted text. They suit both the `regex` module and the store's filters, which use Rust's syntax."""

import re
from collections import defaultdict
from functools import cache
from itertools import chain

import regex

from hare_cli.system.terminal_codes import CONTROL
from hare_cli.words.folding import APOSTROPHES, CJK, SOFT_HYPHEN, SOUTHEAST_ASIAN, fold

_UNSPACED = CJK + SOUTHEAST_ASIAN
_OUTSIDE_WORDS = rf"[^\p{{L}}\p{{N}}\p{{M}}]|[{_UNSPACED}]"
_WORD_CHARACTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}{APOSTROPHES}]]"
_IN_A_WORD = regex.compile(f"(?V1){_WORD_CHARACTER}")
_PIECE = regex.compile(rf"(?V1){_WORD_CHARACTER}+|\s+|.", regex.DOTALL)  # a word, a run of space or another character
_TAKES_VOWEL_MARKS = re.compile("[\u05d0-\u05ea\u0621-\u064a]")
_VOWEL_MARKS = "[\u0591-\u05c7\u0640\u064b-\u065f\u0670]*"
_LIGATURES = {"ffi": "ﬃ", "ffl": "ﬄ", "ff": "ﬀ", "fi": "ﬁ", "fl": "ﬂ", "ss": "ß", "ae": "æ", "oe": "œ"}
_LETTER = re.compile("|".join([*_LIGATURES, "."]), re.IGNORECASE)
_ALIKE = (APOSTROPHES, f"-‐‑–{SOFT_HYPHEN}", '"“”')
_TURKISH_I = "iİıI"
_BLOCKS_WITH_ACCENTS = (range(0xC0, 0x700), range(0x1E00, 0x2000))  # Latin to Arabic; more Latin and Greek
_LONGEST_LOOSE = 300  # characters. A pattern for more, with every accent allowed, is too large to compile quickly.


def phrase_pattern(phrase: str, may_run_on: bool = False, may_go_on: bool = False) -> str:
    """Return a pattern whose group 1 is these very words, in any case and spacing, and not as part of longer ones.

    A letter that is typed bare matches it with any accent. With `may_run_on`, the pattern also matches a text that ends
    partway through the phrase. With `may_go_on`, its last word may be the start of a longer one.
    """
    # A loose pattern allows accents, ligatures and terminal colour codes. For a long phrase it compiles too slowly.
    is_loose = len(phrase) <= _LONGEST_LOOSE
    pieces = [_piece_pattern(piece, is_loose) for piece in _PIECE.findall(phrase)]
    if len(pieces) == 1:  # A soft hyphen can't be seen, so a dash alone doesn't ask for one.
        pieces[0] = pieces[0].replace(literal(SOFT_HYPHEN), "")
    first, *rest = pieces
    codes = f"(?:{CONTROL})*" if is_loose else ""
    or_the_end = "|$" if may_run_on else ""
    body = first + "".join(f"{codes}(?:{piece}{or_the_end})" for piece in rest)
    start = f"(?:^|{_OUTSIDE_WORDS}|{CONTROL})" if _IN_A_WORD.match(phrase[0]) else ""
    end = f"(?:$|{_OUTSIDE_WORDS})" if _IN_A_WORD.match(phrase[-1]) and not may_go_on else ""
    return f"{start}((?i:{body})){end}"


def literal(text: str) -> str:
    """Escape a text so that both the `regex` module and Rust match it as it is."""
    return "".join(map(_escaped, text))


def _piece_pattern(piece: str, is_loose: bool) -> str:
    """Return the pattern for a word, a run of space or another character. A loose one allows for typesetting."""
    if piece.isspace():
        return rf"\s(?:\s|{CONTROL})*" if is_loose else r"\s+"
    if not is_loose:
        return literal(piece)
    return f"{SOFT_HYPHEN}?".join(map(_letter_pattern, _LETTER.findall(piece)))


def _letter_pattern(letter: str) -> str:
    """Return the pattern for a letter however it is typeset, or for letters that may be set as a ligature."""
    if len(letter) > 1:
        apart = f"{SOFT_HYPHEN}?".join(map(_letter_pattern, letter))
        return f"(?:{apart}|{_LIGATURES.get(fold(letter), letter)})"
    same = next((group for group in _ALIKE if letter in group), letter)  # as with straight and curly quotes
    same += _accented_forms().get(letter.lower(), "")
    if letter in _TURKISH_I:
        same += _TURKISH_I
    return f"[{literal(same)}]" + (_VOWEL_MARKS if _TAKES_VOWEL_MARKS.match(letter) else "")


def _escaped(character: str) -> str:
    return character if character.isalpha() else f"\\U{ord(character):08x}"


@cache
def _accented_forms() -> dict[str, str]:
    """Map each bare letter to a string of its accented lower-case forms, such as "e" to "èéêë…"."""
    forms: dict[str, str] = defaultdict(str)
    for code_point in chain(*_BLOCKS_WITH_ACCENTS):
        letter = chr(code_point)
        if not letter.isalpha() or letter != letter.lower():
            continue
        bare = fold(letter)
        if bare != letter:
            forms[bare] += letter
    return dict(forms)
