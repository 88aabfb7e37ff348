"""Finds the tables of a sheet, which may lie below and beside one another.

An empty row or column alone parts nothing, since many tables have some. What follows it must have a header too.

A table of words alone, under one of the same shape, may be read as more of that one.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ...secrets.labels import is_a_columns_name, secret_columns
from ..columns import FIRST_ROWS, header_in, is_a_stand_in, is_a_value, is_a_year_or_date
from .cells import Cells, Figure, FigureWithValue, Row, shown_in, stored_in

_DEEPEST = 3  # times that a part of a sheet is divided again
_LONGEST_NAME = 150
_TITLE_ROWS = 3  # above a later table's header
_SAMPLE_ROWS = 8  # on each side of a row, from which it is judged to be a header


class Table(NamedTuple):
    rows: list[Row]  # none of which is empty
    header: int | None  # the index of its row. The rows above it are its title and the like.

    @property
    def names(self) -> Cells:
        return {} if self.header is None else self.rows[self.header].cells

    @property
    def body(self) -> list[Row]:
        return self.rows if self.header is None else self.rows[self.header + 1 :]


def tables_in(rows: list[Row], depth: int = 0) -> Iterator[Table]:
    """Yield the tables that these rows hold, from left to right and from the top down. No row may be empty."""
    for strip in _side_by_side(rows):
        tables = _stacked(strip)
        for table in tables:
            # A table above or below may have filled the gap between two others.
            is_divisible = len(tables) > 1 and depth < _DEEPEST and len(_side_by_side(table.rows)) > 1
            yield from tables_in(table.rows, depth + 1) if is_divisible else [table]


def one_table(rows: list[Row]) -> Table:
    """Find the header of rows that are all one table."""
    first_rows = rows[:FIRST_ROWS]
    columns = columns_of(first_rows)
    header = header_in([[_plain(row.cells.get(column, "")) for column in columns] for row in first_rows])
    return Table(rows, header.row if header else None)


def columns_of(rows: list[Row]) -> list[int]:
    """Return the columns in which any of the rows has a cell."""
    columns: set[int] = set()
    for row in rows:
        columns.update(row.cells)
    return sorted(columns)


def _plain(cell: str) -> str:
    """Return a cell as it would be with no format, since a header is told from the values below it by their shapes."""
    if isinstance(cell, FigureWithValue):
        return stored_in(cell)
    if not isinstance(cell, Figure) or is_a_value(cell):
        return cell
    return "" if cell.startswith("#") else "0"  # It is an error such as #N/A, or else has words, as "12 kg" has.


def _is_a_figure(cell: str) -> bool:
    return isinstance(cell, Figure) or is_a_value(cell)


def _is_a_name(cell: str) -> bool:
    """Say whether a cell could name a column."""
    if _is_a_figure(cell):
        return is_a_year_or_date(_plain(cell))
    return len(cell) <= _LONGEST_NAME


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Divide the rows at each run of empty columns that has a separate table on its right."""
    columns = columns_of(rows)
    starts = columns[:1] + [right for left, right in pairwise(columns) if right > left + 1]
    if len(starts) < 2:
        return [rows]
    left, *others = map(one_table, _strips(rows, columns, starts))
    kept = starts[:1]
    for start, right in zip(starts[1:], others, strict=True):
        if _is_another_table(left, right):
            kept.append(start)
            left = right
    return _strips(rows, columns, kept) if len(kept) > 1 else [rows]


def _strips(rows: list[Row], columns: list[int], starts: list[int]) -> list[list[Row]]:
    """Divide rows, which fill these columns, into a strip for each of the columns in `starts`."""
    strips: dict[int, list[Row]] = {start: [] for start in starts}
    strip_of = {}
    strip: list[Row] = []
    for column in columns:
        strip = strips.get(column, strip)
        strip_of[column] = strip
    for number, cells in rows:
        for column, cell in cells.items():
            strip = strip_of[column]
            if not strip or strip[-1].number != number:
                strip.append(Row(number, {}))
            strip[-1].cells[column] = cell
    return list(strips.values())


