"""PDF, by PDFium: each page's text, form values and annotations, and the files that are attached."""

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

_STAMP = 120  # characters. A scan can have a page number or a scanner's name as text.
_SCANNED_SHARE = 0.25  # of a page, that its pictures cover
_OUTLINES = 100  # segments of the paths on a page with no text, which may be the shapes of letters
_DOTS_PER_POINT = 300 / 72
_NO_CHARACTER = re.compile("[\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")  # from a font that doesn't say what it draws
_DRAWN = [pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_PATH]
_NO_CONTENTS = (pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_LINK)  # A pop-up repeats the note that it belongs to.


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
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
    text = str(page.get_textpage().get_text_bounded()).replace("\ufffe", AT_A_LINES_END)
    is_garbled = 2 * len(_NO_CHARACTER.findall(text)) > len(text)
    if not is_garbled and not _needs_ocr(page, text):
        return text
    scanned = given.scan(_fingerprint_of(page, text), partial(_picture, page), number, "page")
    return "\n\n".join(
        [scanned, *(line for line in text.splitlines() if not is_garbled and line.strip() not in scanned)]
    )


def _open(data: bytes) -> Any:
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
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            if (kind := pdfium.FPDFAnnot_GetSubtype(annotation)) == pdfium.FPDF_ANNOT_WIDGET:
                text = _field(document.formenv, annotation) if document.formenv else ""
            else:
                text = "" if kind in _NO_CONTENTS else _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
        if text.strip():
            yield text.replace("\r\n", "\n").replace("\r", "\n")


def _field(form: Any, widget: Any) -> str:
    """With its name, which can say that it is a secret."""
    value = _string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    if value in ("", "Off") or pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    name = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or _string(pdfium.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2].partition("[")[0]
    return f"{name.rstrip(': ')}: {value}" if name else value


def _string(get: Callable[..., int], *arguments: object) -> str:
    """PDFium first says how long it is."""
    buffer = ctypes.create_string_buffer(length := get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), length)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _needs_ocr(page: Any, text: str) -> bool:
    if len(text := text.strip()) > _STAMP:
        return False
    covered, segments, area = 0.0, 0, page.get_width() * page.get_height()
    for item in page.get_objects(_DRAWN):
        if item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = item.get_bounds()
            covered += area if item.level else (right - left) * (top - bottom)  # In a form, its bounds are the form's.
        else:
            segments += pdfium.FPDFPath_CountSegments(item)
    return covered > _SCANNED_SHARE * area if text else bool(covered) or segments > _OUTLINES


def _fingerprint_of(page: Any, text: str) -> bytes:
    """A hash of what the page shows, which is the same in any file that has this page."""
    digest = hashlib.sha256(ascii((page.get_size(), page.get_rotation(), text)).encode())
    for item in page.get_objects(_DRAWN):
        digest.update(repr(item.get_bounds()).encode())
        if item.type == pdfium.FPDF_PAGEOBJ_IMAGE:
            digest.update(item.get_data())
    return digest.digest()


def _picture(page: Any, side: int) -> Any:
    scale = side / max(page.get_size())
    # A scan that says nothing of its resolution can make a page of any size.
    return page.render(min(scale, max(_DOTS_PER_POINT, scale / 2)), draw_annots=False, may_draw_forms=False).to_pil()
