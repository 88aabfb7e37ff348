"""Decodes the pictures and objects of Rich Text, which are written in hexadecimal after their properties."""

import re
import struct
from collections.abc import Iterable, Iterator

from .embedded import decoration, is_small, unnamed_picture
from .ole_objects import bitmap_file, object_in, packaged_file
from .results import Member

_INNERMOST_GROUP = re.compile(r"\{[^{}]*\}")
_DEEPEST = 5  # groups, among a picture's properties
_CONTROL_WORD = re.compile(r"\\([a-z]+)(-?\d{1,9})?")
_TWIPS_IN_A_POINT = 20


def members(groups: Iterable[tuple[str, str]]) -> Iterator[Member]:
    """Yield each different picture and object. Each group is its kind, "pict" or "objdata", and its source."""
    for number, (kind, source) in enumerate(dict.fromkeys(groups), 1):
        for _ in range(_DEEPEST):
            source = _INNERMOST_GROUP.sub(" ", source)
        properties = dict(_CONTROL_WORD.findall(source))
        digits = "".join(_CONTROL_WORD.sub("", source).split())
        data = bytes.fromhex(digits[: len(digits) // 2 * 2])
        if data:
            yield _picture(f"image{number}", data, properties) if kind == "pict" else _object(f"object{number}", data)


def _picture(stem: str, data: bytes, properties: dict[str, str]) -> Member:
    sides = (
        int(properties.get(goal) or 0) * int(properties.get(percent) or 100) // 100 // _TWIPS_IN_A_POINT
        for goal, percent in (("picwgoal", "picscalex"), ("pichgoal", "picscaley"))
    )
    if is_small(f"{side}pt" for side in sides if side):
        return decoration(stem)
    return unnamed_picture(stem, bitmap_file(data) if "dibitmap" in properties else data)


def _object(stem: str, data: bytes) -> Member:
    """Unwrap an object. After 8 bytes it has its class, its topic, its item and its content, each after its length."""
    fields: list[bytes] = []
    position = 8
    while len(fields) < 4 and position + 4 <= len(data):
        (length,) = struct.unpack_from("<I", data, position)
        position += 4 + length
        fields.append(data[position - length : position])
    content = fields[3] if len(fields) == 4 else b""
    return packaged_file(stem, content) if content.startswith(b"\x02\0") else object_in(stem, content)
