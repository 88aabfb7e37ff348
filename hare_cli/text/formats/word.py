"""Reads Word's .docx. A text box, a note or a comment comes after the paragraph that it belongs to."""

import re
from collections.abc import Iterator

import lxml.etree

from . import embedded, legacy
from .flow import CELL, LINE, PARAGRAPH, SPACE, Flow
from .grid import Grid
from .headings import Divider
from .package import Element, Package, attribute, lines_of_figures, refuse_if_locked, tag_of
from .results import OLE, Given, Member, Part, Place, member_of

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = {"Fallback", "del", "moveFrom", "rt", "pPr", "rPr", "sdtPr"}  # A Fallback repeats the Choice before it.
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield a Word document's sections page by page, then its headers and footers, then what is embedded in it."""
    if data.startswith(OLE):  # It is a .doc under another name.
        refuse_if_locked(data)
        yield from legacy.parts(data, given)
        return
    package = Package(data)
    main = package.main_part()
    reader = _WordReader(package, main, given.masked)
    divider = Divider()
    reader.read(package.xml(main))
    reader.read_unplaced_notes()
    for number, flow in enumerate(reader.pages, 1):
        yield from divider.parts(flow.text, flow.headings, Place(page=number))
    margins = [reader.text_of(package.xml(part)) for part in package.related(main, "header", "footer").values()]
    yield Part("\n".join(dict.fromkeys(margins)), Place(page=1))
    for part in package.related(main, "aFChunk").values():  # Word takes in this HTML or RTF as it opens the file.
        yield member_of(part.rpartition("/")[2], package.read(part), "inline")
    yield from embedded.in_package(package)


