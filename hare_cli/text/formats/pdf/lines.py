"""Makes lines of a page's characters. PDFium's spaces and line ends are checked against where the characters lie."""

import re
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .accents import join_accents
from .characters import (
    BOTTOM,
    GUESSED_SPACE,
    LEFT,
    LINE_END,
    NOTHING,
    RIGHT,
    SPACE,
    TOP,
    WIDE_GAP,
    WORD_GAP,
    Characters,
    characters_of,
    is_bold,
    share_a_baseline,
    type_of,
    upright,
)
from .layout import Cell, Line
from .overprint import untangle
from .vertical import DOWNWARDS, correct_vertical_joints, runs_downwards

# These are shares of the type's size.
_TOUCHING = 0.04
_WIDE_GAP = 0.9
_RETURN = 8  # A jump so far to the left, and downwards, starts a line.

_LONGEST_BOLD_HEADING = 100
_END_OF_ALPHABETS = 0x530  # Latin, Greek and Cyrillic lie below. Other scripts' gaps needn't be those between words.
# In these, a line end stands for the step up to a mark, or down from it. 1990.⁴ must not become 1990.4 either.
_BEFORE_A_MARK = re.compile(r"\d[.,]?\n(?!st|nd|rd|th|er|re|[eè]me|[eo]\b)\w|[^\W\d]{3}\n\w")
_AFTER_A_MARK = re.compile(r"\w\n(\d|[A-Z][a-z])|\d\n[^\W\d]{2}")
_JOINT_CODES = np.array([0, *map(ord, "  \t\n")], np.uint32)


def lines_of(page: Any, text_page: Any) -> tuple[list[Line], float, float]:
    """Return a page's lines in the order in which they are drawn, and the heights of its bottom and top edges."""
    characters = characters_of(page, text_page)
    if not len(characters.codes):
        return [], 0, 0
    sizes, turns, is_slanting = _type_of_each(characters, text_page)
    is_vertical = runs_downwards(characters)
    if is_vertical is not None:
        turns[is_vertical] = DOWNWARDS
    for turn in np.unique(turns[turns > 0]).tolist():
        characters.boxes[turns == turn] = upright(characters.boxes[turns == turn], turn)
    usual_turns = int(np.bincount(turns).argmax())
    edges = upright(np.array([page.get_bbox()], np.float32), usual_turns)[0].tolist()
    is_upright = (turns == usual_turns) & ~is_slanting

    order = join_accents(characters)
    if order is not None:
        characters, sizes, turns, is_upright = characters.taken(order), sizes[order], turns[order], is_upright[order]
    order = untangle(characters, sizes, is_upright)
    if order is not None:
        characters, sizes, turns, is_upright = characters.taken(order), sizes[order], turns[order], is_upright[order]
    _correct_joints(characters, sizes, turns)
    _set_marks_apart(characters, text_page)
    if is_vertical is not None:
        correct_vertical_joints(characters, sizes, turns == DOWNWARDS)
    return _as_lines(characters, sizes, is_upright, text_page), edges[BOTTOM], edges[TOP]


