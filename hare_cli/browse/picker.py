"""A small window in which to narrow the search: choose from a list, or type."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from hare_cli.screen.terminal import safe

from .labels import ending
from .text_field import TextField

_MOST_SHOWN = 100
_WIDTH = 46


class PickerItem(NamedTuple):
    value: str  # empty for no filter
    label: str
    note: str = ""


class Picker(ModalScreen[str]):
    """A list to choose from. It closes with the chosen item's value, or with the typed text if no item fits that."""

    DEFAULT_CSS = """
    Picker { align: center middle; }
    Picker > Vertical { width: 64; max-width: 100%; height: 16; max-height: 100%; }
    Picker > Vertical { border: round $secondary; padding: 0 1; }
    Picker OptionList { height: 1fr; scrollbar-size: 0 0; }
    Picker Static { text-style: dim; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,ctrl+p", "move(-1)"),
        Binding("down,ctrl+n", "move(1)"),
        Binding("escape", "dismiss"),
    ]

    def __init__(self, title: str, hint: str, choices: Sequence[PickerItem]) -> None:
        """Make a window with a list of `choices`, under a field that filters them and shows `hint` while empty."""
        super().__init__()
        self._title = title
        self._input = TextField(hint)
        self._choices = choices
        self._shown = choices  # those that fit what is typed
        self._list = OptionList(compact=True)
        self._list.can_focus = False  # Typing always goes to the field.

    def compose(self) -> ComposeResult:
        with Vertical() as window:
            window.border_title = self._title
            yield self._input
            yield self._list
            yield Static("↑↓ move  ⏎ choose  esc cancel")

    def on_mount(self) -> None:
        self.offer(self._choices)

    def offer(self, choices: Sequence[PickerItem]) -> None:
        """Show the choices whose labels hold what was typed, with an exact match first."""
        self._choices = choices
        typed = self._input.value.strip().casefold()
        fitting = [choice for choice in choices if typed in choice.label.casefold()]
        self._shown = sorted(fitting, key=lambda choice: choice.label.casefold() != typed)[:_MOST_SHOWN]
        self._list.set_options(map(_row, self._shown))
        self._list.highlighted = 0 if self._shown else None

    def action_move(self, step: int) -> None:
        if step > 0:
            self._list.action_cursor_down()
        else:
            self._list.action_cursor_up()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self.offer(self._choices)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(self._shown[self._list.highlighted or 0].value if self._shown else event.value.strip())

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._shown[event.option_index].value)


def _row(choice: PickerItem) -> Text:
    row = Text(ending(safe(choice.label), _WIDTH), no_wrap=True)
    row.truncate(_WIDTH + 2, pad=True)
    return row.append(choice.note, "dim")
