"""Reads CSV, TSV and their kin. Each row stays on its line, and gains its columns' names.

The separator is the comma, semicolon, tab or bar that gives the most rows of one width. The header is the first row,
among the first 60, that is about as wide as most. A title above it becomes the heading of every passage. If that row
holds numbers or dates like those below it, the table has no header, and rows have no names. A note or a row of labels
is passed over if one of the next five rows is more clearly the header: it names columns of numbers or dates that the
note doesn't, or has usual names such as User and Password.

A quoted cell may have several lines, but a quote may also be a stray that never closes. So after an opening quote, each
line is judged by its shape. A line that looks like a row, with most of a row's cells and no space after its separators,
is read as a row. Any other line continues the cell. A stray quote therefore spoils no later row, but a line such as
`x,y` inside a real quoted cell can be mistaken for a row.
"""

import csv
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache

from .columns import FIRST_ROWS, Rows, header_in, header_line
from .results import Layout, OpenQuote, ReadLines, Within

_SEPARATORS = "\t;|,"
_NAMED_SEPARATOR = re.compile(r'"?sep=(.)"?\n')  # Excel's
_UP_TO_A_QUOTE = re.compile(r'(?:[^"]|"")*+"').match
_INNER_QUOTE = re.compile(rf'"(?<=[^"{_SEPARATORS}]")[^"{_SEPARATORS}]').search
_QUOTED_OR_THOUSANDS = re.compile(r'"[^"]+"|(?<![^ (])[$€£]?\d{1,3}(?:,\d{3})+(?=[ .)])')
_LONGEST_ROW = 500  # lines, among those from which the layout is found
_ROWS_AFTER_A_STRAY = 10  # After so many lines that read as rows, a quote is no longer expected to close.


def layout_of(head: str) -> Layout:
    """Find a table's separator and header from the start of its text. Return an empty layout if it is no table.

    The separator is the one that gives the most rows of equal width.
    """
    lines = head.split("\n")
    named = _NAMED_SEPARATOR.match(head)
    separators = named[1] if named and named[1] not in '" ' else _SEPARATORS
    rows_by_separator = {separator: _first_rows(lines, separator) for separator in separators}
    separator = max(separators, key=lambda separator: _commonest_width(rows_by_separator[separator]))
    rows = [row for row, _ in rows_by_separator[separator]]
    last_lines = [last_line for _, last_line in rows_by_separator[separator]]

    agreeing_rows, width = _commonest_width(rows_by_separator[separator])
    filled_rows = [row for row in rows if row]
    if not agreeing_rows or agreeing_rows < len(filled_rows) / 5:
        return Layout()
    header = header_in(rows)
    # One row stands for all, so that an append doesn't change the layout.
    sample = header.row if header else next(index for index, row in enumerate(rows) if len(row) == width)
    first_line = last_lines[sample - 1] + 1 if sample else 1
    width = len(rows[sample])
    is_spaced = lines[first_line - 1].count(f"{separator} ") >= width - 1
    if not header:
        return Layout(separator=separator, width=width, is_spaced=is_spaced)
    return Layout(
        separator=separator,
        header_lines=(first_line, last_lines[header.row]),
        columns=header.columns,
        title=header.title,
        width=width,
        is_spaced=is_spaced,
    )


