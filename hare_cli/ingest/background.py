"""Works through a watch's slowest tasks on a thread of their own. A page takes seconds, and no change waits for it."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from hare_cli.engines.embedder import Embedder
from hare_cli.store.store import Store
from hare_cli.system.job import Job, PathsNamed
from hare_cli.types import Event, Indexed

from .indexer import Indexer
from .queue import TaskQueue
from .report import Report
from .tasks.handler import Priority


class BackgroundQueue:
    def __init__(self, store: Store, embedder: Embedder, job: Job) -> None:
        """Get ready to do OCR, looking and hearing on a thread of their own. `go_on` starts it."""
        self._job = job
        self._thread = ThreadPoolExecutor(1, "slow")
        self._events: SimpleQueue[Event | PathsNamed] = SimpleQueue()  # from that thread, until they go to `job`
        self._thread_job = Job(self._events.put)  # can be cancelled without ending the watch
        self._indexer = Indexer(store, embedder, self._thread_job)
        self._queues: dict[Priority, TaskQueue] = {}
        self._running: Future[bool] | None = None  # the thread's present or last spell of work
        self._priority: Priority | None = None  # of that work

    def go_on(self, scopes: Collection[str], wanted: Sequence[Priority], may_start: bool) -> None:
        """Start or stop the thread, and pass on its events and any error. Call this often.

        It works on the first of the `wanted` priorities for which some file under `scopes` waits, so a new scan doesn't
        wait for hours of sound. It starts only if it `may_start`.
        """
        is_idle = self._running is None or self._running.done()
        while not self._events.empty():
            self._job.emit(self._events.get())
        if not is_idle:
            if self._priority not in wanted or self._first_waiting(wanted[: wanted.index(self._priority)], scopes):
                self._thread_job.cancelled.set()
            return
        if self._running and not self._thread_job.cancelled.is_set():
            self._running.result()  # This raises whatever the thread raised.
        self._running = None
        self._priority = self._first_waiting(wanted, scopes) if may_start else None
        if self._priority:
            self._thread_job.cancelled.clear()
            self._running = self._thread.submit(self._queues[self._priority].work)

    def close(self) -> None:
        self._thread_job.cancelled.set()
        self._thread.shutdown()

    def _first_waiting(self, priorities: Sequence[Priority], scopes: Collection[str]) -> Priority | None:
        for priority in priorities:
            if priority not in self._queues:
                self._queues[priority] = self._indexer.queue((), priority, self._announce)
            self._queues[priority].aim_at(scopes)
            if self._queues[priority].waiting():
                return priority
        return None

    def _announce(self, report: Report) -> None:
        if report.changed_anything:
            self._events.put(Indexed(report.summary(), first=False))
