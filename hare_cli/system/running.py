"""An operation that goes on until it is stopped, as an iterator."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from types import TracebackType
from typing import Generic, Self, TypeVar

from hare_cli.errors import Cancelled
from hare_cli.types import Event

from .job import Job, PathsNamed

Item = TypeVar("Item")
Result = TypeVar("Result")

_WAITING_EVENTS = 1000  # Past this many that nobody has taken, the operation waits.


class Running(Generic[Item, Result]):
    """An operation on a background thread, as an iterator of what it reports.

    It starts when it is made, and runs until `finish`, `close` or the end of its `with` block.
    """

    def __init__(
        self, work: Callable[[Job], Result], pick: Callable[[Event], Item | None], finishing: threading.Event | None
    ) -> None:
        """Start `work` on a thread. Setting `finishing` asks it to end.

        `pick` is called with every event, on the thread that iterates, and returns the item to yield for it, or None.
        """
        self._pick = pick
        self._job = Job(self._put, finishing)
        self._job.once_heard = self._put  # Such an action joins the queue, so it runs after the events before it.
        self._events: queue.Queue[Event | Callable[[], None]] = queue.Queue(_WAITING_EVENTS)
        self._error: BaseException | None = None
        self.result: Result | None = None  # set once it has finished
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        """Wait for the next item.

        Once the work has ended and its events are used up, raise its error or StopIteration.
        """
        while (is_alive := self._thread.is_alive()) or not self._events.empty():
            try:
                event = self._events.get(block=is_alive, timeout=0.05)
            except queue.Empty:
                continue
            if callable(event):  # The work queued this action, to run once the events before it were taken.
                event()
                continue
            item = self._pick(event)
            if item is not None:
                return item
        error = self._error
        self._error = None
        raise error or StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def finish(self) -> None:
        """Ask the operation to take in what is there now, and then end. Go on iterating to get the rest."""
        self._job.finishing.set()

    def close(self) -> None:
        """Cancel the operation now. What was indexed is kept."""
        self._job.cancelled.set()

    def _run(self, work: Callable[[Job], Result]) -> None:
        """Run the work on this thread, and store its result, or its error for the iterator. Cancelling is no error."""
        try:
            with suppress(Cancelled):
                self.result = work(self._job)
        except BaseException as error:
            self._error = error

    def _put(self, event: Event | PathsNamed | Callable[[], None]) -> None:
        """Queue an event for the thread that iterates. While the queue is full, wait, unless the job is cancelled."""
        if isinstance(event, PathsNamed):  # It only serves to resume a call, and is not for the user.
            return
        while True:
            try:
                self._events.put(event, timeout=0.1)
                return
            except queue.Full:
                self._job.check()
