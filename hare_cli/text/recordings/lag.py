"""Tells the user when hearing falls behind live sound, and when it has caught up."""

import time
from collections.abc import Callable

from hare_cli.engines.speech import SAMPLE_RATE

from .messages import Decoded

_LATE_SECONDS = 15.0  # Some writers hold back ten at a time.
_CAUGHT_UP_SECONDS = 3.0
_REMINDER_SECONDS = 10.0


class Lag:
    def __init__(self, name: str, say: Callable[[str], None]) -> None:
        self._name = name
        self._say = say
        self._next_reminder: float | None = None  # It is None unless the user has been told of lag.

    def note(self, decoded: Decoded, written: int) -> None:
        """Compare how far the worker has come with how many bytes have been `written`."""
        if not decoded.position or not decoded.samples:
            return
        seconds = (written - decoded.position) * decoded.samples / decoded.position / SAMPLE_RATE
        if seconds > _LATE_SECONDS and time.monotonic() >= (self._next_reminder or 0):
            self._next_reminder = time.monotonic() + _REMINDER_SECONDS
            self._say(f"hearing {self._name} is {seconds:,.0f} s of sound behind; nothing is dropped")
        elif seconds < _CAUGHT_UP_SECONDS and self._next_reminder is not None:
            self._next_reminder = None
            self._say(f"hearing {self._name} has caught up")
