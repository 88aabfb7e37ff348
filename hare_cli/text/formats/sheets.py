"""Excel and OpenDocument spreadsheets, by xberg."""

import re
from collections.abc import Iterator

from .common import check_archive, read_by_xberg, without_images
from .results import Part, Place

_TABLE_RULE = re.compile(r"^\|( -+ \|)+\n", re.MULTILINE)
_UNNAMED = re.compile(r"((Sheet|Tabelle|Feuil|Hoja|Foglio) ?\d*)?")


def parts(data: bytes, extension: str) -> Iterator[Part]:
    check_archive(data)
    document = read_by_xberg(data, extension)
    for page in document.pages or []:
        text = _TABLE_RULE.sub("", page.content.replace(f"## {page.sheet_name}\n\n", "", 1))
        name = page.sheet_name or ""
        headings = () if _UNNAMED.fullmatch(name) else (name,)
        yield Part(without_images(text), Place(page=page.page_number, sheet=page.sheet_name, headings=headings))
    if not document.pages:
        yield Part(without_images(document.content))
