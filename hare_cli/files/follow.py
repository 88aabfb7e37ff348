"""Follows a file by name, as `tail -F` does, through renames, copies and truncations."""

import os
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from .bookmarks import Bookmark
from .identity import Identity, Stamp, identity_of, stamp_of
from .opened import OpenFile
from .paths import real
from .rotation import is_a_backup, is_rotated_from, neighbours, open_expanded
from .skip import Skip
from .witness import Witness

_ROTATED_SECONDS = 30.0  # how long a renamed file must be quiet before its writer is taken to have let go
# An append changes a file's time before its size. So a write that left the size as it was is looked at again.
_APPEND_SECONDS = 0.05
_DISTINCTIVE_BYTES = 512


class Tail:
    """One open file that only grows. If it is truncated or written over, another Tail takes its place."""

    def __init__(self, file: OpenFile, replaces: "Tail | None" = None) -> None:
        """Begin following an open file as it grows."""
        self.file = file
        self.path = file.path  # its name now
        self.start = 0  # bytes that were there before following began
        self.reported: tuple[tuple[int, int, int], ...] = ()  # as in the bookmark that it was resumed from
        self.replaces = replaces  # the file of which this may be an edited version, until a reader has looked
        # This is set if it took that file's place as an editor's saved copy does, and didn't overwrite it.
        self.was_moved_here = False
        self.end = Bookmark.at(file, file.size)  # its end at the last look, with a hash to notice a rewrite by
        self.changed_at = time.monotonic()
        self.is_being_read = False  # A reader that is behind sets this, and so keeps a rotated file open.

    def resume_at(self, bookmark: Bookmark) -> "Tail":
        """Have reading start where an earlier run's was unfinished, and return this tail."""
        self.start = bookmark.offset - bookmark.unfinished
        self.reported = bookmark.reported
        return self

    def is_intact(self) -> bool:
        """Say whether the file still holds the text that it had at the last look."""
        return self.end.is_in(self.file)

    def catch_up(self) -> bool:
        """Move `end` to the file's present end.

        Return False, and leave `end`, if the earlier text is lost or changed. Otherwise return True. `end` is a
        bookmark: an offset, with a hash of some bytes before it.
        """
        file = self.file
        file.restat()
        with suppress(Skip):
            file.expand()
        end = Bookmark.at(file, file.size)
        self.changed_at = time.monotonic()
        intact = self.is_intact() and end.is_in(file)  # In this order, a truncation can't fall between the two.
        if intact:
            self.end = end
        return intact

    def move_to(self, copy: OpenFile) -> None:
        """Follow a copy of the file from now on, as when a log was copied and then truncated."""
        self.file = copy
        self.path = copy.path
        self.end = Bookmark.at(copy, copy.size)