def _spans(is_a_start: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the start and the length of each run of characters, given which characters start one."""
    starts = np.flatnonzero(is_a_start)
    return starts, np.diff(starts, append=len(is_a_start))


def _type_of_each(
    characters: Characters, text_page: Any
) -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.bool_]]:
    """Return each character's type size, quarter turns and slant, which are those of a typical one in its line."""
    is_a_start = characters.joints == LINE_END
    starts, lengths = _spans(is_a_start)
    # The longer side is the font's height, whichever way the line runs.
    boxes = characters.boxes
    sides = np.maximum(boxes[:, RIGHT] - boxes[:, LEFT], boxes[:, TOP] - boxes[:, BOTTOM]).clip(0)
    by_side = np.argsort(np.cumsum(is_a_start) * (float(sides.max()) + 1) + sides, kind="stable")  # within each line
    typical = by_side[starts + lengths // 2]
    types = [type_of(text_page, index) for index in characters.indexes[typical].tolist()]
    stated, turns, slants = map(np.array, zip(*types, strict=True))
    # A bitmap font's stated size has nothing to do with what it draws, so its taller letters are measured instead.
    is_credible = (stated > 0.4 * sides[typical]) & (stated < 2.5 * sides[typical])
    sizes = np.where(is_credible, stated, 1.4 * sides[by_side[starts + lengths * 7 // 8]])
    return np.repeat(sizes.clip(0.1), lengths), np.repeat(turns, lengths), np.repeat(slants, lengths)


def _correct_joints(characters: Characters, sizes: NDArray[np.float64], turns: NDArray[np.intp]) -> None:
    """Add the spaces that PDFium missed, take out those and the line ends that it imagined, and mark wide gaps."""
    before, after = characters.boxes[:-1], characters.boxes[1:]
    joints = characters.joints[1:]
    size = np.maximum(sizes[:-1], sizes[1:])
    gaps = (after[:, LEFT] - before[:, RIGHT]) / size
    distances = np.maximum(gaps, (before[:, LEFT] - after[:, RIGHT]) / size)  # in either direction of writing
    overlaps = np.minimum(before[:, TOP], after[:, TOP]) - np.maximum(before[:, BOTTOM], after[:, BOTTOM])
    tallness = characters.boxes[:, TOP] - characters.boxes[:, BOTTOM]
    is_level = (overlaps > 0.4 * np.minimum(tallness[:-1], tallness[1:])) & (turns[:-1] == turns[1:])
    is_alphabetic = np.minimum(characters.codes[:-1], characters.codes[1:]) < _END_OF_ALPHABETS

    # PDFium ends the line at a raised or lowered character, and in sideways text wherever the font changes.
    joints[(joints == LINE_END) & is_level & (gaps > -2 * WORD_GAP) & (gaps < _WIDE_GAP)] = GUESSED_SPACE
    joints[(joints == GUESSED_SPACE) & is_level & (gaps > -2 * WORD_GAP) & (gaps < _TOUCHING)] = NOTHING
    # In letter-spaced type, all of a word's gaps are wide. A space must stand out from the gaps beside it.
    inner_gaps = np.pad(np.where(joints == NOTHING, gaps, np.inf), 1, constant_values=np.inf)
    spacing = np.minimum(inner_gaps[:-2], inner_gaps[2:]).clip(0)
    spacing[np.isinf(spacing)] = 0
    is_apart = (gaps > spacing + WORD_GAP) | (overlaps < -0.6 * size)
    joints[(joints == NOTHING) & is_apart & is_alphabetic] = SPACE
    joints[(joints != LINE_END) & (joints != NOTHING) & (distances > _WIDE_GAP)] = WIDE_GAP
    # PDFium runs lines together where those of two columns are drawn in turn, and each overlaps the last in height.
    drops = (before[:, BOTTOM] - after[:, BOTTOM]) / size
    joints[(gaps < -_RETURN) & (drops > 0.15)] = LINE_END


def _set_marks_apart(characters: Characters, text_page: Any) -> None:
    """Put a space between a small raised mark, such as a footnote's, and the number or the word that it touches.

    The 2 of m² stays, since one or two letters are a unit or a variable, and so does the ending of an ordinal.
    """
    _, boxes, joints, indexes = characters
    tallness = boxes[:, TOP] - boxes[:, BOTTOM]
    rise = np.diff(boxes[:, BOTTOM])
    touches = joints[1:] == NOTHING
    goes_up = (tallness[1:] < 0.9 * tallness[:-1]) & (rise > 0.25 * tallness[:-1])
    comes_down = (tallness[:-1] < 0.9 * tallness[1:]) & (-rise > 0.25 * tallness[1:])
    for at in (np.flatnonzero(touches & (goes_up | comes_down)) + 1).tolist():
        pattern = _BEFORE_A_MARK if goes_up[at - 1] else _AFTER_A_MARK
        if not pattern.search(_spelling(characters, at - 3, at) + "\n" + _spelling(characters, at, at + 3)):
            continue
        if not share_a_baseline(text_page, int(indexes[at - 1]), int(indexes[at]), float(tallness[at])):
            joints[at] = SPACE


def _spelling(characters: Characters, start: int, end: int) -> str:
    """Return some characters as text, with a space for any kind of gap between them."""
    wanted = slice(max(0, start), end)
    pairs = zip(characters.joints[wanted].tolist(), characters.codes[wanted].tolist(), strict=True)
    return "".join(chr(code) if joint == NOTHING else f" {chr(code)}" for joint, code in pairs)


def _as_lines(
    characters: Characters, sizes: NDArray[np.float64], is_upright: NDArray[np.bool_], text_page: Any
) -> list[Line]:
    codes, boxes, joints, indexes = characters
    joints[0] = LINE_END
    written = np.stack([_JOINT_CODES[joints], codes], axis=1).ravel()[1:]
    text = written[written != 0].tobytes().decode("utf-32-le", "surrogatepass")
    # A character beyond U+FFFF comes in two halves, which this joins.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    cell_starts = np.flatnonzero(joints >= WIDE_GAP)
    lefts = np.minimum.reduceat(boxes[:, LEFT], cell_starts).tolist()
    rights = np.maximum.reduceat(boxes[:, RIGHT], cell_starts).tolist()
    firsts = indexes[cell_starts].tolist()
    lasts = [*indexes[cell_starts[1:] - 1].tolist(), int(indexes[-1])]
    cells = map(Cell, text.replace("\n", "\t").split("\t"), lefts, rights, firsts, lasts)

    starts, lengths = _spans(joints == LINE_END)
    heights = np.add.reduceat(boxes[:, BOTTOM] + boxes[:, TOP], starts) / (2 * lengths)
    line_sizes = np.add.reduceat(sizes, starts) / lengths
    lines = []
    bold = False
    for line, height, size, runs_as_usual in zip(
        text.split("\n"), heights.tolist(), line_sizes.tolist(), is_upright[starts].tolist(), strict=True
    ):
        own_cells = tuple(islice(cells, line.count("\t") + 1))
        bold = _is_a_bold_line(line, own_cells, bold, text_page)
        lines.append(Line(line.replace("\t", " "), own_cells, height, size, bold, runs_as_usual))
    return lines


def _is_a_bold_line(text: str, cells: tuple[Cell, ...], follows_bold: bool, text_page: Any) -> bool:
    may_be_a_heading = len(text) <= _LONGEST_BOLD_HEADING and (follows_bold or not text[0].islower())
    return may_be_a_heading and is_bold(text_page, cells[0].first) and is_bold(text_page, cells[-1].last)


def with_own_type(lines: list[Line], drawn: list[Line], text_page: Any) -> list[Line]:
    """Look up the type of each line that is one column's share of a `drawn` line, and so has that of the whole row."""
    whole = set(map(id, drawn))
    measured: list[Line] = []
    for line in lines:
        if id(line) in whole:
            measured.append(line)
            continue
        size = type_of(text_page, line.cells[-1].last).size
        if abs(size - line.size) > 0.05 * size:  # A bullet or a footnote's mark at one end doesn't decide.
            size = sorted([size, line.size, type_of(text_page, line.cells[0].first).size])[1]
        bold = _is_a_bold_line(line.text, line.cells, bool(measured) and measured[-1].is_bold, text_page)
        is_credible = 0.4 * line.size < size < 2.5 * line.size
        measured.append(line._replace(size=size if is_credible else line.size, is_bold=bold))
    return measured
