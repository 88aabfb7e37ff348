"""OCR for a watch. A page takes seconds, so it has a thread of its own, and changes never wait for it."""

import queue
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor

from hare_cli.ingest.report import Report
from hare_cli.ingest.scans import Scanner
from hare_cli.system.job import Job, PathsNamed
from hare_cli.types import Event, Indexed


class BackgroundScanner:
    def __init__(self, scanner: Scanner, job: Job) -> None:
        self._scanner, self._job, self._thread = scanner, job, ThreadPoolExecutor(1, "ocr")
        self._events: queue.SimpleQueue[Event | PathsNamed] = queue.SimpleQueue()
        self._own, self._running = Job(self._events.put), Future[None]()
        self._running.set_result(None)

    def go_on(self, scopes: Collection[str], is_wanted: bool, may_start: bool) -> None:
        """Call this often. It passes on what the thread has to say, and any error."""
        is_done = self._running.done()
        while not self._events.empty():
            self._job.emit(self._events.get())
        if not is_wanted:
            self._own.cancelled.set()
        if is_done and not self._own.cancelled.is_set():
            self._running.result()
        if is_done and is_wanted and may_start and self._scanner.waiting(scopes):
            self._own = Job(self._events.put)
            self._running = self._thread.submit(self._scanner.run, list(scopes), self._own, self._tell)

    def close(self) -> None:
        self._own.cancelled.set()
        self._thread.shutdown()

    def _tell(self, report: Report) -> None:
        if report.changed_anything:
            self._events.put(Indexed(report.summary(), first=False))
