"""Reads a log's line that is a JSON object, or logfmt's key=value pairs."""

import json
import re
from typing import Any

Pairs = list[tuple[str, str]]  # each key, with its value as text

_PAIR = re.compile(r'\s*([A-Za-z_@$][\w.@$/-]*)=("(?:[^"\\]|\\.|"(?!\s+[\w.@$/-]+=|\s*$))*"|\S*)')


def pairs_in(line: str) -> Pairs | None:
    """Return a line's keys and values, or None if it is no object. A nested key is its path, as in http.status."""
    if line.startswith("{"):
        return _json_pairs(line)
    return _logfmt_pairs(line) if "=" in line else None


def _json_pairs(line: str) -> Pairs | None:
    try:
        return _flat(json.loads(line, strict=False, parse_float=str, parse_int=str), "")
    except (ValueError, RecursionError):
        return None


def _flat(value: Any, key: str) -> Pairs:
    """Return a pair for each plain value within a JSON value, except the nulls."""
    if isinstance(value, dict):
        return [pair for name, member in value.items() for pair in _flat(member, f"{key}.{name}" if key else name)]
    if isinstance(value, list):
        return [pair for member in value for pair in _flat(member, key)]
    if value is None:
        return []
    # An escape can name half of a surrogate pair, which is no character.
    return [(key.encode(errors="replace").decode(), str(value).encode(errors="replace").decode())]


def _logfmt_pairs(line: str) -> Pairs | None:
    """Return a line's keys and values if it is nothing but two or more `key=value` pairs, and otherwise None."""
    pairs = []
    at = 0
    while pair := _PAIR.match(line, at):
        value = pair[2]
        if len(value) > 1 and value[0] == value[-1] == '"':
            value = value[1:-1].replace('\\"', '"')
        pairs.append((pair[1], value))
        at = pair.end()
    return pairs if len(pairs) > 1 and at == len(line) else None
