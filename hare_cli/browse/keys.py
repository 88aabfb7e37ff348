"""Tells the user of the keys: the most useful on the last line, and all of them in a window."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

_KEY = "bold cyan"
_ALL_KEYS = {
    "↑ ↓  ^p ^n": "Move in the list",
    "pgup pgdn": "Scroll the preview",
    "⏎": "Open it; with --print, print its path",
    "tab": "With --print, select several; shift-tab goes up",
    "^o": "Show all the hits in this file",
    "^l": "Find more like this",
    "^y": "Copy the path",
    "^t ^f ^d": "Narrow by type, folder or date",
    "^r": "Switch mode: hybrid, semantic, keyword, names",
    "esc": "Go back from ^o or ^l, or else quit",
}
_QUERIES = """
Type words, or scattered letters of a name, such as txrt25.
"a phrase"  -without  this OR that
from:anna  to:  subject:  has:attachment  type:pdf
in:taxes  name:  tag:  after:2026-03  before:"""


def footer(width: int, picks: bool, can_go_back: bool) -> Text:
    """Build the line of keys. The least needed are left out until it fits, but never the help or the way out."""
    keys = [("⏎", "pick"), ("tab", "select")] if picks else [("⏎", "open")]
    keys += [("^o", "this file"), ("^y", "copy"), ("^l", "similar"), ("^t^f^d", "filter"), ("^r", "mode")]
    always = [("^g", "help"), ("esc", "back" if can_go_back else "quit")]
    while True:
        line = Text("  ").join(Text.assemble((key, _KEY), f" {action}") for key, action in [*keys, *always])
        if line.cell_len <= width or not keys:
            return line
        keys.pop()


class Help(ModalScreen[None]):
    DEFAULT_CSS = """
    Help { align: center middle; }
    Help > VerticalScroll { width: 66; max-width: 100%; height: auto; max-height: 100%; scrollbar-size: 0 0; }
    Help > VerticalScroll { border: round $secondary; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,enter,ctrl+g,f1,q", "dismiss")]

    def compose(self) -> ComposeResult:
        rows = [Text.assemble((key.ljust(12), _KEY), action) for key, action in _ALL_KEYS.items()]
        with VerticalScroll() as window:
            window.border_title = "Keys (^ is Ctrl)"
            window.border_subtitle = "esc close"
            yield Static(Text("\n").join([*rows, Text(_QUERIES)]))
