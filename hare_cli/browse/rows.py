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

from hare_cli.screen.hits import marked, place_of
from hare_cli.screen.terminal import homely, safe, safe_text
from hare_cli.types import Hit


class Rows(ScrollView, can_focus=False):
    DEFAULT_CSS = "Rows { overflow: hidden scroll; scrollbar-size: 0 0; }"
    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: Sequence[Text] = ()

    def show(self, rows: Sequence[Text], top: int | None = None) -> None:
        self.rows, self.virtual_size = rows, Size(0, len(rows))
        if top is not None:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        at, style = y + self.scroll_offset.y, self.rich_style
        segments = Text.assemble(self.rows[at]).render(self.app.console) if at < len(self.rows) else ()
        return Strip(Segment.apply_style(segments, style)).crop_extend(0, self.size.width, style)


class Preview(Rows):
    class Resized(Message):
        pass

    def on_resize(self) -> None:
        self.post_message(self.Resized())


class HitList(Rows):
    """Two rows for each hit: where it is, and its best line."""

    class Clicked(Message):
        def __init__(self, number: int, is_double: bool) -> None:
            super().__init__()
            self.number, self.is_double = number, is_double

    hits: Sequence[Hit] = ()
    number = 0  # of the chosen one

    @property
    def chosen(self) -> Hit | None:
        return self.hits[self.number] if self.hits else None

    def list(self, hits: Sequence[Hit], number: int) -> None:
        self.hits, self.number, width = hits, max(0, min(number, len(hits) - 1)), max(10, self.size.width - 2)
        self.show([row for n, hit in enumerate(hits) for row in _entry(hit, width, n == self.number)])
        self.scroll_to_region(Region(0, 2 * self.number, 1, 2), animate=False, immediate=True, force=True)

    def on_resize(self) -> None:
        self.list(self.hits, self.number)

    def on_click(self, event: events.Click) -> None:
        if (number := (event.y + self.scroll_offset.y) // 2) < len(self.hits):
            self.post_message(self.Clicked(number, event.chain > 1))


def ending(text: str, width: int) -> str:
    """As much of its end as fits."""
    if cell_len(text) <= width:
        return text
    text = text[-width:]
    while text and cell_len(text) >= width:
        text = text[1:]
    return "…" + text


def _entry(hit: Hit, width: int, is_chosen: bool) -> list[Text]:
    at = hit.location
    folder, _, name = safe(homely(at.path)).rpartition("/")
    first = Text.assemble(
        (name, "bold magenta" if is_chosen else "magenta"),
        ("" if at.extracted or hit.unread else f":{at.line}", "green"),
        (f" {place}" if (place := safe_text(at.subject or "") or place_of(at)) else "", "cyan"),
        (" weak" * hit.weak, "italic"),
    )
    if folder and (room := width - first.cell_len - 2) > 4:
        first.append(f"  {ending(folder, room)}", "dim")
    rows = [first, Text(f"found by its name ({hit.unread})", "dim") if hit.unread else _best_line(hit, width)]
    for row in rows:
        row.truncate(width, overflow="ellipsis")
    edge = ("▌ ", "bold cyan") if is_chosen else "  "
    return [Text.assemble(edge, row, style="dim" if hit.weak and not is_chosen else "") for row in rows]


def _best_line(hit: Hit, width: int) -> Text:
    """A short one, such as a heading, runs on into the next."""
    text, focus = hit.text, hit.focus
    start = first = len(text) - len(text[text.rfind("\n", 0, focus) + 1 :].lstrip())
    if cell_len(text[start:focus]) > width // 2:
        start = text.find(" ", focus - width // 3, focus) + 1 or max(start, focus - width // 6)
    spans = marked(hit, start, start + 2 * width, lambda own: safe_text(re.sub(r"\s+", " ", own)))
    return Text.assemble("…" * (start > first), *((span.text, span.style) for span in spans))
