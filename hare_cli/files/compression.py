"""Compressed files, which are known by their names."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from typing import IO, Any

from hare_cli import limits

from .skip import Skip

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open, "zst": zstd.open}
_TARS = {"tgz": "gz", "tbz": "bz2", "tbz2": "bz2", "txz": "xz", "tzst": "zst"}

SUFFIX = rf"\.(?:{'|'.join(_OPENERS)})"
ERRORS = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, OSError)  # gzip and bzip2 raise the last


def is_compressed(name: str) -> bool:
    return _method_of(name) is not None


def without_suffix(name: str) -> str:
    return re.sub(rf"(?i){SUFFIX}\Z", "", name)


def decompressed(name: str, packed: IO[bytes]) -> IO[bytes]:
    """`packed` is at its start. It is given back as it is, if the name says that it isn't compressed."""
    stream: IO[bytes] = _OPENERS[method](packed) if (method := _method_of(name)) else packed
    return stream


def size_of(stream: IO[bytes], most: int) -> int:
    """Or `most`, if it has more. Raises Skip if it is damaged."""
    try:
        return stream.seek(most)
    except ERRORS as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise Skip("damaged", "it is cut short" if isinstance(error, EOFError) else str(error)) from error


def expands_past(limit: int) -> Skip:
    return Skip("too large", f"it expands past {limits.size(limit)}, the limit for a file of its size")


def _method_of(name: str) -> str | None:
    _, dot, last = name.lower().rpartition(".")
    return (last if last in _OPENERS else _TARS.get(last)) if dot else None
