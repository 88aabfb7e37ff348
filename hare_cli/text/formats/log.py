"""Reads a log as plain text, but for any lines that are JSON objects."""

from .jsonl import flattened
from .results import ReadLines, Within


def lines(text: str, within: Within) -> ReadLines:
    """Rewrite the log's lines that are JSON objects as `key=value` pairs, and leave the others as they are."""
    return flattened(text, ("{",), within.masked) if "{" in text else ReadLines(text)
