"""The bytes of one open file."""

import errno
import hashlib
import os
from collections.abc import Callable
from types import TracebackType
from typing import IO, Self

from hare_cli.system import limits

from .compression import damage_in, decompressed, expands_past, is_compressed
from .identity import Stamp
from .skip import Skip, in_the_cloud

# Passing through a folder doesn't take the right to list it. Python names macOS's flag for that only from 3.13.
_PASS_THROUGH = getattr(os, "O_PATH", 0) or getattr(os, "O_SEARCH", 0x40000000)
_HEAD_BYTES = 1 << 20
_SAMPLES = 16
_SAMPLE_BYTES = 4096


def open_without_links(path: str) -> IO[bytes]:
    """Open a regular file without following any link.

    Indexed paths have no links in them, so any that is there now was swapped in, and may lead anywhere. Raise Skip for
    a link, a special file or a cloud placeholder, and OSError for any other failure.
    """
    *folders, name = path.split("/")[1:]
    parent = os.open("/", _PASS_THROUGH | os.O_DIRECTORY)
    try:
        for folder in folders:
            try:
                child = os.open(folder, _PASS_THROUGH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            except NotADirectoryError:
                _refuse_unless_regular(os.lstat(folder, dir_fd=parent))
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)) from None
            os.close(parent)
            parent = child
        _refuse_unless_regular(os.lstat(name, dir_fd=parent))
        # The flags cover a swap for a FIFO or a link just after that check.
        descriptor = os.open(name, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=parent)
    except OSError as error:
        raise (Skip.link() if error.errno == errno.ELOOP else OSError(error.errno, error.strerror, path)) from None
    finally:
        os.close(parent)
    return open(descriptor, "rb", buffering=0)  # A buffer could hold bytes that have been written over.


def _refuse_unless_regular(status: os.stat_result) -> None:
    skip = Skip.unless_regular(status) or in_the_cloud(status)
    if skip:
        raise skip


class OpenFile:
    """A file that stays readable if it is renamed or deleted. Opening or reading it can raise OSError or Skip."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._raw = open_without_links(path)
        self.stream = self._raw
        self.restat()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self._raw.close()

    def restat(self) -> None:
        """Refresh the file's status and size, and go back to its raw bytes.

        Nothing reads past `size`, so a busy writer can't keep a reader going for ever.
        """
        self.status = os.fstat(self._raw.fileno())
        self.stamp = Stamp.of(self.status)
        self.size = self.status.st_size
        self.stream = self._raw
        self.damage: str | None = None  # Once a compressed file is expanded, this says why it ends early, if it does.
        self.stamp_is_safe = self.stamp.is_old_enough()  # whether any later write would change the stamp

    def has_changed(self) -> bool:
        return Stamp.of(os.fstat(self._raw.fileno())) != self.stamp

    def expand(self, head_only: bool = False) -> None:
        """Make `stream` and `size` those of a compressed file's content, as far as that can be read.

        Do nothing for any other file. With `head_only`, expand only the start. Raise Skip if the content is too large.
        """
        if not is_compressed(self.path) or not self.stamp.size:
            return
        self._raw.seek(0)
        limit = limits.expanded(self.stamp.size, limits.TEXT_BYTES)
        self.stream = decompressed(self.path, self._raw)
        self.size = 0  # It stays so if expanding fails.
        self.size = self.stream.seek(min(_HEAD_BYTES, limit) if head_only else limit + 1)
        self.damage = damage_in(self.stream)
        if self.size > limit:
            raise expands_past(limit)

    def rewind_to_raw(self) -> IO[bytes]:
        """Switch this file back to reading its compressed bytes, rewind it, and return that raw stream.

        This changes the object: it undoes `expand`, so `stream` and `size` are again those of the bytes on the disk,
        and any damage that expanding met is forgotten.
        """
        self.stream = self._raw
        self.size = self.stamp.size
        self.damage = None
        self._raw.seek(0)
        return self._raw

    def read(self, start: int, end: int) -> bytes:
        self.stream.seek(start)
        return self.stream.read(end - start)

    def edges(self, size: int, length: int) -> bytes:
        """Return `length` bytes from each end of the file's first `size` bytes."""
        return self.read(0, min(size, length)) + self.read(max(0, size - length), size)

    def sample(self, start: int, end: int) -> int:
        """Hash some evenly spaced blocks between two offsets, the last among them. It leaves the file's position."""
        digest = hashlib.blake2b(b"%d" % end, digest_size=8)
        last = max(start, end - _SAMPLE_BYTES)
        for number in range(_SAMPLES + 1):
            offset = start + (last - start) * number // _SAMPLES
            digest.update(os.pread(self._raw.fileno(), max(0, min(_SAMPLE_BYTES, end - offset)), offset))
        return int.from_bytes(digest.digest(), signed=True)

    def hash_prefix(self, length: int) -> "hashlib._Hash":
        return self.hash_on(hashlib.sha256(), 0, length)

    def hash_on(
        self, digest: "hashlib._Hash", start: int, end: int, check: Callable[[], None] = lambda: None
    ) -> "hashlib._Hash":
        """Add the bytes from `start` to `end` to a hash. `check` is called as it goes, and can raise to stop it."""
        self.stream.seek(start)
        while block := self.stream.read(min(1 << 20, end - start)):
            check()
            digest.update(block)
            start += len(block)
        return digest

    def starts_with(self, length: int, digest: str) -> bool:
        """Say whether the file's first `length` bytes have this SHA-256. A record may have none."""
        return bool(digest) and self.size >= length and self.hash_prefix(length).hexdigest() == digest
