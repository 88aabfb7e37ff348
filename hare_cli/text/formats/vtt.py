"""WebVTT subtitles: as SubRip, but with headers and notes between the cues."""

from .results import Lines
from .srt import spoken


def lines(text: str, cue: float | None, masked: bool) -> Lines:
    return spoken(text, cue, only_in_cues=True)
