"""The link between an operation and whoever asked for it."""

import threading
from collections.abc import Callable
from typing import Any

from .errors import Cancelled

Message = dict[str, Any]  # anything that JSON can carry


class Job:
    def __init__(self, listener: Callable[[Message], None] = lambda event: None) -> None:
        self._listener = listener
        self.cancelled = threading.Event()
        self.finishing = threading.Event()  # a follower should take what is there, then return

    def emit(self, event: str, **fields: Any) -> None:
        self._listener({"event": event, **fields})

    def say(self, text: str) -> None:
        self.emit("note", text=text)

    def check(self, wait: float = 0) -> None:
        """Raise if the work was cancelled, now or in the next `wait` seconds."""
        if self.cancelled.wait(wait):
            raise Cancelled
