"""WebVTT subtitles: as SubRip, but with headers and notes between the cues."""

from .results import Lines, Within
from .srt import spoken


def lines(text: str, within: Within) -> Lines:
    return spoken(text, within.cue, is_vtt=True)
