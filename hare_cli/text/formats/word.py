"""Word's .docx. A text box, a note or a comment comes after the paragraph that it belongs to."""

import io
import re
from collections.abc import Iterator

import lxml.etree

from . import legacy
from .flow import CELL, LINE, PARAGRAPH, SPACE, Flow
from .grid import Grid
from .headings import Divider
from .package import Element, Package, attribute, lines_of_figures, refuse_if_locked, tag_of
from .results import OLE, Given, Member, Part, Place

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = {"Fallback", "del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"}  # A Fallback repeats the Choice before it.
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    if data.startswith(OLE):  # a .doc under another name
        refuse_if_locked(data)
        yield from legacy.parts(data, given)
        return
    package = Package(data)
    main = package.main_part()
    reading = _Reading(package, main, given.masked)
    divider = Divider()
    reading.read(package.xml(main))
    reading.read_unplaced_notes()
    for number, flow in enumerate(reading.pages, 1):
        yield from divider.parts(flow.text, flow.headings, Place(page=number))
    margins = [reading.text_of(package.xml(part)) for part in package.related(main, "header", "footer").values()]
    yield Part("\n".join(dict.fromkeys(margins)), Place(page=1))
    for part in package.related(main, "aFChunk").values():  # HTML or RTF that Word takes in when it opens the file
        content = package.read(part)
        yield Member(part.rpartition("/")[2], len(content), lambda: io.BytesIO(content))  # noqa: B023


class _Reading:
    def __init__(self, package: Package, main: str, masked: bool) -> None:
        self._masked = masked
        self._package, self._figures = package, package.related(main, "diagramData", "chart")
        self._levels = _heading_levels(package, main)
        self._notes = {
            (tag_of(note), attribute(note, "id")): note
            for part in package.related(main, "footnotes", "endnotes", "comments").values()
            for note in package.xml(part)
        }
        self.pages = [Flow(masked)]
        self._asides: list[str] = []
        self._breaks = 0  # that wait for the end of the paragraph or the row, so that no sentence is parted

    def text_of(self, root: Element) -> str:
        outer = self.pages, self._asides, self._breaks
        self.pages = [Flow(self._masked)]
        self._asides = []
        self._breaks = 0
        self.read(root)
        text = "\n".join(flow.text for flow in self.pages).strip()
        self.pages, self._asides, self._breaks = outer
        return text

    def read_unplaced_notes(self) -> None:
        while self._notes:
            self._asides.append(self.text_of(self._notes.pop(next(iter(self._notes)))))
        self._settle()

    def read(self, root: Element) -> None:
        walk, rows, begun = lxml.etree.iterwalk(root, ("start", "end")), 0, 0
        for event, element in walk:
            tag, flow = tag_of(element), self.pages[-1]
            _follow_table(flow.grid, tag, element, event == "start")
            if event == "start":
                if tag in _NOT_SHOWN or (tag == "txbxContent" and element is not root):
                    walk.skip_subtree()
                    self._asides += [self.text_of(element)] if tag == "txbxContent" else []
                elif tag == "p":
                    flow.open_heading()
                elif tag == "tr":
                    rows += 1
                elif tag == "lastRenderedPageBreak" or (tag == "br" and attribute(element, "type") == "page"):
                    self._break_page(tag == "br", is_midway=flow.length > begun, is_in_a_row=bool(rows))
                    begun = min(begun, self.pages[-1].length)
                else:
                    self._take(tag, element)
            elif tag == "tc":
                flow.leave_only(CELL if flow.length > begun else LINE)
            elif tag == "p" and rows:
                flow.leave(LINE)
            elif tag in ("p", "tr", "tbl"):
                rows -= tag == "tr"
                if tag == "p" and (level := self._level_of(element)):
                    flow.close_heading(level)
                flow.leave(LINE if tag == "tr" else PARAGRAPH)
                if not rows:
                    self._settle()
                    begun = self.pages[-1].length

    def _take(self, tag: str, element: Element) -> None:
        if tag == "t":
            self.pages[-1].write(element.text or "")
        elif tag in _CHARACTERS:
            self.pages[-1].write(_CHARACTERS[tag])
        elif tag in _NOTES and (note := self._notes.pop((_NOTES[tag], attribute(element, "id")), None)) is not None:
            self._asides.append(self.text_of(note))
        elif tag == "textpath":  # WordArt
            self._asides.append(element.get("string", ""))
        elif tag in ("relIds", "chart"):
            part = self._figures.get(attribute(element, "dm") or attribute(element, "id"))
            self._asides.append("\n".join(lines_of_figures(self._package, [part] if part else [])))

    def _break_page(self, is_forced: bool, is_midway: bool, is_in_a_row: bool) -> None:
        """Word notes where it last broke a page: also just after a forced break, and in each cell of a row."""
        if is_midway:
            self.pages[-1].leave(SPACE * is_forced)
            self._breaks = 1 if is_in_a_row else self._breaks + 1
        elif is_forced or self.pages[-1].length:
            self._turn_page()

    def _settle(self) -> None:
        for text in filter(str.strip, self._asides):
            self.pages[-1].leave(PARAGRAPH)
            self.pages[-1].write(text)
            self.pages[-1].leave(PARAGRAPH)
        for _ in range(self._breaks):
            self._turn_page()
        self._asides = []
        self._breaks = 0

    def _turn_page(self) -> None:
        page = Flow(self._masked)
        page.grid = self.pages[-1].grid  # A table can run on from one page to the next.
        self.pages.append(page)

    def _level_of(self, paragraph: Element) -> int | None:
        style = paragraph.find("{*}pPr/{*}pStyle")
        return _outline_level(paragraph) or (self._levels.get(attribute(style, "val")) if style is not None else None)


def _follow_table(grid: Grid, tag: str, element: Element, is_start: bool) -> None:
    if tag == "tbl" and is_start:
        grid.open_table()
    elif tag == "tbl":
        grid.close_table()
    elif tag == "tr" and not is_start:
        grid.close_row()
    elif tag == "tc" and is_start:
        span = element.find("{*}tcPr/{*}gridSpan")
        grid.open_cell(attribute(span, "val") if span is not None else None)
    elif tag == "tc":
        grid.close_cell()


def _heading_levels(package: Package, main: str) -> dict[str, int]:
    """By the style's id. Its name is English in every language's Word."""
    levels = {f"Heading{n}": n for n in range(1, 10)}
    for part in package.related(main, "styles").values():
        for style in package.xml(part).iterchildren("{*}style"):
            name = "".join(attribute(own, "val") for own in style.iterchildren("{*}name"))
            if level := int(found[1]) if (found := re.fullmatch(r"(?i)heading (\d)", name)) else _outline_level(style):
                levels[attribute(style, "styleId")] = level
    return levels


def _outline_level(element: Element) -> int | None:
    outline = element.find("{*}pPr/{*}outlineLvl")
    return int(value) + 1 if outline is not None and (value := attribute(outline, "val")) in set("012345678") else None
