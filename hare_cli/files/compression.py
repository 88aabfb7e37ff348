"""Compressed files, which are known by their names.

A compressed file that is cut short or damaged part-way gives its text up to that point, and `(the rest)` of it is
counted as `damaged`. It is read on once it is complete. bzip2 and zstd give only whole blocks, of up to 900 KB and 128
KB. Damage that only a checksum reveals can garble the text before it is noticed.
"""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

from hare_cli.system import limits

from .skip import Skip

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open, "zst": zstd.open}
_TARS = {"tgz": "gz", "tbz": "bz2", "tbz2": "bz2", "txz": "xz", "tzst": "zst"}
_STEP_BYTES = 1 << 16
_SMALL_STEP_BYTES = 16

THE_REST = "(the rest)"  # stands for what an archive or a compressed file has past the point where it is damaged
SUFFIX = rf"\.(?:{'|'.join(_OPENERS)})"
ERRORS = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, OSError)  # gzip and bzip2 raise the last


def is_compressed(name: str) -> bool:
    return _method_of(name) is not None


def without_suffix(name: str) -> str:
    return re.sub(rf"(?i){SUFFIX}\Z", "", name)


class Expanded(io.BufferedIOBase):
    """The content of a compressed file. Where the file is cut short or damaged, it ends, and `damage` says why.

    It is always expanded in the same steps from its start, so it ends at the same byte however it is read.
    """

    def __init__(self, method: str, packed: IO[bytes]) -> None:
        """Prepare to expand the compressed stream `packed` one block at a time. `method` is such as "gz"."""
        self.damage: str | None = None  # why the content ends early, once that point is met
        self._open = _OPENERS[method]
        self._packed = packed
        self._content = self._open(packed)
        self._block = b""  # the block that was expanded last
        self._block_start = 0  # its offset in the expanded content
        self._position = 0  # the offset of the next read

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        """Return the next `size` expanded bytes, or all the rest if it is None or negative.

        Fewer come back where the content ends or is damaged. Blocks are expanded as they are needed.
        """
        wanted = sys.maxsize if size is None or size < 0 else size
        pieces = []
        while wanted and (self._position < self._block_end or self._advance()):
            start = self._position - self._block_start
            piece = self._block[start : start + wanted]
            pieces.append(piece)
            self._position += len(piece)
            wanted -= len(piece)
        return b"".join(pieces)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Go to that byte of the expanded content, or to the end if that comes first, and return the position.

        Only the latest block is kept, so going back before it means expanding again from the start.
        """
        if whence != os.SEEK_SET:
            raise io.UnsupportedOperation("a compressed file seeks only from its start")
        if offset < self._block_start:
            self._rewind()
            self.damage = None
            self._block = b""
            self._block_start = 0
        while offset > self._block_end:
            if not self._advance():
                break
        self._position = min(offset, self._block_end)
        return self._position

    @property
    def _block_end(self) -> int:
        return self._block_start + len(self._block)

    def _rewind(self) -> None:
        self._packed.seek(0)
        self._content = self._open(self._packed)

    def _advance(self) -> bool:
        """Expand the next block in place of the current one, and say whether there was one.

        If the file is cut short or corrupt, `damage` is set to the reason, and what can be saved is the last block.
        """
        if self.damage:
            return False
        try:
            block = self._content.read1(_STEP_BYTES)
        except EOFError:
            self.damage = "it is cut short"
            return False
        except ERRORS as error:
            if isinstance(error, OSError) and error.errno:  # The disk has failed, and not the file.
                raise
            self.damage = str(error)
            block = self._salvage()
        if block:
            self._block_start = self._block_end
            self._block = block
        return bool(block)

    def _salvage(self) -> bytes:
        """Return what can still be expanded of the block in which damage was met.

        A read that meets damage loses all that it had expanded. So start again, skip the good blocks, and read the
        damaged one in small steps.
        """
        pieces: list[bytes] = []
        with suppress(*ERRORS):
            self._rewind()
            passed = 0
            while passed < self._block_end and (piece := self._content.read1(_STEP_BYTES)):
                passed += len(piece)
            while len(pieces) < _STEP_BYTES // _SMALL_STEP_BYTES and (piece := self._content.read1(_SMALL_STEP_BYTES)):
                pieces.append(piece)
        return b"".join(pieces)


def decompressed(name: str, packed: IO[bytes]) -> IO[bytes]:
    """Return a stream of the expanded content if the name is a compressed file's, and otherwise `packed` itself."""
    method = _method_of(name)
    return cast(IO[bytes], Expanded(method, packed)) if method else packed


def damage_in(stream: object) -> str | None:
    """Return why a stream from `decompressed` ended early, or None. Raise Skip if it ended before its first byte."""
    if not isinstance(stream, Expanded) or not stream.damage:
        return None
    if not stream.tell():
        raise Skip("damaged", stream.damage)
    return stream.damage


def expands_past(limit: int) -> Skip:
    """Build the Skip for a compressed file whose content is over `limit` bytes."""
    return Skip("too large", f"it expands past {limits.size(limit)}, the limit for a file of its size")


def _method_of(name: str) -> str | None:
    """Return the compression that a file's extension stands for, such as "gz" for .gz and .tgz, or None."""
    _, dot, extension = name.lower().rpartition(".")
    if not dot:
        return None
    return extension if extension in _OPENERS else _TARS.get(extension)
