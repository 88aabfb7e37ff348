"""Reads JSON Lines without the brackets and escapes: each record becomes `key=value key="some words"`."""

import json
from collections.abc import Iterator
from typing import Any

from hare_cli.logs.journal import with_bytes_as_text

from ..secrets.masks import has_a_hint, mask_field
from .results import ReadLines, Within


class _Number(str):
    """A number that keeps the form in which it is written, so that 1.10 doesn't become 1.1."""


_DECODER = json.JSONDecoder(strict=False, parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def lines(text: str, within: Within) -> ReadLines:
    """Rewrite each line of JSON as `key=value` pairs. Other lines stay as they are."""
    return flattened(text, ("{", "[", '"'), within.masked)


def flattened(text: str, opening: tuple[str, ...], masked: bool) -> ReadLines:
    """Flatten each line of JSON that starts with one of the `opening` characters. Other lines stay as they are."""
    text = with_bytes_as_text(text)
    masked = masked and _may_have_a_secret(text)
    found = (_flatten(line, masked) if line.lstrip().startswith(opening) else line for line in text.split("\n"))
    return ReadLines("\n".join(found), reshaped=text.lstrip().startswith(opening))


def _may_have_a_secret(text: str) -> bool:
    """Say whether some JSON has a hint of a secret, or an escape that could hide one."""
    return "\\u00" in text or has_a_hint(text)


def _flatten(line: str, masked: bool) -> str:
    """Rewrite one line of JSON as `key=value` pairs, or return it unchanged if it doesn't parse."""
    try:
        words = " ".join(_pairs(_DECODER.decode(line), "", "", masked and _may_have_a_secret(line)))
    except (ValueError, RecursionError):
        return line
    # An escape can name half of a surrogate pair, which is no character.
    return " ".join(words.split()).encode(errors="replace").decode()


def _pairs(value: Any, key: str, label: str, masked: bool) -> Iterator[str]:
    """Yield `key=value` for each value within this one.

    `key` is the path to the value, with dots between its names. `label` is the name that may show it to be a secret.
    If `masked`, secrets in strings are hidden. A list of scalars is one value, with commas. A value with spaces is
    quoted, and one with no key is yielded alone.
    """
    if masked and (whole := _joined_pieces(value, label)):
        value = whole
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _pairs(inner, f"{key}.{name}" if key else name, _label_of(name, value), masked)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _pairs(item, key, label, masked)
    else:
        items = value if isinstance(value, list) else [value]
        text = ", ".join(_scalar_text(item, label, masked) for item in items)
        if not key:
            yield text
        elif text.split() == [text]:
            yield f"{key}={text}"
        else:
            yield f'{key}="{text.strip()}"'


def _joined_pieces(value: Any, label: str) -> str:
    """Join the pieces in which Slack or Telegram writes a text, if they hide a secret. Otherwise return ""."""
    if label not in ("text", "text_entities", "elements") or not isinstance(value, list):
        return ""
    texts = [piece.get("text", "") if isinstance(piece, dict) else piece for piece in value]
    whole = "".join(text for text in texts if isinstance(text, str))
    return whole if mask_field(label, whole) != whole else ""


def _label_of(name: str, fields: dict[str, Any]) -> str:
    """Return the name that describes a field's value, which is normally the field's name.

    In {"name": "password", "value": "..."}, the label of "value" is "password".
    """
    if name == "value" and isinstance(fields[name], str):
        label = fields.get("name", fields.get("key", fields.get("title")))
        if type(label) is str:  # A _Number is no label.
            return label
    return name


def _scalar_text(value: Any, label: str, masked: bool) -> str:
    """Write a JSON scalar as text. If `masked`, mask a string's secrets, with `label` as the name of its field."""
    if not isinstance(value, str):
        return json.dumps(value)
    return mask_field(label, value) if masked and not isinstance(value, _Number) else value
