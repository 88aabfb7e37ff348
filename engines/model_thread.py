"""Runs every model on one thread, and lets urgent work go ahead of bulk encoding."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_WAIT_SECONDS = 5.0  # After this, bulk work gets one batch in, so that nothing starves.
_BUSY_TEXTS = 4  # A watch that asks about this many texts at once is behind.
_SECONDS_BETWEEN_ALERTS = 0.1  # A watch that is behind asks again within this time.


class ModelThread:
    """One thread means one team of torch and Numba workers, where several would fight over the cores."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "model")
        self._urgent = _Precedence()
        self._alerts = _Precedence()

    def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call the function on the models' thread, and wait for its result."""
        return self._thread.submit(function, *args, **kwargs).result()

    def urgently(self) -> AbstractContextManager[None]:
        """Hold bulk work back for as long as the block runs."""
        return self._urgent.held()

    def for_an_alert(self, texts: int) -> AbstractContextManager[None]:
        """Hold all indexing back while the block judges this many texts for a standing query."""
        is_behind = texts >= _BUSY_TEXTS
        return self._alerts.held(linger_seconds=_SECONDS_BETWEEN_ALERTS if is_behind else 0.0)

    def give_way(self) -> None:
        """Wait for urgent work and alerts to end. Bulk work calls this between its steps."""
        self._urgent.wait()
        self._alerts.wait()

    def give_way_to_alerts(self) -> None:
        """Wait for alerts to end.

        Even urgent indexing calls this, since a model crawls while another thread keeps taking the interpreter.
        """
        self._alerts.wait()


class _Precedence:
    """Counts the running work of one kind, so that other work can wait until there is none."""

    def __init__(self) -> None:
        self._holders = 0
        self._lingers_until = 0.0  # by the monotonic clock
        self._changed = threading.Condition()

    @contextmanager
    def held(self, linger_seconds: float = 0.0) -> Iterator[None]:
        """Make other work wait while the block runs, and `linger_seconds` longer in case more is coming."""
        with self._changed:
            self._holders += 1  # how many such blocks are running, on any thread
        try:
            yield
        finally:
            with self._changed:
                self._holders -= 1
                self._lingers_until = time.monotonic() + linger_seconds
                self._changed.notify_all()

    def wait(self) -> None:
        """Block until no work of this kind is running and its time of lingering is over, or until a time limit.

        Work lingers for a moment after it ends if more of it is expected. The limit keeps the waiter from starving.
        """
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        with self._changed:
            while True:
                until = deadline if self._holders else min(deadline, self._lingers_until)
                seconds_left = until - time.monotonic()
                if seconds_left <= 0:
                    return
                self._changed.wait(seconds_left)