class Stream:
    """Follows one name. The file behind it may not exist yet, and may be replaced."""

    def __init__(self, name: str, bookmarks: Sequence[Bookmark] = (), witness: Witness | None = None) -> None:
        """Open the file, and the rotated files that still hold unread text.

        `bookmarks` are where an earlier run ended in each of its files, oldest first. With a `witness`, a file that is
        written again with the same bytes counts as a new one.
        """
        self.name = name
        self.path = real(name)
        self._witness = witness  # It passes on what the kernel reports of writes and deletions.
        self.current: Tail | None = None  # the file that has the name now
        self.rotated: list[Tail] = []  # files that had it before, and may still be written to
        self._stamp = stamp_of(name, follow=True)  # its size, times and inode at the last poll
        self.polled_at = time.time_ns()
        # These are the ends of rotated files that were closed. A compressed copy of one holds nothing new.
        self._finished: deque[Bookmark] = deque(maxlen=20)
        self._backed_up: Tail | None = None  # moved aside by an editor that has yet to write the new file
        self.may_have_lost = False  # set when rotation has deleted files faster than they were looked at
        self._seen: set[Identity | None] = set()  # rotated files that mustn't be taken for new ones
        file = self._open()
        if file:
            self.current = Tail(file)
        self._resume(bookmarks)
        if bookmarks and not (self.current and self.current.start):  # The log may have been rotated since that run.
            self._follow_missed_files(bookmarks[-1].taken)
        with suppress(OSError), os.scandir(os.path.dirname(self.path)) as entries:
            self._seen |= {identity_of(entry.path) for entry in entries if is_rotated_from(entry.path, self.path)}

    def tails(self) -> list[Tail]:
        """List the files that are being followed under this name, the oldest first."""
        return [*self.rotated, self.current] if self.current else list(self.rotated)

    def has_changed(self) -> bool:
        return stamp_of(self.name, follow=True) != self._stamp or any(t.file.has_changed() for t in self.rotated)

    def poll(self) -> set[str]:
        """Look at the files again, follow any rotation, and return the paths whose content may have changed.

        A tail is one open file: `current` has the followed name, and those in `rotated` had it before. `may_have_lost`
        is set if the old file was deleted and others were rotated unseen, since more of them may have come and gone.
        """
        since = self.polled_at
        self.polled_at = time.time_ns()
        changed = self._poll_rotated()
        stamp = stamp_of(self.name, follow=True)
        if stamp == self._stamp:
            return changed
        self._stamp = stamp
        old = self.current
        rotated_before = set(self.rotated)
        was_empty = not old or not old.end.offset
        is_intact = old is not None and self._catch_up(old)
        is_same_file = is_intact and old is not None and stamp is not None and stamp.inode == old.file.stamp.inode
        if not is_same_file:
            changed.add(self.path)
            self._switch_to_new_file(old, is_intact, stamp)
        if was_empty or not is_same_file:  # An empty file gives no sign that it was filled, copied and emptied again.
            rotated_count = len(self.rotated)
            self._follow_missed_files(since)
            was_deleted = old is not None and not old.file.status.st_nlink
            if was_deleted and len(self.rotated) > rotated_count:
                self.may_have_lost = True
        return changed | {self.path} | {tail.path for tail in self.rotated if tail not in rotated_before}

    def _poll_rotated(self) -> set[str]:
        """Look at the files that were rotated away and are still open, and return the paths of those that changed.

        Close any that was written over, or that has long been quiet and has no reader. Its end is remembered, so that a
        copy of it isn't read as new text.
        """
        changed = set()
        for tail in list(self.rotated):
            if tail.file.has_changed():
                changed.add(tail.path)
                is_kept = tail.catch_up()
                if is_kept:
                    changed.add(self._update_path(tail))
            else:
                is_kept = tail.is_being_read or time.monotonic() - tail.changed_at <= _ROTATED_SECONDS
            if not is_kept:
                self.rotated.remove(tail)
                self._finished.append(tail.end)
                tail.file.close()
        return changed

    def close(self) -> None:
        for tail in self.tails():
            tail.file.close()

    def _open(self) -> OpenFile | None:
        file = open_expanded(self.path)
        if self._witness:
            self._witness.watch(self.name, self.path)
        return file

    def _catch_up(self, tail: Tail) -> bool:
        """Note the current file's new end. Return False if it has lost what it had or was written over, else True.

        A new time with the same size may be an append under way, a touch, or a rewrite with the same bytes. A short
        wait shows the first. The witness, which hears of writes from the kernel, tells the other two apart.
        """
        before = tail.file.stamp
        if not tail.catch_up():
            return False
        if self._witness is None:
            return True
        after = tail.file.stamp
        if after.size and after.size == before.size and after.mtime != before.mtime:
            time.sleep(_APPEND_SECONDS)
            if not tail.catch_up():
                return False
            if tail.file.stamp.size == before.size:
                return not self._witness.take_writes(self.name)  # If nothing was written, it was only touched.
        self._witness.take_writes(self.name)  # These writes are accounted for, so clear them.
        return True

    def _switch_to_new_file(self, old: Tail | None, intact: bool, stamp: Stamp | None) -> None:
        """Make the file that now has the followed name the current one, and put the `old` one aside.

        If the old file is `intact`, it was renamed or deleted, and is followed on as a rotated file. If not, it was
        truncated, and a copy of it is followed if there is one. The new file notes an old one of which it may be an
        edited version. `stamp` is None if no file has the name now.
        """
        edited = self._backed_up  # a file that an editor had moved aside at an earlier poll, if any
        self._backed_up = None
        was_deleted = self._witness.saw_deletion(self.name) if self._witness else None  # None if unknown
        if old and intact:  # renamed or deleted, and its writer may not have noticed yet
            self.rotated.append(old)
            # It got no rotated name, so an editor may have replaced it.
            if self._update_path(old) == self.path and real(self.name) == self.path:
                edited = old
        elif old:
            truncated = old.file
            copy = self._open_file_holding(old.end)
            if copy:
                old.move_to(copy)
                self.rotated.append(old)
            else:
                edited = old
            truncated.close()
        self.path = real(self.name)
        file = self._open() if stamp else None
        if file is None:
            self.current = None
            if edited and intact and edited.file.status.st_nlink:
                self._backed_up = edited  # The editor may be about to write the new file.
            return
        self.current = Tail(file)
        if edited and not was_deleted:
            may_have_been_deleted = was_deleted is None and _was_made_after_deleting(file, edited.file)
            self.current.replaces = edited
            self.current.was_moved_here = file.stamp.inode != edited.end.inode and not may_have_been_deleted

    def _resume(self, bookmarks: Sequence[Bookmark]) -> None:
        """Find the file that holds each bookmark, and start reading that file at the bookmark.

        A bookmark is where an earlier run stopped in a file: its inode, an offset and a hash. That file may be the
        current one, or one that was rotated since, which is then followed too. The newest bookmark goes first. An older
        one near its file's start isn't looked for in a copy: logs often start alike, and an old one may be gone.
        """
        for index, bookmark in enumerate(reversed(bookmarks)):
            is_newest = index == 0
            is_distinctive = bool(bookmark.unfinished) or bookmark.offset >= _DISTINCTIVE_BYTES
            current = self.current if self.current and bookmark.is_in(self.current.file) else None
            if current and bookmark.inode == current.end.inode:
                current.resume_at(bookmark)
                continue
            file = self._open_file_holding(bookmark)
            if file and (is_newest or is_distinctive or file.stamp.inode == bookmark.inode):
                self.rotated.insert(0, Tail(file).resume_at(bookmark))
            elif file:
                file.close()
            elif current and is_newest:  # It was saved anew, with more at its end.
                current.resume_at(bookmark)

    def _open_file_holding(self, bookmark: Bookmark) -> OpenFile | None:
        """Open the renamed or copied log that has the bookmarked text, or return None if there is none.

        A bookmark is an offset with a hash of some bytes before it. Only files beside the log are tried, and not
        editors' backups or those that are followed already.
        """
        taken = {tail.end.inode for tail in self.tails()}
        for file in neighbours(self.path, bookmark.modified, bookmark.inode, copies=True):
            if file.stamp.inode not in taken and not is_a_backup(file.path) and bookmark.is_in(file):
                return file
            file.close()
        return None

    def _follow_missed_files(self, since: int) -> None:
        """Start following the files that had this name and were rotated away unseen, after the time `since`.

        Pass over any that is empty, was seen before, or holds text that is or was being followed.
        """
        for file in neighbours(self.path, since, 0):
            ends = [*self._finished, *(tail.end for tail in self.tails())]
            is_known = identity_of(file.path) in self._seen or any(end.is_in(file) for end in ends)
            # A copy that is made ahead of a truncation holds only what the log itself still has.
            if is_known or not file.size or (self.current and Bookmark.at(file, file.size).is_in(self.current.file)):
                file.close()
            else:
                self.rotated.append(Tail(file))
                self._seen.add(identity_of(file.path))

    @staticmethod
    def _update_path(tail: Tail) -> str:
        """Find a renamed file in its folder by its inode, and update and return `tail.path`.

        If the file isn't found, or has become an editor's backup, the path stays as it was.
        """
        with suppress(OSError), os.scandir(os.path.dirname(tail.path)) as entries:
            found = (entry.path for entry in entries if entry.inode() == tail.file.stamp.inode)
            tail.path = next((path for path in found if not is_a_backup(path)), tail.path)
        return tail.path


def _was_made_after_deleting(new: OpenFile, old: OpenFile) -> bool:
    """Guess whether the old file was deleted before the new one was made. An editor makes the new file first.

    This is no proof: file times are coarse, and an editor may have saved twice.
    """
    identity = identity_of(new.path)
    return not old.status.st_nlink and identity is not None and identity.born > old.stamp.ctime
