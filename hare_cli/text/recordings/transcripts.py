"""Keeps what has been heard, masked, in one folder for all the indexes of a home.

A finished transcript is named by its file's size and hash, so a copy or a renamed file finds it. Until then it is a
*draft*, which is named by the file's inode and gains a line for each stretch.
"""

import hashlib
import os
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from msgspec import Struct

from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.files.opened import OpenFile
from hare_cli.system.disk import dumps, loads, write_atomically
from hare_cli.system.locks import is_taken

from .messages import Line, Probed, Stretch

_DRAFT = "draft"
_HEADER_BYTES = 4096  # A recorder writes these again when it stops.
_MOST_RELATIVES = 20


class Heading(Struct, frozen=True, omit_defaults=True):
    """The first line of a transcript's file."""

    opening: int  # see `Probed`
    seconds: float
    title: str = ""
    damage: str | None = None
    path: str = ""  # of a draft's recording


class _Entry(Struct, frozen=True, omit_defaults=True):
    """Each other line. In a draft it also says how the file was when the stretch was heard."""

    stretch: Stretch
    size: int = 0
    sample: int = 0  # a hash of some of those bytes


class Transcript(NamedTuple):
    name: str
    heading: Heading
    stretches: list[Stretch]

    @property
    def digest(self) -> str:
        """Return the SHA-256 of the file that it is of. A draft has none."""
        return "" if self.name.startswith(_DRAFT) else self.name.split("-")[1]

    @property
    def lines(self) -> list[Line]:
        return [line for stretch in self.stretches for line in stretch.lines]


class Transcripts:
    def __init__(self, folder: str | Path, masked: bool = True) -> None:
        """Use the transcripts in this folder: those that are `masked`, or else those that aren't."""
        self.folder = Path(folder)
        self.masked = masked
        self._suffix = "masked" if masked else "whole"

    def of(self, file: OpenFile, check: Callable[[], None] = lambda: None) -> Transcript | None:
        """Return all that has been heard of a file as it is now. It is hashed only if a transcript has its size."""
        if names := [name for name in self._names() if name.startswith(f"{file.size}-")]:
            digest = file.hash_on(hashlib.sha256(), 0, file.size, check).hexdigest()
            for name in names:
                if digest in name and (finished := self.named(name)):
                    return finished
        return self.draft_of(file)

    def named(self, name: str) -> Transcript | None:
        heading, entries = _load(self.folder / name)
        return Transcript(name, heading, _latest(entries)) if heading else None

    def draft_name(self, status: os.stat_result) -> str:
        return f"{_DRAFT}-{status.st_dev}-{status.st_ino}-{self._suffix}"

    def draft_of(self, file: OpenFile) -> Transcript | None:
        """Return the file's draft, if the file has at most grown since. Samples of its bytes stand for them all."""
        name = self.draft_name(file.status)
        heading, entries = _load(self.folder / name)
        if not heading or not entries:
            return None
        last = entries[-1]
        if file.size < last.size or file.sample(_HEADER_BYTES, last.size) != last.sample:
            return None
        return Transcript(name, heading, _latest(entries))

    def stretches_after(self, opening: int) -> list[Stretch]:
        """Return the stretches of the transcripts that start with this sound. Some may be of other recordings."""
        names = [name for name in self._names() if name.startswith(_DRAFT) or f"-{opening:016x}-" in name]
        relatives = [found for found in map(self.named, names) if found and found.heading.opening == opening]
        return [stretch for found in relatives[:_MOST_RELATIVES] for stretch in found.stretches if stretch.digest]

    def finish(self, file: OpenFile, digest: str, heading: Heading, stretches: Iterable[Stretch]) -> None:
        """Keep the whole transcript of a file whose bytes have this SHA-256, in place of its draft."""
        name = f"{file.size}-{digest}-{heading.opening:016x}-{self._suffix}"
        _write(self.folder / name, heading, map(_Entry, stretches))
        (self.folder / self.draft_name(file.status)).unlink(missing_ok=True)

    def keep_only(self, names: Collection[str], is_wanted: Callable[[Heading, bool], bool]) -> None:
        """Delete every transcript, masked or not, but those with these names and those that `is_wanted` spares.

        That gets a transcript's heading, and whether some process is adding to it just now.
        """
        for name in _listing(self.folder):
            path = self.folder / name
            if name in names or name.endswith(".lock"):
                continue
            heading, _ = _load(path, with_entries=False)
            lock = _lock_of(self.folder / name.partition(".")[0])
            is_in_use = lock.exists() and is_taken(lock)
            if not (is_wanted(heading, is_in_use) if heading else is_in_use):
                path.unlink(missing_ok=True)

    def _names(self) -> list[str]:
        return [name for name in _listing(self.folder) if name.endswith(self._suffix)]


