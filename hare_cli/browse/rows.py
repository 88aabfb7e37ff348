"""Panes of ready-made rows. Only those in view are drawn, which is what keeps typing quick."""

import re
from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from hare_cli.screen.hits import place_of
from hare_cli.screen.passage import marked
from hare_cli.screen.terminal import homely, safe, safe_text
from hare_cli.types import Hit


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

    def render_line(self, y: int) -> Strip:
        """Draw the row that is `y` lines from the top of the pane, cut or padded to its width. Textual calls this."""
        index = y + self.scroll_offset.y
        style = self.rich_style
        segments = Text.assemble(self.rows[index]).render(self.app.console) if index < len(self.rows) else ()
        return Strip(Segment.apply_style(segments, style)).crop_extend(0, self.size.width, style)


class Preview(RowPane):
    class Resized(Message):
        pass

    def on_resize(self) -> None:
        self.post_message(self.Resized())


class HitList(RowPane):
    """The list of hits, with two rows for each: where it is, and its best line."""

    class Clicked(Message):
        def __init__(self, number: int, is_double: bool) -> None:
            super().__init__()
            self.number = number
            self.is_double = is_double

    hits: Sequence[Hit] = ()
    number = 0  # of the chosen one

    @property
    def chosen(self) -> Hit | None:
        return self.hits[self.number] if self.hits else None

    def list(self, hits: Sequence[Hit], number: int) -> None:
        """Show these hits, with the cursor on the one of that number, or on the nearest."""
        self.hits = hits
        self.number = max(0, min(number, len(hits) - 1))
        width = max(10, self.size.width - 2)
        self.show([row for n, hit in enumerate(hits) for row in _rows_of(hit, width, is_chosen=n == self.number)])
        self.scroll_to_region(Region(0, 2 * self.number, 1, 2), animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        self.list(self.hits, self.number)

    def on_click(self, event: events.Click) -> None:
        number = (event.y + self.scroll_offset.y) // 2
        if number < len(self.hits):
            self.post_message(self.Clicked(number, event.chain > 1))


def ending(text: str, width: int) -> str:
    """Return the text if it fits in the width, and otherwise "…" and as much of its end as fits."""
    if cell_len(text) <= width:
        return text
    text = text[-width:]
    while text and cell_len(text) >= width:
        text = text[1:]
    return "…" + text


def _rows_of(hit: Hit, width: int, is_chosen: bool) -> list[Text]:
    """Build a hit's two rows in the list: its file and place, and then its best line."""
    at = hit.location
    folder, _, name = safe(homely(at.path)).rpartition("/")
    place = safe_text(at.subject or "") or place_of(at)
    first = Text.assemble(
        (name, "bold magenta" if is_chosen else "magenta"),
        ("" if at.extracted or hit.unread else f":{at.line}", "green"),
        (f" {place}" if place else "", "cyan"),
        (" weak" if hit.weak else "", "italic"),
    )
    room = width - first.cell_len - 2
    if folder and room > 4:
        first.append(f"  {ending(folder, room)}", "dim")
    rows = [first, Text(f"found by its name ({hit.unread})", "dim") if hit.unread else _best_line(hit, width)]
    for row in rows:
        row.truncate(width, overflow="ellipsis")
    edge = ("▌ ", "bold cyan") if is_chosen else "  "
    return [Text.assemble(edge, row, style="dim" if hit.weak and not is_chosen else "") for row in rows]


def _best_line(hit: Hit, width: int) -> Text:
    """Return the hit's text from its best line on, so that a short line, such as a heading, runs on into the next."""
    text = hit.text
    focus = hit.focus
    from_best_line = text[text.rfind("\n", 0, focus) + 1 :].lstrip()
    line_start = len(text) - len(from_best_line)
    start = line_start
    if cell_len(text[line_start:focus]) > width // 2:  # The best words would be out of sight, so start nearer them.
        space = text.find(" ", focus - width // 3, focus)
        start = space + 1 if space >= 0 else max(line_start, focus - width // 6)
    spans = marked(hit, start, start + 2 * width, _on_one_line)
    opening = "…" if start > line_start else ""
    return Text.assemble(opening, *((span.text, span.style) for span in spans))


def _on_one_line(text: str) -> str:
    return safe_text(re.sub(r"\s+", " ", text))
