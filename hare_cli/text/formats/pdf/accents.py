"""Joins accents to their letters. TeX's default fonts have no accented letters, so it draws the two separately."""

import numpy as np

from .characters import BOTTOM, LEFT, NOTHING, RIGHT, TOP, Characters

# The control characters are where TeX's bitmap fonts, which don't say what they draw, have their accents.
_COMBINING = {
    ord(alone): combining
    for accents, combining in {
        "`ˋ\x12": 0x300,
        "´ˊ\x13": 0x301,
        "^ˆ": 0x302,
        "~˜": 0x303,
        "¯ˉ\x16": 0x304,
        "˘\x15": 0x306,
        "˙": 0x307,
        "¨\x7f": 0x308,
        "˚\x17": 0x30A,
        "˝": 0x30B,
        "ˇ\x14": 0x30C,
        "¸\x18": 0x327,
        "˛": 0x328,
    }.items()
    for alone in accents
}
_DOTTED = {0x131: ord("i"), 0x10: ord("i"), 0x237: ord("j")}  # An accent takes the place of the dot.
_REACH = 100  # An accent can be drawn up to a line's worth of characters away from its letter.


def with_accents_joined(characters: Characters) -> Characters:
    """Make each accent that is drawn on a letter a combining mark after it. The arrays given are changed too."""
    codes, boxes, joints, _ = characters
    accents = np.flatnonzero(np.isin(codes, list(_COMBINING))).tolist()
    if not accents:
        return characters
    order = np.arange(len(codes), dtype=float)
    letters = {accent: _letter_under(characters, accent) for accent in accents}
    for accent, letter in letters.items():
        if letter is None:
            continue
        codes[letter] = _DOTTED.get(int(codes[letter]), codes[letter])
        codes[accent] = _COMBINING[int(codes[accent])]
        boxes[accent] = boxes[letter]
        order[accent] = letter + 0.5
        if accent + 1 < len(codes):
            joints[accent + 1] = max(joints[accent], joints[accent + 1])
        joints[accent] = NOTHING
    return characters.taken(np.argsort(order, kind="stable"))


def _letter_under(characters: Characters, accent: int) -> int | None:
    """Return the letter that an accent is drawn on, or None if it stands alone, as a backtick in code does."""
    left, bottom, right, top = characters.boxes[accent].tolist()
    first = max(0, accent - _REACH)
    near = characters.boxes[first : accent + _REACH]
    middle = (left + right) / 2
    slack = (right - left) / 10
    is_in_line = (near[:, LEFT] + slack < middle) & (middle < near[:, RIGHT] - slack)
    # An accent's box is as tall as its font, or in a bitmap font only covers its ink, just above the letter.
    rise = (bottom + top - near[:, BOTTOM] - near[:, TOP]) / 2
    tallness = near[:, TOP] - near[:, BOTTOM]
    is_level = (-0.7 * tallness < rise) & (rise < tallness)
    found = [at for at in np.flatnonzero(is_in_line & is_level).tolist() if _is_a_letter(characters.codes[first + at])]
    return first + min(found, key=lambda at: abs(rise[at])) if found else None


def _is_a_letter(code: int) -> bool:
    return (chr(code).isalpha() or code in _DOTTED) and code not in _COMBINING
