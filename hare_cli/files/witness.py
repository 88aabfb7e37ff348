"""Hears from the kernel what was done to a followed file, where the file itself shows no trace of that.

A file that was written again with the same bytes looks just like one that was touched. Linux's inotify and the kqueue
of macOS tell them apart. Neither hears of what another machine does to a shared folder.
"""

import ctypes
import os
import select
import struct
import sys
from abc import ABC, abstractmethod
from contextlib import suppress

_IN_MODIFY = 0x2
_IN_DELETE = 0x200
_EVENT = struct.Struct("iIII")  # the watch, what happened, a cookie, and the length of the name that follows


class Witness(ABC):
    """Hears of writes to followed files from the kernel. Each file is known by the name under which it is followed."""

    def __init__(self) -> None:
        self._written: set[str] = set()

    @staticmethod
    def start() -> "Witness | None":
        """Start the kind of witness that this system has, or return None if the system refuses."""
        try:
            return _Inotify() if sys.platform == "linux" else _Kqueue()
        except (OSError, AttributeError):
            return None

    def watch(self, name: str, path: str) -> None:
        """Watch the file that is at `path` now under this name, and forget what was done to the file before it."""
        self.listen()
        self._written.discard(name)
        self._watch(name, path)

    def take_writes(self, name: str) -> bool:
        """Say whether the file was written to since this was last asked."""
        self.listen()
        was_written = name in self._written
        self._written.discard(name)
        return was_written

    def saw_deletion(self, name: str) -> bool | None:
        """Say whether the file was deleted, as opposed to having another moved over it.

        Return None if that is unknown.
        """
        return None

    @abstractmethod
    def listen(self) -> None:
        """Read the kernel's pending events without waiting. Call this often, since the kernel keeps only so many."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _watch(self, name: str, path: str) -> None: ...


class _Inotify(Witness):
    def __init__(self) -> None:
        """Open a Linux inotify descriptor, to hear of writes to followed files and their deletion, or raise OSError."""
        super().__init__()
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "inotify is not available")
        self._files: dict[str, int] = {}  # the watch on each name's file
        self._entries: dict[str, tuple[int, bytes]] = {}  # the watch on its folder, and what it is called there
        self._deleted: set[str] = set()  # the names whose files were deleted since their watch began

    def saw_deletion(self, name: str) -> bool | None:
        self.listen()
        is_watched = name in self._entries and self._entries[name][0] >= 0
        return name in self._deleted if is_watched else None

    def listen(self) -> None:
        """Read inotify's pending events without waiting, and note which followed files were written to or deleted.

        An event is (watch, kind, name in the folder). A write comes from a file's own watch, and a deletion from the
        watch on its folder.
        """
        events: set[tuple[int, int, bytes]] = set()
        with suppress(BlockingIOError):
            while data := os.read(self._descriptor, 1 << 16):
                events.update(_events_in(data))
        if events:
            self._written.update(name for name, watch in self._files.items() if (watch, _IN_MODIFY, b"") in events)
            self._deleted.update(
                name for name, (watch, entry) in self._entries.items() if (watch, _IN_DELETE, entry) in events
            )

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1

    def _watch(self, name: str, path: str) -> None:
        """Watch the file for writes and its folder for deletions, and drop the watch on the name's earlier file.

        A watch that fails gets the number -1, and hears nothing.
        """
        self._deleted.discard(name)
        folder, entry = os.path.split(os.fsencode(path))
        earlier = self._files.get(name, -1)
        self._files[name] = self._libc.inotify_add_watch(self._descriptor, os.fsencode(path), _IN_MODIFY)
        self._entries[name] = (self._libc.inotify_add_watch(self._descriptor, folder, _IN_DELETE), entry)
        if earlier >= 0 and earlier not in self._files.values():
            self._libc.inotify_rm_watch(self._descriptor, earlier)


def _events_in(data: bytes) -> list[tuple[int, int, bytes]]:
    """Parse inotify's bytes into (watch, kind of event, name in the watched folder) for each event."""
    events = []
    position = 0
    while position < len(data):
        watch, kind, _, length = _EVENT.unpack_from(data, position)
        position += _EVENT.size + length
        events.append((watch, kind, data[position - length : position].rstrip(b"\0")))
    return events


class _Kqueue(Witness):
    """The witness for macOS. It hears only of writes: to kqueue, a file that another was moved over is deleted too."""

    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, int] = {}  # a descriptor of each name's file
        if sys.platform != "linux":
            self._queue = select.kqueue()

    def listen(self) -> None:
        if sys.platform != "linux" and self._files:
            written = {event.ident for event in self._queue.control(None, len(self._files), 0)}
            self._written.update(name for name, descriptor in self._files.items() if descriptor in written)

    def close(self) -> None:
        while self._files:
            os.close(self._files.popitem()[1])
        if sys.platform != "linux":
            self._queue.close()

    def _watch(self, name: str, path: str) -> None:
        """Have macOS's kqueue report writes to the file at `path`, in place of the earlier file of this name.

        A file that can't be opened goes unwatched. On Linux, which has no kqueue, nothing is watched.
        """
        if name in self._files:
            os.close(self._files.pop(name))
        if sys.platform != "linux":
            with suppress(OSError):
                self._files[name] = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
                flags = select.KQ_EV_ADD | select.KQ_EV_CLEAR
                event = select.kevent(self._files[name], select.KQ_FILTER_VNODE, flags, select.KQ_NOTE_WRITE)
                self._queue.control([event], 0)
