"""Decodes IWA, in which Pages, Keynote and Numbers have kept their objects since 2013.

An .iwa file is a run of Snappy blocks. Expanded, it is a run of objects, each a Protocol Buffers message after a header
that gives its id and its type. Apple publishes no schema, so fields are asked for by their numbers.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import cramjam
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from hare_cli.files.compression import expands_past
from hare_cli.files.skip import Skip

_BLOCK_HEADER = 4  # bytes: a zero, and the block's length
_LONGEST_VARINT = 10


class Message:
    """An object, or a message inside one. A field that is absent reads as zero, or as empty."""

    def __init__(self, objects: "Objects", data: bytes = b"", type: int = 0) -> None:
        self.type = type
        self._objects = objects
        self._data = data

    def __contains__(self, field: int) -> bool:
        return field in self._fields

    @cached_property
    def _fields(self) -> dict[int, list[int | bytes]]:
        fields = defaultdict(list)
        for field in UnknownFieldSet(Empty.FromString(self._data)):
            fields[field.field_number].append(field.data)
        return dict(fields)

    def number(self, field: int) -> int:
        return next((value for value in self._fields.get(field, ()) if isinstance(value, int)), 0)

    def blobs(self, field: int) -> list[bytes]:
        return [value for value in self._fields.get(field, ()) if isinstance(value, bytes)]

    def blob(self, field: int) -> bytes:
        return b"".join(self.blobs(field))

    def text(self, field: int) -> str:
        return self.blob(field).decode(errors="replace")

    def children(self, field: int) -> list["Message"]:
        return [Message(self._objects, blob) for blob in self.blobs(field)]

    def child(self, field: int) -> "Message":
        return Message(self._objects, self.blob(field))

    def targets(self, *fields: int) -> list["Message"]:
        """Return the objects that these fields refer to. A reference to an absent object is passed over."""
        ids = (reference.number(1) for field in fields for reference in self.children(field))
        return [self._objects.by_id[id] for id in ids if id in self._objects.by_id]

    def target(self, field: int) -> "Message":
        return next(iter(self.targets(field)), Message(self._objects))


class Objects:
    """The objects of one document."""

    def __init__(self, files: Iterable[bytes], limit: int) -> None:
        """Decode some .iwa files. Raise Skip if one is damaged, or if together they expand to over `limit` bytes."""
        self.by_id: dict[int, Message] = {}
        total = 0
        for file in files:
            expanded = []
            for block in _blocks(file):
                size, _ = _varint(block, 0)
                total += size
                if total > limit:
                    raise expands_past(limit)
                expanded.append(_decompressed(block))
            self._add(b"".join(expanded))

    def of_type(self, *types: int) -> list[Message]:
        return [found for found in self.by_id.values() if found.type in types]

    def _add(self, stream: bytes) -> None:
        position = 0
        while position < len(stream):
            length, position = _varint(stream, position)
            header = Message(self, _slice(stream, position, length))
            position += length
            for listed in header.children(2):  # Any after the first are for other versions of the program.
                data = _slice(stream, position, listed.number(3))
                self.by_id.setdefault(header.number(1), Message(self, data, listed.number(1)))
                position += len(data)


def _blocks(file: bytes) -> Iterator[bytes]:
    position = 0
    while position < len(file):
        if file[position]:
            raise Skip("damaged", "a part of it is not in iWork's format")
        length = int.from_bytes(file[position + 1 : position + _BLOCK_HEADER], "little")
        yield _slice(file, position + _BLOCK_HEADER, length)
        position += _BLOCK_HEADER + length


def _decompressed(block: bytes) -> bytes:
    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise Skip("damaged", "a part of it can't be decompressed") from error


def _slice(data: bytes, start: int, length: int) -> bytes:
    if start + length > len(data):
        raise Skip("damaged", "it is cut short")
    return data[start : start + length]


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Return the number that is written at `start` with seven bits to a byte, and the position after it."""
    value = 0
    for count, byte in enumerate(data[start : start + _LONGEST_VARINT]):
        value |= (byte & 0x7F) << (7 * count)
        if byte < 0x80:
            return value, start + count + 1
    raise Skip("damaged", "it is cut short")
