"""Builds a document's text from its markup, and notes where its headings are."""

from ..secrets.prose import NO_VALUE
from ..secrets.values import MASK
from .grid import Grid
from .headings import Heading

# These are the gaps that can be left between two texts.
PARAGRAPH = "\n\n"
LINE = "\n"
CELL = " | "
SPACE = " "
_STRENGTHS = {gap: n for n, gap in enumerate(("", SPACE, CELL, LINE, PARAGRAPH))}


class Flow:
    """Collects a document's text piece by piece, with the gaps between the pieces and the positions of its headings."""

    def __init__(self, masked: bool = True) -> None:
        """Start an empty text. If `masked`, text in a table's column of secrets is masked.

        For that, the reader must tell `grid` where the tables' cells are.
        """
        self.grid = Grid()
        self._masked = masked
        # The text so far, and the separator (a space, " | " or line ends) that is due before the next piece.
        self._pieces: list[str] = []
        self._gap = ""
        self.length = 0
        self._heading_start = 0  # in the text
        self._heading_piece = 0  # the number of its first piece
        self.headings: list[Heading] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def write(self, text: str) -> None:
        """Append text after any pending gap. In a table's column of secrets, append a mask in its place.

        A gap is the separator, such as a line end, that the markup asked for. None is written at the very start. A
        value that only says "none" or the like isn't masked. `grid` tracks the table, and is shown the text in case
        it is a header.
        """
        self.grid.note(f" {text}" if self._gap else text)
        if self._masked and self.grid.is_in_a_secret and text.strip():
            if self._pieces[-1:] == [MASK] and not self._gap:  # One word can be written in several runs.
                text = ""
            elif self._pieces[-1:] == [MASK] or text.strip().lower() not in NO_VALUE:
                text = MASK
        if text:
            gap = self._gap if self.length else ""
            self._pieces += [gap, text]
            self._gap = ""
            self.length = self.length + len(gap) + len(text)

    def leave(self, gap: str) -> None:
        """Leave a gap before the next text. Of several gaps with no text between them, the widest counts."""
        self._gap = max(self._gap, gap, key=_STRENGTHS.__getitem__)

    def leave_only(self, gap: str) -> None:
        """Leave exactly this gap before the next text, even if a wider one is pending, as at a cell's end."""
        self._gap = gap

    def open_heading(self) -> None:
        """Note that a heading may start here. It is one only if `close_heading` follows."""
        self._heading_start = self.length
        self._heading_piece = len(self._pieces)

    def close_heading(self, level: int) -> None:
        """Make a heading of what was written since `open_heading`, if anything was."""
        if self.length > self._heading_start:
            text = "".join(self._pieces[self._heading_piece :])
            self.headings.append(Heading(self._heading_start, self.length, level, text))
        self.open_heading()
