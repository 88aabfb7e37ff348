"""Reads a PDF with PDFium: each page's text, form values and annotations, and the files that are attached."""

import ctypes
import hashlib
import io
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from hare_cli.files.skip import Skip

from .hyphens import AT_A_LINES_END, mended
from .results import Given, Member, Part, Place

_STAMP = 120  # A scan can have so many characters of text, such as a page number or a scanner's name.
_SCANNED_SHARE = 0.25  # A page with a little text is a scan if pictures cover more than this of it.
_OUTLINES = 100  # On a page with no text, more segments of paths than this may be the shapes of letters.
_DOTS_PER_POINT = 300 / 72
# A font that doesn't say what it draws gives these.
_NO_CHARACTER = re.compile("[\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_DRAWN = [pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH]
_NO_CONTENTS = (pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_LINK)  # A pop-up repeats the note that it belongs to.


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield the text of each page with its annotations, and then each attached file as a member."""
    with closing(_open(data)) as document:
        texts = []
        for number in range(len(document)):
            with closing(document[number]) as page:
                text = _text_of(page, number + 1, given)
                texts.append("\n\n".join([text, "\n".join(dict.fromkeys(_annotations(document, page)))]))
        yield from (Part(text, Place(page=number)) for number, text in enumerate(mended(texts), 1))
        for attachment in map(document.get_attachment, range(document.count_attachments())):
            content = bytes(attachment.get_data()) if _has_data(attachment) else b""
            yield Member(attachment.get_name(), len(content), partial(io.BytesIO, content))


def _text_of(page: Any, number: int, given: Given) -> str:
    """Return a page's text. If it is a scan, or its text is garbled, give what OCR has read of it.

    For a scan, the page's own lines that OCR missed are added. OCR's text is empty if it has yet to run.
    """
    text = str(page.get_textpage().get_text_bounded()).replace("\ufffe", AT_A_LINES_END)
    is_garbled = len(_NO_CHARACTER.findall(text)) > len(text) / 2
    if not is_garbled and not _needs_ocr(page, text):
        return text
    scanned = given.scan(_fingerprint_of(page, text), partial(_render_page, page), number, "page")
    if is_garbled:
        return scanned
    missed_lines = [line for line in text.splitlines() if line.strip() not in scanned]
    return "\n\n".join([scanned, *missed_lines])


def _open(data: bytes) -> Any:
    """Open a PDF with its forms, or raise Skip if it is encrypted or damaged."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Skip("encrypted", "it needs a password") from error
        if b"%PDF" not in data[:1024]:
            raise Skip("damaged", "it is not what its name says") from error
        raise Skip("damaged", "it is cut short" if b"%%EOF" not in data[-1024:] else str(error)) from error
    document.init_forms()
    return document


def _has_data(attachment: Any) -> bool:
    length = ctypes.c_ulong()
    return bool(pdfium.FPDFAttachment_GetFile(attachment, None, 0, length) and length.value)


def _annotations(document: Any, page: Any) -> Iterator[str]:
    """Yield the text of each comment and filled form field on a page."""
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            kind = pdfium.FPDFAnnot_GetSubtype(annotation)
            if kind == pdfium.FPDF_ANNOT_WIDGET:
                text = _form_field_text(document.formenv, annotation) if document.formenv else ""
            elif kind in _NO_CONTENTS:
                text = ""
            else:
                text = _pdfium_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
        if text.strip():
            yield text.replace("\r\n", "\n").replace("\r", "\n")


def _form_field_text(form: Any, widget: Any) -> str:
    """Return a form field's value after its name, which can show that the value is a secret.

    Return "" for a field that is empty, unticked or meant for a password.
    """
    value = _pdfium_string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    if value in ("", "Off") or pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    name = _pdfium_string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _pdfium_string(pdfium.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2].partition("[")[0]
    return f"{name.rstrip(': ')}: {value}" if name else value


def _pdfium_string(get: Callable[..., int], *arguments: object) -> str:
    """Get a string from one of PDFium's functions, which must first be asked for its length."""
    length = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), length)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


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
