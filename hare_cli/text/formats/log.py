"""A log is plain text, but for any lines that are JSON objects."""

from .jsonl import flattened
from .results import Lines


def lines(text: str, cue: float | None, masked: bool) -> Lines:
    return flattened(text, ("{",), masked) if "{" in text else Lines(text)
