"""Finds Chinese, Japanese and Korean text that is written downwards, in characters that are themselves upright."""

import numpy as np
from numpy.typing import NDArray

from .characters import BOTTOM, LEFT, LINE_END, NOTHING, RIGHT, TOP, Characters

DOWNWARDS = 3  # quarter turns
FIRST_EAST_ASIAN = 0x2E80
LAST_EAST_ASIAN = 0xD7A3
_LONGEST_STEP = 1.4  # from one character of a column to the next, as a share of a character's height
_PUNCTUATION = [*range(0x3001, 0x3020), 0xFF01, 0xFF08, 0xFF09, 0xFF0C, 0xFF0E, 0xFF1A, 0xFF1B, 0xFF1F]


def runs_downwards(characters: Characters) -> NDArray[np.bool_] | None:
    """Say which characters are in vertical lines, or return None if none are.

    Such a line is a run of characters that each lie right under the last, with three East Asian ones in a row.
    """
    codes, boxes, _, _ = characters
    is_east_asian = (codes >= FIRST_EAST_ASIAN) & (codes <= LAST_EAST_ASIAN)
    if np.count_nonzero(is_east_asian) < 3:
        return None
    before, after = boxes[:-1], boxes[1:]
    widths = boxes[:, RIGHT] - boxes[:, LEFT]
    heights = boxes[:, TOP] - boxes[:, BOTTOM]
    tallness = np.maximum(heights[:-1], heights[1:])
    overlaps = np.minimum(before[:, RIGHT], after[:, RIGHT]) - np.maximum(before[:, LEFT], after[:, LEFT])
    drops = (before[:, TOP] + before[:, BOTTOM] - after[:, TOP] - after[:, BOTTOM]) / 2
    is_under = (overlaps > 0.5 * np.minimum(widths[:-1], widths[1:])) & (drops > 0.3 * tallness)
    is_stacked = is_under & (drops < _LONGEST_STEP * tallness) & is_east_asian[:-1] & is_east_asian[1:]
    proofs = np.flatnonzero(is_stacked[:-1] & is_stacked[1:])
    if not len(proofs):
        return None
    runs = np.cumsum(np.append(False, ~is_under))
    is_vertical = np.isin(runs, runs[proofs])
    # On a page that is mostly vertical, so are the short lines, and all else that has no neighbour at its side.
    if 2 * np.count_nonzero(is_vertical) > len(codes):
        is_beside = (abs(drops) < 0.3 * tallness) & (abs(after[:, LEFT] - before[:, RIGHT]) < 0.4 * tallness)
        is_vertical |= ~(np.append(is_beside, False) | np.append(False, is_beside))
    return is_vertical


def correct_vertical_joints(characters: Characters, sizes: NDArray[np.float64], is_vertical: NDArray[np.bool_]) -> None:
    """End a vertical line only where its column does, and close the gaps at its punctuation, which is set off centre.

    The boxes have been turned, so that these lines run rightwards.
    """
    codes, boxes, joints, _ = characters
    before, after = boxes[:-1], boxes[1:]
    steps = (after[:, LEFT] - before[:, LEFT]) / sizes[1:]
    is_in_column = np.minimum(before[:, TOP], after[:, TOP]) > np.maximum(before[:, BOTTOM], after[:, BOTTOM])
    are_vertical = is_vertical[:-1] & is_vertical[1:]
    are_wide = np.minimum(codes[:-1], codes[1:]) >= FIRST_EAST_ASIAN
    is_punctuation = np.isin(codes, _PUNCTUATION)
    reach = np.where(is_punctuation[:-1] | is_punctuation[1:], _LONGEST_STEP + 1, _LONGEST_STEP)
    joints[1:][are_vertical & are_wide & is_in_column & (abs(steps) < reach)] = NOTHING
    joints[1:][are_vertical & (steps < -reach)] = LINE_END
