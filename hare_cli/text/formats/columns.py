"""Finds a table's header among its first rows, and writes each row with its columns' names."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..secrets.extents import field_at
from ..secrets.labels import is_a_columns_name, is_a_secrets_name, secret_columns
from ..secrets.masks import mask
from ..secrets.prose import NO_VALUE
from ..secrets.shapes import is_a_strong_password
from ..secrets.values import MASK

FIRST_ROWS = 60
_LONGEST_PREAMBLE = 20  # rows
_NOTE_ROWS = 5  # So many rows of notes or labels can pass for a header and its first rows.
_SAMPLE_ROWS = 8  # below a row, from which it is judged to be a header
_LONGEST_NAME = 60
_LONGEST_TITLE = 120
_A_VALUE = re.compile(r"[-+(]?[$€£]?\s?\d[\d\s.,:/TZ%€£$()+-]*|\S+@\S+|https?://\S+").fullmatch
_STAND_INS = (NO_VALUE - {"number", "value"}) | {"-", "–", "—", "?"}
_A_YEAR = re.compile(r"(19|20)\d\d").fullmatch

Row = Sequence[str]


class Header(NamedTuple):
    row: int  # from 0
    columns: tuple[str, ...]
    title: str


def header_in(rows: Sequence[Row]) -> Header | None:
    """Find a table's header among its first rows, or return None if it has none.

    The header is the first row that is about as wide as most, unless it holds values like those below it, or a
    clearer header follows. The first line of text above it is the table's title.
    """
    widths = [_width_of(row) for row in rows]
    rows_by_width = Counter(width for width in widths if width > 1)
    usual_width = max(rows_by_width, key=lambda width: (rows_by_width[width], width), default=0)
    wide_rows = rows_by_width.total()
    filled_rows = len(widths) - widths.count(0)
    if 2 * wide_rows < filled_rows - 4:  # This is a list, some of whose lines have a comma.
        return None
    for index in range(_preamble_length(rows), len(rows)):
        row = rows[index]
        width = widths[index]
        filled_cells = [cell for cell in row if cell.strip()]
        if width < max(2, 0.75 * usual_width) or len(filled_cells) <= width / 2:
            continue
        later_rows = [later for later in rows[index + 1 :] if any(map(str.strip, later))]
        if _is_a_note(row, later_rows):
            continue
        below = later_rows[0] if later_rows else ()
        filled_rows_from_here = len(widths[index:]) - widths[index:].count(0)
        # This is the only row with several cells, so the text is a list with one stray separator.
        is_in_a_list = wide_rows == 1 and filled_rows_from_here > 2
        if _holds_values(row, below) or is_in_a_list or _gives_a_secret(row):
            return None
        # A row that only names groups of columns is passed over, for the real header below it.
        if _is_upper_header_row(row, below, rows[index + 2 : index + 3]):
            continue
        lines_above = [" ".join(" ".join(earlier).split()) for earlier in rows[:index]]
        title = next((line for line in lines_above if line and not line.startswith("sep=")), "")
        return Header(index, tuple(" ".join(cell.split()) for cell in row[:width]), title)
    return None


def _width_of(row: Row) -> int:
    """Count a row's cells up to the last one that isn't blank."""
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def _preamble_length(rows: Sequence[Row]) -> int:
    """Count the rows before a clear header, if they are comments or an empty row sets them apart.

    Otherwise return 0.
    A clear header has several cells, and none is a value such as a number. The last one near the top is taken.
    """
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    for index in reversed(range(1, min(len(rows), _LONGEST_PREAMBLE))):
        is_all_names = len(filled[index]) > 1 and filled[index][0][0] != "#" and not any(map(_A_VALUE, filled[index]))
        follows_comments = all(cells[0].startswith("#") for cells in filled[:index] if cells)
        has_values = index + 1 < len(rows) and any(map(_A_VALUE, filled[index + 1]))
        is_apart = not filled[index - 1] and has_values and all(len(cells) <= 2 for cells in filled[:index])
        if is_all_names and (follows_comments or is_apart):
            return index
    return 0


def _is_a_note(row: Row, later_rows: Sequence[Row]) -> bool:
    """Say whether the row is only a note or some labels, because one of the next rows is more clearly the header."""
    above = [row]
    for index, later in enumerate(later_rows[:_NOTE_ROWS]):
        # Above a header, a secret would no longer be masked by its name.
        if secret_columns(list(_filled(above[-1]).values())):
            return False
        if _is_a_clearer_header(later, above, later_rows[index + 1 : index + 1 + _SAMPLE_ROWS]):
            return True
        above.append(later)
    return False


def _is_a_clearer_header(row: Row, above: Sequence[Row], below: Sequence[Row]) -> bool:
    """Say whether the row names the columns `below` it, and is no data or row of units under a header `above` it."""
    names = _filled(row)
    most_above = max(len(_filled(earlier)) for earlier in above)
    if not below or len(set(names.values())) < max(len(names), most_above) or any(map(_A_VALUE, names.values())):
        return False
    cells_below = [_filled(later) for later in below]
    columns = {column: [cells.get(column, "") for cells in cells_below] for column in names}
    if any(name in columns[column] for column, name in names.items()):
        return False
    if any(_A_VALUE(cell) for earlier in above[1:] if len(_filled(earlier)) == len(names) for cell in earlier):
        return False  # The data has already begun.
    of_values = [column for column in names if _are_values(columns[column])]
    known = sum(map(is_a_columns_name, names.values()))
    known_above = sum(map(is_a_columns_name, _filled(above[0]).values()))
    if known > max(1, known_above) and 2 * known >= len(names) and (of_values or secret_columns(row)):
        return True
    headings = [names[column] for column in of_values]
    if known < known_above or any(map(is_a_stand_in, headings)):
        return False
    # A header often leaves out the first column's name, so a cell there doesn't make a row wider.
    if all(len(names.keys() - {0}) > len(_filled(earlier).keys() - {0}) for earlier in above):
        return bool(headings)
    # Units such as "kg", "(m)" and "K" stand above numbers too, but are seldom words with a capital.
    words = sum(len(heading) > 2 and heading[0].isalpha() for heading in headings)
    return words > 1 and not any(heading[0].islower() for heading in headings)


def _filled(row: Row) -> dict[int, str]:
    """Return the cells that aren't blank, by their columns."""
    return {column: cell.strip() for column, cell in enumerate(row) if cell.strip()}


