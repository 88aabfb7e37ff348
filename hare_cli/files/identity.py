"""Knowing a file again: whether it has changed, and whether it is the same file under another name."""

import os
import struct
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from msgspec import Struct

# These are arguments of Linux's statx.
_AT_CWD = -100
_NO_FOLLOW = 0x100
_STATX_BTIME = 0x800


class Stamp(Struct, frozen=True, gc=False):
    """What the file system says of a file. If any of it differs later, the file may have changed."""

    size: int
    mtime: int
    ctime: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)

    def is_old_enough(self) -> bool:
        """Say whether the file clock has ticked since the last change, so that another write would change the stamp.

        File clocks tick every few ms. If the times are whole seconds, the tick is taken to be 2 s.
        """
        has_whole_seconds = self.mtime % 10**9 == 0 and self.ctime % 10**9 == 0
        tick = 2 * 10**9 if has_whole_seconds else 12 * 10**6  # nanoseconds
        return abs(time.time_ns() - self.ctime) > tick


def stamp_of(path: str | os.PathLike[str], follow: bool = False) -> Stamp | None:
    try:
        return Stamp.of(os.stat(path, follow_symlinks=follow))
    except OSError:
        return None


class Identity(NamedTuple):
    """What a rename keeps. A deleted file's inode is soon given to another, so its time of birth counts too."""

    inode: int
    born: int  # nanoseconds, or 0 where the file system doesn't say


def identity_of(path: str) -> Identity | None:
    """Return a file's inode and time of birth, which a rename keeps, or None if it can't be reached."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return Identity(status.st_ino, int(getattr(status, "st_birthtime", 0) * 1e9) or _born_on_linux(path))


def _born_on_linux(path: str) -> int:
    """Return when the file was created, in nanoseconds since the epoch, or 0 if statx can't say."""
    import ctypes

    answer = ctypes.create_string_buffer(256)
    statx = _statx()
    if not statx or statx(_AT_CWD, os.fsencode(path), _NO_FOLLOW, _STATX_BTIME, answer):
        return 0
    fields_given, seconds, nanoseconds = struct.unpack_from("I76xqI", answer)  # stx_mask, and stx_btime
    return int(seconds * 10**9 + nanoseconds) if fields_given & _STATX_BTIME else 0


@cache
def _statx() -> Callable[..., Any] | None:
    """Find statx in the C library, since Python has no call for it before 3.15."""
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
