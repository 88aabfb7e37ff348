"""SubRip subtitles, reduced to what is said."""

import html
import re

from .results import Lines

_TIMING = re.compile(r"\s*(?:(\d+):)?(\d\d?):(\d\d)[.,](\d{1,3})\s*-->")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? ([^<>]*)>")
_MARKUP = re.compile(r"</?[a-zA-Z0-9][^<>]*>|\{\\[^{}]*\}")


def lines(text: str, cue: float | None, masked: bool) -> Lines:
    return spoken(text, cue, only_in_cues=False)


def spoken(text: str, cue: float | None, only_in_cues: bool) -> Lines:
    said, times = text.split("\n"), []
    for n, line in enumerate(said[:-1] if text.endswith("\n") else said):
        said[n], cue = _line(line, cue, only_in_cues)
        times.append(cue if said[n] else None)
    return Lines("\n".join(said), True, cue, tuple(times))


def _line(line: str, cue: float | None, only_in_cues: bool) -> tuple[str, float | None]:
    """What is said on a line, and the start of the cue that is open after it."""
    if timing := _TIMING.match(line):
        hours, minutes, seconds, fraction = timing.groups("0")
        return "", int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
    if not line.strip():
        return "", None
    if cue is None and (only_in_cues or line.strip().isdigit()):  # a header, a note or a cue's number
        return "", None
    return html.unescape(_MARKUP.sub("", _VOICE.sub(r"\1: ", line))).replace("\n", " "), cue
