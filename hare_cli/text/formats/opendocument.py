"""OpenDocument's text, slides and drawings. A note, a comment or a text box comes after its paragraph."""

import re
from collections.abc import Iterator

import lxml.etree

from .flow import CELL, LINE, PARAGRAPH, SPACE, Flow
from .grid import Grid
from .headings import Divider, Heading
from .package import Element, Package, attribute, parse_xml, tag_of
from .results import Given, Part, Place

_NOT_SHOWN = {"tracked-changes", "note-citation", "binary-data", "date", "date-string", "page-number", "forms"}
_ASIDES = {"note", "annotation", "frame", "custom-shape"}
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}


def parts(data: bytes, given: Given) -> Iterator[Part]:
    if data.startswith(b"PK") or not given.extension.startswith("f"):
        package = Package(data)
        content, styles = package.xml("content.xml"), package.xml("styles.xml") if "styles.xml" in package else None
    else:
        content = styles = parse_xml(data)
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


def flow_of(root: Element, masked: bool = True) -> Flow:
    flow = Flow(masked)
    walk = lxml.etree.iterwalk(root, ("start", "end"))
    asides: list[str] = []
    paragraphs = 0  # that are open
    row = 0  # where the text of a table's last row starts
    for event, element in walk:
        tag = tag_of(element)
        _follow_table(flow.grid, tag, element, event == "start")
        if event == "start":
            is_a_field = tag == "date" and tag_of(element.getparent()) != "annotation"
            if (tag in _NOT_SHOWN and not is_a_field) or (tag in _ASIDES and paragraphs):
                walk.skip_subtree()
                asides += [flow_of(element, masked).text] if tag in _ASIDES else []
                continue
            paragraphs += tag in ("p", "h")
            row = flow.length if tag == "table-row" else row
            if tag == "h":
                flow.open_heading()
            flow.write(_CHARACTERS.get(tag, ""))
            _write(flow, element.text if paragraphs else None)
            continue
        if tag == "h":
            flow.close_heading(int(level) if (level := attribute(element, "outline-level")).isdecimal() else 1)
        if tag in ("p", "h"):
            paragraphs -= 1
            for text in ["", *asides]:
                flow.write(text)
                flow.leave(PARAGRAPH)
            asides = []
        elif tag == "table-cell" and flow.length > row:
            flow.leave_only(CELL)
        elif tag in ("table-row", "table"):
            flow.leave(LINE if tag == "table-row" else PARAGRAPH)
        _write(flow, element.tail if paragraphs else None)
    return flow


def _follow_table(grid: Grid, tag: str, element: Element, is_start: bool) -> None:
    """A merged cell is followed by covered ones, which keep the count of columns."""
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
    if text:
        flow.write(re.sub(r"[ \t\r\n]+", SPACE, text))
