"""What doesn't make a word another word: case, accents, vowel marks, ligatures and a terminal's colour codes."""

import re
import unicodedata

import regex

from hare_cli.system.terminal_codes import CONTROL, UNSEEN_MARK

# The second kind sets a window's title or makes a link.
TERMINAL_CODES = re.compile(rf"{CONTROL}|\x1b\][^\x07\x1b\s]*(?:\x07|\x1b\\)")
_UNSEEN_MARK = re.compile(UNSEEN_MARK)
SOFT_HYPHEN = "\u00ad"
INVISIBLE = f"{SOFT_HYPHEN}\u200c\u200d\u2060"  # with the joiners, which also sit inside words
APOSTROPHES = "'’‘ʼ"

_CJK_RANGES = [
    (0x3040, 0x30FF),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),
    (0x20000, 0x2FFFF),
]
# These scripts put no spaces between words. Both strings go inside a character class.
CJK = "".join(f"{chr(first)}-{chr(last)}" for first, last in _CJK_RANGES)
SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer

# Writers leave these marks out at will. Those of Indic scripts are vowels, and й is a letter of its own.
_OPTIONAL = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}\u0640])\p{Mn}+|(?<=е)\u0308"
    rf"|[\u0301\u0640\u093c\ufe00-\ufe0f {INVISIBLE}]"
)
_LETTERS = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
_LETTERS |= {"ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ٱ": "ا"}
_SAME_LETTERS = str.maketrans(_LETTERS)
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")


def fold(word: str) -> str:
    """Return a word in lower case, without its optional marks, and with ASCII digits."""
    if word.isascii():
        return word.lower()
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", word).casefold())
    composed = unicodedata.normalize("NFC", bare)
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), composed).translate(_SAME_LETTERS)


def has_codes(text: str) -> bool:
    """Say quickly whether a text may have a terminal's codes, or other unseen marks."""
    if "\x1b" in text or "\x0e" in text or "\x0f" in text or "#033" in text or "^[" in text:
        return True
    return not text.isascii() and _UNSEEN_MARK.search(text) is not None


def without_codes(text: str) -> str:
    return TERMINAL_CODES.sub("", text) if has_codes(text) else text
