"""A log is plain text, but for any lines that are JSON objects."""

from .jsonl import flattened
from .results import Lines, Within


def lines(text: str, within: Within) -> Lines:
    return flattened(text, ("{",), within.masked) if "{" in text else Lines(text)
