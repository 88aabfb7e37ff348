"""Decides which of a PDF's pages need OCR, and hands them to it."""

import hashlib
import re
from functools import partial
from typing import Any

import pypdfium2.raw as pdfium

from ..hyphens import AT_A_LINES_END
from ..results import ScanReader

_STAMP = 120  # A scan can have so many characters of text, such as a page number or a scanner's name.
_SCANNED_SHARE = 0.25  # A page with a little text is a scan if pictures cover more than this of it.
_OUTLINES = 100  # On a page with no text, more segments of paths than this may be the shapes of letters.
_DOTS_PER_POINT = 300 / 72
# A font that doesn't say what it draws gives these.
_NO_CHARACTER = re.compile("[\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_DRAWN = [pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH]


def scanned_text(page: Any, text_page: Any, text: str, number: int, scan: ScanReader) -> str | None:
    """Return what OCR has read of a page that is a scan or whose own `text` is garbled, and None for any other page.

    For a scan, the page's own lines that OCR missed are added. OCR's text is empty if it has yet to run.
    """
    is_garbled = len(_NO_CHARACTER.findall(text)) > len(text) / 2
    if not is_garbled and not _needs_ocr(page, text):
        return None
    # The hash takes PDFium's own text, so that what OCR has read stays valid when our reading of lines improves.
    unmended = str(text_page.get_text_bounded()).replace("\ufffe", AT_A_LINES_END)
    scanned = scan(_fingerprint_of(page, unmended), partial(_render_page, page), number, "page")
    if is_garbled:
        return scanned
    missed_lines = [line for line in text.splitlines() if line.strip() not in scanned]
    return "\n\n".join([scanned, *missed_lines])


def _needs_ocr(page: Any, text: str) -> bool:
    """Say whether the page has little or no text, and has pictures or outlines that may show some."""
    text = text.strip()
    if len(text) > _STAMP:
        return False
    page_area = page.get_width() * page.get_height()
    picture_area = 0.0
    segments = 0
    for item in page.get_objects(_DRAWN):
        if item.type != pdfium.FPDF_PAGEOBJ_IMAGE:
            segments += pdfium.FPDFPath_CountSegments(item)
        elif item.level:  # A picture within a form has the form's coordinates, so it is taken to fill the page.
            picture_area += page_area
        else:
            left, bottom, right, top = item.get_bounds()
            picture_area += (right - left) * (top - bottom)
    if text:
        return bool(picture_area > _SCANNED_SHARE * page_area)
    return bool(picture_area) or segments > _OUTLINES


def _fingerprint_of(page: Any, text: str) -> bytes:
    """Hash what the page shows. The hash is the same in any file that has this page."""
    digest = hashlib.sha256(ascii((page.get_size(), page.get_rotation(), text)).encode())
    for item in page.get_objects(_DRAWN):
        digest.update(repr(item.get_bounds()).encode())
        if item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            digest.update(item.get_data())
    return digest.digest()


def _render_page(page: Any, side: int) -> Any:
    """Draw the page for OCR, with at most `side` pixels along its longer side."""
    scale = side / max(page.get_size())
    # A scan that says nothing of its resolution can make a page of any size.
    return page.render(min(scale, max(_DOTS_PER_POINT, scale / 2)), draw_annots=False, may_draw_forms=False).to_pil()
