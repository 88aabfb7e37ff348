"""Reads the parts of an open file from which its encoding and its line ends are judged."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from .encoding import HEAD_BYTES, HOLE_BYTES, UTF8, WINDOW_BYTES, end_of_lines

# This finds the codes that erase a line, or a progress bar.
_REDRAWN = re.compile(rb"\x1b\[2K|\r\x1b\[0?K|\x1b\[0?K\r[^\n]|\A\r[^\r]*\d%")


def read_head(file: IO[bytes], size: int) -> bytes:
    """Read the first bytes after any hole. A log that is truncated under its writer begins with one."""
    start = 0
    for offset, block in _blocks(file, 0, size):
        if block.strip(b"\0"):
            hole = offset + len(block) - len(block.lstrip(b"\0"))
            start = hole if hole >= HOLE_BYTES else 0
            break
    file.seek(start)
    return file.read(min(HEAD_BYTES, size - start))


def utf8_length(file: IO[bytes], known: int, size: int) -> int:
    """Give the length of the whole lines of UTF-8 that the file starts with, which is at least `known`."""
    length = known
    decoder = codecs.getincrementaldecoder(UTF8)()
    for offset, block in _blocks(file, known, size):
        try:
            decoder.decode(block)
        except UnicodeDecodeError as error:
            carried = len(error.object) - len(block)  # bytes of a character that the block before ended in
            end = end_of_lines(block[: max(0, error.start - carried)])
            return offset + end if end else length
        end = end_of_lines(block)
        if end:
            length = offset + end
    return length


def sample_from(file: IO[bytes], start: int, size: int) -> bytes:
    """Read the bytes around the first one after `start` that isn't UTF-8. Give nothing if there is none."""
    previous = b""
    decoder = codecs.getincrementaldecoder(UTF8)()
    for offset, block in _blocks(file, start, size):
        try:
            decoder.decode(block)
        except UnicodeDecodeError:
            return previous + block + file.read(min(WINDOW_BYTES, size - offset - len(block)))
        previous = block
    return b""


def ends_lines_with_cr(file: IO[bytes], size: int) -> bool:
    """Says whether lines end as on old Macs. Beside any LF, or in a line that is being redrawn, a CR ends no line."""
    file.seek(0)
    head = file.read(min(HEAD_BYTES, size))
    has_cr = b"\r" in head.rstrip(b"\r\0") and not _REDRAWN.search(head)
    return has_cr and not any(b"\n" in block for _, block in _blocks(file, 0, size))


def _blocks(file: IO[bytes], offset: int, size: int) -> Iterator[tuple[int, bytes]]:
    """Read the bytes from `offset` up to `size`, and give each block of them after its offset."""
    file.seek(offset)
    while block := file.read(min(WINDOW_BYTES, size - offset)):
        yield offset, block
        offset += len(block)
