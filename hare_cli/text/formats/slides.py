"""PowerPoint's .pptx: each slide, with its SmartArt, charts, speaker's notes and comments."""

from collections.abc import Iterator

from . import legacy
from .headings import Divider, Heading
from .package import Element, Package, drawn_lines, lines_of_figures, refuse_if_locked
from .results import OLE, Given, Part, Place


def parts(data: bytes, given: Given) -> Iterator[Part]:
    if data.startswith(OLE):  # a .ppt under another name
        refuse_if_locked(data)
        yield from legacy.parts(data, given)
        return
    package = Package(data)
    slides = package.related(main := package.main_part(), "slide")
    listed = package.xml(main).iterfind("{*}sldIdLst/{*}sldId")
    ids = (value for slide in listed for key, value in slide.items() if key.endswith("}id"))
    for number, part in enumerate(filter(None, map(slides.get, ids)), 1):
        slide = package.xml(part)
        lines = [
            *drawn_lines(slide),
            *lines_of_figures(package, [*package.related(part, "diagramData", "chart").values()]),
        ]
        for notes in package.related(part, "notesSlide").values():
            lines += ["", *_in_placeholders(package.xml(notes), "body")]
        for comments in map(package.xml, package.related(part, "comments").values()):
            lines += ["", *drawn_lines(comments), *(text.text or "" for text in comments.iter("{*}text"))]
        title = " ".join(_in_placeholders(slide, "title", "ctrTitle"))
        yield from Divider().parts("\n".join(lines), [Heading(0, 0, 1, title)], Place(page=number))


def _in_placeholders(page: Element, *kinds: str) -> Iterator[str]:
    for shape in page.iter("{*}sp"):
        if any(placeholder.get("type") in kinds for placeholder in shape.iterfind("{*}nvSpPr/{*}nvPr/{*}ph")):
            yield from drawn_lines(shape)
