"""Follows a file by name, as `tail -F` does, and hands out the text that it gains."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from .blocks import Block
from .skip import Skip
from .source import START, Source, Stamp

_EDGE_BYTES = 256
_ROTATED_SECONDS = 30.0  # how long a renamed file must be quiet before its writer is taken to have let go


class Tail:
    """One open file, and how far it has been read. It stays readable if it is renamed or deleted."""

    def __init__(self, path: str) -> None:
        self.source = Source(path)
        self.path = path  # its name now
        self.mark = START  # of the first line that isn't whole yet
        self.skip = 0  # characters of that line which were there before following began
        self.restarts = 0
        self.changed_at = time.monotonic()
        self._edges, self._seen = b"", 0

    def poll(self) -> bool:
        """Whether it changed."""
        stamp = self.source.stamp
        self.source.restat()
        if self.source.stamp == stamp:
            return False
        self.changed_at = time.monotonic()
        return True

    def pass_over(self, size: int) -> None:
        """Take the first `size` bytes as read."""
        whole = self.source.size
        if size <= whole:
            self.source.size = size
            for block in self.read():
                self.skip = 0 if block.settled == len(block.text) else len(block.text)
            self.source.size = whole

    def take_over(self, other: "Tail") -> None:
        """Go on from where `other` was, if this file turns out to begin with the same text."""
        self.mark, self.skip, self.restarts = other.mark, other.skip, other.restarts
        self._edges, self._seen = other._edges, other._seen

    def read(self) -> Iterator[Block]:
        """Everything from `mark`. An unfinished last line is given again each time."""
        source = self.source
        with suppress(Skip):  # The indexer says why.
            source.admit()
            if source.edges(self._seen, _EDGE_BYTES) != self._edges:  # truncated, or written over
                self.mark, self.skip, source.ascii_bytes = START, 0, 0
                self.restarts += 1
            self._edges, self._seen = source.edges(source.size, _EDGE_BYTES), source.size
            source.find_encoding(min(source.ascii_bytes, source.size))
            for block in source.blocks(self.mark) if source.kind != "document" else ():
                yield block
                if block.text.endswith("\n") or block.settled == len(block.text) > 0:
                    self.mark, self.skip = block.end, 0


class Stream:
    """A name. The file behind it may not exist yet, and may be replaced."""

    def __init__(self, name: str) -> None:
        self.name, self.path = name, os.path.realpath(name)
        self.current: Tail | None = None
        self.rotated: list[Tail] = []
        self._stamp: Stamp | None = None

    def tails(self) -> list[Tail]:
        """Oldest first."""
        return [*self.rotated, *([self.current] if self.current else [])]

    def has_changed(self) -> bool:
        return self._look() != self._stamp or any(tail.source.has_changed() for tail in self.rotated)

    def poll(self) -> set[str]:
        """The paths whose content may have changed."""
        changed = set()
        for tail in list(self.rotated):
            if tail.poll():
                changed |= {tail.path, self._find_again(tail)}
            elif time.monotonic() - tail.changed_at > _ROTATED_SECONDS:
                self.rotated.remove(tail)
                tail.source.close()
        if (stamp := self._look()) == self._stamp:
            return changed
        self._stamp, old = stamp, self.current
        changed |= {self.path, (path := os.path.realpath(self.name))}
        self.path = path
        if old:
            old.poll()
            if stamp and stamp.inode == old.source.stamp.inode:
                return changed
        self.current = None
        with suppress(OSError, Skip):
            self.current = Tail(path)
        if old and self.current and not old.source.status.st_nlink and self._same_start(old, self.current):
            self.current.take_over(old)  # an editor's save
            old.source.close()
        elif old:
            old.changed_at = time.monotonic()
            self.rotated.append(old)
            changed.add(self._find_again(old))
        return changed

    def close(self) -> None:
        for tail in self.tails():
            tail.source.close()

    def _look(self) -> Stamp | None:
        try:
            return Stamp.of(os.stat(self.name))
        except OSError:
            return None

    @staticmethod
    def _same_start(old: Tail, new: Tail) -> bool:
        length = min(old.source.size, _EDGE_BYTES)
        return new.source.size >= old.source.size and new.source.read(0, length) == old.source.read(0, length)

    @staticmethod
    def _find_again(tail: Tail) -> str:
        """Look for a renamed file among its old neighbours."""
        with suppress(OSError), os.scandir(os.path.dirname(tail.path)) as entries:
            tail.path = next((e.path for e in entries if e.inode() == tail.source.stamp.inode), tail.path)
        return tail.path
