"""Gets strings from PDFium."""

import ctypes
from collections.abc import Callable

import pypdfium2.raw as pdfium


def pdfium_string(get: Callable[..., int], *arguments: object) -> str:
    """Get a string from one of PDFium's functions, which must first be asked for its length."""
    length = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), length)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