def _is_another_table(left: Table, right: Table) -> bool:
    """Say whether the cells on the right of a gap are a table of their own, and not more of that on the left."""
    if left.header is None or right.header is None or not left.body or not right.body:
        return False
    left_names = list(left.names.values())
    right_names = list(right.names.values())
    # A column such as PIN is known to be secret only beside one such as Account.
    if len(secret_columns(left_names + right_names)) > len(secret_columns(left_names) + secret_columns(right_names)):
        return False
    if left_names[0] == right_names[0] or right.rows[-1].number > left.rows[-1].number + 1:
        return True
    starts_apart = left.rows[left.header].number != right.rows[right.header].number
    ends_apart = left.rows[-1].number != right.rows[-1].number
    has_a_title = right.header > 0
    if _holds_amounts(right, min(right.names)):  # Only the columns on the left can say what these are amounts of.
        return has_a_title and ends_apart and left.header > 0 and min(left.rows[0].cells) == min(left.names)
    return starts_apart or ends_apart or has_a_title or _holds_amounts(left, max(left.names))


def _holds_amounts(table: Table, column: int) -> bool:
    """Say whether most of a column's first cells are numbers, and not words or dates."""
    cells = [row.cells[column] for row in table.body[:_SAMPLE_ROWS] if column in row.cells]
    return 2 * sum(_is_a_figure(cell) and not _is_a_name(cell) for cell in cells) > len(cells)


def _stacked(rows: list[Row]) -> list[Table]:
    """Divide the rows at each new header that follows an empty row or a title."""
    starts = [0]
    headers: list[int] = []
    names: Cells | None = None  # of the table that is open
    for index in range(2, len(rows) - 1):
        above = rows[index - 1]
        if rows[index].number == above.number + 1 and len(above.cells) >= len(rows[index].cells):
            continue
        if not _could_be_a_header(rows[index].cells):
            continue
        start = _start_of_title(rows, index, headers[-1] + 2 if headers else 1)
        is_set_apart = start < index or rows[index].number > above.number + 1
        if not is_set_apart or (headers and start < headers[-1] + 2):
            continue
        first = starts[-1]
        if not headers and (names is None or start <= FIRST_ROWS):
            top = one_table(rows[: min(start, FIRST_ROWS)])
            # With nothing but a title or a few facts above it, this is the first table's header.
            if sum(len(row.cells) > 1 for row in top.rows) < 2:
                continue
            names = top.names
        before = rows[max(first, start - _SAMPLE_ROWS) : start]
        if _is_a_new_header(rows[start : index + 1 + _SAMPLE_ROWS], index - start, before, names or {}):
            starts.append(start)
            headers.append(index)
            names = rows[index].cells
    first_rows, *others = (rows[start:end] for start, end in pairwise([*starts, len(rows)]))
    later = [Table(part, header - start) for part, header, start in zip(others, headers, starts[1:], strict=True)]
    if later and _is_a_preamble(first_rows):
        return [Table(first_rows + later[0].rows, headers[0]), *later[1:]]
    return [one_table(first_rows), *later]


def _could_be_a_header(cells: Cells) -> bool:
    texts = list(cells.values())
    is_a_fact = len(texts) == 2 and texts[0].endswith(":") and not texts[1].endswith(":")
    # Groups of columns may have the same names in turn, as in "Bid, Offer, Bid, Offer".
    is_varied = 2 * len(set(texts)) >= len(texts) or all(left != right for left, right in pairwise(texts))
    return len(texts) > 1 and all(map(_is_a_name, texts)) and is_varied and not is_a_fact


def _start_of_title(rows: list[Row], header: int, earliest: int) -> int:
    """Return the index of the first of the lines above a header that are its title, or else that of the header.

    A line that an empty row parts from what follows, but not from the table above, is a note on that table.
    """
    start = header
    while start > max(earliest, header - _TITLE_ROWS) and _could_be_a_title(rows[start - 1].cells):
        start -= 1
    after_gaps = (index for index in range(start, header + 1) if rows[index].number > rows[index - 1].number + 1)
    return next(after_gaps, max(start, header - 1))


