"""Finds where an open file's text starts, and how its lines end."""

import re
from collections.abc import Iterator
from typing import IO

from .encoding import HEAD_BYTES, HOLE_BYTES, WINDOW_BYTES

# This finds the codes that erase a line, or a progress bar.
_REDRAWN = re.compile(rb"\x1b\[2K|\r\x1b\[0?K|\x1b\[0?K\r[^\n]|\A\r[^\r]*\d%")


def read_head(file: IO[bytes], size: int) -> bytes:
    """Read the first bytes of a file's text, after any long run of NULs at its start.

    A log that is truncated under its writer begins with such a run, which is called a hole.
    """
    start = 0
    for offset, block in _blocks(file, size):
        if block.strip(b"\0"):
            hole = offset + len(block) - len(block.lstrip(b"\0"))
            start = hole if hole >= HOLE_BYTES else 0
            break
    file.seek(start)
    return file.read(min(HEAD_BYTES, size - start))


def ends_lines_with_cr(file: IO[bytes], size: int, is_a_table: bool = False) -> bool:
    """Say whether lines end as on old Macs. Beside any LF, or in a line that is being redrawn, a CR ends no line.

    In a table, an LF inside a quoted cell doesn't count, since Excel for Mac wrote a cell's line breaks so.
    """
    file.seek(0)
    head = file.read(min(HEAD_BYTES, size))
    has_cr = b"\r" in head.rstrip(b"\r\0") and not _REDRAWN.search(head)
    if not has_cr:
        return False
    if not any(b"\n" in block for _, block in _blocks(file, size)):
        return True
    has_a_bare_cr = any(b"\r" in stretch for stretch in head.split(b'"')[::2])
    return is_a_table and has_a_bare_cr and not any(b"\n" in text for text in _outside_quotes(file, size))


def _outside_quotes(file: IO[bytes], size: int) -> Iterator[bytes]:
    """Yield each block of the file's first `size` bytes, without what lies between double quotes."""
    quotes = 0
    for _, block in _blocks(file, size):
        stretches = block.split(b'"')
        yield b"".join(stretches[quotes % 2 :: 2])
        quotes += len(stretches) - 1


def _blocks(file: IO[bytes], size: int) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and the bytes of each block of the file's first `size` bytes."""
    offset = file.seek(0)
    while block := file.read(min(WINDOW_BYTES, size - offset)):
        yield offset, block
        offset += len(block)