def _are_values(cells: Sequence[str]) -> bool:
    """Say whether a column starts with a value such as a number, and nearly all of its filled cells are values."""
    are_values = [is_a_value(cell) for cell in cells if cell]
    return is_a_value(cells[0]) and 4 * sum(are_values) >= 3 * len(are_values)


def is_a_stand_in(cell: str) -> bool:
    """Say whether a cell, such as "n/a" or a dash, only takes the place of a value."""
    return cell.lower() in _STAND_INS


def _holds_values(row: Row, below: Row) -> bool:
    """Say whether the row is data and no header, because it has a number, an address or a URL above another.

    Years and dates can name columns too. So a row of different years doesn't count, nor does a date above a value that
    is no date.
    """
    values = [(cell.strip(), under.strip()) for cell, under in zip(row, below, strict=False) if _A_VALUE(cell.strip())]
    if len(values) > 1 and all(_A_YEAR(cell) for cell, _ in values) and values[0][0] != values[1][0]:
        return False
    return any(_A_VALUE(under) and (_is_a_date(under) or not _is_a_date(cell)) for cell, under in values)


def _gives_a_secret(row: Row) -> bool:
    """Say whether the row is a secret's name and its value. As a column's name, that value would be in every row."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if len(cells) != 2 or not is_a_secrets_name(cells[0]) or is_a_columns_name(cells[1]):
        return False
    # A capitalised word is more likely the name of a second column.
    return not (cells[1].isalpha() and cells[1].istitle())


def _is_upper_header_row(row: Row, below: Row, further: Sequence[Row]) -> bool:
    """Say whether the row only names groups of columns, and the real header is the row `below` it.

    Merged cells leave gaps or repeats in such a row, so it has fewer distinct names. The values start in the `further`
    rows.
    """
    upper_names = {cell.strip() for cell in row} - {""}
    lower_names = {cell.strip() for cell in below} - {""}
    values_follow = any(_A_VALUE(cell.strip()) for later in further for cell in later)
    return len(upper_names) < len(lower_names) and values_follow and not any(map(_A_VALUE, lower_names))


def _may_be_a_secret(cell: str) -> bool:
    """Say whether a cell beside a name such as Password may be a secret. A count, a state or a description isn't."""
    is_a_count = cell.isdigit() and len(cell) < 4
    return not is_a_count and cell.lower() not in NO_VALUE and field_at(cell, 0) is not None


