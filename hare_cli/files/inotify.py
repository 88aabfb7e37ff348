"""watchdog's observer for Linux, made to stay out of the folders that the index leaves out.

inotify needs a watch on every folder, and allows a user only so many. watchdog would spend them on `node_modules`, and
wake for each write to a browser's cache. It has no option for this, so these classes override some private methods.
"""

import os
from collections.abc import Iterator
from typing import Any

from watchdog.observers.inotify import InotifyEmitter, InotifyObserver, InotifyWatchGroup
from watchdog.observers.inotify_c import InotifyEvent

from .left_out import LeftOutPaths
from .paths import is_under

# watchdog holds back the first half of a move, and every event behind it, to pair it with the second. Its own half a
# second would let a query miss a renamed folder. Unpaired halves do no harm, since both paths are looked at anyway.
_PAIRING_SECONDS = 0.02


class SparingObserver(InotifyObserver):
    """An inotify observer that puts no watches on the folders which the index leaves out."""

    def __init__(self, left_out: LeftOutPaths) -> None:
        super().__init__()
        self._emitter_class = _Emitter
        self._emitter_kwargs["left_out"] = left_out

    def reconsider(self, folder: str) -> None:
        """Add or remove the watches on a folder that has just been let in or left out."""
        for group in self._groups():
            if group.is_recursive and is_under(folder, os.fsdecode(group.path)):
                group.reconsider(os.fsencode(folder))

    def _groups(self) -> Iterator["_WatchGroup"]:
        for emitter in self.emitters:
            group = getattr(emitter, "_inotify", None)
            if isinstance(group, _WatchGroup):
                yield group


class _Emitter(InotifyEmitter):
    def __init__(self, *arguments: Any, left_out: LeftOutPaths, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._left_out = left_out

    def on_thread_start(self) -> None:
        """Set up watchdog's inotify watches, with a group that puts none on folders that the index leaves out."""
        self._inotify = _WatchGroup(
            self._left_out,
            self._inotify_fd,
            os.fsencode(self.watch.path),
            is_recursive=self.watch.is_recursive,
            event_mask=self.get_event_mask_from_filter(),
        )


class _WatchGroup(InotifyWatchGroup):
    """The watches on one folder and on those below it."""

    def __init__(self, left_out: LeftOutPaths, *arguments: Any, **options: Any) -> None:
        self._left_out = left_out
        super().__init__(*arguments, **options)
        self._move_event_grouper._queue.delay = _PAIRING_SECONDS

    def reconsider(self, folder: bytes) -> None:
        """Watch a folder and those below it if it is now let in, and otherwise remove its watches."""
        with self._lock:
            if not self.is_active:
                return
            if self._needs_watch(folder):
                self._add_all_callbacks(folder)
                return
            node = self._find_node_by_path(folder)
            if node:
                self._remove_node_and_watches(node, folder)

    def _add_all_callbacks(self, path: bytes) -> None:
        """Watch a folder and, if the watch is recursive, each folder below it that isn't left out."""
        if not self.is_recursive:
            self._add_callback(path)
            return
        self._left_out.look_through(os.fsdecode(path))  # This learns which folders in it the index leaves out.
        pending = [path]
        while pending:
            folder = pending.pop()
            if folder == self.path or self._needs_watch(folder):
                self._add_callback(folder)  # The watch comes before the listing, so that no new folder is missed.
                pending += _folders_in(folder)

    def _move_watches(self, move_src_path: bytes, move_dst_path: bytes) -> bool:
        """Follow a renamed folder. The rules at its new place may let in more of what it holds."""
        was_watched = super()._move_watches(move_src_path, move_dst_path)
        if was_watched:
            self._add_all_callbacks(move_dst_path)
        return was_watched

    def _recursive_simulate(self, src_path: bytes) -> list[InotifyEvent]:
        """Make up no events for what a new folder holds: the folder's event has the caller look through it."""
        return []

    def _needs_watch(self, folder: bytes) -> bool:
        # A repository keeps some of its ignore rules in .git/info/exclude.
        path = os.fsdecode(folder).removesuffix("/.git/info").removesuffix("/.git")
        return not self._left_out.holds(path)


def _folders_in(folder: bytes) -> list[bytes]:
    try:
        with os.scandir(folder) as entries:
            return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:  # It has gone or can't be read, and the walk reports that.
        return []
