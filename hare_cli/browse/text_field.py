"""The line in which the user types."""

from textual.binding import Binding
from textual.events import Key
from textual.widgets import Input

_ACTIONS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}


class TextField(Input):
    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False

    async def on_key(self, event: Key) -> None:
        """Handle an editing key at once.

        Textual takes a letter at once and Backspace later, so keys that come together, as over ssh, would swap.
        """
        action = _ACTIONS.get(event.key)
        if action:
            event.stop()
            await self.run_action(action)
