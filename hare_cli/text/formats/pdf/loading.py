"""Has PDFium load a page's text, and works round two ways in which it would spoil some."""

import ctypes
from collections import Counter
from typing import Any

import pypdfium2.raw as pdfium

from .characters import type_of

_SAMPLES = 15  # characters, which show the way in which most of a page's text runs


def text_page_of(page: Any) -> Any:
    """Load a page's text as if the page were held so that most of it is upright.

    PDFium orders a line's pieces from left to right as they are displayed, which jumbles text that is upside down or
    runs downwards.
    """
    text_page = page.get_textpage()
    if text_page.count_chars() < pdfium.FPDFPage_CountObjects(page) and _widen_fontless_text(page):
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
    turns = Counter(type_of(text_page, index).turns for index in drawn)
    return 90 * turns.most_common(1)[0][0] if turns else None


def _widen_fontless_text(page: Any) -> bool:
    """Give a width to each piece of text that has none, since PDFium passes over those. Say whether there were any.

    A lone character has no width if its font is neither in the file nor installed, as is usual with scanners' Chinese
    and Japanese text. Outlining it gives it one, and draws nothing.
    """
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    has_changed = False
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        item = pdfium.FPDFPage_GetObject(page.raw, index)
        if pdfium.FPDFPageObj_GetType(item) != pdfium.FPDF_PAGEOBJ_TEXT:
            continue
        if pdfium.FPDFPageObj_GetBounds(item, left, bottom, right, top) and left.value == right.value:
            pdfium.FPDFTextObj_SetTextRenderMode(item, pdfium.FPDF_TEXTRENDERMODE_STROKE)
            pdfium.FPDFPageObj_SetStrokeWidth(item, 1)
            pdfium.FPDFPageObj_Transform(item, 1, 0, 0, 1, 0, 0)  # This makes PDFium measure it again.
            has_changed = True
    return has_changed
