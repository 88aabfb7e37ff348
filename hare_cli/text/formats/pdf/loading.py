"""Has PDFium load a page's text, and works round two ways in which it would spoil some."""

import ctypes
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as pdfium

from .characters import type_of
from .vertical import DOWNWARDS, FIRST_EAST_ASIAN, LAST_EAST_ASIAN

_SAMPLES = 15  # characters, which show the way in which most of a page's text runs
_SAMPLED_OBJECTS = 6
_DEEPEST_FORM = 3
_NO_WIDTH = 0.02  # points


def text_page_of(page: Any) -> Any:
    """Load a page's text as if the page were held so that most of it is upright.

    PDFium orders a line's pieces from left to right as they are displayed, which jumbles text that is upside down or
    runs downwards.
    """
    text_page = page.get_textpage()
    if _widen_fontless_text(page, text_page.count_chars() < pdfium.FPDFPage_CountObjects(page)):
        text_page = page.get_textpage()
    displayed = page.get_rotation()
    upright = _upright_rotation(text_page)
    if upright not in (None, displayed):
        page.set_rotation(upright)
        text_page = page.get_textpage()
        page.set_rotation(displayed)
    return text_page


def _upright_rotation(text_page: Any) -> int | None:
    """Return the degrees by which the page must be turned clockwise to be read, or None if it has no text."""
    count = text_page.count_chars()
    samples = range(0, count, max(1, count // _SAMPLES))
    drawn = [index for index in samples if not pdfium.FPDFText_IsGenerated(text_page.raw, index)]
    turns = Counter(type_of(text_page, index).turns or _turns_of_upright(text_page, index) for index in drawn)
    return 90 * turns.most_common(1)[0][0] if turns else None


def _turns_of_upright(text_page: Any, index: int) -> int:
    """Return the quarter turns of an upright character's line, which is vertical if the next lies right under it."""
    if not FIRST_EAST_ASIAN <= pdfium.FPDFText_GetUnicode(text_page.raw, index) <= LAST_EAST_ASIAN:
        return 0
    following = range(index + 1, min(index + 4, text_page.count_chars()))
    after = next((at for at in following if not pdfium.FPDFText_IsGenerated(text_page.raw, at)), index)
    left, bottom, right, top = text_page.get_charbox(index, loose=True)
    next_left, _, _, next_top = text_page.get_charbox(after, loose=True)
    is_under = abs(next_left - left) < 0.3 * (right - left) and abs(next_top - bottom) < 0.4 * (top - bottom)
    return DOWNWARDS if is_under else 0


def _widen_fontless_text(page: Any, is_suspect: bool) -> bool:
    """Give a width to each piece of text that has none, since PDFium passes over those. Say whether there were any.

    A lone character or a vertical line has no width if its font is neither in the file nor installed, as is usual with
    Chinese and Japanese text. Outlining it gives it one, and draws nothing. Unless the page is suspect, a sample of its
    pieces decides whether all are looked at.
    """
    if not is_suspect and not any(_widthless_text(page.raw, _SAMPLED_OBJECTS)):
        return False
    items = list(_widthless_text(page.raw, None))
    for item in items:
        pdfium.FPDFTextObj_SetTextRenderMode(item, pdfium.FPDF_TEXTRENDERMODE_STROKE)
        pdfium.FPDFPageObj_SetStrokeWidth(item, 1)
        pdfium.FPDFPageObj_Transform(item, 1, 0, 0, 1, 0, 0)  # This makes PDFium measure it again.
    return bool(items)


def _widthless_text(holder: Any, samples: int | None, depth: int = 0) -> Iterator[Any]:
    """Yield the pieces of text without a width in a page or a form within it, of all its objects or of a sample."""
    count = (pdfium.FPDFFormObj_CountObjects if depth else pdfium.FPDFPage_CountObjects)(holder)
    get_object = pdfium.FPDFFormObj_GetObject if depth else pdfium.FPDFPage_GetObject
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    for index in range(0, count, max(1, count // samples) if samples else 1):
        item = get_object(holder, index)
        kind = pdfium.FPDFPageObj_GetType(item)
        if kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
            yield from _widthless_text(item, samples, depth + 1)
        elif kind == pdfium.FPDF_PAGEOBJ_TEXT and pdfium.FPDFPageObj_GetBounds(item, left, bottom, right, top):
            may_be_a_space = top.value - bottom.value < _NO_WIDTH  # That is no reason to look at all objects.
            if right.value - left.value < _NO_WIDTH and not (samples and may_be_a_space):
                yield item
