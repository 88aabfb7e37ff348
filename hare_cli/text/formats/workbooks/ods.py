"""Reads the sheets of an .ods, in which each cell has both its value and the text that its writer showed for it."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress

from ..opendocument import flow_of
from ..package import Element, attribute, tag_of
from .cells import Cells, Row, Sheet, figure, plain_number
from .date_codes import plain_duration, plain_moment
from .elements import each_element

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_NOTES = ("{*}annotation", "{*}text-box", "{*}custom-shape")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.\d*)?S)?").fullmatch
# A filled cell or row can be repeated to the edge of its sheet. Further copies would find nothing new.
_MOST_COLUMNS = 1000
_MOST_ROWS = 100


def sheets_of(content: bytes) -> Iterator[Sheet]:
    """Yield the sheets in a file's content.xml. A sheet's notes are complete once its rows have been taken."""
    elements = each_element(content, "table", "table-row", "shapes")
    for first in elements:
        table = first if tag_of(first) == "table" else next(first.iterancestors("{*}table"))
        notes: list[str] = []
        yield Sheet(attribute(table, "name"), _rows_of(table, first, elements, notes), notes)


def _rows_of(table: Element, element: Element, rest: Iterator[Element], notes: list[str]) -> Iterator[Row]:
    """Yield a table's rows, from `element` until the table's own end comes among the `rest`. Add to its `notes`."""
    number = 0
    while element is not table:
        notes += [flow_of(note).text for note in element.iter(*_NOTES)]
        if tag_of(element) == "table-row":
            cells = _cells_of(element)
            count = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            for copy in range(min(count, _MOST_ROWS) if cells else 0):
                yield Row(number + copy, cells)
            number += min(count, _MOST_ROWS)
        element = next(rest)


def _cells_of(row: Element) -> Cells:
    cells: Cells = {}
    column = 0
    for cell in row:
        count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        if text := _written(cell):
            cells[column] = text
            if count > 1 and len(cells) < _MOST_COLUMNS:
                cells.update(dict.fromkeys(range(column, column + min(count, _MOST_COLUMNS)), text))
        column += count
    return cells


def _written(cell: Element) -> str:
    paragraphs = [child for child in cell if child.tag == _PARAGRAPH]
    shown = "\n".join([_text_of(paragraph) for paragraph in paragraphs]).strip()
    kind = cell.get(f"{_OFFICE}value-type")
    if kind is None or kind == "string":
        return shown or cell.get(f"{_OFFICE}string-value", "").strip()
    return figure(shown, _stored(cell, kind) or shown)


def _text_of(paragraph: Element) -> str:
    """Return a paragraph's text. Spaces, tabs and line breaks can be elements of it."""
    if not len(paragraph):
        return paragraph.text or ""
    runs = [paragraph.text or ""]
    for child in paragraph:
        is_a_space = tag_of(child) in ("s", "tab", "line-break")
        runs += [" " if is_a_space else _text_of(child), child.tail or ""]
    return "".join(runs)


def _stored(cell: Element, kind: str) -> str:
    """Write the value of a cell that holds no text. Return "" if it has none that can be read."""
    with suppress(ValueError):
        if kind == "date":
            return plain_moment(datetime.datetime.fromisoformat(cell.get(f"{_OFFICE}date-value", "")))
        if kind == "boolean":
            return str(cell.get(f"{_OFFICE}boolean-value", "")).upper()
        if kind == "time" and (duration := _DURATION(cell.get(f"{_OFFICE}time-value", ""))):
            days, hours, minutes, seconds = (int(part or 0) for part in duration.groups()[1:])
            return duration[1] + plain_duration(((days * 24 + hours) * 60 + minutes) * 60 + seconds)
        return plain_number(float(cell.get(f"{_OFFICE}value", "")))
    return ""
