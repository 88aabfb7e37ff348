"""Masks a table's rows as the index does, which writes each cell after its column's name and so knows a secret one."""

import re

from hare_cli.text.formats import table
from hare_cli.text.formats.results import Layout, OpenQuote, Within
from hare_cli.text.secrets.masks import mask
from hare_cli.text.secrets.values import MASK, Carry

_HEAD_CHARACTERS = 1 << 16  # The layout is settled after this much text, or after this many lines.
_HEAD_LINES = 200
_MOST_WORDS = 5  # in the name of a pipe's column
_NOT_IN_A_NAME = re.compile(r'[{}"=]|: ')


class TableMasker:
    """Masks the rows of one stream that is, or may be, a table."""

    def __init__(self, is_certain: bool) -> None:
        """Start before the table's first line.

        It `is_certain` to be a table if its file's name says so. A pipe has no name, and is a table only if it starts
        with a clear header.
        """
        self._is_certain = is_certain
        self._head = ""  # the table's first lines, from which its layout is worked out
        self._is_head_full = False
        self._layout = Layout()  # its separator and its columns' names
        self._quote: OpenQuote | None = None
        self._carry: Carry | None = None  # what the search for secrets has left open from earlier rows

    def masked_rows(self, first: int, text: str, shown: list[str], growing: bool) -> dict[int, str]:
        """Find the lines of a table that hold secrets which only their columns' names reveal.

        `text` starts on line `first`, and `shown` has its lines as they are masked without knowing the columns. Return,
        by its index in `shown`, each line that the index masks differently, as the index writes it, with the columns'
        names. The result is empty if the stream is no table. Nothing is remembered of a last line that is still
        `growing`.
        """
        layout = self._layout_with(text, growing)
        if not layout.separator:
            return {}
        if not self._is_certain:
            text = _with_masks(text, shown, layout.separator)
        within = Within(True, first, None, self._quote, layout)
        rows = table.lines(text, within)
        indexed, carry = mask(rows.text, self._carry, growing)
        if not growing:
            self._quote = rows.quote
            self._carry = carry
        if MASK not in indexed:
            return {}
        shown_rows = table.lines("\n".join(shown) + "\n", within._replace(masked=False)).text
        pairs = zip(indexed.split("\n"), shown_rows.split("\n"), strict=False)
        return {row: line for row, (line, shown_row) in enumerate(pairs) if MASK in line and line != shown_row}

    def _layout_with(self, text: str, growing: bool) -> Layout:
        """Return the table's separator and columns. Until enough of its head is seen, this text can change them.

        A stream that may be no table gets an empty layout unless it has a clear header. A line that is still `growing`
        will be given again, so it isn't remembered.
        """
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


def _with_masks(text: str, shown: list[str], separator: str) -> str:
    """Put the masked lines from `shown` into the text, in case it proves to be no table.

    Leave a line as it was written if its mask would cover a separator or a quotation mark.
    """
    lines = text.split("\n")
    for row, line in enumerate(shown):
        written = lines[row]
        # In a row of several lines, masks that were found line by line fall on the wrong cells.
        if line == written or written.count('"') % 2:
            continue
        if all(line.count(border) == written.count(border) for border in (separator, '"')):
            lines[row] = line
    return "\n".join(lines)


def _has_a_clear_header(layout: Layout) -> bool:
    """Say whether the first line surely names columns.

    JSON has commas too, and so can a log's first line, as in "ERROR wrong password, trying again".
    """
    names = layout.columns
    if not names or names[0][:1].isdigit() or any(map(_NOT_IN_A_NAME.search, names)):
        return False
    most_words = _MOST_WORDS if len(names) > 2 else 1
    return all(len(name.split()) <= most_words for name in names)
