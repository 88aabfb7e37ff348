"""Reads a PDF with PDFium: each page's text, form values and annotations, and the files that are attached.

A page's characters become lines (loading.py, characters.py, vertical.py, accents.py, overprint.py, lines.py), which
are put in reading order (columns.py). The pages together then show what is a running header or a page number
(margins.py), and what is a heading (titles.py, bookmarks.py, type_sizes.py).

- The title, which counts as the file's name does: The metadata, unless a program filled it in, as with `untitled` or
  `Microsoft Word - x.doc`. Otherwise the largest type on the first page.
- Headings: The outline, which a viewer shows as bookmarks. Without one, lines in larger type, and bold lines that stand
  alone, but no list items, watermarks or labels such as `TIP`. A slide has only its title.
- The printed page number, where it differs: The page's label, or else a number in the margin that is in step with those
  of nearby pages. `page` counts from the file's first page, and is what `--open` uses, as does `read` in the API and
  the MCP server.

Text is read in the order in which it was drawn, whichever way up the page is. Columns of prose that were drawn row by
row are read one after another, and a table's rows stay rows. Accents that TeX draws apart are joined to their letters,
and a footnote's mark is set apart from the word or number before it. Vertical Chinese, Japanese and Korean are read
down each line. Text that is printed over itself, for a shadow or for bold, is read once. The `.joboptions` settings
that Adobe's programs attach are left out. A PDF that is cut short gives its text if all its pages can still be found,
and `(the rest)` is counted as `damaged`.

Page numbers are left out of the text. A running header or footer is kept once, with any page number in it, at the end
of the first page that has it, and also stays on any page that has a secret. A page that OCR reads keeps both, and gets
headings only from the outline. Performance compares the text with `pdftotext`'s.
"""

import ctypes
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import accumulate
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium
from msgspec.structs import replace

from hare_cli.files.compression import THE_REST
from hare_cli.files.skip import Skip

from ...secrets.masks import mask
from ..headings import Divider, Heading
from ..hyphens import marked, mended
from ..results import Given, Member, Part, Place, refused_member
from .annotations import annotations_of
from .bookmarks import bookmarked_headings
from .columns import in_reading_order
from .layout import HeadingLines, Line, Page, text_of
from .ligatures import with_ligatures
from .lines import lines_of, with_own_type
from .loading import text_page_of
from .margins import take_out_margins
from .scans import scanned_text
from .strings import pdfium_string
from .titles import stated_title
from .type_sizes import TypeSizes

_LONGEST_PAGE_LABEL = 24
_PRINT_SETTINGS = ".joboptions"  # Adobe's programs attach the settings with which they made the file.
_CUT_SHORT = "it is cut short"
_CATALOGUE = re.compile(rb"/Type\s*/Catalog\b")
_OBJECT = re.compile(rb"(?<!\d)(\d{1,9})\s+(\d{1,5})\s+obj\b")


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield each page's sections, the last with the page's annotations, and then each attached file as a member."""
    try:
        document = _open(data)
    except Skip as skip:
        salvaged = _salvaged(data, given) if skip.detail == _CUT_SHORT else []
        if not salvaged:
            raise
        yield from salvaged
        yield refused_member(THE_REST, skip)
        return
    yield from _parts_of(document, given)


def _salvaged(data: bytes, given: Given) -> list[Part]:
    """Return the text that a file which is cut short still has. PDFium needs only a trailer to find its objects."""
    catalogue = _CATALOGUE.search(data)
    objects = _OBJECT.findall(data, 0, catalogue.start()) if catalogue else []
    if not objects:
        return []
    try:
        document = _open(data + b"\nendstream endobj >>\ntrailer<</Root %b %b R>>\n%%%%EOF" % objects[-1])
        # Attachments may be incomplete, and so are left out.
        return [part for part in _parts_of(document, given) if isinstance(part, Part) and part.text.strip()]
    except (Skip, pypdfium2.PdfiumError):
        return []


def _parts_of(document: Any, given: Given) -> Iterator[Part | Member]:
    with closing(document):
        pages = [_read_page(document, number, given) for number in range(1, len(document) + 1)]
        take_out_margins(pages)
        sizes = TypeSizes(pages)
        divider = Divider(stated_title(document) or sizes.title())
        headings = bookmarked_headings(document, pages) or sizes.headings()
        sections: list[Part] = []
        for page in pages:
            place = Place(page=page.number, printed_page=_printed_number(document, page))
            sections += _sections_of(page, headings.get(page.number, ()), divider, place)
        texts = mended([marked(with_ligatures(section.text)) for section in sections])
        yield from (replace(section, text=text) for section, text in zip(sections, texts, strict=True))
        for attachment in map(document.get_attachment, range(document.count_attachments())):
            if attachment.get_name().lower().endswith(_PRINT_SETTINGS):
                continue
            content = bytes(attachment.get_data()) if _has_data(attachment) else b""
            yield Member(attachment.get_name(), len(content), partial(io.BytesIO, content))


def _read_page(document: Any, number: int, given: Given) -> Page:
    with closing(document[number - 1]) as page:
        text_page = text_page_of(page)
        lines, bottom, top = lines_of(page, text_page)
        scanned = scanned_text(page, text_page, text_of(lines), number, given.scan)
        notes = "\n".join(dict.fromkeys(annotations_of(document, page)))
        if scanned is not None:
            return Page(number, [], bottom, top, [scanned, notes])
        lines = with_own_type(in_reading_order(lines), lines, text_page)
    return Page(number, lines, bottom, top, [notes], _lines_with_secrets(lines))


def _lines_with_secrets(lines: Sequence[Line]) -> frozenset[int]:
    masked = mask(text_of(lines) + "\n")[0].split("\n")
    return frozenset(at for at, line in enumerate(lines) if line.text != masked[at])


def _sections_of(page: Page, headings: Sequence[HeadingLines], divider: Divider, place: Place) -> Iterator[Part]:
    """Divide a page at its headings. `divider` knows the headings of the pages before."""
    starts = [0, *accumulate(len(line.text) + 1 for line in page.lines)]
    text = "\n\n".join(filter(None, (text_of(page.lines), *page.other_texts)))
    found = [Heading(starts[heading.start], starts[heading.end], heading.level, heading.text) for heading in headings]
    return divider.parts(text, found, place)


def _printed_number(document: Any, page: Page) -> str | None:
    """Return the page's label, or else the number in its margin, if that differs from its place in the file."""
    label = " ".join(pdfium_string(pdfium.FPDF_GetPageLabel, document, page.number - 1).split())
    for number in (label, page.printed_number):
        if number and number != str(page.number) and number.isprintable() and len(number) <= _LONGEST_PAGE_LABEL:
            return number
    return None


def _open(data: bytes) -> Any:
    """Open a PDF with its forms, or raise Skip if it is encrypted or damaged."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Skip("encrypted", "it needs a password") from error
        if b"%PDF" not in data[:1024]:
            raise Skip("damaged", "it is not what its name says") from error
        raise Skip("damaged", _CUT_SHORT if b"%%EOF" not in data[-1024:] else str(error)) from error
    document.init_forms()
    return document


def _has_data(attachment: Any) -> bool:
    length = ctypes.c_ulong()
    return bool(pdfium.FPDFAttachment_GetFile(attachment, None, 0, length) and length.value)
