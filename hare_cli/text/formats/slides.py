"""Reads each slide of a .pptx, with its SmartArt, charts, speaker's notes and comments."""

from collections.abc import Iterator

from . import embedded, legacy
from .headings import Divider, Heading
from .package import Element, Package, drawn_lines, lines_of_figures, refuse_if_locked
from .results import OLE, Given, Member, Part, Place

_MARGINS = ("sldNum", "hdr", "ftr", "dt")


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield one part for each slide in order, with its figures, notes and comments, and its title as the heading."""
    if data.startswith(OLE):  # It is a .ppt under another name.
        refuse_if_locked(data)
        yield from legacy.parts(data, given)
        return
    package = Package(data)
    main = package.main_part()
    slides = package.related(main, "slide")
    listed = package.xml(main).iterfind("{*}sldIdLst/{*}sldId")
    ids = (value for slide in listed for key, value in slide.items() if key.endswith("}id"))
    folders = {}  # for the names of each slide's objects and pictures
    for number, part in enumerate(filter(None, map(slides.get, ids)), 1):
        folders[part] = f"slide {number}"
        slide = package.xml(part)
        lines = [
            *drawn_lines(slide),
            *lines_of_figures(package, [*package.related(part, "diagramData", "chart").values()]),
        ]
        for notes in package.related(part, "notesSlide").values():
            lines += ["", *(line for kind, line in _lines_in_shapes(package.xml(notes)) if kind not in _MARGINS)]
        for comments in map(package.xml, package.related(part, "comments").values()):
            lines += ["", *drawn_lines(comments), *(text.text or "" for text in comments.iter("{*}text"))]
        title = " ".join(line for kind, line in _lines_in_shapes(slide) if kind in ("title", "ctrTitle"))
        yield from Divider().parts("\n".join(lines), [Heading(0, 0, 1, title)], Place(page=number))
    yield from embedded.in_package(package, folders)


def _lines_in_shapes(page: Element) -> Iterator[tuple[str | None, str]]:
    """Yield (kind, line) for each line in a slide's shapes. The kind is the placeholder's, such as "title", or None."""
    for shape in page.iter("{*}sp"):
        placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
        kind = None if placeholder is None else placeholder.get("type")
        yield from ((kind, line) for line in drawn_lines(shape))
