"""Reads only the stored values of a workbook, with Calamine, which forgives faults that the other readers don't."""

import datetime
import io
import re
from collections.abc import Iterator

import python_calamine

from hare_cli.files.skip import Skip

from ..results import OLE
from .cells import Figure, Row, Sheet, plain_number
from .date_codes import plain_moment

# A locked .xls has its first record, then perhaps that of write protection, then that of its password.
_LOCKED_WORKBOOK = re.compile(rb"\x09\x08\x10\x00\x00\x06\x05\x00.{12}(?:\x86\x00\x00\x00)?\x2f\x00", re.DOTALL)


def sheets_of(data: bytes) -> Iterator[Sheet]:
    """Yield a workbook's sheets, without their notes. Raise Skip if it is locked, or too damaged for this too."""
    try:
        book = python_calamine.load_workbook(io.BytesIO(data))
    except python_calamine.CalamineError as error:  # Given bytes, it tries each format, and forgets why they failed.
        if data.startswith(OLE) and _LOCKED_WORKBOOK.search(data):
            raise Skip("encrypted", "it needs a password") from error
        raise Skip("damaged", "it is cut short, or is not what its name says") from error
    for sheet in book.sheets_metadata:
        has_cells = sheet.typ == python_calamine.SheetTypeEnum.WorkSheet
        yield Sheet(sheet.name, _rows_of(book, sheet.name) if has_cells else (), [])


def _rows_of(book: python_calamine.CalamineWorkbook, name: str) -> Iterator[Row]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except python_calamine.CalamineError as error:
        raise Skip("damaged", "one of its sheets is cut short or garbled") from error
    for number, row in enumerate(sheet.iter_rows() if sheet.height else ()):
        yield Row(number, {column: text for column, text in enumerate(map(_written, row)) if text})


def _written(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return Figure(plain_number(value))
    return Figure(plain_moment(value) if isinstance(value, datetime.datetime) else value)
