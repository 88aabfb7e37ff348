"""Does slow work away from the screen's thread."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Order = TypeVar("Order")
Result = TypeVar("Result")

_THREADS = 2  # With two, one slow errand doesn't hold up the next.


class Errands(Generic[Order, Result]):
    """Runs slow work on background threads, where only the latest request matters.

    A new order replaces any that still waits, and a result is dropped if a later order's came first.
    """

    def __init__(self, work: Callable[[Order], Result], deliver: Callable[[Order, Result | Exception], object]) -> None:
        """Set the work to do for each order.

        `deliver` gets its result or exception on another thread, and must be quick.
        """
        self._work = work
        self._deliver = deliver
        self._lock = threading.Lock()
        self._waiting: list[Order] = []
        self._ordered = 0  # the number of the latest order
        self._delivered = 0  # the number of the latest order whose result was delivered
        self._running = 0  # threads

    def order(self, order: Order) -> None:
        """Ask for the work to be done for this order, in place of any order that hasn't started."""
        with self._lock:
            self._waiting = [order]
            self._ordered += 1
            if self._running < _THREADS:
                self._running += 1
                threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        """Do the waiting orders until there are none, and deliver each result unless a later order's came first."""
        while True:
            with self._lock:
                if not self._waiting:
                    self._running -= 1
                    return
                order = self._waiting.pop()
                number = self._ordered
            result: Result | Exception
            try:
                result = self._work(order)
            except Exception as error:
                result = error
            with self._lock:
                if number > self._delivered:
                    self._delivered = number
                    self._deliver(order, result)
