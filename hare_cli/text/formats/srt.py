"""Reduces SubRip subtitles to what is said."""

import html
import re

from .results import ReadLines, Within

_TIMING = re.compile(r"\s*(?:(\d+):)?(\d\d?):(\d\d)(?:[.,:](\d{1,3}))?\s*-->")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? ([^<>]*)>")
# Only the tags that subtitles have are taken out, since a writer seldom escapes the < of "x <y".
_MARKUP = re.compile(
    r"(?i)</?(?:[ibusvc]|em|strong|ruby|rt|lang|font|span)(?:\.[\w.-]+)?>|<(?:font|span) [\w-]+ ?=[^<>]*>"
    r"|<lang [\w-]+>|<\d[\d:]+\.\d+>|\{\\[^{}]*\}"
)
_BREAK = re.compile(r"(?i)<br ?/?>|\n")


def lines(text: str, within: Within) -> ReadLines:
    return spoken(text, within.cue, is_vtt=False)


def spoken(text: str, cue: float | None, is_vtt: bool) -> ReadLines:
    """Reduce subtitles to what is said. Each line stays in its place, and gets the time at which its cue starts.

    `cue` is the start, in seconds, of the cue that is already open before the text, or None.
    """
    said = text.split("\n")
    times = []
    for n, line in enumerate(said[:-1] if text.endswith("\n") else said):
        said[n], cue = _spoken_line(line, cue, is_vtt)
        times.append(cue if said[n] else None)
    return ReadLines("\n".join(said), reshaped=True, cue=cue, times=tuple(times))


def _spoken_line(line: str, cue: float | None, is_vtt: bool) -> tuple[str, float | None]:
    """Return what is said on a line, and the start of the cue that is open after it.

    A cue is one subtitle, and `cue` is the time in seconds at which the open one starts, or None between two. A
    timing line opens a cue and says nothing. `is_vtt` is true for WebVTT, and false for SubRip.
    """
    timing = _TIMING.match(line)
    if timing:
        hours, minutes, seconds, fraction = timing.groups("0")
        return "", int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
    if not line.strip():  # In WebVTT, only an empty line ends a cue.
        return "", cue if line and is_vtt else None
    if cue is None and (is_vtt or line.strip().isdigit()):  # It is a header, a note or a cue's number.
        return "", None
    return without_markup(line), cue


def without_markup(said: str) -> str:
    return _BREAK.sub(" ", html.unescape(_MARKUP.sub("", _VOICE.sub(r"\1: ", said))))


def starts_as_a_transcript(head: bytes) -> bool:
    """Say whether a pipe's text is the transcript of its sound. That starts with a cue that has no number."""
    return re.match(rb"\d\d+:\d\d:\d\d\.\d{3} --> \d\d+:\d\d:\d\d\.\d{3}\n", head) is not None
