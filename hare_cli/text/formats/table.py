"""CSV, TSV and their kin. Each row stays on its line, and gains its columns' names."""

import csv
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from .columns import FIRST_ROWS, Rows, header_in, header_line
from .results import Layout, Lines, Within

_SEPARATORS = "\t;|,"
_NAMED_SEPARATOR = re.compile(r'"?sep=(.)"?\n')  # Excel's


def layout_of(head: str) -> Layout:
    """The separator is the one that gives the most rows of one width."""
    lines = [line + "\n" for line in head.split("\n")]
    separators = found[1] if (found := _NAMED_SEPARATOR.match(head)) and found[1] not in '" ' else _SEPARATORS
    tried = {separator: _first_rows(lines, separator) for separator in separators}

    def agreement(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row, _ in tried[separator] if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    rows = tried[separator := max(separators, key=agreement)]
    if not (agreeing := agreement(separator)[0]) or 5 * agreeing < sum(bool(row) for row, _ in rows):
        return Layout()
    if not (header := header_in([row for row, _ in rows])):
        return Layout(separator=separator)
    lines_of_header = rows[header.row - 1][1] + 1 if header.row else 1, rows[header.row][1]
    return Layout(separator=separator, header_lines=lines_of_header, columns=header.columns, title=header.title)


def _first_rows(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Each with the number of its last line."""
    rows, reader = [], csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for row in islice(reader, FIRST_ROWS):
            rows.append((row, reader.line_num))
    return rows


def lines(text: str, within: Within) -> Lines:
    layout, cell = within.layout, within.cell
    if not layout.separator:
        return Lines(text)
    rows, (first, last), written = _rows(layout.columns, within.masked), layout.header_lines, text.split("\n")
    for n, line in enumerate(written[:-1] if text.endswith("\n") else written):
        column, number = cell or 0, within.line + n
        cells, is_open = _cells(line if cell is None else '"' + line, layout.separator)
        was_open = cell is not None
        cell = column + len(cells) - 1 if is_open else None
        if rows.secret_columns and number > last and (was_open or is_open):
            row = _row_despite_quote(line, column + len(cells), was_open, is_open, layout, rows.secret_columns[0])
            if row:
                cells = row
                column = 0
        if number < first:
            written[n] = "" if line.startswith(("sep=", '"sep=')) else " ".join(" ".join(cells).split())
        else:
            written[n] = header_line(cells) if number <= last else rows.line(cells, column)
    return Lines("\n".join(written), reshaped=True, cell=cell)


def _row_despite_quote(
    line: str, reached: int, was_open: bool, is_open: bool, layout: Layout, secret_column: int
) -> list[str] | None:
    """Give the line's cells if it reads as a row, though a quote seems to make it a part of one cell.

    A stray quote would otherwise move the passwords after it into another column. `reached` is the number of columns
    that the row has so far if the quote is believed.
    """
    separator = layout.separator
    closes_well = re.match(rf'(?:[^"]|"")*+"(?:{re.escape(separator)}|\Z)', line)
    if was_open and closes_well and not is_open and reached == len(layout.columns):
        return None
    cells, opens_quote = _cells(line, separator)
    if opens_quote:
        if len(cells) > secret_column + 1 and not was_open:
            return None
        cells = [cell.strip('"') for cell in line.split(separator)]
    is_prose = line.count(f"{separator} ") == len(cells) - 1 and len(cells) != len(layout.columns)
    return cells if len(cells) > max(1, secret_column) and not is_prose else None


_rows = lru_cache(maxsize=8)(Rows)


def _cells(line: str, separator: str) -> tuple[list[str], bool]:
    """And whether the last is quoted, and goes on in the next line."""
    if '"' in line:
        reader = csv.reader([line.replace("\r", " "), ""], delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # The module takes no cell of over 128 KB.
            return next(reader), reader.line_num > 1
    return line.split(separator), False
