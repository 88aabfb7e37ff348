"""Gets the characters of a PDF's page from PDFium, with their boxes, as arrays."""

import ctypes
import math
import re
from collections import deque
from collections.abc import Collection
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from numpy.typing import NDArray

# What stands before a character, from the least to the most. PDFium guesses spaces and line ends from the positions.
NOTHING, GUESSED_SPACE, SPACE, WIDE_GAP, LINE_END = range(5)
LEFT, BOTTOM, RIGHT, TOP = range(4)
WORD_GAP = 0.14  # A wider gap than this share of the type's size is a space.


def table_of(codes: Collection[int]) -> NDArray[np.bool_]:
    """Return a table in which `take(..., mode="clip")` looks up whether characters are among these."""
    table = np.zeros(max(codes) + 2, bool)
    table[list(codes)] = True
    return table


# Other control characters may be a font's ligatures or accents.
_IS_BLANK = table_of([0, *b"\t\n\r", *(code for code in range(0x20, 0x3001) if chr(code).isspace())])
_IS_A_FINAL_HYPHEN = table_of([0x02, 0xFFFE])  # PDFium gives one of these for a hyphen and the line end after it.
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi\b|(cm|sf|ec)(ss)?bx|cmb\d|lin\w+[ot]b\b")

# This is called for every character. It takes two thirds of the time if ctypes has no arguments to check or convert, so
# it declares no types, and writes through pointers that are made once. Like PDFium itself, this suits only one thread.
_get_box = ctypes.PYFUNCTYPE(ctypes.c_int)(ctypes.cast(pdfium.FPDFText_GetLooseCharBox, ctypes.c_void_p).value or 0)
_get_box.argtypes = None  # type: ignore[assignment]
_BATCH = (ctypes.c_float * 4 * 2048)()
_POINTERS = [ctypes.byref(box) for box in _BATCH]


class Characters(NamedTuple):
    """A page's characters other than blanks, in the order in which they are drawn."""

    codes: NDArray[np.uint32]
    boxes: NDArray[np.float32]  # (characters, 4). Most are as wide as the pen moves, and as tall as the font.
    joints: NDArray[np.uint8]  # what stands before each
    indexes: NDArray[np.intp]  # by which PDFium knows them

    def taken(self, which: NDArray[Any]) -> "Characters":
        return Characters(self.codes[which], self.boxes[which], self.joints[which], self.indexes[which])


class Type(NamedTuple):
    size: float  # in points, as the file states it
    turns: int  # how many quarter turns its line is from level, anticlockwise
    is_slanting: bool  # Its line runs at an angle, as a stamp or a watermark does.


def characters_of(page: Any, text_page: Any) -> Characters:
    """Return the characters that lie on the page. The first has a line end before it."""
    count = max(0, text_page.count_chars())
    codes = _codes(text_page, count)
    boxes = _boxes(text_page, count)
    left, bottom, right, top = boxes.T
    edges = page.get_bbox()
    is_on_page = (left <= edges[RIGHT]) & (right >= edges[LEFT]) & (bottom <= edges[TOP]) & (top >= edges[BOTTOM])
    is_blank = _IS_BLANK.take(codes, mode="clip")
    # TeX's bitmap fonts have the ligature fl at the code of a carriage return.
    is_blank[:-1] &= ~((codes[:-1] == ord("\r")) & (codes[1:] >= ord("a")) & (codes[1:] <= ord("z")))
    indexes = np.flatnonzero(is_on_page & ~is_blank)

    # Whatever is left out after a character decides the joint before the next. PDFium's own spaces have no size.
    has_size = (left != right) | (bottom != top)
    after = np.where(has_size, SPACE, GUESSED_SPACE).astype(np.uint8)
    after[indexes] = NOTHING
    is_final_hyphen = _IS_A_FINAL_HYPHEN.take(codes, mode="clip")
    after[is_final_hyphen | (codes == ord("\n"))] = LINE_END
    codes[is_final_hyphen] = ord("-")
    joints = np.full(len(indexes), LINE_END, np.uint8)
    joints[1:] = np.maximum.reduceat(after, indexes)[:-1]
    return Characters(codes[indexes], boxes[indexes], joints, indexes)


def _codes(text_page: Any, count: int) -> NDArray[np.uint32]:
    """Return the code of each character. They are asked for one by one only if the page's text leaves some out."""
    units = np.zeros(2 * count + 1, np.uint16)
    length = pdfium.FPDFText_GetText(text_page, 0, count, units.ctypes.data_as(ctypes.POINTER(ctypes.c_ushort))) - 1
    if length == count:
        return units[:count].astype(np.uint32)
    codes = np.fromiter(map(pdfium.FPDFText_GetUnicode, repeat(text_page.raw), range(count)), np.uint32, count)
    codes[codes > 0x10FFFF] = 0xFFFD
    return codes


def _boxes(text_page: Any, count: int) -> NDArray[np.float32]:
    boxes = np.zeros((count, 4), np.float32)
    handle = ctypes.byref(text_page.raw.contents)
    batch = np.ctypeslib.as_array(_BATCH)
    for start in range(0, count, len(batch)):
        end = min(count, start + len(batch))
        batch.fill(0)
        deque(map(_get_box, repeat(handle), range(start, end), _POINTERS), maxlen=0)
        boxes[start:end] = batch[: end - start]
    # PDFium's order is left, top, right, bottom. The bounds keep a damaged file's numbers from overflowing later.
    return np.nan_to_num(boxes[:, [0, 3, 2, 1]]).clip(-1e7, 1e7)


def type_of(text_page: Any, index: int) -> Type:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text_page.raw, index, matrix)
    size = pdfium.FPDFText_GetFontSize(text_page.raw, index)
    across, up = (matrix.a, matrix.b) if size >= 0 else (-matrix.a, -matrix.b)
    reaches = [across, up, -across, -up]  # rightwards, and after each quarter turn
    turns = reaches.index(max(reaches))
    return Type(abs(size) * math.hypot(matrix.c, matrix.d), turns, min(abs(across), abs(up)) > 0.17 * max(reaches))


def share_a_baseline(text_page: Any, one: int, other: int, size: float) -> bool:
    """Say whether two neighbouring characters stand on one line. Boxes that only cover the ink can't tell."""
    x, y, other_x, other_y = (ctypes.c_double() for _ in range(4))
    pdfium.FPDFText_GetCharOrigin(text_page.raw, one, x, y)
    pdfium.FPDFText_GetCharOrigin(text_page.raw, other, other_x, other_y)
    return min(abs(x.value - other_x.value), abs(y.value - other_y.value)) < 0.05 * size


def is_bold(text_page: Any, index: int) -> bool:
    """Say whether a character's font is bold, by its name. The weights that files state are often wrong."""
    name = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(text_page.raw, index, name, len(name), None)
    return bool(_BOLD.search(name.value))


def upright(boxes: NDArray[np.float32], turns: int) -> NDArray[np.float32]:
    """Turn boxes clockwise about the origin, by so many quarter turns."""
    for _ in range(turns):
        boxes = np.stack([boxes[:, BOTTOM], -boxes[:, RIGHT], boxes[:, TOP], -boxes[:, LEFT]], axis=1)
    return boxes