def _commonest_width(rows: list[tuple[list[str], int]]) -> tuple[int, int]:
    """Return how many rows have the commonest width of two cells or more, and that width."""
    widths = Counter(len(row) for row, _ in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _first_rows(lines: list[str], separator: str) -> list[tuple[list[str], int]]:
    """Parse the first rows, and return each with the number of its last line."""
    rows: list[tuple[list[str], int]] = []
    start = 0
    while start < len(lines) and len(rows) < FIRST_ROWS:
        cells, length = _first_row(lines[start : start + _LONGEST_ROW], separator)
        start += length
        rows.append((cells, start))
    return rows


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Return the cells of the row that these lines start with, and how many lines it takes.

    A quote that none of them closes properly is a stray, and its row ends with its line.
    """
    first_cells, is_open = _split_cells(lines[0], separator) if lines[0] else ([], False)
    if not is_open:
        return first_cells, 1
    cells = first_cells.copy()
    for number, line in enumerate(lines[1:], 2):
        if '"' in line.replace('""', "") and not _closes_a_quote(line, separator):
            break
        rest, is_open = _split_cells('"' + line, separator) if '"' in line else ([line], True)
        cells[-1] += f" {rest[0]}"
        cells += rest[1:]
        if not is_open:
            return cells, number
    return _despite_quote(first_cells, separator), 1


def lines(text: str, within: Within) -> ReadLines:
    """Rewrite each row with its columns' names. A quoted cell can run over several lines.

    `within` has the table's separator and header, the number of the first line, and any quote that is open there. The
    result has one line for each, and says which quote is open at the end. Text with no separator is returned as it is.
    No line depends on a later one, so a file that grows is read as a finished one is.
    """
    layout = within.layout
    if not layout.separator:
        return ReadLines(text)
    rows = _rows(layout.columns, within.masked)
    first_secret = rows.secret_columns[0] if rows.secret_columns else None
    header_start, header_end = layout.header_lines
    quote = within.quote
    written = text.split("\n")
    for n, line in enumerate(written[:-1] if text.endswith("\n") else written):
        number = within.line + n
        cells, column, quote = _read_line(line, quote, layout, first_secret if number > header_end else None)
        if number < header_start:
            written[n] = "" if line.startswith(("sep=", '"sep=')) else " ".join(" ".join(cells).split())
        elif number <= header_end:
            written[n] = header_line(cells)
        else:
            written[n] = rows.line(cells, column)
        if number in (header_start - 1, header_end):  # The layout was found with the later lines in view.
            quote = None
    return ReadLines("\n".join(written), reshaped=True, quote=quote)


def _read_line(
    line: str, quote: OpenQuote | None, layout: Layout, first_secret: int | None
) -> tuple[list[str], int, OpenQuote | None]:
    """Return a line's cells, the column of the first, and the quote that is open after it.

    While a `quote` is open, each line is judged by its own shape to be more of that cell, or else a row. `first_secret`
    is the first column of secrets, if the table has any.
    """
    separator = layout.separator
    cells, opens_quote = _split_cells(line, separator)
    opened = OpenQuote(len(cells) - 1) if opens_quote else None
    if opens_quote:
        unquoted = _despite_quote(cells, separator)
        is_whole = len(unquoted) == layout.width and not _is_prose(cells[-1], layout)
        may_hide_a_secret = first_secret is not None and len(cells) <= first_secret + 1
        if is_whole or (may_hide_a_secret and _reaches(first_secret, unquoted, line, layout)):
            cells = unquoted
        elif len(around_prose := _despite_quote_and_prose(cells, layout)) == layout.width:
            cells = around_prose
    elif separator == "\t" and len(cells) < layout.width == line.count("\t") + 1:  # Two strays seemed to be a pair.
        cells = line.split("\t")
    if quote is None:
        return cells, 0, opened

    is_a_row = layout.width < 2 * len(cells) <= 2 * layout.width and len(cells) > 1 and not _is_prose(line, layout)
    is_a_row = is_a_row or _reaches(first_secret, cells, line, layout)
    rest, is_open = _split_cells('"' + line, separator)
    reached = quote.column + len(rest)
    if _closes_a_quote(line, separator):
        fits = reached <= layout.width if is_open else reached == layout.width
        is_doubted = len(cells) == layout.width and (quote.rows > 0 or is_open) and first_secret is None
        is_a_row = is_a_row and (is_doubted or not fits)
    if not is_a_row:
        if is_open and len(rest) == 1:
            return rest, quote.column, quote
        return rest, quote.column, OpenQuote(reached - 1) if is_open else None
    # A cell's own quotes are doubled, so any other proves the stray. Among secrets, nothing less does.
    is_a_stray = '"' in line.replace('""', "") or (quote.rows >= _ROWS_AFTER_A_STRAY and first_secret is None)
    return cells, 0, opened if is_a_stray else OpenQuote(quote.column, quote.rows + 1)


def _closes_a_quote(line: str, separator: str) -> bool:
    """Say whether the line's first quote that isn't doubled stands at the end of a cell."""
    before = _UP_TO_A_QUOTE(line)
    return before is not None and line[before.end() :].lstrip(" ")[:1] in ("", separator)


def _despite_quote(cells: list[str], separator: str) -> list[str]:
    """Return a line's cells as they are if the quote that opens the last of them is a stray."""
    return cells[:-1] + cells[-1].split(separator)


def _despite_quote_and_prose(cells: list[str], layout: Layout) -> list[str]:
    """Return the cells as `_despite_quote` does, but take a separator that has a space after it for punctuation."""
    separator = layout.separator
    if _is_prose(cells[-1].replace(f"{separator} ", " "), layout):
        return cells
    return cells[:-1] + re.split(f"{re.escape(separator)}(?! )", cells[-1])


def _is_prose(text: str, layout: Layout) -> bool:
    """Say whether the text's separators are only punctuation, as one is that has a space after it, unlike a row's."""
    separator = layout.separator
    if layout.is_spaced or separator == "\t":
        return False
    bare = _QUOTED_OR_THOUSANDS.sub("x", text)
    return f"{separator} " in bare or separator not in bare[:-1]


def _reaches(first_secret: int | None, cells: list[str], line: str, layout: Layout) -> bool:
    """Say whether a line that may be a row reaches a column of secrets. Inside another cell, they would be unmasked."""
    is_prose = line.count(f"{layout.separator} ") == len(cells) - 1 and len(cells) != len(layout.columns)
    return first_secret is not None and len(cells) > max(1, first_secret) and not is_prose


_rows = lru_cache(maxsize=8)(Rows)


def _split_cells(line: str, separator: str) -> tuple[list[str], bool]:
    """Split a line into cells, and say whether the last is quoted and goes on in the next line."""
    if '"' in line:
        mended = _with_inner_quotes_doubled(line.replace("\r", " "), separator)
        reader = csv.reader([mended, ""], delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # The module takes no cell of over 128 KB.
            return next(reader), reader.line_num > 1
    return line.split(separator), False


def _with_inner_quotes_doubled(line: str, separator: str) -> str:
    """Mend each quoted cell, such as "say "hi" now", whose writer didn't double the quotes inside it."""
    if not _INNER_QUOTE(line):
        return line
    mark = re.escape(separator)
    cell = f'(?<![^{mark}])"([^"{mark}]++"[^"{mark}][^{mark}]*)"(?![^{mark}])'
    return re.sub(cell, lambda found: '"' + found[1].replace('"', '""') + '"', line)
