"""Shares new files among worker processes, and hands their updates back in order.

The workers only save time. A file that they give no update for is read by the caller, as if there were none.
"""

import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from queue import SimpleQueue

from hare_cli.system.process import thread_count
from hare_cli.text.formats import format_of

from ..reading import Reader
from ..update import Update
from .worker import KINDS, NewFile

# A worker holds all of a file's passages at once, so a larger file is left to the caller, who reads it in steps.
_LARGEST = {"text": 2 << 20, "document": 30 << 20}
# Work is counted in bytes of text. Opening a file costs about this many, and most of a document's bytes aren't text.
_WORK_OF_OPENING = {"text": 1 << 10, "document": 16 << 10}
_TEXT_IN_A_DOCUMENT = 0.1
_WORK_IN_A_GROUP = 1 << 18
FEWEST_GROUPS = 8  # Fewer are read in less time than the workers take to start.
_MOST_WORKERS = 6  # Each takes about 200 MB, and the one process that commits can't keep up with more.
_GROUPS_AHEAD = 8  # for each worker
_CHECK_SECONDS = 0.1


class ReadAhead:
    def __init__(self, reader: Reader, sizes: dict[str, int], describe: Callable[[str], NewFile]) -> None:
        """Plan to read some new files as `reader` would. `sizes` has their paths, in the order of their use.

        No worker starts before the first `take`, and none at all for a few files or on a single core.
        """
        self._reader = reader
        self._describe = describe
        self._worker_count = min(thread_count(), _MOST_WORKERS)
        groups = list(_in_groups(sizes))
        self._waiting = deque(groups if len(groups) >= FEWEST_GROUPS and self._worker_count > 1 else ())
        self._planned = {path for group in self._waiting for path in group}
        self._sent: deque[tuple[list[str], Future[dict[str, Update]]]] = deque()
        self._returned: dict[str, Update | None] = {}
        self._workers: list[_Worker] = []
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        self._threads = ThreadPoolExecutor(self._worker_count, "read ahead")

    def take(self, path: str) -> Update | None:
        """Wait for the update that holds all of this file. Return None if the caller has to read it."""
        if path not in self._planned:
            return None
        self._planned.remove(path)
        self._reader.check()
        while path not in self._returned:
            self._send_more()
            paths, future = self._sent.popleft()
            while not wait([future], _CHECK_SECONDS).done:
                self._reader.job.check()
            self._returned |= dict.fromkeys(paths) | future.result()
        return self._returned.pop(path)

    def close(self) -> None:
        for worker in self._workers:
            worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _send_more(self) -> None:
        if not self._workers:
            self._start_workers()
        while self._waiting and len(self._sent) < _GROUPS_AHEAD * self._worker_count:
            paths = self._waiting.popleft()
            self._sent.append((paths, self._threads.submit(self._read, list(map(self._describe, paths)))))

    def _start_workers(self) -> None:
        """Start the processes, which import their code while this one loads the model that says how to cut."""
        for _ in range(self._worker_count):
            self._workers.append(_Worker())
        cutting = pickle.dumps(self._reader.cutting())
        for worker in self._workers:
            worker.unsent = cutting
            self._idle.put(worker)

    def _read(self, files: list[NewFile]) -> dict[str, Update]:
        worker = self._idle.get()
        try:
            return worker.read(files)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", f"from {__package__}.worker import main; main()"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self.unsent = b""  # what it must be told before its first files

    def read(self, files: list[NewFile]) -> dict[str, Update]:
        """Return the updates of these files by their paths. A worker that has died returns none."""
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(self.unsent + pickle.dumps(files))
            self.process.stdin.flush()
            self.unsent = b""
            updates: dict[str, Update] = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return {}
        return updates

    def close(self) -> None:
        with suppress(BrokenPipeError), self.process:
            self.process.kill()


def _in_groups(sizes: dict[str, int]) -> Iterator[list[str]]:
    """Divide the files that a worker may read into groups of about equal work, and keep their order."""
    group: list[str] = []
    work = 0.0
    for path, size in sizes.items():
        kind = format_of(path).kind
        if kind not in KINDS or size > _LARGEST[kind]:
            continue
        group.append(path)
        work += _WORK_OF_OPENING[kind] + (size if kind == "text" else size * _TEXT_IN_A_DOCUMENT)
        if work >= _WORK_IN_A_GROUP:
            yield group
            group = []
            work = 0
    if group:
        yield group
