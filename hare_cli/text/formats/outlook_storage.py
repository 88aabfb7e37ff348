"""Reads the properties in Outlook's .msg, whose layout is given in Microsoft's [MS-OXMSG]."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import olefile

from hare_cli.files.encoding import WINDOW_BYTES, decode, encoding_of
from hare_cli.files.skip import Skip

ATTACHED_MESSAGE_HEADER_BYTES = 24

_CODE_PAGE = 0x3FFD
BODY_CODE_PAGE = 0x3FDE
# Mail that is sent in one of these code pages, such as ISO-2022-JP, is kept in Windows' own for the same language.
_IN_WINDOWS = {50220: 932, 50221: 932, 50222: 932, 51932: 932, 50225: 949, 51949: 949, 52936: 936, 54936: 936}
_PROPERTIES = "__properties_version1.0"
_PROPERTY_BYTES = 16
# The properties of fixed size follow a header, whose length depends on what they belong to.
_TOP_HEADER_BYTES = 32
_OTHER_HEADER_BYTES = 8
_NAMES = "__nameid_version1.0"
_FIRST_NAMED = 0x8000  # A file numbers its named properties from here on, in an order of its own.
_OUTLOOKS_SETS = bytes.fromhex("20060000000000c000000000000046")  # how their GUIDs end
_NO_TIME = 4500  # Outlook writes a year after this for a time that isn't set.


@contextmanager
def opened(data: bytes) -> Iterator["Storage"]:
    """Open a .msg file, and give the properties of the message or other item that it holds."""
    with olefile.OleFileIO(data) as file:
        if not file.exists(_PROPERTIES):
            raise Skip("damaged", "it is not what its name says")
        yield Storage(file, file.root, [], _TOP_HEADER_BYTES, _keys_by_name(file))


def _keys_by_name(file: olefile.OleFileIO) -> dict[int | str, int]:
    """Return the key that this file gives to each named property. A name is a text, or a number in Outlook's sets."""
    paths = [[_NAMES, f"__substg1.0_{number:04X}0102"] for number in (2, 3, 4)]
    guids, entries, texts = (file.openstream(path).read() if file.exists(path) else b"" for path in paths)
    keys: dict[int | str, int] = {}
    for name, kind, index in struct.iter_unpack("<IHH", entries[: len(entries) - len(entries) % 8]):
        guid_start = ((kind >> 1) - 3) * 16  # The first sets are standard ones, and aren't listed.
        if kind & 1:
            length = min(int.from_bytes(texts[name : name + 4], "little"), 200)
            keys[texts[name + 4 : name + 4 + length].decode("utf-16-le", "replace")] = _FIRST_NAMED + index
        elif guid_start >= 0 and guids[guid_start : guid_start + 16].endswith(_OUTLOOKS_SETS):
            keys[name] = _FIRST_NAMED + index
    return keys


class Storage:
    """The properties of a message, a recipient or an attachment. One is asked for by its number or its name."""

    def __init__(
        self,
        file: olefile.OleFileIO,
        entry: Any,
        path: list[str],
        header_bytes: int,
        keys: dict[int | str, int],
        code_page: int = 0,
    ) -> None:
        """Read the storage's properties of fixed size, which follow `header_bytes` of header.

        `code_page` is that of the enclosing storage, and holds unless this one names another.
        A storage is a folder inside an Outlook .msg file, which holds a message, a recipient or an attachment.
        `entry` is its directory entry in `file`, and `path` leads to it. `keys` are those of named properties.
        """
        self._file = file
        self._path = path
        self._keys = keys
        self._children = {child.name: child for child in entry.kids}
        fixed = self._stream(_PROPERTIES)[header_bytes:]
        fixed = fixed[: len(fixed) - len(fixed) % _PROPERTY_BYTES]
        # Each record has the property's type, its id, four bytes of flags and a 64-bit value.
        self._numbers = {key: value for _, key, value in struct.iter_unpack("<HH4xq", fixed)}
        self._code_page = self.number(_CODE_PAGE) or self.number(BODY_CODE_PAGE) or code_page

    def number(self, key: int) -> int:
        """Return a property's value as an unsigned 32-bit number, or 0 if it is missing."""
        return int(self._numbers.get(self._key(key), 0)) & 0xFFFFFFFF

    def time(self, *keys: int) -> datetime | None:
        """Return the first of these times that is set."""
        for key in keys:
            ticks = self._numbers.get(self._key(key), 0)  # of 100 ns
            with suppress(OverflowError):
                time = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
                if ticks > 0 and time.year < _NO_TIME:
                    return time
        return None

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{self._key(key):04X}0102")

    def text(self, *keys: int) -> str:
        """Return the text of the first of these properties that has any."""
        return next(filter(None, map(self._text, keys)), "")

    def texts(self, key: int | str) -> list[str]:
        """Return the texts of a property that has several."""
        texts: list[str] = []
        while text := self._text(key, "101", f"-{len(texts):08X}"):
            texts.append(text)
        return texts

    def storages(self, prefix: str, header_bytes: int = _OTHER_HEADER_BYTES) -> list["Storage"]:
        """Return the storages in this one whose names start with the prefix."""
        return [
            Storage(self._file, self._children[name], [*self._path, name], header_bytes, self._keys, self._code_page)
            for name in sorted(self._children)
            if name.startswith(prefix)
        ]

    def _key(self, key: int | str) -> int:
        """Return the key under which this file has a property, or 0 for a named one that it lacks."""
        return key if isinstance(key, int) and key < _FIRST_NAMED else self._keys.get(key, 0)

    def _text(self, key: int | str, kind: str = "001", index: str = "") -> str:
        # A text is a stream named after its property's key and type. A last F means UTF-16, and an E a code page.
        wide = self._stream(f"__substg1.0_{self._key(key):04X}{kind}F{index}")
        narrow = self._stream(f"__substg1.0_{self._key(key):04X}{kind}E{index}").rstrip(b"\0")
        text = wide.decode("utf-16-le", "replace") or decode(narrow, None if narrow.isascii() else self._charset)
        return text.rstrip("\0")

    @cached_property
    def _charset(self) -> str:
        """The encoding of its texts. Where it names none that fits, they are judged together, since most are short."""
        texts = [self._stream(name).rstrip(b"\0") for name in self._children if name.endswith("001E")]
        code_page = _IN_WINDOWS.get(self._code_page, self._code_page)
        return encoding_of(b"\n".join(texts)[:WINDOW_BYTES] + b"\n", f"cp{code_page}")

    def _stream(self, name: str) -> bytes:
        return bytes(self._file.openstream([*self._path, name]).read()) if name in self._children else b""