class Draft:
    """Adds to the draft of one open file. Only one process at a time can, and another holds its stretches till then."""

    def __init__(self, transcripts: Transcripts, file: OpenFile, probed: Probed) -> None:
        self._transcripts = transcripts
        self._file = file
        self._path = transcripts.folder / transcripts.draft_name(file.status)
        self._heading = Heading(probed.opening, probed.seconds, probed.title, path=file.path)
        self._lock = FileLock(_lock_of(self._path), timeout=0, thread_local=False)
        self._is_written = False  # The file on the disk has all of `stretches`.
        found = transcripts.draft_of(file)
        self.stretches = found.stretches if found else []  # in order

    def take(self) -> bool:
        """Become its writer, and say whether that could be done."""
        if not self._lock.is_locked:
            self._transcripts.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(Timeout):
                self._lock.acquire()
        return self._lock.is_locked

    def add(self, stretch: Stretch) -> None:
        """Add a stretch in place of any that it overlaps. Raise OSError or HsearchError if it can't be written."""
        if not _insert(self.stretches, stretch) and self._is_written:
            return
        was_written = self._is_written
        self._is_written = False
        if not self.take():
            return
        file = self._file
        size = os.fstat(file.stream.fileno()).st_size
        sample = file.sample(_HEADER_BYTES, size)
        if was_written:
            # If `forget` has deleted it, it must not come back.
            with suppress(FileNotFoundError), open(os.open(self._path, os.O_WRONLY | os.O_APPEND), "w") as draft:
                draft.write(dumps(_Entry(stretch, size, sample)) + "\n")
        else:
            _write(self._path, self._heading, (_Entry(each, size, sample) for each in self.stretches))
        self._is_written = True

    def close(self) -> None:
        if self._lock.is_locked:
            self._lock.release()
            _lock_of(self._path).unlink(missing_ok=True)


def _lock_of(draft: Path) -> Path:
    return draft.with_suffix(".lock")


def _write(path: Path, heading: Heading, entries: Iterable[_Entry]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, "".join(dumps(line) + "\n" for line in (heading, *entries)).encode())


def _load(path: Path, with_entries: bool = True) -> tuple[Heading | None, list[_Entry]]:
    """Read a transcript's file. A draft is read as far as it is sound, but a damaged finished one counts as absent."""
    heading = None
    entries: list[_Entry] = []
    try:
        with path.open("rb") as file:
            heading = loads(file.readline(), Heading)
            for line in file if with_entries else ():
                entries.append(loads(line, _Entry))
    except (FileNotFoundError, ValueError):
        if not path.name.startswith(_DRAFT):
            return None, []
    return heading, entries


def _latest(entries: Iterable[_Entry]) -> list[Stretch]:
    """Return the stretches in order. Of two that overlap, the later written counts."""
    stretches: list[Stretch] = []
    for entry in entries:
        _insert(stretches, entry.stretch)
    return stretches


def _insert(stretches: list[Stretch], new: Stretch) -> bool:
    """Put a stretch into an ordered list, in place of those that it overlaps. Say whether that changed the list."""
    first = bisect_left(stretches, new.start + 1, key=lambda stretch: stretch.end)
    end = bisect_left(stretches, new.end, key=lambda stretch: stretch.start)
    is_new = stretches[first:end] != [new]
    stretches[first:end] = [new]
    return is_new


def _listing(folder: Path) -> Iterator[str]:
    stamp = stamp_of(folder)
    if stamp is None:
        return iter(())
    return iter(_names_in(folder, stamp) if stamp.is_old_enough() else sorted(os.listdir(folder)))


@lru_cache(maxsize=1)  # It is asked for once for each song of a library.
def _names_in(folder: Path, stamp: Stamp) -> list[str]:
    return sorted(os.listdir(folder))