def is_a_value(cell: str) -> bool:
    """Say whether a cell is a number, a date, an address or a URL."""
    return bool(_A_VALUE(cell))


def is_a_year_or_date(cell: str) -> bool:
    return bool(_A_YEAR(cell)) or _is_a_date(cell)


def _is_a_date(value: str) -> bool:
    return bool(re.match(r"\d+([-/.])\d+\1\d|\d{4}-\d\d\Z", value))


def title_of(title: str, masked: bool) -> str:
    """Return a table's title, cut to a limit and, if `masked`, without its secrets."""
    return (mask(title)[0] if masked else title)[:_LONGEST_TITLE]


def header_line(row: Row) -> str:
    """Write a header's non-empty cells on one line, with commas between them."""
    return ", ".join(filter(None, (" ".join(cell.split()) for cell in row)))


class Rows:
    """Writes the rows of one table as lines of text, in which each cell follows its column's name."""

    def __init__(self, columns: Sequence[str], masked: bool) -> None:
        self._names = [(mask(name)[0] if masked else name)[:_LONGEST_NAME].rstrip(": ") for name in columns]
        self._masked = masked
        self.secret_columns = secret_columns(columns)

    def line(self, cells: Row, first: int = 0) -> str:
        """Write a row as a line such as "Name: Ana | Town: Porto". `first` is the column that the first cell is in.

        If the table has no header, the cells are only joined. Otherwise empty ones are left out, and secrets are
        masked if that was asked for.
        """
        cells = [" ".join(cell.split()) for cell in cells]
        if not self._names:  # Empty cells stay, since only its position says what a cell is.
            return " | ".join(cells).rstrip(" |")
        if self._masked:
            cells = self._without_secrets(cells, first)
        return " | ".join([self._named_cell(n, cell) for n, cell in enumerate(cells, first) if cell])

    def _without_secrets(self, cells: list[str], first: int) -> list[str]:
        """Return the cells with each secret one replaced by a mask. `first` is the column that the first cell is in.

        `_names` are the names in the table's header, and `secret_columns` the positions of those such as "Password".
        """
        if not self.secret_columns:
            # A table of two columns may list names with their values.
            filled = [cell for cell in cells if cell] if len(cells) <= 4 else []
            if len(filled) == 2 and is_a_secrets_name(filled[0]) and _may_be_a_secret(filled[1]):
                return [MASK if cell == filled[1] else cell for cell in cells]
            return cells
        # A separator that isn't quoted, in the secret or before it, moves some of the secret to the right.
        overflows = any(cells[len(self._names) - first :])
        extra = max(0, first + len(cells) - len(self._names)) if overflows else 0
        return [MASK if self._is_secret(column, extra, cell) else cell for column, cell in enumerate(cells, first)]

    def _is_secret(self, column: int, extra: int, cell: str) -> bool:
        """Say whether a cell holds a strong password, or is in a secret column or up to `extra` columns after one."""
        if not cell or cell.lower() in NO_VALUE or cell == "-":
            return False
        return is_a_strong_password(cell) or any(secret <= column <= secret + extra for secret in self.secret_columns)

    def _named_cell(self, column: int, value: str) -> str:
        return f"{self._names[column]}: {value}" if column < len(self._names) and self._names[column] else value
