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

FIRST_ROWS, _LONGEST_PREAMBLE = 60, 20
_LONGEST_NAME, _LONGEST_TITLE = 60, 120
_A_VALUE = re.compile(r"[-+(]?[$€£]?\s?\d[\d\s.,:/TZ%€£$()+-]*|\S+@\S+|https?://\S+").fullmatch
_A_YEAR = re.compile(r"(19|20)\d\d").fullmatch

Row = Sequence[str]


class Header(NamedTuple):
    row: int  # from 0
    columns: tuple[str, ...]
    title: str


def header_in(rows: Sequence[Row]) -> Header | None:
    """The first row that is about as wide as most, unless it holds values like those below it."""
    extents = [max((n for n, cell in enumerate(row, 1) if cell.strip()), default=0) for row in rows]
    counts = Counter(extent for extent in extents if extent > 1)
    usual = max(counts, key=lambda extent: (counts[extent], extent), default=0)
    if 2 * counts.total() < sum(map(bool, extents)) - 4:  # a list, some of whose lines have a comma
        return None
    for n, row in list(enumerate(rows))[_preamble(rows) :]:
        if extents[n] >= max(2, 0.75 * usual) and 2 * sum(bool(cell.strip()) for cell in row) > extents[n]:
            below = next((own for own in rows[n + 1 :] if any(map(str.strip, own))), ())
            if _holds_values(row, below) or (counts.total() == 1 and sum(map(bool, extents[n:])) > 2):
                return None
            if _gives_a_secret(row):
                return None
            if _names_groups(row, below, rows[n + 2 : n + 3]):
                continue
            above = [" ".join(" ".join(own).split()) for own in rows[:n]]
            title = next((line for line in above if line and not line.startswith("sep=")), "")
            return Header(n, tuple(" ".join(cell.split()) for cell in row[: extents[n]]), title)
    return None


def _preamble(rows: Sequence[Row]) -> int:
    """How many rows come before a clear header, if they are comments or an empty row sets them apart."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    for n in reversed(range(1, min(len(rows), _LONGEST_PREAMBLE))):
        is_named = len(filled[n]) > 1 and filled[n][0][0] != "#" and not any(map(_A_VALUE, filled[n]))
        follows_comments = all(own[0].startswith("#") for own in filled[:n] if own)
        has_values = n + 1 < len(rows) and any(map(_A_VALUE, filled[n + 1]))
        is_apart = not filled[n - 1] and has_values and all(len(own) <= 2 for own in filled[:n])
        if is_named and (follows_comments or is_apart):
            return n
    return 0


def _holds_values(row: Row, below: Row) -> bool:
    """Years and dates can name columns too, but then what is under them has another shape."""
    values = [(cell.strip(), under.strip()) for cell, under in zip(row, below, strict=False) if _A_VALUE(cell.strip())]
    if len(values) > 1 and all(_A_YEAR(cell) for cell, _ in values) and values[0][0] != values[1][0]:
        return False
    return any(_A_VALUE(under) and (_is_a_date(under) or not _is_a_date(cell)) for cell, under in values)


def _gives_a_secret(row: Row) -> bool:
    """Say whether the row is a secret's name and its value. As a column's name, that value would be in every row."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if len(cells) != 2 or not is_a_secrets_name(cells[0]) or is_a_columns_name(cells[1]):
        return False
    return not (cells[1].isalpha() and cells[1].istitle())


def _names_groups(row: Row, below: Row, further: Sequence[Row]) -> bool:
    """Whether it is the upper row of two: merged cells leave gaps or repeats in it, and the values start later."""
    names, lower = ({cell.strip() for cell in own} - {""} for own in (row, below))
    has_values = any(_A_VALUE(cell.strip()) for own in further for cell in own)
    return len(names) < len(lower) and has_values and not any(map(_A_VALUE, lower))


def _may_be_a_secret(cell: str) -> bool:
    """A count, a state or a long description beside a name such as Password is no secret."""
    is_a_count = cell.isdigit() and len(cell) < 4
    return not is_a_count and cell.lower() not in NO_VALUE and field_at(cell, 0) is not None


def _is_a_date(value: str) -> bool:
    return bool(re.match(r"\d+([-/.])\d+\1\d|\d{4}-\d\d\Z", value))


def title_of(title: str, masked: bool) -> str:
    return (mask(title)[0] if masked else title)[:_LONGEST_TITLE]


def header_line(row: Row) -> str:
    return ", ".join(filter(None, (" ".join(cell.split()) for cell in row)))


class Rows:
    """Writes those of one table."""

    def __init__(self, columns: Sequence[str], masked: bool) -> None:
        self._names = [(mask(name)[0] if masked else name)[:_LONGEST_NAME].rstrip(": ") for name in columns]
        self._masked = masked
        self.secret_columns = secret_columns(columns)

    def line(self, cells: Row, first: int = 0) -> str:
        """`first` is the column of the first cell."""
        cells = [" ".join(cell.split()) for cell in cells]
        if not self._names:  # Empty cells stay, since only its position says what a cell is.
            return " | ".join(cells).rstrip(" |")
        if self._masked:
            cells = self._without_secrets(cells, first)
        return " | ".join([self._cell(n, cell) for n, cell in enumerate(cells, first) if cell])

    def _without_secrets(self, cells: list[str], first: int) -> list[str]:
        if not self.secret_columns:
            # A table of two columns may list names with their values.
            filled = [cell for cell in cells if cell] if len(cells) <= 4 else []
            if len(filled) == 2 and is_a_secrets_name(filled[0]) and _may_be_a_secret(filled[1]):
                return [MASK if cell == filled[1] else cell for cell in cells]
            return cells
        # A separator that isn't quoted, in the secret or before it, moves some of the secret to the right.
        extra = max(0, first + len(cells) - len(self._names)) if any(cells[len(self._names) - first :]) else 0
        return [MASK if self._is_secret(column, extra, cell) else cell for column, cell in enumerate(cells, first)]

    def _is_secret(self, column: int, extra: int, cell: str) -> bool:
        if not cell or cell.lower() in NO_VALUE or cell == "-":
            return False
        return is_a_strong_password(cell) or any(secret <= column <= secret + extra for secret in self.secret_columns)

    def _cell(self, column: int, value: str) -> str:
        return f"{self._names[column]}: {value}" if column < len(self._names) and self._names[column] else value
