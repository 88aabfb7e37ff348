"""Remembers a followed file's lines, so that editing the file doesn't report them all again."""

import re
import time
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

_MOST_LINES = 1_000_000  # 8 bytes each
_OPENING_LINES = 1000  # These tell a job's next run from an edit.
_REWRITE_SECONDS = 1.0  # An editor leaves a file empty, or half written, for at most about this long.
_ONE_WRITE_BYTES = 4096  # An editor writes a smaller file at once.
_WRITING_SECONDS = 0.1  # It pauses for less than this between two writes.
# What differs between two runs that say the same: times, dates, durations and ids.
_VALUE = re.compile(r"\b(?:\w*\d\w*|Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec|[AP]M)\b")


class History:
    """The hashes of the lines that a followed file has had."""

    def __init__(self) -> None:
        self.hashes = array("q")
        self.is_all = True  # False once the first lines are not among them
        self.opening: list[tuple[int, int]] = []  # the hashes of its first lines, with and without their values
        self.unfinished = ""  # a last line that has no end yet

    def add(self, lines: Sequence[str]) -> None:
        """Remember the hashes of a file's next whole lines, and forget the oldest once there are too many."""
        # The file's first lines are also hashed without their times and ids, to recognise a job that has run again.
        if self.is_all:
            self.opening += map(_hashes_of, lines[: _OPENING_LINES - len(self.opening)])
        self.hashes.extend(map(hash, lines))
        self.unfinished = ""  # Any line that had no end is whole now.
        if len(self.hashes) > 1.1 * _MOST_LINES:
            del self.hashes[:-_MOST_LINES]
            self.is_all = False


class Rewrite:
    """Tells the old lines of a file that was replaced from its new ones. If a job has run again, all are new."""

    def __init__(self, history: History, was_moved_here: bool) -> None:
        """Prepare to compare a file with the one that it replaced, whose lines' hashes are in `history`.

        An edit keeps old lines, which must not match again, whereas all the lines of a job's next run are new. If the
        new file `was_moved_here`, it is an edit, since only an editor does that. Both editors and jobs write over the
        old file, and then the new text has to show which it was.
        """
        self._history = history
        self._was_moved_here = was_moved_here
        self._is_an_edit: bool | None = True if was_moved_here else None  # None until the new text shows which
        self._unmet_lines: Counter[int] | None = None  # the old lines that the new file hasn't had yet
        self._expires = time.monotonic() + _REWRITE_SECONDS  # when any editor must have finished saving

    @property
    def is_over(self) -> bool:
        """Say whether the file's further lines are all new, because a job wrote it or any save must have finished."""
        return self._is_an_edit is False or time.monotonic() > self._expires

    def may_be_half_written(self, size: int, quiet: float) -> bool:
        """Say whether an editor may still be saving the file, which has not changed for `quiet` seconds.

        Half of a save would pass for a job's next run.
        """
        return self._is_an_edit is None and size >= _ONE_WRITE_BYTES and quiet < _WRITING_SECONDS and not self.is_over

    def old_among(self, texts: Iterable[str]) -> list[bool]:
        """Say of each line of a replaced file's next text whether the old file had it, so that it isn't matched again.

        Only the last of the `texts` may end within a line. An empty list means that all the lines are new. The first
        call with any text also decides whether the file was edited, or was written afresh by another run of a job.
        After another run, every line is new, even if the old file had it.
        """
        if self._is_an_edit is False:
            return []
        if self._unmet_lines is None:
            self._unmet_lines = Counter([*self._history.hashes, hash(self._history.unfinished)])
        opening: list[str] = []
        hashes: list[int] = []
        is_ended = True
        for text in texts:
            lines = text.removesuffix("\n").split("\n")
            opening += lines[: _OPENING_LINES - len(opening)]
            hashes += map(hash, lines)
            is_ended = text.endswith("\n")
        if self._is_an_edit or not hashes:
            return self._kept(hashes, self._unmet_lines)
        is_another_run = self._has_other_values(opening, self._unmet_lines) or self._says_the_same(hashes, is_ended)
        old = [] if is_another_run else self._kept(hashes, self._unmet_lines)
        self._is_an_edit = bool(old)
        return old

    def _kept(self, hashes: Sequence[int], left: Counter[int]) -> list[bool]:
        """Say of each line of a rewritten file, given by its hash, whether the old file had it.

        `left` counts the old lines that haven't been met again. Each is used up when it is met, unless the old file's
        first lines have been forgotten. Return an empty list if the two files share too few lines for this to be an
        edit.
        """
        old = []
        for line in hashes:
            is_old = left[line] > 0
            old.append(is_old)
            if is_old and self._history.is_all:
                left[line] -= 1
        # A log that is emptied, and then gets one of its old messages, must not pass for an edit.
        fewest_shared = 1 if self._was_moved_here else 2
        shared = old.count(True)
        if shared < fewest_shared:
            return []
        # Lines before those that are remembered can't be recognised, so they are taken to be old.
        old_rows = [row for row, is_old in enumerate(old) if is_old]
        first = 0 if self._history.is_all else old_rows[0]
        lines_up_to_the_last_old = old_rows[-1] + 1 - first
        # In an edit, at least half of the lines up to the last old one are old.
        if 2 * shared < lines_up_to_the_last_old:
            return []
        return [True] * first + old[first:]

    def _has_other_values(self, opening: Sequence[str], old_lines: Counter[int]) -> bool:
        """Say whether a rewritten file first differs from the old one only in a value, such as a time or an id.

        That shows a job's next run, and no edit. `opening` has the new file's first lines, and `old_lines` counts the
        old file's hashes: a line that has only moved doesn't count. Return False if no line differs.
        """
        for line, (old_hash, old_wording) in zip(opening, self._history.opening, strict=False):
            if hash(line) != old_hash:
                return not old_lines[hash(line)] and _hashes_of(line)[1] == old_wording
        return False

    def _says_the_same(self, hashes: list[int], is_ended: bool) -> bool:
        """Say whether the new file is the old one, or as much of its start as a job has written so far.

        `hashes` has one for each new line, and `is_ended` says whether the last line has its end. If only the old
        file's last lines are remembered, the new file must end with those.
        """
        old = self._history.hashes.tolist()
        if self._history.unfinished:
            old.append(hash(self._history.unfinished))
        if not self._history.is_all:
            return hashes[-len(old) :] == old
        # A job that buffers its output stops anywhere in a line.
        whole = hashes if is_ended else hashes[:-1]
        return len(hashes) <= len(old) and whole == old[: len(whole)]


def _hashes_of(line: str) -> tuple[int, int]:
    """Hash a line as it is, and again without its values."""
    return hash(line), hash(" ".join(_VALUE.sub("", line[:1000]).split()))
