"""PDF, by PDFium."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2

from hare_cli.files.skip import Skip

from .results import Part, Place


def parts(data: bytes, extension: str) -> Iterator[Part]:
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise Skip("encrypted", "it needs a password") from error
        raise
    with closing(document):
        for number, page in enumerate(document, 1):
            # PDFium marks a hyphen that only breaks a line.
            yield Part(re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_bounded()), Place(page=number))
            page.close()
