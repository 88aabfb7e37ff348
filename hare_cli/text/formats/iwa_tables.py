"""Reads the cells of a table in IWA. They lie in tiles of rows, and their texts lie in lists beside the tiles."""

import struct
from collections.abc import Callable, Iterator

from .iwa import Message
from .iwork_content import date_text, duration_text, number_text
from .workbooks.cells import figure, plain_number

_NUMBER, _TEXT, _DATE, _TRUTH, _DURATION, _RICH_TEXT, _CURRENCY = 2, 3, 5, 6, 7, 9, 10  # the types of cell
_PERCENTAGE, _MENU = 258, 266  # types of format
_MOST_PLACES = 30  # A larger number of decimal places means "as many as it takes".
_CELL_HEADER = 12  # bytes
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


def entries_of(data_list: Message) -> dict[int, Message]:
    """Return the entries of one of a table's lists by their keys. A long list is kept in segments."""
    return {entry.number(1): entry for part in (data_list, *data_list.targets(4)) for entry in part.children(3)}


class Cells:
    """The cells of one table."""

    def __init__(self, model: Message, text_of: Callable[[Message], str]) -> None:
        """Look up the lists of the table whose model this is. `text_of` gives the text of a cell that has styles."""
        self._store = model.child(4)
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
        for tile in dict.fromkeys(entry.target(2) for entry in listed):
            for row in sorted(tile.children(5), key=lambda row: row.number(1)):
                yield self._row(row)

    def _row(self, row: Message) -> list[str]:
        is_old = 6 not in row
        cells, offsets = (row.blob(3), row.blob(4)) if is_old else (row.blob(6), row.blob(7))
        scale = 4 if row.number(8) else 1  # A long row's offsets count words.
        offsets = offsets[: (len(offsets.rstrip(b"\xff")) + 1) // 2 * 2]  # Each column with no cell has 0xFFFF.
        return [
            "" if offset == 0xFFFF else self._cell(cells, offset * scale, is_old)
            for (offset,) in struct.iter_unpack("<H", offsets)
        ]

    def _cell(self, cells: bytes, start: int, is_old: bool) -> str:
        kind, old_flags, flags = struct.unpack_from("<xB2xII", cells, start)
        values = {}
        position = start + _CELL_HEADER
        for flag, name, size in _OLD_VALUES if is_old else _VALUES:
            if flag & (old_flags if is_old else flags):
                values[name] = cells[position : position + size]
                position += size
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
            return self._number(value, (self._old_formats if is_old else self._formats).get(_key(values, "format")))
        return ""

    def _number(self, value: float, format_entry: Message | None) -> str:
        """Write a number as it is stored, or as it is shown too if that is with other digits."""
        if format_entry is None:
            return number_text(value)
        format = format_entry.child(6)
        if format.number(1) == _MENU:
            return self._choice(format, int(value))
        if format.number(1) == _PERCENTAGE:
            places = format.number(2)
            shown = plain_number(100 * value) if places > _MOST_PLACES else f"{100 * value:.{places}f}"
            return figure(f"{shown}%", plain_number(value))
        return number_text(value)

    def _choice(self, menu_format: Message, position: int) -> str:
        """Return the text of a choice in a pop-up menu, of which an old cell holds only the position."""
        menu = self._menus.get(menu_format.number(39))
        choices = menu.target(4).children(2)[position : position + 1] if menu else []
        return "".join(choice.child(5).text(1) for choice in choices)


def _key(values: dict[str, bytes], name: str) -> int:
    return int.from_bytes(values.get(name, b""), "little")


def _float(values: dict[str, bytes], name: str) -> float:
    return float(struct.unpack("<d", values.get(name, bytes(8)))[0])


def _decimal(data: bytes) -> float:
    """Decode IEEE 754's decimal128, which has a sign, 14 bits of exponent and 113 bits of digits."""
    bits = int.from_bytes(data, "little")
    sign = "-" if bits >> 127 else ""
    return float(f"{sign}{bits % (1 << 113)}e{(bits >> 113) % (1 << 14) - _DECIMAL_BIAS}")
