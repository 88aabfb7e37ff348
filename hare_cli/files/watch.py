"""Says which paths may have changed. Events are only hints: the caller looks at the files."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from hare_cli.system.home import Home

from .held_open import HeldOpen
from .identity import Stamp
from .ignore import scope_of_change
from .left_out import LeftOutPaths
from .paths import is_under, upwards
from .selection import Selection
from .skip import Skip

if sys.platform == "linux":
    from .inotify import SparingObserver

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
_WRITES_WAIT_FOR_CLOSE = sys.platform == "darwin"  # FSEvents reports a write only when the file is closed.
_QUIET_SECONDS = 0.03  # A save is several events.
_LONGEST_DELAY = 0.15  # A busy file never goes quiet.
_MOST_DIRTY = 50_000  # paths; past that, a full walk is as quick
# The shortest time between full walks, and how many times a walk's own length it is at least.
_RESCAN = (30.0, 300)
_RESCAN_UNWATCHED = (2.0, 10)


class _FolderWatch(NamedTuple):
    identity: tuple[int, int] | None  # of the folder, or None while it is absent
    observer: BaseObserver | None


class Watcher(events.FileSystemEventHandler):
    """Collects the paths that may have changed, from the system's events and from a timer for full walks."""

    def __init__(self, home: str, say: Callable[[str], None]) -> None:
        """Set up a watcher for file changes, which watches nothing until `watch` is called.

        `home` is hsearch's own folder, whose changes are passed over. `say` takes notices for the user.
        """
        self._home = home
        self._say = say
        self._watches: dict[str, _FolderWatch] = {}  # the system's observer for each folder
        self._watched_paths: set[str] = set()  # the files and folders that `watch` was last given
        self._left_out = LeftOutPaths(Home(home))  # what the index leaves out, whose events don't matter
        self._dirty: set[str] = set()  # paths that may have changed, until the caller takes them
        self._first_marked_at = 0.0  # when the first of those was added
        self._last_marked_at = 0.0  # and when the latest was
        self._lock = threading.Lock()
        self._woken = threading.Event()  # set while there are dirty paths
        self._is_polling = False  # set once the system refuses a watch, so that full walks come more often
        self._walked_at = time.monotonic()  # when the last full walk ended
        self._walk_seconds = 0.0  # how long it took
        # macOS reports a write only on closing, so there `_held_open` polls the files that may be held open. They are
        # chosen again after each full walk.
        self._should_choose_files_to_poll = True
        self._held_open = HeldOpen(self._is_watched, self._mark_dirty) if _WRITES_WAIT_FOR_CLOSE else None
        self._warnings = logging.Handler(logging.WARNING)  # watchdog reports some failures only in its log.
        self._warnings.emit = self._on_warning  # type: ignore[method-assign]
        logging.getLogger("watchdog").addHandler(self._warnings)

    def close(self) -> None:
        logging.getLogger("watchdog").removeHandler(self._warnings)
        if self._held_open:
            self._held_open.close()
        self.watch([], [])

    def watch(self, folders: Collection[str], files: Collection[str], *, selection: Selection | None = None) -> None:
        """Watch these paths and no others. Call this often: a folder that is made again, or mounted, needs a new watch.

        With a selection, what its rules leave out is passed over. Then `scanned` must be told what each walk skipped. A
        folder whose watch starts anew is marked as changed, and so is everything if the rules have changed.
        """
        self._watched_paths = {*folders, *files}
        if selection and self._left_out.obey(selection):
            self._mark_dirty("/")
        is_recursive = {os.path.dirname(file): False for file in files} | dict.fromkeys(folders, True)
        for folder in self._watches.keys() - is_recursive.keys():
            self._stop(folder)
        for folder, recursive in is_recursive.items():
            identity = _identity(folder)  # its device and inode, or None while it is absent
            old = self._watches.get(folder, _FolderWatch(None, None))
            if identity == old.identity and (old.observer is None or _is_working(old.observer)):
                continue
            self._stop(folder)
            self._watches[folder] = _FolderWatch(identity, self._start(folder, recursive) if identity else None)
            self._mark_dirty(folder)

    def expect_writes(self, list_indexed_files: Callable[[], Mapping[str, Stamp]]) -> None:
        """Offer the indexed files, of which some may be held open. They are listed only on macOS, after a full walk."""
        if self._held_open and self._should_choose_files_to_poll:
            self._should_choose_files_to_poll = False
            self._held_open.choose_among(list_indexed_files())

    def is_due(self) -> bool:
        """Say whether there are changed paths whose events have gone quiet, or that have waited long enough."""
        now = time.monotonic()
        is_quiet = now > self._last_marked_at + _QUIET_SECONDS
        return bool(self._dirty) and (is_quiet or now > self._first_marked_at + _LONGEST_DELAY)

    def take(self, wait: float) -> set[str]:
        """Return the paths that may have changed and forget them, or an empty set if none come in `wait` seconds.

        A burst of events gets a moment to end. When a full walk is due, all the watched paths are returned.
        """
        if self.is_scan_due():
            self._mark_dirty("/")
        if not self._woken.wait(wait):
            return set()
        while not self.is_due():
            time.sleep(_QUIET_SECONDS / 3)
        return self._take_dirty()

    def take_now(self) -> set[str]:
        """Return the paths that are known to have changed, or every path if some can't be watched."""
        if self._is_polling:
            self._mark_dirty("/")
        if self._held_open:  # On macOS, a write to a file that is still open raises no event.
            self._held_open.look()
        return self._take_dirty()

    def is_scan_due(self) -> bool:
        """Say whether it is time for a full walk, which catches what events miss. The slower a walk is, the rarer."""
        shortest, factor = _RESCAN_UNWATCHED if self._is_polling else _RESCAN
        return time.monotonic() > self._walked_at + max(shortest, factor * self._walk_seconds)

    def _take_dirty(self) -> set[str]:
        with self._lock:
            dirty = self._dirty
            self._dirty = set()
            self._woken.clear()
        return dirty

    def scanned(self, paths: Collection[str], seconds: float, skipped: Mapping[str, Skip] | None = None) -> None:
        """Record that a walk of these paths took `seconds`, and what it skipped.

        A full walk's length sets the time until the next. What is newly skipped is no longer watched, and what is newly
        let in is watched and marked as changed.
        """
        if self._watched_paths.issubset(paths):
            self._walked_at = time.monotonic()
            self._walk_seconds = seconds
            self._should_choose_files_to_poll = True
        if skipped is None:
            return
        shut_out, let_in = self._left_out.learn(paths, skipped)
        for path in filter(os.path.isdir, shut_out | let_in):
            self._reconsider(path)
        for path in filter(os.path.lexists, let_in):  # Its events were passed over until now.
            self._mark_dirty(path)
        scopes = set(paths)
        for path in shut_out:
            if scopes.isdisjoint(upwards(path)):  # The walk saw only a part of it, and the rest may be in the index.
                self._mark_dirty(path)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        """Mark the paths that an event affects as changed, unless they are left out or belong to hsearch itself."""
        if isinstance(event, events.EventsLostEvent):
            self._mark_dirty("/")
            return
        if event.is_synthetic:  # It is about something in a folder that has had an event too.
            return
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            affected = scope_of_change(path)  # For an ignore file or the like, this is the folder that it rules.
            # What replaces a left-out path may be let in, so only the folder around it can rule such an event out.
            is_replaced = affected == path and not isinstance(event, events.FileModifiedEvent)
            deciding = os.path.dirname(path) if is_replaced and path not in self._watched_paths else affected
            if self._is_in_the_home(path) or self._left_out.holds(deciding):
                continue
            if self._held_open and affected == path and not event.is_directory and self._is_watched(path):
                self._held_open.hear(path)  # Poll it from now on, since macOS won't report writes while it is open.
            self._mark_dirty(affected)

    def _on_warning(self, record: logging.LogRecord) -> None:
        """Mark everything as changed when watchdog logs a warning, since events may have been lost.

        If the warning is that it has run out of watches, which it reports in no other way, fall back to polling too.
        """
        if record.getMessage().startswith(("Unable to watch", "Unable to rebuild")):
            self._fall_back_to_polling(record.getMessage())
        self._mark_dirty("/")

    def _is_in_the_home(self, path: str) -> bool:
        """Return whether the path is one of hsearch's own files. A kept pipe counts as the user's."""
        return is_under(path, self._home) and not is_under(path, f"{self._home}/streams")

    def _is_watched(self, path: str) -> bool:
        if self._watched_paths.isdisjoint(upwards(path)):
            return False
        return not self._is_in_the_home(path) and not self._left_out.holds(path)

    def _mark_dirty(self, path: str) -> None:
        """Note that a path may have changed. A folder above the watched paths stands for those that it holds.

        So "/" marks them all, and a path that is unrelated to them marks nothing. If too many paths pile up, the
        watched paths replace them. Whoever waits for changes is woken.
        """
        watched = self._watched_paths
        if path not in watched and not watched.isdisjoint(upwards(path)):
            changed = [path]
        else:
            changed = [named for named in watched if is_under(named, path)]
        if not changed:
            return
        with self._lock:
            self._last_marked_at = time.monotonic()
            if not self._dirty:
                self._first_marked_at = self._last_marked_at
            self._dirty.update(changed)
            if len(self._dirty) >= _MOST_DIRTY + len(watched):
                self._dirty = set(watched)
            self._woken.set()

    def _start(self, folder: str, recursive: bool) -> BaseObserver | None:
        """Start an observer for a folder. If the system refuses, fall back to polling and return None."""
        observer = SparingObserver(self._left_out) if sys.platform == "linux" else Observer()
        try:
            observer.schedule(self, folder, recursive=recursive, event_filter=_EVENTS)
            observer.start()
        except OSError as error:
            self._fall_back_to_polling(f"{folder}: {error.strerror or error}")
            return None
        except RecursionError:
            self._fall_back_to_polling(f"{folder} is too deep")
            return None
        return observer

    def _stop(self, folder: str) -> None:
        watch = self._watches.pop(folder, None)
        if watch and watch.observer:
            watch.observer.stop()
            watch.observer.join()

    def _reconsider(self, folder: str) -> None:
        """Add or remove a folder's watches. Only Linux needs one for each folder."""
        if sys.platform == "linux":
            for watch in self._watches.values():
                if isinstance(watch.observer, SparingObserver):
                    watch.observer.reconsider(folder)

    def _fall_back_to_polling(self, why: str) -> None:
        """Note that some folders can't be watched, so that full walks come more often, and tell the user once."""
        if not self._is_polling:
            self._is_polling = True
            self._say(f"can't watch everything ({why}), so looking for changes on a timer too")


def _identity(folder: str) -> tuple[int, int] | None:
    """Return a folder's device and inode, or None if it can't be reached."""
    try:
        status = os.stat(folder)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _is_working(observer: BaseObserver) -> bool:
    return observer.is_alive() and all(emitter.is_alive() for emitter in observer.emitters)
