"""Remembers a followed file's lines, so that editing the file doesn't report them all again."""

import time
from array import array
from collections import Counter
from collections.abc import Sequence

_MOST_LINES = 1_000_000  # 8 bytes each
_REWRITE_SECONDS = 1.0  # A file that is written over is seen empty, or half written, for at most about this long.


class History:
    def __init__(self) -> None:
        self.hashes, self.is_all = array("q"), True

    def add(self, lines: Sequence[str]) -> None:
        self.hashes.extend(map(hash, lines))
        if len(self.hashes) > 1.1 * _MOST_LINES:
            del self.hashes[:-_MOST_LINES]
            self.is_all = False


class Rewrite:
    """Tells the old lines of a file that was replaced from its new ones."""

    def __init__(self, history: History, last_line: str, in_place: bool) -> None:
        self._left, self._is_all = Counter([*history.hashes, hash(last_line)]), history.is_all
        # A log that is emptied, and then gets the same message again, must not pass for an edit.
        self._fewest = 2 if in_place else 1
        self._expires = time.monotonic() + _REWRITE_SECONDS

    @property
    def is_over(self) -> bool:
        return time.monotonic() > self._expires

    def old_among(self, lines: Sequence[int]) -> list[bool]:
        """For each of these hashes, whether the line was there before. In a new log that shares a few, none was."""
        old = []
        for line in lines:
            old.append(self._left[line] > 0)
            if self._is_all:
                self._left[line] -= old[-1]
        if sum(old) < self._fewest:
            return []
        first, end = 0 if self._is_all else old.index(True), len(old) - old[::-1].index(True)
        return [True] * first + old[first:] if 2 * sum(old) >= end - first else []
