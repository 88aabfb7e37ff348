"""Notices writes to files that their writers hold open. macOS reports a write only when the file is closed.

Looking at every file would be too slow, so this looks at three kinds:

- those that were made or changed while it ran;
- those that any of the user's processes has open, however long they have been quiet;
- the newest indexed files and logs, since another user's process doesn't show what it has open.
"""

import heapq
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping

import psutil

from .identity import Stamp, stamp_of

_MOST_FILES = 256  # of the changed files, of the newest files, and of the newest logs
_LOG_PATH = re.compile(r"(\.(log|out|err|jsonl|ndjson|srt|vtt)|/logs?/[^/]+)\Z", re.IGNORECASE)
_LOOK_SECONDS = 0.5
_LIST_SECONDS = 1.0
_REST_FACTOR = 50  # A step rests at least this many times as long as it worked, which keeps it to 2% of a core.


class HeldOpen:
    """Polls the files that a writer may be holding open, and calls `on_change` for each that has changed."""

    def __init__(self, is_watched: Callable[[str], bool], on_change: Callable[[str], None]) -> None:
        """Start polling files that a writer may hold open, since macOS reports a write only on closing.

        `is_watched` says which paths matter, and `on_change` is called with each that has changed.
        """
        self._is_watched = is_watched
        self._on_change = on_change
        self._changed: dict[str, None] = {}  # files that changed lately, with the latest last
        self._open: set[str] = set()  # files that some process has open
        self._likely: set[str] = set()  # the newest indexed files and logs
        self._stamps: dict[str, Stamp | None] = {}  # each polled file's size, times and inode at the last look
        self._lock = threading.Lock()
        self._closed = threading.Event()
        # Each step has a thread, because listing can hang on another program's file on a network disk.
        for step, seconds in ((self.look, _LOOK_SECONDS), (self._list_open_files, _LIST_SECONDS)):
            threading.Thread(target=self._repeat, args=[step, seconds], name="held open", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def hear(self, path: str) -> None:
        """Note a file that has raised an event. Call this before the file is read, so that no write falls between."""
        with self._lock:
            self._remember(path, stamp_of(path))

    def choose_among(self, indexed: Mapping[str, Stamp]) -> None:
        """Choose the newest indexed files and the newest logs for polling, as the likeliest to be written to.

        `indexed` gives each file's size and times as the index has them, which the first poll compares with.
        """
        logs = filter(_LOG_PATH.search, indexed)
        likely = {*self._newest(indexed, indexed), *self._newest(logs, indexed)}
        with self._lock:
            self._likely = likely
            for path in likely:
                self._stamps.setdefault(path, indexed[path])

    def look(self) -> None:
        """Report each file that has changed since the last look, and each that is looked at for the first time.

        The files looked at are those that changed lately, are open in some process, or are likely to be written to.
        """
        with self._lock:
            earlier = self._stamps
            self._stamps = {path: stamp_of(path) for path in {*self._changed, *self._open, *self._likely}}
            for path, stamp in list(self._stamps.items()):
                if stamp != earlier.get(path):
                    if path in earlier:
                        self._remember(path, stamp)
                    self._on_change(path)

    def _newest(self, paths: Iterable[str], indexed: Mapping[str, Stamp]) -> list[str]:
        return heapq.nlargest(_MOST_FILES, filter(self._is_watched, paths), key=lambda path: indexed[path].mtime)

    def _remember(self, path: str, stamp: Stamp | None) -> None:
        """Record a file's stamp, and put the file last in the bounded list of those that changed lately."""
        self._stamps[path] = stamp
        self._changed.pop(path, None)
        if stamp:
            self._changed[path] = None
        if len(self._changed) > _MOST_FILES:
            del self._changed[next(iter(self._changed))]

    def _list_open_files(self) -> None:
        self._open = set(filter(self._is_watched, _open_files()))

    def _repeat(self, step: Callable[[], None], least_seconds: float) -> None:
        """Run `step` again and again until closed, with rests that keep it to a small share of a core."""
        rest = least_seconds
        while not self._closed.wait(rest):
            started = time.thread_time()
            step()
            rest = max(least_seconds, _REST_FACTOR * (time.thread_time() - started))


def _open_files() -> set[str]:
    """List the files that any process which we may inspect has open."""
    paths: set[str] = set()
    for pid in psutil.pids():
        try:
            paths.update(file.path for file in psutil.Process(pid).open_files())
        except (psutil.Error, OSError, RuntimeError):  # It has ended, or is another user's, or the system won't say.
            continue
    return paths
