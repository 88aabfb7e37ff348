"""Reads Excel's and OpenDocument's spreadsheets: the cells with Calamine, then each sheet's notes and text boxes."""

import datetime
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import python_calamine

from hare_cli.files.skip import Skip

from .columns import FIRST_ROWS, Row, Rows, header_in, header_line, title_of
from .opendocument import flow_of
from .package import Package, attribute, drawn_lines, lines_of_figures, refuse_if_locked
from .results import OLE, Given, Part, Place

_UNNAMED = re.compile(r"((Sheet|Tabelle|Feuil|Hoja|Foglio) ?\d*)?")
# A locked .xls has its first record, then perhaps that of write protection, then that of its password.
_LOCKED_WORKBOOK = re.compile(rb"\x09\x08\x10\x00\x00\x06\x05\x00.{12}(?:\x86\x00\x00\x00)?\x2f\x00", re.DOTALL)
_THREADED = "[Threaded comment]"  # Excel keeps a copy of each such comment, for older versions, after these words.


def parts(data: bytes, given: Given) -> Iterator[Part]:
    """Yield two parts for each sheet of a spreadsheet: its cells, if it has any, and then its notes and text boxes."""
    refuse_if_locked(data)
    package = None if data.startswith(OLE) else Package(data)
    try:
        book = python_calamine.load_workbook(io.BytesIO(data))
    except python_calamine.CalamineError as error:  # Given bytes, it tries each format, and forgets why they failed.
        if not package and _LOCKED_WORKBOOK.search(data):
            raise Skip("encrypted", "it needs a password") from error
        raise Skip("damaged", "it is cut short, or is not what its name says") from error
    if package is None:
        notes = dict(_xls_notes(data))
    elif "content.xml" in package:
        notes = dict(_ods_notes(package))
    else:
        notes = dict(_xlsx_notes(package))
    for number, sheet in enumerate(book.sheets_metadata, 1):
        name = sheet.name
        headings = () if _UNNAMED.fullmatch(name) else (name,)
        cells = book.get_sheet_by_name(name) if sheet.typ == python_calamine.SheetTypeEnum.WorkSheet else None
        if cells is not None and cells.height:
            text, title = table_of(([_cell_text(cell) for cell in row] for row in cells.iter_rows()), given.masked)
            above = tuple(dict.fromkeys(filter(None, (*headings, title))))
            yield Part(text, Place(page=number, sheet=name, headings=above, in_table=True))
        yield Part("\n".join(notes.get(name, ())), Place(page=number, sheet=name, headings=headings))


def table_of(rows: Iterator[Row], masked: bool) -> tuple[str, str]:
    """Return a sheet's text, in which each row has its columns' names, and the title above its header.

    The title is "" if there is none. With no header, the cells are only joined. If `masked`, columns of secrets are
    hidden.
    """
    rows = (row for row in rows if any(row))
    first_rows = list(islice(rows, FIRST_ROWS))
    empty_columns = min((next(n for n, cell in enumerate(row) if cell) for row in first_rows), default=0)
    header = header_in([row[empty_columns:] for row in first_rows])
    if not header:
        return "\n".join(map(Rows((), masked).line, chain(first_rows, rows))), ""
    above = [" ".join(" ".join(row).split()) for row in first_rows[: header.row]]
    below = map(Rows(("",) * empty_columns + header.columns, masked).line, chain(first_rows[header.row + 1 :], rows))
    return "\n".join([*above, header_line(header.columns), *below]), title_of(header.title, masked)


def _cell_text(value: object) -> str:
    """Write a cell's value as text. A date at midnight is written without its time."""
    if isinstance(value, float):
        return f"{value:.15g}"  # This is Excel's precision, in which 0.1 + 0.2 is 0.3.
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return str(value).strip()


def _xlsx_notes(package: Package) -> Iterator[tuple[str, list[str]]]:
    """Yield each sheet's name, with the lines of its comments, shapes and charts. An .xlsb's can't be read."""
    main = package.main_part()
    if main.endswith(".bin"):
        return
    parts = package.related(main, "worksheet", "chartsheet")
    for sheet in package.xml(main).iter("{*}sheet"):
        part = parts.get(attribute(sheet, "id"), "")
        lines = []
        for comments in map(package.xml, package.related(part, "comments", "threadedComment").values()):
            for element in comments.iter("{*}text"):
                comment = "".join(element.itertext())
                if not comment.startswith(_THREADED):
                    lines.append(comment)
        for drawing in package.related(part, "drawing").values():
            lines += drawn_lines(package.xml(drawing))
            lines += lines_of_figures(package, [*package.related(drawing, "diagramData", "chart").values()])
        yield sheet.get("name", ""), lines


def _ods_notes(package: Package) -> Iterator[tuple[str, list[str]]]:
    """Yield each sheet's name in an .ods, with the texts of its comments, text boxes and shapes."""
    if re.search(rb"<\w+:(annotation|text-box|custom-shape)\b", package.read("content.xml")):
        for table in package.xml("content.xml").iterfind("{*}body/*/{*}table"):
            notes = table.iter("{*}annotation", "{*}text-box", "{*}custom-shape")
            yield attribute(table, "name"), [flow_of(note).text for note in notes]


def _xls_notes(data: bytes) -> Iterator[tuple[str, list[str]]]:
    """Yield each sheet's name in an .xls, with the texts of its comments. Stop quietly if xlrd can't read it."""
    import xlrd

    with suppress(xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError):  # Calamine has read all else.
        for sheet in xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), ragged_rows=True).sheets():
            yield sheet.name, [note.text for note in sheet.cell_note_map.values()]
