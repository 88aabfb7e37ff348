"""Reads text that is searched as it is."""

from .results import ReadLines, Within


def lines(text: str, within: Within) -> ReadLines:
    return ReadLines(text)
