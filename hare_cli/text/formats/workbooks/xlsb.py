"""Reads the sheets of an .xlsb, whose parts are runs of binary records. Microsoft's [MS-XLSB] describes them."""

import struct
from collections.abc import Iterator

from ..package import Package
from .cells import Figure, Row, Sheet
from .codes import GENERAL, CellFormat, formats_of
from .xls import ERRORS
from .xlsx import drawings_of

# These are the types of records. A formula's record starts as a constant's does.
_ROW = 0
_SHORT_NUMBER = 2
_ERRORS = (3, 11)
_BOOLEANS = (4, 10)
_NUMBERS = (5, 9)
_STRINGS = (6, 8)
_SHARED_STRING = 7
_RICH_STRING = 62
_CELLS = frozenset((*range(2, 12), _RICH_STRING))
_STRING_ITEM = 19
_FORMAT = 44
_STYLE = 47
_END_OF_CELLS = 146
_WORKBOOK_OPTIONS = 153
_SHEET = 156
_START_OF_CELL_STYLES = 617
_COMMENT_TEXT = 637

_NO_STRING = 0xFFFFFFFF
_INTEGER = struct.Struct("<I").unpack_from
_DOUBLE = struct.Struct("<d").unpack_from
_COLUMN_AND_STYLE = struct.Struct("<IH").unpack_from


def sheets_of(package: Package) -> Iterator[Sheet]:
    main = package.main_part()
    workbook = list(_records(package.read(main)))
    is_from_1904 = any(kind == _WORKBOOK_OPTIONS and body and body[0] & 1 for kind, body in workbook)
    formats = _formats_of(package, main, is_from_1904)
    strings = _strings_in(package, main, "sharedStrings", _STRING_ITEM)
    parts = package.related(main, "worksheet", "chartsheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet")
    for kind, body in workbook:
        if kind == _SHEET and _INTEGER(body, 8)[0] != _NO_STRING:
            part = parts[_string(body, 8)]
            name = _string(body, 12 + 2 * _INTEGER(body, 8)[0])
            notes = _strings_in(package, part, "comments", _COMMENT_TEXT) + drawings_of(package, part)
            yield Sheet(name, _rows_of(package.read(part), strings, formats), notes)


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each record's type and body. Its type and size have seven bits to a byte. The eighth says "more"."""
    at = 0
    while at < len(data):
        kind = data[at]
        if kind & 0x80:
            at += 1
            kind = kind & 0x7F | data[at] << 7
        size = 0
        for shift in (0, 7, 14, 21):
            at += 1
            size |= (data[at] & 0x7F) << shift
            if data[at] < 0x80:
                break
        at += 1 + size
        if at > len(data):
            raise ValueError("a record is cut short")
        yield kind, data[at - size : at]


def _string(body: bytes, at: int) -> str:
    return body[at + 4 : at + 4 + 2 * _INTEGER(body, at)[0]].decode("utf-16-le", "replace")


def _strings_in(package: Package, part: str, link: str, record: int) -> list[str]:
    """Return the strings in the records of one type, in the parts to which `part` has this kind of link."""
    related = map(package.read, package.related(part, link).values())
    return [_string(body, 1) for data in related for kind, body in _records(data) if kind == record]


def _formats_of(package: Package, main: str, is_from_1904: bool) -> dict[int, CellFormat]:
    codes = {}
    numbers: list[int] = []
    for part in package.related(main, "styles").values():
        for kind, body in _records(package.read(part)):
            if kind == _FORMAT:
                codes[int.from_bytes(body[:2], "little")] = _string(body, 2)
            elif kind == _START_OF_CELL_STYLES:  # The styles before it are named ones, to which no cell refers.
                numbers = []
            elif kind == _STYLE:
                numbers.append(int.from_bytes(body[2:4], "little"))
    return formats_of(numbers, codes, is_from_1904)


def _rows_of(data: bytes, strings: list[str], formats: dict[int, CellFormat]) -> Iterator[Row]:
    row = Row(0, {})
    for kind, body in _records(data):
        if kind in _CELLS:
            column, style = _COLUMN_AND_STYLE(body)
            if text := _written(kind, body, formats.get(style, GENERAL), strings):
                row.cells[column] = text
        elif kind == _ROW:
            yield row
            row = Row(_INTEGER(body)[0], {})
        elif kind == _END_OF_CELLS:
            break
    yield row


def _written(kind: int, body: bytes, format: CellFormat, strings: list[str]) -> str:
    """Write the value in a cell's record, which follows eight bytes for its column and its style."""
    if kind == _SHARED_STRING:
        return format.text(strings[_INTEGER(body, 8)[0]])
    if kind == _SHORT_NUMBER:
        return format.number(_short_number(body[8:12]))
    if kind in _NUMBERS:
        return format.number(_DOUBLE(body, 8)[0])
    if kind in _BOOLEANS:
        return Figure("TRUE" if body[8] else "FALSE")
    if kind in _ERRORS:
        return Figure(ERRORS.get(body[8], ""))
    return format.text(_string(body, 8 if kind in _STRINGS else 9))


def _short_number(packed: bytes) -> float:
    """Unpack 30 bits, which are an integer or the top of a double. Two more say which, and whether it is in 100ths."""
    bits = int.from_bytes(packed, "little", signed=True)
    value: float = bits >> 2 if bits & 2 else _DOUBLE(struct.pack("<4xi", bits & ~3))[0]
    return value / 100 if bits & 1 else value
