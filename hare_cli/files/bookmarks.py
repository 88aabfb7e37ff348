"""A place in a growing file that can be found again after the file is renamed or copied."""

import hashlib
import time
from contextlib import suppress

from msgspec import Struct

from .opened import OpenFile
from .paths import real
from .skip import Skip

_EDGE_BYTES = 256


class Bookmark(Struct, frozen=True):
    inode: int
    offset: int
    edges: str  # a hash of the first bytes, and of the last before `offset`
    modified: int  # the file's time, in nanoseconds since the epoch
    taken: int

    @classmethod
    def at(cls, file: OpenFile, offset: int) -> "Bookmark":
        return cls(file.stamp.inode, offset, _edges(file, offset), file.stamp.mtime, time.time_ns())

    def is_same_place(self, other: "Bookmark") -> bool:
        return (self.inode, self.offset, self.edges) == (other.inode, other.offset, other.edges)

    def is_in(self, file: OpenFile) -> bool:
        """Say whether the file starts with the marked text. Any file starts with none, so there the inode decides."""
        if not self.offset:
            return self.inode == file.stamp.inode
        return file.size >= self.offset and _edges(file, self.offset) == self.edges


def at_end_of(name: str) -> tuple[Bookmark, ...]:
    """Mark a file's end. With no file there yet, give an empty bookmark, which still says when following began."""
    with suppress(OSError, Skip), OpenFile(real(name)) as file:
        file.expand()
        return (Bookmark.at(file, file.size),)
    return (Bookmark(0, 0, "", time.time_ns(), time.time_ns()),)


def _edges(file: OpenFile, offset: int) -> str:
    return hashlib.sha256(file.edges(offset, _EDGE_BYTES)).hexdigest()[:32]
