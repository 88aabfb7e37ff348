"""One open file, whatever its kind."""

import codecs
import gzip
import hashlib
import os
import stat
import time
import zlib
from collections.abc import Iterator, Sequence
from types import TracebackType
from typing import IO, NamedTuple, Self, cast

from hare_cli import limits

from . import encoding
from .blocks import Block, Mark, normalise, read_blocks
from .extractor import extract
from .kinds import is_compressed, kind_of
from .secrets import holds_private_key
from .skip import Skip

START = Mark()


class Stamp(NamedTuple):
    size: int
    mtime: int
    ctime: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return tuple.__new__(cls, (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))

    def is_old_enough(self) -> bool:
        """Whether another write would now get another time: file clocks tick every few ms, or every 2 s."""
        tick = 2 * 10**9 if self.mtime % 10**9 == self.ctime % 10**9 == 0 else 12 * 10**6
        return abs(time.time_ns() - self.ctime) > tick


def stamp_of(path: str) -> Stamp | None:
    try:
        return Stamp.of(os.lstat(path))
    except OSError:
        return None


class Source:
    """Opening one can raise OSError or Skip, and so can reading it."""

    def __init__(self, path: str) -> None:
        self.path, self.kind = path, kind_of(path)
        self._codec, self.ascii_bytes, self._private_key = "", 0, False
        self._line_end = "\n"
        if not stat.S_ISREG(os.lstat(path).st_mode):
            raise Skip("special", "not a regular file")
        # The flags cover a swap for a FIFO or a link just after that check.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        self._raw = open(descriptor, "rb", buffering=0)  # noqa: SIM115  (a buffer could hold overwritten bytes)
        self.file: IO[bytes] = self._raw
        self.restat()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self._raw.close()

    def restat(self) -> None:
        """Take in what has been written since. Nothing reads past `size`, so a busy writer can't hold us."""
        self.status = os.fstat(self._raw.fileno())
        self.stamp, self.size = Stamp.of(self.status), self.status.st_size
        self.stamp_is_safe = self.stamp.is_old_enough()

    def has_changed(self) -> bool:
        return Stamp.of(os.fstat(self._raw.fileno())) != self.stamp

    def admit(self, named: bool = True) -> None:
        """Before any long read, refuse what is too large or binary, and a private key that the user didn't name."""
        limit = limits.DOCUMENT_BYTES if self.kind == "document" else limits.TEXT_BYTES
        if self.size > limit:
            raise Skip("too large", f"{limits.size(self.size)}, over the limit of {limits.size(limit)}")
        if self.kind == "document":
            return
        if is_compressed(self.path) and self.size:
            self._expand()
        else:
            self._check_head(self.size)
        if self._private_key and not named:
            raise Skip("secret", "it holds a private key; name the file itself to index it")

    def find_encoding(self, ascii_bytes: int = 0) -> None:
        """`ascii_bytes` is how much of the start is already known to be ASCII."""
        if self.kind == "document":
            return
        self._line_end = "\r" if encoding.ends_lines_with_cr(self.file, self.size) else "\n"
        if not self._wide:
            self.ascii_bytes = encoding.ascii_length(self.file, ascii_bytes, self.size)
            self._codec = encoding.encoding_of(encoding.sample_after(self.file, self.ascii_bytes, self.size))

    @property
    def encoding(self) -> str:
        """If an append changes this, all of the text must be read again."""
        return self._codec + (" with CR line ends" if self._line_end == "\r" else "")

    def read(self, start: int, end: int) -> bytes:
        self.file.seek(start)
        return self.file.read(end - start)

    def edges(self, size: int, length: int) -> bytes:
        """The start and the end of its first `size` bytes."""
        return self.read(0, min(size, length)) + self.read(max(0, size - length), size)

    def hash_prefix(self, length: int) -> "hashlib._Hash":
        digest = hashlib.sha256()
        self.file.seek(0)
        while block := self.file.read(min(1 << 20, length)):
            digest.update(block)
            length -= len(block)
        return digest

    def blocks(self, start: Mark = START) -> Iterator[Block]:
        if self.kind != "document":
            yield from read_blocks(self.file, self._codec, self.kind, start, self.size, self._line_end)
            return
        for page, content in extract(self.path):
            text = normalise(content).strip("\n") + "\n"
            end = Mark(0, start.line + text.count("\n"))
            yield Block(start, end, b"", text, len(text), page=page)
            start = end

    def _check_head(self, size: int) -> None:
        head = encoding.read_head(self.file, size)
        self._wide = b"\0" in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self._codec = encoding.encoding_of(head) if self._wide else "utf-8"
        text = head.decode(self._codec, "replace")
        if "\0" in text:
            raise Skip("binary", "it has NUL bytes near its start")
        self._private_key = holds_private_key(text.removeprefix("\ufeff"))

    def _expand(self) -> None:
        self._raw.seek(0)
        self.file = cast(IO[bytes], gzip.GzipFile(fileobj=self._raw))
        try:
            self._check_head(1 << 20)
            self.size = self.file.seek(limits.TEXT_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Skip("damaged", str(error)) from error
        if self.size > limits.TEXT_BYTES:
            raise Skip("too large", f"it expands past the limit of {limits.size(limits.TEXT_BYTES)}")


def read_lines(path: str, spans: Sequence[range], named: bool) -> dict[int, str]:
    """Those of these lines that the file has, by number."""
    lines: dict[int, str] = {}
    with Source(path) as source:
        source.admit(named)
        source.find_encoding()
        for block in source.blocks():
            if all(block.start.line >= span.stop for span in spans):
                break
            if near := [span for span in spans if span.start <= block.end.line and block.start.line < span.stop]:
                for number, line in enumerate(block.text.removesuffix("\n").split("\n"), block.start.line):
                    if any(number in span for span in near):
                        lines[number] = lines.get(number, "") + line
    return lines
