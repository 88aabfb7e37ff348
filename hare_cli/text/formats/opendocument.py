"""Reads OpenDocument's text, slides and drawings. A note, a comment or a text box comes after its paragraph."""

import re
from collections.abc import Iterator

import lxml.etree

from . import embedded
from .flow import CELL, LINE, PARAGRAPH, SPACE, Flow
from .grid import Grid
from .headings import Divider, Heading
from .package import Element, Package, attribute, parse_xml, tag_of
from .results import Given, Member, Part, Place

_NOT_SHOWN = {"tracked-changes", "note-citation", "binary-data", "date-string", "page-number", "forms"}
_ASIDES = {"note", "annotation", "frame", "custom-shape"}
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield the slides of an OpenDocument file, or else its sections followed by its headers and footers."""
    if data.startswith(b"PK") or not given.extension.startswith("f"):
        package = Package(data)
        content = package.xml("content.xml")
        styles = package.xml("styles.xml") if "styles.xml" in package else None
        members = embedded.in_package(package)
    else:  # A flat file, such as .fodt, is one piece of XML.
        content = parse_xml(data)
        styles = content
        members = embedded.in_flat_opendocument(content)
    for body in content.iterfind("{*}body/*"):
        slides = body.findall("{*}page")
        for number, slide in enumerate(slides, 1):
            titles = (frame for frame in slide.iterchildren("{*}frame") if attribute(frame, "class") == "title")
            title = Heading(0, 0, 1, " ".join(flow_of(frame).text for frame in titles))
            yield from Divider().parts(flow_of(slide, given.masked).text, [title], Place(page=number))
        if not slides:
            flow = flow_of(body, given.masked)
            yield from Divider().parts(flow.text, flow.headings)
            margins = styles.iterfind("{*}master-styles/{*}master-page/*") if styles is not None else ()
            yield Part("\n".join(dict.fromkeys(flow_of(margin).text for margin in margins)))
    yield from members


def flow_of(root: Element, masked: bool = True) -> Flow:
    """Gather the text that is shown of an element, with its headings.

    The result, a flow, collects text and the gaps between its pieces, such as a paragraph's end. If `masked`, it
    hides the cells under a table heading such as "Password".
    """
    flow = Flow(masked)
    walk = lxml.etree.iterwalk(root, ("start", "end"))
    asides: list[str] = []  # notes and the like, which wait for the end of their paragraph
    open_paragraphs = 0
    row_start = 0  # in the text, of the latest row of a table
    for event, element in walk:
        tag = tag_of(element)
        _follow_table(flow.grid, tag, element, event == "start")
        if event == "start":
            if _is_hidden(tag, element):
                walk.skip_subtree()
                continue
            if tag in _ASIDES and open_paragraphs:
                walk.skip_subtree()
                asides.append(flow_of(element, masked).text)
                continue
            if tag in ("p", "h"):
                open_paragraphs += 1
            if tag == "table-row":
                row_start = flow.length
            if tag == "h":
                flow.open_heading()
            flow.write(_CHARACTERS.get(tag, ""))
            if open_paragraphs:
                _write(flow, element.text)
            continue

        if tag == "h":
            level = attribute(element, "outline-level")
            flow.close_heading(int(level) if level.isdecimal() else 1)
        if tag in ("p", "h"):
            open_paragraphs -= 1
            # The empty text ends the paragraph itself, and each note then follows as a paragraph of its own.
            for text in ["", *asides]:
                flow.write(text)
                flow.leave(PARAGRAPH)
            asides = []
        elif tag == "table-cell" and flow.length > row_start:
            flow.leave_only(CELL)
        elif tag in ("table-row", "table"):
            flow.leave(LINE if tag == "table-row" else PARAGRAPH)
        if open_paragraphs:
            _write(flow, element.tail)
    return flow


def _is_hidden(tag: str, element: Element) -> bool:
    if tag == "date":  # A comment's date isn't part of the text, but a date field is.
        return tag_of(element.getparent()) == "annotation"
    return tag in _NOT_SHOWN


def _follow_table(grid: Grid, tag: str, element: Element, is_start: bool) -> None:
    """Tell the grid if this element starts or ends a table or a cell, or ends a row. A row's start needs no report.

    The grid tracks the current column, so that cells under a heading such as "Password" can be masked. Covered cells
    follow a merged one, and count as columns.
    """
    if tag == "table" and is_start:
        grid.open_table()
    elif tag == "table":
        grid.close_table()
    elif tag == "table-row" and not is_start:
        grid.close_row()
    elif tag in ("table-cell", "covered-table-cell") and is_start:
        grid.open_cell(attribute(element, "number-columns-repeated"))
    elif tag in ("table-cell", "covered-table-cell"):
        grid.close_cell()


def _write(flow: Flow, text: str | None) -> None:
    """Append an element's text to the flow, with each run of white space made one space."""
    if text:
        flow.write(re.sub(r"[ \t\r\n]+", SPACE, text))
