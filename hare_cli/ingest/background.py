"""Works through a watch's slowest tasks on a thread of their own. A page takes seconds, and no change waits for it."""

from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

from hare_cli.engines.embedder import Embedder
from hare_cli.store.store import Store
from hare_cli.system.job import Job, PathsNamed
from hare_cli.types import Event, Indexed

from .indexer import Indexer
from .report import Report
from .tasks.handler import LAST


class BackgroundQueue:
    def __init__(self, store: Store, embedder: Embedder, job: Job) -> None:
        """Get ready to do a watch's slowest tasks, which are OCR, on a thread of their own. `go_on` starts it."""
        self._job = job
        self._thread = ThreadPoolExecutor(1, "ocr")
        self._events: SimpleQueue[Event | PathsNamed] = SimpleQueue()  # from that thread, until they go to `job`
        self._thread_job = Job(self._events.put)  # can be cancelled without ending the watch
        self._queue = Indexer(store, embedder, self._thread_job).queue((), LAST, self._announce)
        self._running: Future[bool] | None = None  # the thread's present or last spell of work

    def go_on(self, scopes: Collection[str], is_wanted: bool, may_start: bool) -> None:
        """Start or stop the thread, and pass on its events and any error. Call this often.

        Work stops unless it `is_wanted`. It starts only if it also `may_start`, and some file under `scopes` waits.
        """
        is_idle = self._running is None or self._running.done()
        while not self._events.empty():
            self._job.emit(self._events.get())
        if not is_wanted:
            self._thread_job.cancelled.set()
        if not is_idle:
            return
        if self._running and not self._thread_job.cancelled.is_set():
            self._running.result()  # This raises whatever the thread raised.
        self._running = None
        if is_wanted and may_start:
            self._queue.aim_at(scopes)
            if self._queue.waiting():
                self._thread_job.cancelled.clear()
                self._running = self._thread.submit(self._queue.work)

    def close(self) -> None:
        self._thread_job.cancelled.set()
        self._thread.shutdown()

    def _announce(self, report: Report) -> None:
        if report.changed_anything:
            self._events.put(Indexed(report.summary(), first=False))
