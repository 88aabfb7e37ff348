"""Reads the sheets of an .xls with xlrd."""

import io
from collections.abc import Iterator
from typing import Any

import xlrd

from .cells import Cells, Figure, Row, Sheet
from .codes import GENERAL, CellFormat, formats_of

ERRORS: dict[int, str] = xlrd.error_text_from_code
_LOCAL_FORMATS = (14, 22)  # xlrd gives these dates as they are in the United States.


def sheets_of(data: bytes) -> Iterator[Sheet]:
    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True, formatting_info=True)
    defined = book.format_map.items()
    codes = {number: code.format_str for number, code in defined if code.format_str and number not in _LOCAL_FORMATS}
    formats = formats_of([style.format_key for style in book.xf_list], codes, book.datemode == 1)
    for sheet in book.sheets():
        rows = (Row(number, _cells_of(sheet, number, formats)) for number in range(sheet.nrows))
        yield Sheet(sheet.name, rows, [note.text for note in sheet.cell_note_map.values()])


def _cells_of(sheet: Any, row: int, formats: dict[int, CellFormat]) -> Cells:
    cells: Cells = {}
    for column, (kind, value) in enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True)):
        if kind in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
            continue
        format = formats.get(sheet.cell_xf_index(row, column), GENERAL)
        if kind == xlrd.XL_CELL_TEXT:
            text = format.text(value)
        elif kind == xlrd.XL_CELL_BOOLEAN:
            text = Figure("TRUE" if value else "FALSE")
        elif kind == xlrd.XL_CELL_ERROR:
            text = Figure(ERRORS.get(value, ""))
        else:
            text = format.number(value)
        if text:
            cells[column] = text
    return cells
