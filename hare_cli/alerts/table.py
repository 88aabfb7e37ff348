"""Masks a table's rows as the index does, which writes each cell after its column's name and so knows a secret one."""

import re

from hare_cli.text.formats import table
from hare_cli.text.formats.results import Layout, Within
from hare_cli.text.secrets.masks import mask
from hare_cli.text.secrets.values import MASK, Carry

_HEAD_CHARACTERS = 1 << 16  # The layout is settled after this much text, or after this many lines.
_HEAD_LINES = 200
_COLUMNS_NAME = re.compile(r"(?:\S+(?: \S+){0,4})?")


class Table:
    def __init__(self, is_certain: bool) -> None:
        """A file's name makes it certain. A pipe has no name, and is a table only if it starts with a clear header."""
        self._is_certain = is_certain
        self._head = ""
        self._is_head_full = False
        self._layout = Layout()
        self._cell: int | None = None  # the column of a quoted cell that is open
        self._carry: Carry | None = None

    def masked_rows(self, first: int, text: str, shown: list[str], growing: bool) -> dict[int, str]:
        """Gives the index's version of each of the text's lines that it masks otherwise than `shown` does."""
        layout = self._layout_with(text, growing)
        if not layout.separator:
            return {}
        within = Within(True, first, None, self._cell, layout)
        rows = table.lines(text, within)
        indexed, carry = mask(rows.text, self._carry, growing)
        if not growing:
            self._cell = rows.cell
            self._carry = carry
        if MASK not in indexed:
            return {}
        shown_rows = table.lines("\n".join(shown) + "\n", within._replace(masked=False)).text
        pairs = zip(indexed.split("\n"), shown_rows.split("\n"), strict=False)
        return {row: line for row, (line, shown_row) in enumerate(pairs) if MASK in line and line != shown_row}

    def _layout_with(self, text: str, growing: bool) -> Layout:
        if self._is_head_full:
            return self._layout
        head = self._head + text[: _HEAD_CHARACTERS - len(self._head)]
        layout = table.layout_of(head)
        if not self._is_certain and not _has_a_clear_header(layout):
            layout = Layout()
        if not growing:
            self._head = head
            self._is_head_full = len(head) >= _HEAD_CHARACTERS or head.count("\n") >= _HEAD_LINES
            self._layout = layout
        return layout


def _has_a_clear_header(layout: Layout) -> bool:
    """A log's first line can have a comma too, as in "ERROR wrong password, trying again"."""
    names = layout.columns
    if len(names) < 3:
        return bool(names) and not any(" " in name for name in names)
    return all(map(_COLUMNS_NAME.fullmatch, names)) and not names[0][:1].isdigit()
