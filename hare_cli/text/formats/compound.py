"""Writes an OLE compound file. Old Office keeps an embedded document as a folder, which this makes into a file."""

import math
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .results import OLE

Folder = Mapping[str, "bytes | Folder"]

_SECTOR = 512  # bytes. xlrd misreads a file with the larger sectors of version 4.
_SMALL_SECTOR = 64
_SHORTEST = 4096  # A shorter stream lies in small sectors, inside one stream that they all share.
_PER_SECTOR = _SECTOR // 4  # numbers
_IN_THE_HEADER = 109  # The header lists this many sectors of the table of chains, and sectors of their own the rest.
_IN_THE_LIST, _IN_THE_TABLE, _END, _NONE = 0xFFFFFFFC, 0xFFFFFFFD, 0xFFFFFFFE, 0xFFFFFFFF
_FOLDER, _STREAM, _ROOT = 1, 2, 5


@dataclass
class _Entry:
    name: str
    kind: int
    left: int = _NONE
    right: int = _NONE
    child: int = _NONE
    start: int = 0
    size: int = 0

    def packed(self) -> bytes:
        name = self.name.encode("utf-16-le")[:62]
        links = (self.left, self.right, self.child)
        return struct.pack("<64sHBB3I36xIQ", name, len(name) + 2, self.kind, 1, *links, self.start, self.size)


class _Sectors:
    """Sectors of one size, and for each the number of the next in its stream."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.data = bytearray()
        self.chains: list[int] = []

    def add(self, stream: bytes | bytearray, filler: bytes = b"\0") -> int:
        """Store a stream, and return the number of its first sector."""
        if not stream:
            return _END
        first = len(self.chains)
        count = math.ceil(len(stream) / self._size)
        self.data += stream.ljust(count * self._size, filler)
        self.chains += [*range(first + 1, first + count), _END]
        return first


def written(top: Folder) -> bytes:
    """Return a compound file that holds these streams and folders."""
    large = _Sectors(_SECTOR)
    small = _Sectors(_SMALL_SECTOR)
    entries = [_Entry("Root Entry", _ROOT)]

    def add(folder: Folder, names: list[str]) -> int:
        """Add some entries of a folder as a balanced tree, and return the number of the one at its top."""
        if not names:
            return _NONE
        middle = len(names) // 2
        content = folder[names[middle]]
        number = len(entries)
        entry = _Entry(names[middle], _STREAM if isinstance(content, bytes) else _FOLDER)
        entries.append(entry)
        if isinstance(content, bytes):
            entry.start = (small if len(content) < _SHORTEST else large).add(content)
            entry.size = len(content)
        else:
            entry.child = add(content, _in_order(content))
        entry.left = add(folder, names[:middle])
        entry.right = add(folder, names[middle + 1 :])
        return number

    entries[0].child = add(top, _in_order(top))
    entries[0].start = large.add(small.data)
    entries[0].size = len(small.data)
    small_table = large.add(_numbers(small.chains), b"\xff")
    directory = len(large.chains)
    large.add(b"".join(entry.packed() for entry in entries))
    table_sectors, list_sectors = _sectors_after(len(large.chains))
    table = [*large.chains, *(_IN_THE_TABLE for _ in table_sectors), *(_IN_THE_LIST for _ in list_sectors)]

    small_table_sectors = 0 if small_table == _END else directory - small_table
    header = struct.pack("<8s16x5H10x", OLE, 0x3E, 3, 0xFFFE, 9, 6)
    header += _numbers([len(table_sectors), directory, 0, _SHORTEST, small_table, small_table_sectors])
    header += _numbers([list_sectors[0] if list_sectors else _END, len(list_sectors)])
    header += _numbers(table_sectors[:_IN_THE_HEADER], _IN_THE_HEADER)
    pieces = [header, bytes(large.data), _numbers(table, len(table_sectors) * _PER_SECTOR)]
    unlisted = table_sectors[_IN_THE_HEADER:]
    for sector in list_sectors:
        following = sector + 1 if sector + 1 in list_sectors else _END
        pieces += [_numbers(unlisted[: _PER_SECTOR - 1], _PER_SECTOR - 1), _numbers([following])]
        unlisted = unlisted[_PER_SECTOR - 1 :]
    return b"".join(pieces)


def _sectors_after(used: int) -> tuple[range, range]:
    """Return the sectors of the table of chains, and those that list them. The table covers both of these too."""
    table = 0
    listing = 0
    while table * _PER_SECTOR < used + table + listing:
        table += 1
        listing = math.ceil(max(0, table - _IN_THE_HEADER) / (_PER_SECTOR - 1))
    return range(used, used + table), range(used + table, used + table + listing)


def _in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (len(name), name.upper()))


def _numbers(numbers: Iterable[int], count: int = 0) -> bytes:
    """Write some numbers, and mark as unused any that they lack of `count`."""
    return b"".join(number.to_bytes(4, "little") for number in numbers).ljust(4 * count, b"\xff")
