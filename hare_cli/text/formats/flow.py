"""Builds a document's text from its markup, and notes where its headings are."""

from ..secrets.prose import NO_VALUE
from ..secrets.values import MASK
from .grid import Grid
from .headings import Heading

PARAGRAPH, LINE, CELL, SPACE = "\n\n", "\n", " | ", " "
_STRENGTHS = {gap: n for n, gap in enumerate(("", SPACE, CELL, LINE, PARAGRAPH))}


class Flow:
    def __init__(self, masked: bool = True) -> None:
        """If it is `masked`, what is written in a column of secrets is. The reader tells `grid` where the cells are."""
        self.grid = Grid()
        self._masked = masked
        self._pieces: list[str] = []
        self._gap, self.length = "", 0
        self._opened = 0, 0  # the length, and the number of pieces, where the last heading began
        self.headings: list[Heading] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def write(self, text: str) -> None:
        self.grid.note(f" {text}" if self._gap else text)
        if self._masked and self.grid.is_in_a_secret and text.strip():
            if self._pieces[-1:] == [MASK] and not self._gap:  # One word can be written in several runs.
                text = ""
            elif self._pieces[-1:] == [MASK] or text.strip().lower() not in NO_VALUE:
                text = MASK
        if text:
            gap = self._gap if self.length else ""
            self._pieces += [gap, text]
            self._gap, self.length = "", self.length + len(gap) + len(text)

    def leave(self, gap: str) -> None:
        """Of several gaps with no text between them, the widest counts."""
        self._gap = max(self._gap, gap, key=_STRENGTHS.__getitem__)

    def leave_only(self, gap: str) -> None:
        """At the end of a cell or a row, whose last paragraph would leave more."""
        self._gap = gap

    def open_heading(self) -> None:
        self._opened = self.length, len(self._pieces)

    def close_heading(self, level: int) -> None:
        if self.length > self._opened[0]:
            self.headings.append(Heading(self._opened[0], self.length, level, "".join(self._pieces[self._opened[1] :])))
        self.open_heading()
