"""PowerPoint, by python-pptx: xberg puts speaker's notes on the wrong slides."""

import io
from collections.abc import Iterator

import pptx

from .common import check_archive
from .headings import Divider, Heading
from .results import Part, Place


def parts(data: bytes, extension: str) -> Iterator[Part]:
    check_archive(data)
    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        paragraphs = (p.xpath("*/a:t/text() | a:br") for p in slide.element.xpath(".//a:p"))
        lines = ["".join(run if isinstance(run, str) else "\n" for run in runs) for runs in paragraphs]
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame):
            lines += ["", notes.text.replace("\v", "\n")]
        title = slide.shapes.title
        headings = [Heading(0, 0, 1, title.text_frame.text)] if title is not None and title.has_text_frame else []
        yield from Divider().parts("\n".join(lines), headings, Place(page=number))
