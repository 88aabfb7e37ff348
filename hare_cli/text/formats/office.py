"""Word, OpenDocument text and slides, RTF and EPUB, by xberg."""

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from .common import check_archive, read_by_xberg, without_images
from .headings import Divider, Heading
from .results import Part, Place

_STYLE = re.compile(r" \(style_name: [^()\n]*\)$", re.MULTILINE)
_MISSED_HEADINGS = 4  # in a row, which the text spells otherwise


def parts(data: bytes, extension: str) -> Iterator[Part]:
    if extension != "rtf":
        check_archive(data)
    document = read_by_xberg(data, extension, with_structure=True)
    pages = [(_STYLE.sub("", document.content), Place())]
    if extension == "docx" and document.pages:  # The other formats' pages omit text.
        pages = [(page.content, Place(page=page.page_number)) for page in document.pages]
    # A word processor's title is often left over from another document. A book's is not.
    divider, coming = Divider(document.metadata.title if extension == "epub" else None), deque(_headings_of(document))
    for content, place in pages:
        text = without_images(content)
        yield from divider.parts(text, _found_in(text, coming), place)


def _headings_of(document: Any) -> Iterator[tuple[int, str]]:
    for node in document.document.nodes if document.document else ():
        if node.content.node_type in ("heading", "slide"):
            fields = json.loads(str(node.content))
            if words := " ".join((fields.get("text") or fields.get("title") or "").split()):
                yield fields.get("level", 1), words


def _found_in(text: str, coming: deque[tuple[int, str]]) -> Iterator[Heading]:
    """xberg lists the headings in order, but doesn't say where in its text they are."""
    for line in re.finditer(r".+", text):
        words = " ".join(line[0].split())
        for n, (level, heading) in enumerate(islice(coming, _MISSED_HEADINGS)):
            if words == heading:
                for _ in range(n + 1):
                    coming.popleft()
                yield Heading(*line.span(), level, heading)
                break
