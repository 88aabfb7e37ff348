"""Reads CSV, TSV and their kin. Each row stays on its line, and gains its columns' names."""

import csv
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from .columns import FIRST_ROWS, Rows, header_in, header_line
from .results import Layout, ReadLines, Within

_SEPARATORS = "\t;|,"
_NAMED_SEPARATOR = re.compile(r'"?sep=(.)"?\n')  # Excel's


def layout_of(head: str) -> Layout:
    """Find a table's separator and header from the start of its text. Return an empty layout if it is no table.

    The separator is the one that gives the most rows of equal width.
    """
    lines = [line + "\n" for line in head.split("\n")]
    named = _NAMED_SEPARATOR.match(head)
    separators = named[1] if named and named[1] not in '" ' else _SEPARATORS
    rows_by_separator = {separator: _first_rows(lines, separator) for separator in separators}
    separator = max(separators, key=lambda separator: _commonest_width(rows_by_separator[separator]))
    rows = [row for row, _ in rows_by_separator[separator]]
    last_lines = [last_line for _, last_line in rows_by_separator[separator]]

    agreeing_rows, _ = _commonest_width(rows_by_separator[separator])
    filled_rows = [row for row in rows if row]
    if not agreeing_rows or agreeing_rows < len(filled_rows) / 5:
        return Layout()
    header = header_in(rows)
    if not header:
        return Layout(separator=separator)
    first_line = last_lines[header.row - 1] + 1 if header.row else 1
    header_lines = (first_line, last_lines[header.row])
    return Layout(separator=separator, header_lines=header_lines, columns=header.columns, title=header.title)


def _commonest_width(rows: list[tuple[list[str], int]]) -> tuple[int, int]:
    """Return how many rows have the commonest width of two cells or more, and that width."""
    widths = Counter(len(row) for row, _ in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _first_rows(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Parse the first rows, and return each with the number of its last line."""
    rows = []
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for row in islice(reader, FIRST_ROWS):
            rows.append((row, reader.line_num))
    return rows


def lines(text: str, within: Within) -> ReadLines:
    """Rewrite each row with its columns' names. A quoted cell can run over several lines.

    `within` has the table's separator and header, the number of the first line, and the column of any quoted cell
    that is open there. The result has one line for each, and says which column is open at the end. Text with no
    separator is returned as it is.
    """
    layout = within.layout
    if not layout.separator:
        return ReadLines(text)
    rows = _rows(layout.columns, within.masked)
    header_start, header_end = layout.header_lines
    open_column = within.cell  # of the quoted cell that the line before ended in
    written = text.split("\n")
    for n, line in enumerate(written[:-1] if text.endswith("\n") else written):
        number = within.line + n
        column = open_column or 0
        was_open = open_column is not None
        cells, is_open = _split_cells('"' + line if was_open else line, layout.separator)
        open_column = column + len(cells) - 1 if is_open else None
        if rows.secret_columns and number > header_end and (was_open or is_open):
            row = _row_despite_quote(line, column + len(cells), was_open, is_open, layout, rows.secret_columns[0])
            if row:
                cells = row
                column = 0
        if number < header_start:
            written[n] = "" if line.startswith(("sep=", '"sep=')) else " ".join(" ".join(cells).split())
        elif number <= header_end:
            written[n] = header_line(cells)
        else:
            written[n] = rows.line(cells, column)
    return ReadLines("\n".join(written), reshaped=True, cell=open_column)


def _row_despite_quote(
    line: str, reached: int, was_open: bool, is_open: bool, layout: Layout, secret_column: int
) -> list[str] | None:
    """Return the line's cells if it reads as a whole row though a quote seems to put it inside a cell, or else None.

    A stray quote would otherwise move the passwords after it into another column. `was_open` and `is_open` say whether
    a quoted cell is open before and after the line. `reached` is how many columns the row has so far if the quote is
    believed.
    """
    separator = layout.separator
    closes_well = re.match(rf'(?:[^"]|"")*+"(?:{re.escape(separator)}|\Z)', line)
    # The quote closes properly and the row has the right width, so it is believed.
    if was_open and closes_well and not is_open and reached == len(layout.columns):
        return None
    cells, opens_quote = _split_cells(line, separator)
    if opens_quote:
        # The quote opens after the first column of secrets, so it can't have moved that.
        if len(cells) > secret_column + 1 and not was_open:
            return None
        cells = [cell.strip('"') for cell in line.split(separator)]
    is_prose = line.count(f"{separator} ") == len(cells) - 1 and len(cells) != len(layout.columns)
    return cells if len(cells) > max(1, secret_column) and not is_prose else None


_rows = lru_cache(maxsize=8)(Rows)


def _split_cells(line: str, separator: str) -> tuple[list[str], bool]:
    """Split a line into cells, and say whether the last is quoted and goes on in the next line."""
    if '"' in line:
        reader = csv.reader([line.replace("\r", " "), ""], delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # The module takes no cell of over 128 KB.
            return next(reader), reader.line_num > 1
    return line.split(separator), False
