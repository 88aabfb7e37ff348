"""Mends lines that are drawn over again: for a shadow, for false bold, or in pieces that fill one another's gaps."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .characters import BOTTOM, LEFT, LINE_END, NOTHING, RIGHT, SPACE, TOP, WORD_GAP, Characters

_DRIFT = 0.15  # A copy is at most this share of the type's size above or below its original.
_LONGEST_LINE = 1000  # characters, all of which are compared with one another
_HEBREW = 0x590  # The scripts from here to _PUNCTUATION run leftwards, or stack and reorder their signs.
_PUNCTUATION = 0x2000


def untangle(
    characters: Characters, sizes: NDArray[np.float64], is_upright: NDArray[np.bool_]
) -> NDArray[np.intp] | None:
    """Return the indexes of the characters that are no copies, in reading order, or None if nothing changes.

    The joints of a line whose order changes are set anew, in place.
    """
    _, boxes, joints, _ = characters
    left = boxes[:, LEFT]
    back = np.flatnonzero(2 * left[1:] < left[:-1] + boxes[:-1, RIGHT]) + 1
    # The characters of a ligature share one box, and so do a letter and its accent.
    back = back[(joints[back] != LINE_END) & (left[back] != left[back - 1]) & is_upright[back]]
    back = back[abs(boxes[back, BOTTOM] - boxes[back - 1, BOTTOM]) < _DRIFT * sizes[back]]
    if not len(back):
        return None
    starts = np.flatnonzero(joints == LINE_END)
    tangled = set((np.searchsorted(starts, back, "right") - 1).tolist())
    order = []
    for number, (start, end) in enumerate(pairwise([*starts.tolist(), len(joints)])):
        line = np.arange(start, end)
        if number in tangled and len(line) <= _LONGEST_LINE:
            line = _without_copies(characters, line, sizes[start])
            line = _from_left_to_right(characters, line, sizes[start])
        order.append(line)
    return np.concatenate(order)


def _without_copies(characters: Characters, line: NDArray[np.intp], size: float) -> NDArray[np.intp]:
    """Leave out each character that mostly covers an earlier one of the same kind and shape."""
    codes, boxes = characters.codes[line], characters.boxes[line]
    left, bottom, right, top = boxes.T
    shapes = np.stack([right - left, top - bottom], axis=1)
    # One glyph can stand for several characters, as the ligature ff does. They follow one another in one place.
    glyphs = np.cumsum(np.append(False, left[1:] != left[:-1]))
    earlier, later = np.nonzero((codes[:, None] == codes) & (glyphs[:, None] < glyphs))
    is_alike = (abs(shapes[later] - shapes[earlier]) < 0.01 * size).all(axis=1)
    is_level = abs(bottom[later] - bottom[earlier]) < _DRIFT * size
    is_a_copy = is_alike & is_level & (abs(left[later] - left[earlier]) < 0.5 * shapes[later, 0])
    copies, originals = later[is_a_copy], earlier[is_a_copy]
    # A lone letter that overlaps its twin at the same height is only tightly set.
    is_tight = len(set(codes[copies].tolist())) == 1 and (bottom[copies] == bottom[originals]).all()
    return line if is_tight or len(copies) == 1 else np.delete(line, copies)


def _from_left_to_right(characters: Characters, line: NDArray[np.intp], size: float) -> NDArray[np.intp]:
    """Sort a line's characters if they then stand side by side, unlike those of a formula or of clashing texts."""
    codes, boxes, joints, _ = characters
    ordered = line[np.argsort(boxes[line, LEFT], kind="stable")]
    if (ordered == line).all() or ((codes[line] >= _HEBREW) & (codes[line] < _PUNCTUATION)).any():
        return line
    before, after = boxes[ordered[:-1]], boxes[ordered[1:]]
    gaps = (after[:, LEFT] - before[:, RIGHT]) / size
    clashes = (gaps < -WORD_GAP) & (after[:, LEFT] != before[:, LEFT])
    if clashes.any() or boxes[line, BOTTOM].max() > boxes[line, TOP].min() - 0.4 * size:
        return line
    had_a_space = (np.diff(ordered) == 1) & (joints[ordered[1:]] == SPACE)
    joints[ordered[0]] = LINE_END
    joints[ordered[1:]] = np.where(had_a_space | (gaps > WORD_GAP), SPACE, NOTHING)
    return ordered
