"""Keeps track of a model that has stopped answering, and tries it again now and then."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from hare_cli.errors import Cancelled

_FIRST_WAIT_SECONDS = 10.0
_LONGEST_WAIT_SECONDS = 120.0
_STEADY_SECONDS = 600.0  # A model that fails again sooner than this has not really recovered.


class Outage:
    """Knows whether one model is out of service, and when to try it again."""

    def __init__(self, answers: Callable[[], bool], say: Callable[[str], None], recovery: str) -> None:
        """Start with the model in service. `answers` tries it, and `recovery` is the message for when it is back."""
        self.is_on = False  # True while the outage lasts, and the model is out of service
        self.recoveries = 0  # how many outages have ended
        self._answers = answers
        self._say = say
        self._recovery = recovery
        self._wait = _FIRST_WAIT_SECONDS  # the next pause between tries, which doubles each time
        self._next_try = 0.0  # on the monotonic clock
        self._ended_at = 0.0  # when the last outage ended
        self._trial: threading.Thread | None = None  # the thread of the latest try

    def begin(self, message: str) -> None:
        """Note that the model has failed, set the time to try it again, and tell the user this message.

        The pause between tries starts short again only if the model had worked for a good while.
        """
        if time.monotonic() > self._ended_at + _STEADY_SECONDS:
            self._wait = _FIRST_WAIT_SECONDS
        self._put_off()
        self.is_on = True
        self._say(message)

    def retry_if_due(self) -> None:
        """Start another try, if one is due. A try can take minutes, so it gets a thread, and this returns at once."""
        is_trying = self._trial is not None and self._trial.is_alive()
        if self.is_on and not is_trying and time.monotonic() >= self._next_try:
            self._trial = threading.Thread(target=self._try, daemon=True)
            self._trial.start()

    def _try(self) -> None:
        """Try the model once. End the outage if it answers, and otherwise put off the next try."""
        has_answered = False
        try:
            has_answered = self._answers()
        except Cancelled:
            return
        finally:
            if not has_answered:
                self._put_off()
        if has_answered:
            self._ended_at = time.monotonic()
            self.recoveries += 1
            self.is_on = False
            with suppress(Cancelled):
                self._say(self._recovery)

    def _put_off(self) -> None:
        """Set the time of the next try, and double the wait for the one after it."""
        self._next_try = time.monotonic() + self._wait
        self._wait = min(2 * self._wait, _LONGEST_WAIT_SECONDS)
