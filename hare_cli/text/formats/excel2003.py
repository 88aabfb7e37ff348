"""Reads the sheets in the XML of Excel 2003, SpreadsheetML, which many programs export. sheets.py is the reader."""

import datetime
from collections.abc import Iterator

from .package import Element, attribute, parse_text_as_xml
from .workbooks.cells import Cells, Figure, Row, Sheet
from .workbooks.codes import GENERAL, CellFormat

_NAMED_CODES = {
    "General Number": "",
    "General Date": "yyyy-mm-dd h:mm",
    "Long Date": "dddd, mmmm d, yyyy",
    "Medium Date": "d-mmm-yy",
    "Short Date": "yyyy-mm-dd",
    "Long Time": "h:mm:ss AM/PM",
    "Medium Time": "h:mm AM/PM",
    "Short Time": "h:mm",
    "Currency": "#,##0.00",
    "Euro Currency": "€#,##0.00",
    "Fixed": "0.00",
    "Standard": "#,##0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
    "Yes/No": '"Yes";"Yes";"No"',
    "True/False": '"True";"True";"False"',
    "On/Off": '"On";"On";"Off"',
}
_EPOCH = datetime.datetime(1899, 12, 30)
_MISSING_LEAP_DAY = 61  # Excel counts a 29 February 1900, so the days before it are one off.


def sheets_of(data: bytes) -> Iterator[Sheet]:
    root = parse_text_as_xml(data)
    formats = _formats_of(root)
    for sheet in root.iterfind("{*}Worksheet"):
        notes = ["".join(comment.itertext()).strip() for comment in sheet.iterfind(".//{*}Comment/{*}Data")]
        rows = (row for table in sheet.iterfind("{*}Table") for row in _rows_of(table, formats))
        yield Sheet(attribute(sheet, "Name"), rows, notes)


def _formats_of(root: Element) -> dict[str, CellFormat]:
    """Return the format of each style that has one, by the style's id. A style comes after its parent."""
    formats: dict[str, CellFormat] = {}
    for style in root.iterfind("{*}Styles/{*}Style"):
        number_format = style.find("{*}NumberFormat")
        code = "" if number_format is None else attribute(number_format, "Format")
        if code:
            formats[attribute(style, "ID")] = CellFormat(_NAMED_CODES.get(code, code))
        elif attribute(style, "Parent") in formats:
            formats[attribute(style, "ID")] = formats[attribute(style, "Parent")]
    return formats


def _rows_of(table: Element, formats: dict[str, CellFormat]) -> Iterator[Row]:
    """Yield a table's rows. A cell with no style of its own has its row's, or else its column's."""
    column_styles = {number: attribute(column, "StyleID") for number, column in _numbered(table, "Column", span="Span")}
    for number, row in _numbered(table, "Row", span="Span"):
        cells: Cells = {}
        for column, cell in _numbered(row, "Cell", span="MergeAcross"):
            style = attribute(cell, "StyleID") or attribute(row, "StyleID") or column_styles.get(column, "")
            for value in cell.iterfind("{*}Data"):
                text = _written("".join(value.itertext()), attribute(value, "Type"), formats.get(style, GENERAL))
                if text:
                    cells[column] = text
        yield Row(number, cells)


def _numbered(parent: Element, tag: str, span: str) -> Iterator[tuple[int, Element]]:
    """Yield rows, columns or cells with their numbers. One may give its own. `span` says how many more it covers."""
    number = 0
    for element in parent.iterfind("{*}" + tag):
        number = max(number + 1, int(attribute(element, "Index") or 0))
        yield number, element
        number += max(0, int(attribute(element, span) or 0))


def _written(value: str, kind: str, format: CellFormat) -> str:
    try:
        if kind == "Number":
            return format.number(float(value))
        if kind == "DateTime":
            return _date(datetime.datetime.fromisoformat(value.strip()).replace(tzinfo=None), format)
    except ValueError:  # Exporters give these kinds to text too.
        return value.strip()
    if kind == "Boolean":
        return Figure("FALSE" if value.strip() == "0" else "TRUE")
    return format.text(value)


def _date(moment: datetime.datetime, format: CellFormat) -> Figure:
    if format is GENERAL:
        return Figure(moment.isoformat(" ", "seconds").removesuffix(" 00:00:00"))
    days = (moment - _EPOCH) / datetime.timedelta(days=1)
    return format.number(days - 1 if days < _MISSING_LEAP_DAY else days)
