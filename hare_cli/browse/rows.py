"""Panes of ready-made rows. Only those in view are drawn, which is what keeps typing quick."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from hare_cli.types import Hit

from .entries import Entry, Thing, thing_of
from .labels import rows_of
from .results import Results

_MARGIN = 3  # cells: for the cursor, for the mark of a selection, and before the preview


class RowPane(ScrollView, can_focus=False):
    DEFAULT_CSS = "RowPane { overflow: hidden scroll; scrollbar-size: 0 0; }"
    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Text] = ()

    def show(self, rows: Sequence[Text], top: int | None = None) -> None:
        """Replace the rows, and scroll to row `top` if one is given."""
        self.rows = rows
        self.virtual_size = Size(0, len(rows))
        if top is not None:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh()

    def row_to_draw(self, index: int) -> Text:
        return Text.assemble(self.rows[index])

    def render_line(self, y: int) -> Strip:
        """Draw the row that is `y` lines from the top of the pane, cut or padded to its width. Textual calls this."""
        index = y + self.scroll_offset.y
        style = self.rich_style
        segments = self.row_to_draw(index).render(self.app.console) if index < len(self.rows) else ()
        return Strip(Segment.apply_style(segments, style)).crop_extend(0, self.size.width, style)


class EntryList(RowPane):
    """The list of hits and items, with a cursor on one of them."""

    class Clicked(Message):
        def __init__(self, number: int, is_double: bool) -> None:
            super().__init__()
            self.number = number
            self.is_double = is_double

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.results = Results()
        self.number = 0  # of the entry under the cursor
        self.selected: dict[Thing, Entry] = {}  # in the order of their selection, from any search
        self._starts = [0]  # each entry's first row, and then the number of rows

    @property
    def entries(self) -> Sequence[Entry]:
        return self.results.entries

    @property
    def chosen(self) -> Entry | None:
        return self.entries[self.number] if self.entries else None

    def list(self, results: Results, number: int) -> None:
        """Show these results, with the cursor on the entry of that number."""
        self.results = results
        width = max(1, self.size.width - _MARGIN)
        rows_by_entry = [rows_of(entry, results.item_of(entry), width) for entry in self.entries]
        self._starts = [*accumulate(map(len, rows_by_entry), initial=0)]
        self.show([row for rows in rows_by_entry for row in rows])
        self.move_to(number)

    def move_to(self, number: int) -> None:
        """Put the cursor on the entry of that number, or on the nearest, and bring it into view."""
        self.number = max(0, min(number, len(self.entries) - 1))
        if self.entries:
            top, bottom = self._starts[self.number : self.number + 2]
            self.scroll_to_region(Region(0, top, 1, bottom - top), animate=False, immediate=True, force=True)
        self.refresh()

    def toggle(self, entry: Entry) -> None:
        """Select the thing that an entry is in, or take it out of the selection."""
        if not self.selected.pop(thing_of(entry), None):
            self.selected[thing_of(entry)] = entry
        self.refresh()

    def row_to_draw(self, index: int) -> Text:
        """Return a row with its margin. The cursor's entry has a bar, and a selected one has a dot."""
        number = bisect_right(self._starts, index) - 1
        entry = self.entries[number]
        is_chosen = number == self.number
        is_first = index == self._starts[number]
        style = ""
        if is_chosen and is_first:
            style = "bold"
        elif not is_chosen and isinstance(entry, Hit) and entry.weak:
            style = "dim"
        bar = "▌" if is_chosen else " "
        dot = "●" if is_first and thing_of(entry) in self.selected else " "
        return Text.assemble((bar, "bold cyan"), (dot, "green"), Text.assemble(self.rows[index], style=style))

    def on_resize(self) -> None:
        self.list(self.results, self.number)

    def on_click(self, event: events.Click) -> None:
        number = bisect_right(self._starts, event.y + self.scroll_offset.y) - 1
        if number < len(self.entries):
            self.post_message(self.Clicked(number, event.chain > 1))