class _WordReader:
    """Gathers a document's text, with a flow for each page."""

    def __init__(self, package: Package, main: str, masked: bool) -> None:
        """Prepare to read a .docx. `package` is its zip, and `main` names the XML file in it that holds the body.

        If `masked`, the cells under a table heading such as "Password" are hidden. Each of `pages` collects one
        page's text and headings. Asides are notes, comments, text boxes and figures.
        """
        self._masked = masked
        self._package = package
        # The XML file of each SmartArt or chart by its id, and the level of each heading style by its id.
        self._figures = package.related(main, "diagramData", "chart")
        self._levels = _heading_levels(package, main)
        # The footnotes, endnotes and comments that are yet to be placed in the text, by their kind and id.
        self._notes = {
            (tag_of(note), attribute(note, "id")): note
            for part in package.related(main, "footnotes", "endnotes", "comments").values()
            for note in package.xml(part)
        }
        self.pages = [Flow(masked)]
        # Asides and page breaks wait for the end of the paragraph or the row, so that no sentence is parted.
        self._asides: list[str] = []
        self._pending_page_breaks = 0

    def text_of(self, root: Element) -> str:
        """Return the text of a note, a text box or a margin, without adding it to the pages."""
        # Read into a fresh page, and put the main text's state back afterwards.
        outer = self.pages, self._asides, self._pending_page_breaks
        self.pages = [Flow(self._masked)]
        self._asides = []
        self._pending_page_breaks = 0
        self.read(root)
        text = "\n".join(flow.text for flow in self.pages).strip()
        self.pages, self._asides, self._pending_page_breaks = outer
        return text

    def read_unplaced_notes(self) -> None:
        """Add the notes and comments that the text never referred to."""
        while self._notes:
            self._asides.append(self.text_of(self._notes.pop(next(iter(self._notes)))))
        self._flush_pending()

    def read(self, root: Element) -> None:
        """Add an element's text to the pages.

        The tags are Word's: "p" is a paragraph, "tbl" a table, "tr" a row and "tc" a cell. A flow collects one
        page's text, and `leave` sets the gap before the next text. Text boxes and notes (asides), and page breaks
        that come midway, wait for the end of their paragraph or row.
        """
        walk = lxml.etree.iterwalk(root, ("start", "end"))
        open_rows = 0
        start = 0  # in the last page's text, of the paragraph or the outermost row that is open
        for event, element in walk:
            tag = tag_of(element)
            flow = self.pages[-1]
            _follow_table(flow.grid, tag, element, event == "start")
            if event == "start":
                if tag in _NOT_SHOWN:
                    walk.skip_subtree()
                elif tag == "txbxContent" and element is not root:
                    walk.skip_subtree()
                    self._asides.append(self.text_of(element))
                elif tag == "p":
                    flow.open_heading()
                elif tag == "tr":
                    open_rows += 1
                elif tag == "lastRenderedPageBreak" or (tag == "br" and attribute(element, "type") == "page"):
                    self._break_page(is_forced=tag == "br", is_midway=flow.length > start, is_in_a_row=open_rows > 0)
                    start = min(start, self.pages[-1].length)
                else:
                    self._read_inline(tag, element)
            elif tag == "tc":
                flow.leave_only(CELL if flow.length > start else LINE)
            elif tag == "p" and open_rows:
                flow.leave(LINE)
            elif tag in ("p", "tr", "tbl"):
                if tag == "tr":
                    open_rows -= 1
                level = self._level_of(element) if tag == "p" else None
                if level:
                    flow.close_heading(level)
                flow.leave(LINE if tag == "tr" else PARAGRAPH)
                if not open_rows:
                    self._flush_pending()
                    start = self.pages[-1].length

    def _read_inline(self, tag: str, element: Element) -> None:
        """Write an element's characters, or set aside the note or the figure that it refers to.

        What is set aside is written after the current paragraph or row. "t" is Word's tag for text, and "relIds"
        refers to SmartArt. Other elements are ignored.
        """
        if tag == "t":
            self.pages[-1].write(element.text or "")
        elif tag in _CHARACTERS:
            self.pages[-1].write(_CHARACTERS[tag])
        elif tag in _NOTES:
            note = self._notes.pop((_NOTES[tag], attribute(element, "id")), None)
            if note is not None:
                self._asides.append(self.text_of(note))
        elif tag == "textpath":  # WordArt
            self._asides.append(element.get("string", ""))
        elif tag in ("relIds", "chart"):
            part = self._figures.get(attribute(element, "dm") or attribute(element, "id"))
            self._asides.append("\n".join(lines_of_figures(self._package, [part] if part else [])))

    def _break_page(self, is_forced: bool, is_midway: bool, is_in_a_row: bool) -> None:
        """Handle a page break: turn the page now or, if it comes midway, once the paragraph or the row has ended.

        A break `is_forced` if the author put it there. Word also notes where it last broke a page, and repeats that
        note just after a forced break and in each cell of a row. Those repeats turn no further page.
        """
        if is_midway:
            if is_forced:
                self.pages[-1].leave(SPACE)
            self._pending_page_breaks = 1 if is_in_a_row else self._pending_page_breaks + 1
        elif is_forced or self.pages[-1].length:
            self._turn_page()

    def _flush_pending(self) -> None:
        """Write the asides, and turn the pages, that waited for the end of a paragraph or a row.

        Asides are the texts of notes, comments, text boxes and figures. Each becomes a paragraph. Then a new page is
        started for each page break that was put off.
        """
        for text in filter(str.strip, self._asides):
            self.pages[-1].leave(PARAGRAPH)
            self.pages[-1].write(text)
            self.pages[-1].leave(PARAGRAPH)
        for _ in range(self._pending_page_breaks):
            self._turn_page()
        self._asides = []
        self._pending_page_breaks = 0

    def _turn_page(self) -> None:
        page = Flow(self._masked)
        page.grid = self.pages[-1].grid  # A table can run on from one page to the next.
        self.pages.append(page)

    def _level_of(self, paragraph: Element) -> int | None:
        """Return a paragraph's level as a heading, from its outline level or its style, or None if it is no heading."""
        style = paragraph.find("{*}pPr/{*}pStyle")
        return _outline_level(paragraph) or (self._levels.get(attribute(style, "val")) if style is not None else None)


def _follow_table(grid: Grid, tag: str, element: Element, is_start: bool) -> None:
    """Tell the grid if this element starts or ends a table ("tbl") or a cell ("tc"), or ends a row ("tr").

    The grid tracks the current column, so that cells under a heading such as "Password" can be masked. A row's start
    needs no report, since the end of the row before resets the column.
    """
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
    """Map the id of each heading style to its level. Styles' names are English in every language's Word."""
    levels = {f"Heading{n}": n for n in range(1, 10)}
    for part in package.related(main, "styles").values():
        for style in package.xml(part).iterchildren("{*}style"):
            name = "".join(attribute(element, "val") for element in style.iterchildren("{*}name"))
            numbered = re.fullmatch(r"(?i)heading (\d)", name)
            level = int(numbered[1]) if numbered else _outline_level(style)
            if level:
                levels[attribute(style, "styleId")] = level
    return levels


def _outline_level(element: Element) -> int | None:
    """Return a paragraph's or a style's level in the outline, from 1, or None. Word counts from 0, and 9 is none."""
    outline = element.find("{*}pPr/{*}outlineLvl")
    value = "" if outline is None else attribute(outline, "val")
    return int(value) + 1 if value in set("012345678") else None
