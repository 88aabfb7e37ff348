"""The pane that shows the text of the entry under the cursor."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.events import Callback
from textual.widgets import Static

from hare_cli.api import Hsearch

from .entries import Entry
from .errands import Errands
from .labels import title_of
from .picture import can_draw_pictures, rows_of_picture
from .preview import PreviewRows, lay_out
from .rows import RowPane

_ROWS_ABOVE = 0.3  # the share of the pane that is before the hit's best line
_ROWS_UNDER_A_PICTURE = 5


class _Order(NamedTuple):
    entry: Entry
    item: Entry  # the message or the attachment that a hit is in, and otherwise the entry
    width: int
    picture_rows: int  # the most that a picture may take


class PreviewPane(Vertical):
    """A title, and under it the text. That is fetched and laid out on another thread, and only the latest counts."""

    DEFAULT_CSS = "PreviewPane > Static { padding-left: 1; } PreviewPane > RowPane { height: 1fr; }"

    def __init__(self, hsearch: Hsearch, on_error: Callable[[Exception], None]) -> None:
        super().__init__()
        self.text = RowPane("preview")
        self._title = Static(markup=False)
        self._hsearch = hsearch
        self._on_error = on_error
        self._errands = Errands(self._lay_out, self._deliver)
        self._wanted: _Order | None = None
        self._place: object = None  # While this is the same, the user's scrolling is kept.

    def compose(self) -> ComposeResult:
        yield self._title
        yield self.text

    def on_resize(self) -> None:
        if self._wanted:
            self.show(self._wanted.entry, self._wanted.item)

    def show(self, entry: Entry | None, item: Entry | None = None) -> None:
        """Show an entry's text soon, or nothing if there is no entry."""
        self._wanted = _Order(entry, item or entry, self.size.width, self._room_for_a_picture()) if entry else None
        self._errands.order(self._wanted)

    def _room_for_a_picture(self) -> int:
        if not can_draw_pictures(self.app.console.color_system, self.app.no_color):
            return 0
        return max(0, self.text.size.height - _ROWS_UNDER_A_PICTURE)

    def turn_page(self, step: int) -> None:
        self.text.scroll_relative(y=step * (self.text.size.height - 2), animate=False, force=True)

    def _lay_out(self, order: _Order | None) -> PreviewRows:
        if not order:
            return PreviewRows([], 0)
        around = None if order.entry.unread else self._hsearch.around(order.entry)
        preview = lay_out(order.entry, around, order.width, order.item)
        at = order.entry.location
        if at.member or not order.picture_rows or not (at.extracted or order.entry.unread):
            return preview
        picture = self._hsearch.thumbnail(at.path, order.width - 2, 2 * order.picture_rows)
        if picture is None:
            return preview
        rows = rows_of_picture(picture)
        # The pane scrolls past the picture only for words that are far down the text under it.
        focus = len(rows) + preview.focus if preview.focus >= _ROWS_UNDER_A_PICTURE else 0
        return PreviewRows([*rows, *preview.rows], focus)

    def _deliver(self, order: _Order | None, preview: PreviewRows | Exception) -> None:
        if self.is_attached:
            self.post_message(Callback(partial(self._draw, order, preview)))

    def _draw(self, order: _Order | None, preview: PreviewRows | Exception) -> None:
        """Show a preview that has been laid out. Scroll to the hit's best line, unless it is the same hit again."""
        if isinstance(preview, Exception):
            self._on_error(preview)
            preview = PreviewRows([], 0)
        place = (order.entry.location, preview.focus) if order else None
        top = max(0, preview.focus - int(_ROWS_ABOVE * self.text.size.height))
        self.text.show(preview.rows, None if place == self._place else top)
        self._place = place
        self._title.update(title_of(order.entry, order.item, order.width - 1) if order else Text(), layout=False)
