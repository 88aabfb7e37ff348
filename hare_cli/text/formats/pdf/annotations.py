"""Reads the comments and the filled form fields on a PDF's page."""

from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as pdfium

from .strings import pdfium_string

_NO_CONTENTS = (pdfium.FPDF_ANNOT_POPUP, pdfium.FPDF_ANNOT_LINK)  # A pop-up repeats the note that it belongs to.


def annotations_of(document: Any, page: Any) -> Iterator[str]:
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
                text = pdfium_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)
        if text.strip():
            yield text.replace("\r\n", "\n").replace("\r", "\n")


def _form_field_text(form: Any, widget: Any) -> str:
    """Return a form field's value after its name, which can show that the value is a secret.

    Return "" for a field that is empty, unticked or meant for a password.
    """
    value = pdfium_string(pdfium.FPDFAnnot_GetFormFieldValue, form, widget)
    if value in ("", "Off") or pdfium.FPDFAnnot_GetFormFieldFlags(form, widget) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    name = pdfium_string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    name = name or pdfium_string(pdfium.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2].partition("[")[0]
    return f"{name.rstrip(': ')}: {value}" if name else value
