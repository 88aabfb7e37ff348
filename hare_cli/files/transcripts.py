"""Line formats, reduced to their words. Each line gives one line, so numbering stays that of the file."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

_TIMING = re.compile(r"\s*(?:(\d+):)?(\d\d?):(\d\d)[.,](\d{1,3})\s*-->")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? ([^<>]*)>")
_MARKUP = re.compile(r"</?[a-zA-Z0-9][^<>]*>|\{\\[^{}]*\}")
_BLOB = re.compile(r"(data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{256,}={0,2}")


def flatten_json(line: str) -> str:
    """The strings of a JSON record, and its numbers with their keys. Any other line stays as it is."""
    try:
        words = " ".join(_values(json.loads(line, strict=False), ""))
    except (ValueError, RecursionError):
        return line
    # An escape can name half of a surrogate pair, which is no character.
    return " ".join(_BLOB.sub("", words).split()).encode(errors="replace").decode()


def _values(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _values(member, name)
    elif isinstance(value, list):
        for member in value:
            yield from _values(member, key)
    elif isinstance(value, str):
        yield value
    elif value is not None:
        yield f"{key}={json.dumps(value)}" if key else json.dumps(value)


def subtitle_line(line: str, cue: float | None, web: bool) -> tuple[str, float | None]:
    """What is said on a line of SRT or WebVTT, and the start of the cue that is open after it."""
    if timing := _TIMING.match(line):
        hours, minutes, seconds, fraction = timing.groups("0")
        return "", int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
    if not line.strip():
        return "", None
    if cue is None and (web or line.strip().isdigit()):  # a header, a note or a cue's number
        return "", None
    return html.unescape(_MARKUP.sub("", _VOICE.sub(r"\1: ", line))).replace("\n", " "), cue
