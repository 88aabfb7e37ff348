"""Defines a PDF's page as lines of text with their positions.

Positions are in points, with the page turned so that its text is upright. They grow rightwards and upwards.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Cell(NamedTuple):
    """A stretch of a line that wide gaps set apart, such as a table's cell or one column's share of the line."""

    text: str
    left: float
    right: float
    first: int  # PDFium knows its first and its last character by these indexes.
    last: int


class Line(NamedTuple):
    text: str
    cells: tuple[Cell, ...]
    height: float  # of its middle, on the page
    size: float  # of most of its type
    is_bold: bool  # This is only looked up for a line that could be a heading.
    is_upright: bool  # It runs the same way as most of the page's text.

    def with_cells(self, cells: Iterable[Cell]) -> "Line":
        kept = tuple(cells)
        return self._replace(text=" ".join(cell.text for cell in kept), cells=kept)


@dataclass
class Page:
    number: int  # in the file, from 1
    lines: list[Line]
    bottom: float
    top: float
    other_texts: list[str]  # These follow the lines: what OCR has read, annotations, and new running headers.
    # The indexes of the lines that have secrets. Only the lines around one may show what it is, so it must not be taken
    # from them, to be a title or a heading. Nor may they be taken from it, as a running header.
    secret_lines: frozenset[int] = frozenset()
    printed_number: str | None = None  # in its margin

    def has_a_secret(self, start: int, end: int) -> bool:
        return not self.secret_lines.isdisjoint(range(start, end))


class HeadingLines(NamedTuple):
    """A heading, and the slice of its page's lines that shows it. The slice is empty if the page doesn't show it."""

    start: int
    end: int
    level: int
    text: str


def text_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)
