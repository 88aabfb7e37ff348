"""A text file's encoding, as a function of its bytes alone, however they arrived."""

import codecs
import re
from collections.abc import Callable
from typing import IO

import chardet

HEAD_BYTES = 8192
_SAMPLE_BYTES, _BLOCK_BYTES = 4096, 1 << 16

# Given more single-byte encodings, chardet takes a short Western text for Polish or Russian.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_ENCODINGS += ["cp932", "euc-jp", "gb18030", "big5", "cp949"]
_NOT_ASCII, _NOT_NUL, _LF = re.compile(rb"[\x80-\xff]"), re.compile(rb"[^\0]"), re.compile(rb"\n")
_MAYBE_CUT = re.compile(rb"[\xc2-\xf4][\x80-\xbf]{0,2}\Z")
_TERMINAL_CODES = b"\x07\x08\x0b\x0c\x1b"  # common in logs, and enough for chardet to call one binary


def read_head(file: IO[bytes], size: int) -> bytes:
    """The first bytes, past any hole: a log that is truncated under its writer begins with one."""
    hole = _find(file, 0, size, _NOT_NUL, lambda block: not block.strip(b"\0"))
    start = hole if 16 <= hole < size else 0
    file.seek(start)
    return file.read(min(HEAD_BYTES, size - start))


def ascii_length(file: IO[bytes], known: int, size: int) -> int:
    """How many bytes the file's ASCII start has, given that it has `known` at least."""
    return _find(file, known, size, _NOT_ASCII, bytes.isascii)


def ends_lines_with_cr(file: IO[bytes], size: int) -> bool:
    """As on old Macs. Beside any LF, a lone CR is a progress bar's, and ends no line."""
    file.seek(0)
    has_cr = b"\r" in file.read(min(HEAD_BYTES, size)).rstrip(b"\r\0")
    return has_cr and _find(file, 0, size, _LF, lambda block: b"\n" not in block) == size


def sample_after(file: IO[bytes], ascii_bytes: int, size: int) -> bytes:
    """An ASCII start decides nothing, so the evidence lies where it ends."""
    start = max(0, ascii_bytes - 256)
    file.seek(start)
    return file.read(min(_SAMPLE_BYTES, size - start)) if ascii_bytes < size else b""


def encoding_of(sample: bytes) -> str:
    """The name of a codec that can start on any line."""
    sample = _MAYBE_CUT.sub(b"", sample if b"\0" in sample else sample.translate(None, _TERMINAL_CODES))
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"
    found = chardet.detect(sample, max_bytes=len(sample), compat_names=False, include_encodings=_ENCODINGS)
    name = found["encoding"] or "utf-8"
    if name in ("utf-16", "utf-32"):
        return f"{name}-le" if sample.startswith(codecs.BOM_UTF16_LE) else f"{name}-be"
    return name.removesuffix("-sig")


def _find(file: IO[bytes], at: int, size: int, pattern: re.Pattern[bytes], lacks: Callable[[bytes], bool]) -> int:
    file.seek(at)
    while block := file.read(min(_BLOCK_BYTES, size - at)):
        if not lacks(block) and (found := pattern.search(block)):
            return at + found.start()
        at += len(block)
    return size
