"""Reads the fields that `journalctl -o json` writes as arrays of bytes, as it does any with a control character."""

import json
import re

from hare_cli.words.folding import without_codes

_BYTES = r"\[ ?(?:\d{1,3}, ?)*+\d{1,3} ?\]"
_STRING = r'"(?:[^"\\]++|\\.)*+"'
# A field that an entry has several times is an array of its values.
_FIELD = re.compile(rf'(?<!\\)"[A-Z_][A-Z0-9_]*" ?: ?(?:{_BYTES}|\[ ?(?:(?:{_BYTES}|{_STRING}),? ?)++\])')
_VALUE = re.compile(rf"{_STRING}|{_BYTES}")
_HINT = re.compile(r'"(?:__CURSOR|__REALTIME_TIMESTAMP|MESSAGE)"').search
_UNREADABLE = re.compile(r"[\0-\x08\x0e-\x1f\x7f\ufffd]")
_MOST_UNREADABLE = 0.25  # of a text's characters. With more, the bytes are data.


def with_bytes_as_text(text: str) -> str:
    """Write the arrays of bytes in some lines of a journal as JSON strings. All else stays as it is."""
    if not _HINT(text):
        return text
    return "\n".join(
        _FIELD.sub(lambda field: _VALUE.sub(_as_a_string, field[0]), line) if "[" in line and _HINT(line) else line
        for line in text.split("\n")
    )


def _as_a_string(value: re.Match[str]) -> str:
    if value[0].startswith('"'):
        return value[0]
    numbers = [int(number) for number in value[0][1:-1].split(",")]
    if max(numbers) > 255:
        return value[0]
    text = without_codes(bytes(numbers).decode(errors="replace"))
    readable, unreadable = _UNREADABLE.subn(" ", text)
    if unreadable > _MOST_UNREADABLE * len(text):
        return value[0]
    return json.dumps(readable.strip(), ensure_ascii=False)
