"""A place in a growing file that can be found again after the file is renamed or copied."""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

from .opened import OpenFile
from .paths import real
from .skip import Skip

_EDGE_BYTES = 256


class Listened(Struct, frozen=True, array_like=True):
    """How far a recording has been heard. A recorder rewrites its file's header, so bytes can't say that."""

    opening: int  # a hash of its first sound
    sample: int


class Bookmark(Struct, frozen=True):
    """A byte offset in a file, with a hash by which the file is known again after it is renamed or copied."""

    inode: int
    offset: int
    edges: str  # a hash of the first bytes, and of the last before `offset`
    modified: int  # the file's time, in nanoseconds since the epoch
    taken: int  # when the bookmark was made, in the same unit
    unfinished: int = 0  # A reader is to go on from this many bytes before the offset.
    # What it has reported among those. Each triple is a query's hash, a line, and a count of matches on that line.
    reported: tuple[tuple[int, int, int], ...] = ()
    listened: Listened | None = None

    @classmethod
    def at(cls, file: OpenFile, offset: int) -> "Bookmark":
        return cls(file.stamp.inode, offset, _hash_of_edges(file, offset), file.stamp.mtime, time.time_ns())

    @property
    def place(self) -> tuple[object, ...]:
        """Return all that says where it is, without the times."""
        return self.inode, self.offset, self.edges, self.unfinished, self.reported

    def is_same_place(self, other: "Bookmark") -> bool:
        return self.place == other.place

    def is_in(self, file: OpenFile) -> bool:
        """Say whether this is the bookmarked file or a copy of it: its bytes up to the offset start and end the same.

        A bookmark at offset 0 has no bytes to compare, so the inode decides.
        """
        if not self.offset:
            return self.inode == file.stamp.inode
        return file.size >= self.offset and _hash_of_edges(file, self.offset) == self.edges


def at_end_of(name: str) -> tuple[Bookmark, ...]:
    """Return a tuple of one bookmark, which marks the file's present end so that reading can resume there.

    If the file can't be opened yet, the bookmark is empty, and only records when following began.
    """
    with suppress(OSError, Skip), OpenFile(real(name)) as file:
        file.expand()
        return (Bookmark.at(file, file.size),)
    return before_any_text(time.time_ns())


def places_of(bookmarks: Mapping[str, tuple[Bookmark, ...]]) -> dict[str, list[tuple[object, ...]]]:
    """Return where each name's bookmarks are, without their times. Two results are equal if nothing has moved."""
    return {name: [(*mark.place, mark.listened) for mark in marks] for name, marks in bookmarks.items()}


def before_any_text(since: int) -> tuple[Bookmark, ...]:
    """Return a tuple of one empty bookmark. All of a file is new after it, as is any that was rotated `since` then."""
    return (Bookmark(0, 0, "", since, since),)


def _hash_of_edges(file: OpenFile, offset: int) -> str:
    """Hash the file's first few bytes together with the last few before `offset`."""
    return hashlib.sha256(file.edges(offset, _EDGE_BYTES)).hexdigest()[:32]
