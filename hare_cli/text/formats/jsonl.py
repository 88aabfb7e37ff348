"""JSON Lines, without the brackets and escapes: each record becomes `key=value key="some words"`."""

import json
from collections.abc import Iterator
from typing import Any

from ..secrets.masks import has_a_hint, mask_field
from .results import Lines, Within


class _Number(str):
    """As it is written, so that 1.10 isn't 1.1."""


_DECODER = json.JSONDecoder(strict=False, parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def lines(text: str, within: Within) -> Lines:
    return flattened(text, ("{", "[", '"'), within.masked)


def flattened(text: str, opening: tuple[str, ...], masked: bool) -> Lines:
    """Lines that start in another way, or aren't JSON, stay as they are."""
    masked = masked and has_a_hint(text)
    found = (_flatten(line, masked) if line.lstrip().startswith(opening) else line for line in text.split("\n"))
    return Lines("\n".join(found), reshaped=text.lstrip().startswith(opening))


def _flatten(line: str, masked: bool) -> str:
    try:
        words = " ".join(_pairs(_DECODER.decode(line), "", "", masked and has_a_hint(line)))
    except (ValueError, RecursionError):
        return line
    # An escape can name half of a surrogate pair, which is no character.
    return " ".join(words.split()).encode(errors="replace").decode()


def _pairs(value: Any, key: str, label: str, masked: bool) -> Iterator[str]:
    """`key` has those above it, with dots between. `label` is what may call the value a secret."""
    if isinstance(value, dict):
        for name, member in value.items():
            named = value.get("name", value.get("key")) if name == "value" and isinstance(member, str) else None
            yield from _pairs(member, f"{key}.{name}" if key else name, named if type(named) is str else name, masked)
    elif isinstance(value, list) and any(isinstance(member, dict | list) for member in value):
        for member in value:
            yield from _pairs(member, key, label, masked)
    else:
        text = ", ".join(_text(own, label, masked) for own in (value if isinstance(value, list) else [value]))
        yield text if not key else f"{key}={text}" if text.split() == [text] else f'{key}="{text.strip()}"'


def _text(value: Any, label: str, masked: bool) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    return mask_field(label, value) if masked and not isinstance(value, _Number) else value
