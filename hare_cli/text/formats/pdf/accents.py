"""Joins accents to their letters. TeX's default fonts have no accented letters, so it draws the two separately."""

import numpy as np
from numpy.typing import NDArray

from .characters import NOTHING, Characters, table_of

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
_IS_AN_ACCENT = table_of(_COMBINING)
_BATCH = 1000  # accents that are matched at once
_DOTTED = {0x131: ord("i"), 0x10: ord("i"), 0x237: ord("j")}  # An accent takes the place of the dot.
_REACH = 100  # An accent can be drawn up to a line's worth of characters away from its letter.


def join_accents(characters: Characters) -> NDArray[np.intp] | None:
    """Make each accent that is drawn on a letter a combining mark, in place.

    Return the order of the characters in which each mark follows its letter, or None if the page has no accents.
    """
    codes, boxes, joints, _ = characters
    accents = np.flatnonzero(_IS_AN_ACCENT.take(codes, mode="clip"))
    if not len(accents):
        return None
    batches = np.split(accents, range(_BATCH, len(accents), _BATCH))
    order = np.arange(len(codes), dtype=float)
    for accent, letter in [pair for batch in batches for pair in _with_letters(characters, batch)]:
        codes[letter] = _DOTTED.get(int(codes[letter]), codes[letter])
        codes[accent] = _COMBINING[int(codes[accent])]
        boxes[accent] = boxes[letter]
        order[accent] = letter + 0.5
        if accent + 1 < len(codes):
            joints[accent + 1] = max(joints[accent], joints[accent + 1])
        joints[accent] = NOTHING
    return np.argsort(order, kind="stable")


def _with_letters(characters: Characters, accents: NDArray[np.intp]) -> list[tuple[int, int]]:
    """Pair accents with the letters that they are drawn on. One that stands alone, as a backtick in code, has none."""
    left, bottom, right, top = characters.boxes.T
    near = (accents[:, None] + np.arange(-_REACH, _REACH)).clip(0, len(left) - 1)  # (accents, neighbours)
    width = (right[accents] - left[accents])[:, None]
    start = left[accents, None]
    rows, columns = np.nonzero((left[near] < start + 0.4 * width) & (start + 0.6 * width < right[near]))
    marks, bases = accents[rows], near[rows, columns]

    # An accent's box is as tall as its font, or in a bitmap font only covers its ink, just above the letter.
    rise = (bottom[marks] + top[marks] - bottom[bases] - top[bases]) / 2
    tallness = top[bases] - bottom[bases]
    level = np.flatnonzero((-0.7 * tallness < rise) & (rise < tallness) & (marks != bases))
    nearest_last = level[np.argsort(-abs(rise[level]), kind="stable")]
    pairs = zip(marks[nearest_last].tolist(), bases[nearest_last].tolist(), strict=True)
    return sorted({mark: base for mark, base in pairs if _is_a_letter(int(characters.codes[base]))}.items())


def _is_a_letter(code: int) -> bool:
    return (chr(code).isalpha() or code in _DOTTED) and code not in _COMBINING
