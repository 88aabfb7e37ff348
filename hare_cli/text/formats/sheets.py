"""Reads Excel's and OpenDocument's spreadsheets: each sheet's tables as they are shown, and then its notes.

A cell reads as its format shows it: with its percent sign, currency, rounding, leading zeros, fraction, date or custom
pattern. Its stored value follows in brackets, unless the two differ only in such things as a currency or commas. A
negative that is shown with no minus sign reads `(0.565) (-0.565)`. An `.ods` has the text that its writer showed. In
Excel's files, decimal marks and the names of months are English, calendars are Gregorian, and the short date that
follows the computer's settings reads `2025-03-04`. A `.numbers` file has fewer of its formats applied.

A workbook with an invalid style, or whose comments or drawings are cut short, gives only its stored values, with no
formats, notes or text boxes. One whose cells, shared strings, styles or list of sheets are cut short is `damaged`.

Empty cells cost nothing, so a stray cell in a far corner does no harm. A cell that an `.ods` repeats is read in at most
100 rows and 1,000 columns. A workbook whose cells' text comes to more than its parts may expand to is `too large`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from hare_cli.files.compression import expands_past
from hare_cli.files.skip import Skip
from hare_cli.system import limits

from ..secrets.masks import mask
from ..secrets.values import MASK
from . import embedded, excel2003
from .columns import Rows, header_line, title_of
from .package import Package, refuse_if_locked
from .results import OLE, Given, Member, Part, Place
from .workbooks import ods, values, xls, xlsb, xlsx
from .workbooks.cells import Cells, Figure, FigureWithValue, Row, Sheet, shown_in, stored_in
from .workbooks.tables import Table, columns_of, one_table, tables_in
from .xml_signs import office_format_of

_UNNAMED = re.compile(r"((Sheet|Tabelle|Feuil|Hoja|Foglio) ?\d*)?")
_CELL_BYTES = 20  # A cell counts for about this much more than its text, as it does in a file.


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield a part for each table of each sheet, and then one for the sheet's notes and text boxes."""
    refuse_if_locked(data)
    room = limits.expanded(len(data), limits.PACKAGE_BYTES)
    if office_format_of(data) == "sheets":
        yield from _parts_of(excel2003.sheets_of(data), given.masked, room)
        return
    package = None if data.startswith(OLE) else Package(data)
    try:
        found = list(_parts_of(_sheets_of(data, package), given.masked, room))
    except (Skip, MemoryError):
        raise
    except Exception:  # Each parser has errors of its own. Calamine either reads the file or says what is wrong.
        found = list(_parts_of(values.sheets_of(data), given.masked, room))
    yield from found
    yield from embedded.in_package(package) if package else embedded.in_binary(data)


def _sheets_of(data: bytes, package: Package | None) -> Iterator[Sheet]:
    if package is None:
        return xls.sheets_of(data)
    if "content.xml" in package:
        return ods.sheets_of(package.read("content.xml"))
    return xlsb.sheets_of(package) if package.main_part().endswith(".bin") else xlsx.sheets_of(package)


def _parts_of(sheets: Iterable[Sheet], masked: bool, room: int) -> Iterator[Part]:
    """Yield the sheets' parts. Raise Skip if their cells, which can repeat a long text, come to over `room` bytes."""
    size = 0
    for number, sheet in enumerate(sheets, 1):
        rows = []
        for row in sheet.rows:
            if row.cells:
                rows.append(row)
                size += sum(map(len, row.cells.values())) + _CELL_BYTES * len(row.cells)
                if size > room:
                    raise expands_past(room)
        headings = () if _UNNAMED.fullmatch(sheet.name) else (sheet.name,)
        for table in tables_in(rows) if rows else ():
            text, title = _written(table, masked)
            above = tuple(dict.fromkeys(filter(None, (*headings, title))))
            yield Part(text, Place(page=number, sheet=sheet.name, headings=above, in_table=True))
        yield Part("\n".join(sheet.notes), Place(page=number, sheet=sheet.name, headings=headings))


def table_of(rows: Iterable[Sequence[str]], masked: bool) -> tuple[str, str]:
    """Return the text and the title of one table that another reader has found. An empty cell is "".

    A number may come from `workbooks.cells.figure`, to be found both as it is shown and as it is stored.
    """
    filled = ({column: cell for column, cell in enumerate(row) if cell.strip()} for row in rows)
    return _written(one_table([Row(number, cells) for number, cells in enumerate(filled) if cells]), masked)


def _written(table: Table, masked: bool) -> tuple[str, str]:
    """Return a table's text, in which each row has its columns' names, and the title above its header.

    The title is "" if there is none. With no header, the cells are only joined. If `masked`, columns of secrets are
    hidden.
    """
    positions = {column: position for position, column in enumerate(columns_of(table.rows))}
    writer = Rows([" ".join(shown_in(name).split()) for name in _spread(table.names, positions)], masked)

    def line(index: int, cells: Cells) -> str:
        if table.header is None or index > table.header:
            return writer.line(_spread(cells, positions))
        return (
            header_line(list(cells.values())) if index == table.header else " ".join(" ".join(cells.values()).split())
        )

    lines = [line(index, row.cells) for index, row in enumerate(table.rows)]
    # A mask would cover "PIN 0042" but not the "(42)" after it, so a row with a secret is written only as it is shown.
    coded = [index for index, row in enumerate(table.rows) if masked and _has_a_code(row.cells)]
    if coded:
        shown = lines.copy()
        for index in coded:
            shown[index] = line(index, {column: shown_in(cell) for column, cell in table.rows[index].cells.items()})
        hidden = mask("\n".join(shown))[0].split("\n")
        for index in coded:
            if MASK in hidden[index]:
                lines[index] = shown[index]
    above = zip(lines[: table.header or 0], table.rows, strict=False)
    titles = (text for text, row in above if not all(isinstance(cell, Figure) for cell in row.cells.values()))
    return "\n".join(lines), title_of(next(titles, ""), masked)


def _has_a_code(cells: Cells) -> bool:
    """Say whether a row has a whole number that is written twice, as one with leading zeros is."""
    return any(stored_in(cell).isdigit() for cell in cells.values() if isinstance(cell, FigureWithValue))


def _spread(cells: Cells, positions: dict[int, int]) -> list[str]:
    """Return a row's cells up to its last, with "" for each empty one. `positions` numbers the table's columns."""
    if len(cells) == len(positions):
        return list(cells.values())
    spread = [""] * (positions[max(cells)] + 1) if cells else []
    for column, cell in cells.items():
        spread[positions[column]] = cell
    return spread
