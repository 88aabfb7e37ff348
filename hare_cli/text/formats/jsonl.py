"""JSON Lines, reduced to their words: each record's strings, and its numbers with their keys."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..secrets.masks import has_a_hint, mask_field
from .results import Lines

_BLOB = re.compile(r"(data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{256,}={0,2}")


def lines(text: str, cue: float | None, masked: bool) -> Lines:
    return flattened(text, ("{", "[", '"'), masked)


def flattened(text: str, opening: tuple[str, ...], masked: bool) -> Lines:
    """Lines that start in another way, or aren't JSON, stay as they are."""
    masked = masked and has_a_hint(text)
    found = (_flatten(line, masked) if line.lstrip().startswith(opening) else line for line in text.split("\n"))
    return Lines("\n".join(found), reshaped=text.lstrip().startswith(opening))


def _flatten(line: str, masked: bool) -> str:
    try:
        words = " ".join(_values(json.loads(line, strict=False), "", masked and has_a_hint(line)))
    except (ValueError, RecursionError):
        return line
    # An escape can name half of a surrogate pair, which is no character.
    return " ".join(_BLOB.sub("", words).split()).encode(errors="replace").decode()


def _values(value: Any, key: str, masked: bool) -> Iterator[str]:
    """A string's key is dropped, so this is the last chance to see that the key calls it a secret."""
    if isinstance(value, dict):
        for name, member in value.items():
            label = value.get("name", value.get("key")) if name == "value" and isinstance(member, str) else None
            yield from _values(member, label if isinstance(label, str) else name, masked)
    elif isinstance(value, list):
        for member in value:
            yield from _values(member, key, masked)
    elif isinstance(value, str):
        yield mask_field(key, value) if masked else value
    elif value is not None:
        yield f"{key}={json.dumps(value)}" if key else json.dumps(value)
