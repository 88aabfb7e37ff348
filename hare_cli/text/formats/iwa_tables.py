"""Reads the cells of a table in IWA. They lie in tiles of rows, and their texts lie in lists beside the tiles."""

import struct
from collections.abc import Callable, Iterator

from .iwa import Message
from .iwork_content import date_text, duration_text, number_text
from .iwork_numbers import shown_number

_NUMBER, _TEXT, _DATE, _TRUTH, _DURATION, _RICH_TEXT, _CURRENCY = 2, 3, 5, 6, 7, 9, 10  # the types of cell
_WITHOUT_A_VALUE = (0, 1, 8)  # These types are of an empty cell, one that is merged into another, and an error.
_MENU = 266  # a type of format
_NEWEST = 5  # A cell's first byte is the version of its layout.
_DECIMAL_BIAS = 6176
# A cell's flags say which of these values follow its header. Each has its flag, its name and its size in bytes.
_VALUES = (
    (0x1, "decimal", 16),
    (0x2, "float", 8),
    (0x4, "date", 8),
    (0x8, "text", 4),
    (0x10, "rich text", 4),
    *((1 << bit, "other", 4) for bit in range(5, 13)),
    (0x2000, "format", 4),
    (0x4000, "currency format", 4),
)
# Numbers wrote its cells in this way until 2019.
_OLD_VALUES = (
    *((flag, "other", 4) for flag in (0x2, 0x80, 0x100, 0x400, 0x800)),
    (0x4, "format", 4),
    (0x8, "other", 4),
    (0x200, "rich text", 4),
    (0x1000, "other", 4),
    (0x2000, "other", 4),
    (0x10, "text", 4),
    (0x20, "float", 8),
    (0x40, "date", 8),
)
_EARLIEST_FLAGS = 0x13FE  # In the first two versions, only these flags stand for values.


def entries_of(data_list: Message) -> dict[int, Message]:
    """Return the entries of one of a table's lists by their keys. A long list is kept in segments."""
    return {entry.number(1): entry for part in (data_list, *data_list.targets(4)) for entry in part.children(3)}


class Cells:
    """The cells of one table."""

    def __init__(self, model: Message, text_of: Callable[[Message], str]) -> None:
        """Look up the lists of the table whose model this is. `text_of` gives the text of a cell that has styles."""
        self._store = model.child(4)
        # This is false if the list of texts is missing, or once `rows` has met something that it can't read.
        self.is_whole = bool(self._store.target(4).type)
        self._texts = {key: entry.text(3).strip() for key, entry in entries_of(self._store.target(4)).items()}
        payloads = entries_of(self._store.target(17))
        self._rich_texts = {key: text_of(entry.target(9).target(1)) for key, entry in payloads.items()}
        self._formats = entries_of(self._store.target(22))
        self._old_formats = entries_of(self._store.target(11))
        self._menus = entries_of(self._store.target(16))

    def comments(self) -> list[Message]:
        return [entry.target(10) for entry in entries_of(self._store.target(19)).values()]

    def rows(self) -> Iterator[list[str]]:
        """Yield the texts of the cells in each row that has any, from the top."""
        listed = sorted(self._store.child(3).children(1), key=lambda entry: entry.number(1))
        tiles = dict.fromkeys(entry.target(2) for entry in listed)
        if not all(tile.type for tile in tiles) or (self._texts and not any(5 in tile for tile in tiles)):
            self.is_whole = False
        for tile in tiles:
            for row in sorted(tile.children(5), key=lambda row: row.number(1)):
                yield self._row(row)

    def _row(self, row: Message) -> list[str]:
        is_old = 6 not in row
        cells, offsets = (row.blob(3), row.blob(4)) if is_old else (row.blob(6), row.blob(7))
        scale = 4 if row.number(8) else 1  # A long row's offsets count words.
        if cells and not offsets:
            self.is_whole = False
        offsets = offsets[: (len(offsets.rstrip(b"\xff")) + 1) // 2 * 2]  # Each column with no cell has 0xFFFF.
        return [
            "" if offset == 0xFFFF else self._cell(cells, offset * scale)
            for (offset,) in struct.iter_unpack("<H", offsets)
        ]

    def _cell(self, cells: bytes, start: int) -> str:
        version = cells[start]
        if version > _NEWEST:
            return self._unread()
        kind, values = _decoded(cells, start)
        if kind == _TEXT:
            return self._texts.get(_key(values, "text"), "")
        if kind == _RICH_TEXT:
            return self._rich_texts.get(_key(values, "rich text"), "")
        if kind == _DATE:
            return date_text(_float(values, "date"))
        if kind == _TRUTH:
            return str(_float(values, "float") > 0)
        if kind == _DURATION:
            return duration_text(_float(values, "float"))
        if kind in (_NUMBER, _CURRENCY):
            value = _decimal(values["decimal"]) if "decimal" in values else _float(values, "float")
            formats = self._formats if version == _NEWEST else self._old_formats
            name = "currency format" if kind == _CURRENCY and "currency format" in values else "format"
            return self._number(value, formats.get(_key(values, name)))
        return "" if kind in _WITHOUT_A_VALUE else self._unread()

    def _unread(self) -> str:
        """Note that a cell can't be read, and return the empty text that stands for it."""
        self.is_whole = False
        return ""

    def _number(self, value: float, format_entry: Message | None) -> str:
        """Write a number as its format shows it, or as it is stored if it has none."""
        if format_entry is None:
            return number_text(value)
        format = format_entry.child(6)
        if format.number(1) == _MENU:
            return self._choice(format, int(value))
        return shown_number(value, format)

    def _choice(self, menu_format: Message, position: int) -> str:
        """Return the text of a choice in a pop-up menu, of which an old cell holds only the position."""
        menu = self._menus.get(menu_format.number(39))
        choices = menu.target(4).children(2)[position : position + 1] if menu else []
        return "".join(choice.child(5).text(1) for choice in choices)


def _decoded(cells: bytes, start: int) -> tuple[int, dict[str, bytes]]:
    """Return the type of the cell at `start`, and the values that follow its header, by their names."""
    version = cells[start]
    kind = cells[start + (1 if version >= 4 else 2)]
    (flags,) = struct.unpack_from("<I", cells, start + (8 if version == _NEWEST else 4))
    if version < 2:
        flags &= _EARLIEST_FLAGS
    position = start + (8 if version < 2 else 12)
    values = {}
    for flag, name, size in _VALUES if version == _NEWEST else _OLD_VALUES:
        if flag & flags:
            values[name] = cells[position : position + size]
            position += size
    return kind, values


def _key(values: dict[str, bytes], name: str) -> int:
    return int.from_bytes(values.get(name, b""), "little")


def _float(values: dict[str, bytes], name: str) -> float:
    return float(struct.unpack("<d", values.get(name, bytes(8)))[0])


def _decimal(data: bytes) -> float:
    """Decode IEEE 754's decimal128, which has a sign, 14 bits of exponent and 113 bits of digits."""
    bits = int.from_bytes(data, "little")
    sign = "-" if bits >> 127 else ""
    return float(f"{sign}{bits % (1 << 113)}e{(bits >> 113) % (1 << 14) - _DECIMAL_BIAS}")
