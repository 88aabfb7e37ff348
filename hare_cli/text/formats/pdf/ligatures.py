"""Restores ligatures whose font doesn't say what they stand for, and which so come as control characters."""

import re

from ...language import english_words

_CONTROL = "\x03-\x08\x0b-\x1f"
_ANY_CONTROL = re.compile(f"[{_CONTROL}]")
_BROKEN_WORD = re.compile(f"(?<![A-Za-z{_CONTROL}])([A-Za-z]*+)([{_CONTROL}])([a-z]*+)(?![A-Z{_CONTROL}])")
_LIGATURES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft")
_IN_TEX = {"\x0b": "ff", "\x0c": "fi", "\r": "fl", "\x0e": "ffi", "\x0f": "ffl"}


def with_ligatures(text: str) -> str:
    """Replace each control character in a word with a ligature that makes an English word of it, if there is one."""
    if not _ANY_CONTROL.search(text):
        return text
    return re.sub("[\x0b\x0c\r]", " ", _BROKEN_WORD.sub(_restored, text))


def _restored(found: re.Match[str]) -> str:
    before, control, after = found.groups()
    if before or len(after) > 1:
        for ligature in filter(None, (_IN_TEX.get(control), *_LIGATURES)):
            if (before + ligature + after).lower() in english_words():
                return before + ligature + after
    return found[0]
