"""Says which paths may have changed. Events are only hints: the caller looks at the files."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from .ignore import IGNORE_FILES
from .paths import is_under

# Without a filter, our own reads would raise events.
_EVENTS = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]
_QUIET_SECONDS, _LONGEST_DELAY = 0.03, 0.15  # A save is several events; a busy file never goes quiet.
_MOST_DIRTY = 50_000  # paths; past that, a full scan is as quick
# The shortest time between full scans, and how many times a scan's own length it is at least.
_RESCAN, _RESCAN_UNWATCHED = (30.0, 300), (2.0, 10)


class Watcher(events.FileSystemEventHandler):
    def __init__(self, home: str, say: Callable[[str], None]) -> None:
        self._home, self._say = home, say
        self._observers: dict[str, tuple[tuple[int, int] | None, BaseObserver | None]] = {}
        self._paths: list[str] = []
        self._dirty: set[str] = set()
        self._first = self._last = 0.0
        self._lock, self._woken = threading.Lock(), threading.Event()
        self._unwatched = False
        self._scanned_at, self._scan_seconds = time.monotonic(), 0.0
        self._warnings = logging.Handler(logging.WARNING)
        self._warnings.emit = self._on_warning  # type: ignore[method-assign]
        logging.getLogger("watchdog").addHandler(self._warnings)

    def close(self) -> None:
        logging.getLogger("watchdog").removeHandler(self._warnings)
        self.watch([], [])

    def watch(self, folders: Collection[str], files: Collection[str]) -> None:
        """Call this often: a folder that is deleted and made again, or mounted, needs a new watch."""
        self._paths = [*folders, *files]
        wanted = {os.path.dirname(file): False for file in files} | dict.fromkeys(folders, True)
        for folder in self._observers.keys() | wanted.keys():
            identity = _identity(folder) if folder in wanted else None
            old_identity, old = self._observers.get(folder, (None, None))
            if folder in wanted and identity == old_identity and (old is None or _is_working(old)):
                continue
            if old:
                old.stop()
                old.join()
            self._observers.pop(folder, None)
            if folder in wanted:
                self._observers[folder] = identity, self._start(folder, wanted[folder]) if identity else None
                if identity or old_identity:
                    self._mark(folder)

    def is_due(self) -> bool:
        now = time.monotonic()
        return bool(self._dirty) and (now > self._last + _QUIET_SECONDS or now > self._first + _LONGEST_DELAY)

    def take(self, wait: float) -> set[str]:
        """The paths to look at, after waiting up to `wait` seconds for some."""
        if self.is_scan_due():
            self._mark("/")
        if not self._woken.wait(wait):
            return set()
        while not self.is_due():
            time.sleep(_QUIET_SECONDS / 3)
        return self._taken()

    def take_now(self) -> set[str]:
        """The paths that there has been word of; or all of them, if there may be no word."""
        if self._unwatched:
            self._mark("/")
        return self._taken()

    def is_scan_due(self) -> bool:
        shortest, factor = _RESCAN_UNWATCHED if self._unwatched else _RESCAN
        return time.monotonic() > self._scanned_at + max(shortest, factor * self._scan_seconds)

    def _taken(self) -> set[str]:
        with self._lock:
            dirty, self._dirty = self._dirty, set()
            self._woken.clear()
        return dirty

    def scanned(self, paths: Collection[str], seconds: float) -> None:
        """Tell the timer of a scan. Its cost spaces the next one."""
        if all(path in paths for path in self._paths):
            self._scanned_at, self._scan_seconds = time.monotonic(), seconds

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._mark("/")
            return
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            folder, name = os.path.split(path)
            if not is_under(path, self._home) or is_under(path, f"{self._home}/streams"):
                self._mark(folder if name in IGNORE_FILES else path.removesuffix("/.git/info/exclude"))

    def _on_warning(self, record: logging.LogRecord) -> None:
        """Once running, watchdog reports the watch limit only to its log. An overflow or the like passes."""
        if record.getMessage().startswith(("Unable to watch", "Unable to rebuild")):
            self._give_up(record.getMessage())
        self._mark("/")

    def _mark(self, path: str) -> None:
        is_inside = path not in self._paths and any(is_under(path, own) for own in self._paths)
        if paths := [path] if is_inside else [own for own in self._paths if is_under(own, path)]:
            with self._lock:
                self._last = time.monotonic()
                self._first = self._first if self._dirty else self._last
                self._dirty.update(paths)
                self._dirty = self._dirty if len(self._dirty) < _MOST_DIRTY + len(self._paths) else set(self._paths)
                self._woken.set()

    def _start(self, folder: str, recursive: bool) -> BaseObserver | None:
        observer = Observer()
        try:
            observer.schedule(self, folder, recursive=recursive, event_filter=_EVENTS)
            observer.start()
        except OSError as error:
            self._give_up(f"{folder}: {error.strerror or error}")
            return None
        except RecursionError:
            self._give_up(f"{folder} is too deep")
            return None
        return observer

    def _give_up(self, why: str) -> None:
        if not self._unwatched:
            self._unwatched = True
            self._say(f"can't watch everything ({why}), so looking for changes on a timer too")


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        status = os.stat(folder)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_working(observer: BaseObserver) -> bool:
    return observer.is_alive() and all(emitter.is_alive() for emitter in observer.emitters)
