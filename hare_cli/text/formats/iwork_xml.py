"""Finds what a document of iWork '09 or earlier shows. It is one piece of XML, which holds its templates too."""

from collections.abc import Iterator

import lxml.etree

from hare_cli.files.skip import Skip

from .iwork_content import Canvas, Item, Paragraph, Table, date_text, duration_text, level_of_style, number_text
from .package import Element, attribute, tag_of

_NOT_SHOWN = {"stylesheet", "ghost-text", "ghost-text-ref", "deleted", "page-number", "attachments", "footnotes"}
_CHARACTERS = {"tab": "\t", "lnbr": "\n", "intratopicbr": "\n"}
_DEEPEST_STYLE = 20
_WIDEST = 1000  # columns
_ROW_STEP = 256  # A cell gives its distance from the one before it, in which a row counts as this many columns.


def canvases(root: Element) -> list[Canvas]:
    """Return the slides or the sheets of a document, or one canvas for the whole of a Pages document."""
    if not root.tag.startswith("{http://developer.apple.com/namespaces/"):
        raise Skip("damaged", "it is not what its name says")
    reader = _Reader(root)
    if tag_of(root) == "presentation":
        return [reader.slide(slide) for slide in root.iterfind("{*}slide-list/{*}slide")]
    sheets = root.findall("{*}workspace-array/{*}workspace")
    if sheets:
        return [Canvas(attribute(sheet, "workspace-name"), list(reader.items(sheet))) for sheet in sheets]
    return [Canvas("", list(reader.pages(root)))]


class _Reader:
    def __init__(self, root: Element) -> None:
        self._styles = {
            name: style
            for style in root.iter("{*}paragraphstyle")
            for name in (attribute(style, "ident"), attribute(style, "ID"))
            if name
        }
        # These wait for the paragraphs that refer to them, by their ids.
        self._waiting = {attribute(found, "ID"): found for found in root.iterfind(".//{*}attachments/{*}attachment")}
        self._waiting |= {attribute(note, "target"): note for note in root.iterfind("{*}annotations/{*}annotation")}

    def pages(self, root: Element) -> Iterator[Item]:
        """Yield a Pages document's body, its notes, what floats over its pages, and its headers and footers."""
        for body in root.iterfind("{*}text-storage"):
            yield from self.items(body, has_headings=True)
        for path in ("{*}text-storage/{*}footnotes/*", "{*}drawables", "{*}annotations/*"):
            for element in root.iterfind(path):
                if tag_of(element) != "annotation" or attribute(element, "target") in self._waiting:
                    yield from self.items(element)
        margins = [*root.iterfind("{*}headers/*"), *root.iterfind("{*}footers/*")]
        yield from map(Paragraph, dict.fromkeys(map(self._text_of, margins)))

    def slide(self, slide: Element) -> Canvas:
        """Return a slide's title, body and other objects, and then its speaker's notes."""
        title = "\n".join(map(self._text_of, slide.iterfind("{*}title-placeholder")))
        shown = (found for tag in ("body-placeholder", "page", "notes") for found in slide.iterfind("{*}" + tag))
        items = [item for element in shown for item in self.items(element)]
        if not title and not items:  # Keynote 2 and 3 keep a slide's title and body in a list.
            items = [item for bullets in slide.iterfind("{*}bullets") for item in self.items(bullets)]
        return Canvas(title, [Paragraph(title), *items])

    def items(self, root: Element, has_headings: bool = False) -> Iterator[Item]:
        """Yield the paragraphs, tables and charts' labels in an element."""
        walk = lxml.etree.iterwalk(root, ("start",))
        for _, element in walk:
            tag = tag_of(element)
            if tag in _NOT_SHOWN or tag in ("p", "tabular-model"):
                walk.skip_subtree()
            if tag == "p":
                level = self._level_of(attribute(element, "style")) if has_headings else None
                yield Paragraph("".join(_runs(element)), level)
                yield from self._referred_to_in(element)
            elif tag == "tabular-model":
                yield Table(attribute(element, "name"), self._rows(element))
                for comment in element.iter("{*}cell-comment-drawable-info"):
                    yield from self.items(comment)
            elif tag in ("chart-row_names", "chart-column_names"):
                yield Paragraph(", ".join(attribute(label, "string") for label in element))

    def _referred_to_in(self, paragraph: Element) -> Iterator[Item]:
        for mark in paragraph.iter("{*}attachment-ref", "{*}annotation-field"):
            found = self._waiting.pop(attribute(mark, "IDREF") or attribute(mark, "ID"), None)
            if found is not None:
                yield from self.items(found)

    def _text_of(self, element: Element) -> str:
        return "\n".join(item.text for item in self.items(element) if isinstance(item, Paragraph)).strip()

    def _level_of(self, name: str) -> int | None:
        """Return the level of the heading that a style makes. A style with no name varies its parent."""
        for _ in range(_DEEPEST_STYLE):
            style = self._styles.get(name)
            if style is None:
                break
            if attribute(style, "name"):
                return level_of_style(attribute(style, "name"))
            name = attribute(style, "parent-ident")
        return None

    def _rows(self, model: Element) -> list[list[str]]:
        """Return a table's rows. A cell has its column and row, or its distance from the last, or else is the next."""
        rows: dict[int, dict[int, str]] = {}
        for grid in model.iterfind("{*}grid"):
            width = int(attribute(grid, "numcols") or _ROW_STEP)
            row = 0
            column = -1
            for cell in grid.iterfind("{*}datasource/*"):
                if attribute(cell, "col") and attribute(cell, "row"):
                    row = int(attribute(cell, "row"))
                    column = int(attribute(cell, "col"))
                elif attribute(cell, "ct"):
                    row, column = divmod(row * _ROW_STEP + max(column, 0) + int(attribute(cell, "ct")), _ROW_STEP)
                else:
                    row, column = divmod(row * width + column + 1, width)
                rows.setdefault(row, {})[column % _WIDEST] = self._cell(cell)
        return [[cells.get(column, "") for column in range(max(cells) + 1)] for cells in rows.values()]

    def _cell(self, cell: Element) -> str:
        """Return the text of a cell, of a formula's result, or of the choice that is made in a menu."""
        if tag_of(cell) == "pm":
            chosen = [attribute(reference, "IDREF") for reference in cell.iterfind("{*}proxied-cell-ref")]
            choices = cell.iterfind("{*}menu-choices/*")
            return " ".join(self._cell(choice) for choice in choices if attribute(choice, "ID") in chosen)
        if tag_of(cell) == "f":
            return next(map(self._cell, cell.iterfind("{*}r/*")), "")
        for content in cell.iterfind("{*}ct"):
            return attribute(content, "s").strip() or self._text_of(content)
        if attribute(cell, "cell-date"):
            return date_text(float(attribute(cell, "cell-date")))
        if attribute(cell, "du"):
            return duration_text(float(attribute(cell, "du")))
        value = attribute(cell, "v")
        if value in ("true", "false"):
            return value.title()
        return number_text(float(value)) if value else ""


def _runs(element: Element) -> Iterator[str]:
    yield _CHARACTERS.get(tag_of(element), "") + (element.text or "")
    for child in element:
        if tag_of(child) and tag_of(child) not in _NOT_SHOWN:
            yield from _runs(child)
        yield child.tail or ""
