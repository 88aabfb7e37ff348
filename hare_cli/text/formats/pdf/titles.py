"""Reads the title that a PDF states, and tells a real title from what a program filled in."""

import re
from typing import Any

import pypdfium2.raw as pdfium

from .strings import pdfium_string

_FILLED_IN = re.compile(
    r"""
      ^microsoft\ (word|powerpoint|excel|office\ \w+)\ -
    | \.(docx?|rtf|od[tpsg]|xls[xm]?|pptx?|pdf|e?ps|dvi|tex|txt|md|html?|xml|indd|qx[dp]|ai|cdr|fm|pages|key|pub|wpd
        |p65|pmd|vsdx?|dwg|fig|jpe?g|png|tiff?)$
    | ^(https?|file):/ | ^[a-z]:\\ | ^/ | ^about:blank$ | ^doi:
    | ^\W*(untitled|unknown|none|null|no\ title|no\ job\ name|title|unbenannt|sans\ titre|sin\ título|senza\ titolo
        |(untitled\ |new\ |scanned\ |pdf\ )?(document|dokument|documento|presentation|spreadsheet|image)
        |powerpoint[\ -](presentation|präsentation)|(présentation|presentación\ de)\ powerpoint
        |slide|folie|diapositive|book|sheet|page|layout|print|scan|output|main|blank\ page)[\W\d]*$
    | ^\S*(_|\d{4})\S*$   # a file's name without its extension, or a job's number
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)


def stated_title(document: Any) -> str:
    """Return the title in a PDF's metadata, or "" if it has none that a person gave it."""
    title = " ".join(pdfium_string(pdfium.FPDF_GetMetaText, document, b"Title").replace("\0", "").split())
    return title if is_meaningful(title) else ""


def is_meaningful(title: str) -> bool:
    """Say whether a title or a bookmark says something, as "untitled", "Page 3" and "report.doc" don't."""
    title = title[:1000]
    if sum(map(str.isalpha, title)) < 2 or "\ufffd" in title or re.search("[\0-\x1f]", title):
        return False
    # Chinese and Japanese titles have no spaces, and may well have a year.
    has_ideographs = any("\u3040" <= character <= "\u9fff" for character in title)
    found = _FILLED_IN.search(title)
    return not found or (has_ideographs and found[0] == title)
