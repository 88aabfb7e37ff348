"""Reads WebVTT subtitles. They are like SubRip's, but have headers and notes between the cues."""

from .results import ReadLines, Within
from .srt import spoken


def lines(text: str, within: Within) -> ReadLines:
    return spoken(text, within.cue, is_vtt=True)