def _could_be_a_title(cells: Cells) -> bool:
    """Say whether a row has only words or dates, none of them next to another. It may title several tables."""
    is_text = all(not _is_a_figure(cell) or _is_a_name(cell) for cell in cells.values())
    return is_text and not any(column + 1 in cells for column in cells)


def _is_a_new_header(rows: list[Row], at: int, before: list[Row], names: Cells) -> bool:
    """Say whether the row of names at this index is a header, and not a row of the table that ends with `before`.

    `names` are that table's header. The rows before the index are a title.
    """
    cells = rows[at].cells
    below = _run_of(rows[at + 1 :])
    filled_below = max(len(row.cells) for row in below)
    if filled_below < 2 or 2 * len(cells) <= filled_below:
        return False
    known = sum(cell in names.values() or is_a_columns_name(cell) for cell in cells.values())
    has_known_names = known > 1 and 2 * known >= len(cells)
    # A password that was taken for a name would be stored in every row below it.
    secret = secret_columns(list(names.values()))
    if not has_known_names and any(list(names)[position] in cells for position in secret):
        return False
    texts = {column: cell for column, cell in cells.items() if not _is_a_figure(cell)}
    if len(texts) < len(cells):  # Years and dates name columns only if there are several, above other numbers.
        periods = [column for column in cells if column not in texts]
        amounts = Table(below, None)
        return len(periods) > 1 and all(_holds_amounts(amounts, column) for column in periods)
    repeats_a_value = any(
        cell == row.cells.get(column) and cell != names.get(column)
        for row in before + below
        for column, cell in cells.items()
    )
    if repeats_a_value:
        return False
    is_apart = rows[0].number > before[-1].number + 1
    heads = sum(_heads_figures(column, cells, below) for column in cells)
    if has_known_names or heads >= (1 if is_apart or cells.keys() != names.keys() or _is_titled(before, names) else 2):
        return True
    # Among words alone, only its other shape or its distance shows that a table is new.
    is_far = rows[0].number > before[-1].number + 2
    has_other_columns = all(row.cells.keys() != cells.keys() for row in before) and cells.keys() != names.keys()
    has_that_shape = all(row.cells.keys() == cells.keys() for row in below[:2]) and len(below) > 1
    lost_figures = any(_has_figures(before, column) and not _has_figures(below, column) for column in cells)
    is_titled_alike = at > 0 and _is_titled(before, names)
    return is_apart and has_that_shape and (has_other_columns or lost_figures or is_titled_alike or (is_far and at > 0))


def _is_titled(rows: list[Row], names: Cells) -> bool:
    """Say whether the rows start with a title, and go on to this header."""
    return len(rows[0].cells) == 1 and any(row.cells is names for row in rows[1:])


def _run_of(rows: list[Row]) -> list[Row]:
    """Return the first rows, up to an empty one."""
    end = next((end for end in range(1, len(rows)) if rows[end].number > rows[end - 1].number + 1), len(rows))
    return rows[:end]


def _has_figures(rows: list[Row], column: int) -> bool:
    cells = [row.cells[column] for row in rows if column in row.cells]
    return bool(cells) and 2 * sum(map(_is_a_figure, cells)) >= len(cells)


def _heads_figures(column: int, cells: Cells, below: list[Row]) -> bool:
    """Say whether a word stands above figures, and isn't one such as "n/a" in the place of a figure."""
    cell = cells[column]
    is_a_remark = cell.islower() and len(cell) > 2 and not cells[min(cells)].islower()
    is_above_a_figure = _is_a_figure(below[0].cells.get(column, "")) and _has_figures(below, column)
    return is_above_a_figure and not is_a_remark and not is_a_stand_in(cell)


def _is_a_preamble(rows: list[Row]) -> bool:
    """Say whether the rows are a few facts, each beside its name, and no table."""
    if len(rows) > FIRST_ROWS or any(len(row.cells) > 2 for row in rows):
        return False
    table = one_table(rows)
    names = table.names.values()
    is_labelled = any(shown_in(name).endswith(":") for name in names)
    return table.header is None or is_labelled or not all(map(_is_a_name, names))
