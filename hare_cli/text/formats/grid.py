"""Follows the cells of a document's tables as they are read, to tell which lie under a heading such as Password.

The text alone can't tell: an empty cell leaves no trace in it, and a cell may have several lines.
"""

from dataclasses import dataclass, field

from ..secrets.labels import is_a_columns_name, is_a_secrets_name, secret_columns

_WIDEST = 1000  # columns; a spreadsheet's empty cell can be repeated far beyond that
_LONGEST_NAME = 100
_HEADER_ROWS = 3  # A header further down must name an account's other columns too.


@dataclass
class _Table:
    secret: set[int] = field(default_factory=set)  # the columns that hold secrets
    row: int = 0
    column: int = 0  # of the open cell, or else of the next
    width: int = 0  # of the open cell, in columns; 0 between cells
    texts: dict[int, str] = field(default_factory=dict)  # the starts of this row's cells, by their columns
    taken_until: dict[int, int] = field(default_factory=dict)  # for a column, the last row that a tall cell fills


class Grid:
    """Tracks which cell of which table a reader is in, and which columns the table's header names as secret."""

    def __init__(self) -> None:
        self._tables: list[_Table] = []  # One table can lie in another's cell.

    @property
    def is_in_a_secret(self) -> bool:
        """Say whether the open cell, or the cell that its table lies in, is in a column of secrets."""
        return any(table.width and table.column in table.secret for table in self._tables[-2:])

    @property
    def is_in_a_label(self) -> bool:
        """Say whether the open cell is its row's first, and names a secret that the next cell may hold."""
        if not self._tables:
            return False
        table = self._tables[-1]
        return table.column == 0 and is_a_secrets_name(table.texts.get(0, ""))

    def note(self, text: str) -> None:
        """Remember the start of the open cell's text, in case its row proves to be a header."""
        if self._tables and self._tables[-1].width:
            table = self._tables[-1]
            table.texts[table.column] = (table.texts.get(table.column, "") + text)[:_LONGEST_NAME]

    def open_table(self) -> None:
        self._tables.append(_Table())

    def close_table(self) -> None:
        del self._tables[-1:]

    def open_cell(self, columns: str | None = None, rows: str | None = None) -> None:
        """Start a cell in the first column that no tall cell from an earlier row fills.

        `columns` and `rows` are how many the cell spans, as its attributes write them.
        Do nothing outside a table. `taken_until` maps a column to the last row that a tall cell fills in it.
        """
        if not self._tables:
            return
        table = self._tables[-1]
        while table.taken_until.get(table.column, -1) >= table.row:
            table.column += 1
        table.width = _span_of_cell(columns)
        if _span_of_cell(rows) > 1:
            for column in range(table.column, table.column + table.width):
                table.taken_until[column] = table.row + _span_of_cell(rows) - 1

    def close_cell(self) -> None:
        if self._tables:
            table = self._tables[-1]
            table.column += table.width
            table.width = 0

    def close_row(self) -> None:
        """End the row. If no secret columns are known yet, see whether this row is a header that names some.

        A secret column is one under a name such as "Password". Do nothing outside a table.
        """
        if not self._tables:
            return
        table = self._tables[-1]
        if not table.secret:
            table.secret = _secret_columns(table)
        table.row += 1
        table.column = 0
        table.texts = {}


def _secret_columns(table: _Table) -> set[int]:
    """Return the columns that the row just read names as secret, if it is a header.

    Otherwise return an empty set. `table.texts` has that row's cells by column. It is a header if it has another
    usual column name, such as "User", or if it is near the top and the secret's name isn't its first cell.
    """
    columns = [column for column, text in table.texts.items() if text.strip()]
    names = [" ".join(table.texts[column].split()) for column in columns]
    secret = secret_columns(names)
    if not secret:
        return set()
    has_known_names = sum(map(is_a_columns_name, names)) > len(secret)
    # A row that starts with such a name more often gives one field and its value.
    if has_known_names or (table.row < _HEADER_ROWS and secret[0] > 0):
        return {columns[position] for position in secret}
    return set()


def _span_of_cell(attribute: str | None) -> int:
    """Parse an attribute such as colspan as a number of cells, up to a limit. A missing or bad one counts as 1."""
    if not attribute or not attribute.isdecimal() or len(attribute) > 9:
        return 1
    return max(1, min(int(attribute), _WIDEST))
