"""Runs a handler's batches: one after another, or several at once while a cluster does their heavy steps."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from .tasks.handler import TaskHandler


class Flight:
    """Holds the batches that have been started, and whose results have yet to be kept."""

    def __init__(self, handler: TaskHandler[Any, Any]) -> None:
        self._handler = handler
        self._width = handler.batches_at_once
        self._threads = ThreadPoolExecutor(self._width, "batch")
        self._running: set[Future[Any]] = set()

    @property
    def is_empty(self) -> bool:
        return not self._running

    @property
    def has_room(self) -> bool:
        return len(self._running) < self._width

    def start(self, batch: Any) -> None:
        """Start a batch. If only one can run at a time, it is run and kept at once."""
        if self._width == 1:
            self._handler.keep(self._handler.run(batch))
        else:
            self._running.add(self._threads.submit(self._handler.run, batch))

    def keep_the_next(self) -> None:
        """Wait for any batch to end, and have the handler keep its result."""
        ended = wait(self._running, return_when=FIRST_COMPLETED).done.pop()
        self._running.remove(ended)
        self._handler.keep(ended.result())

    def close(self) -> None:
        """Wait for what is still running after a failure. Its results are dropped, so its tasks stay pending."""
        self._threads.shutdown()
