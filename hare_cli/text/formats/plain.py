"""Text that is searched as it is."""

from .results import Lines


def lines(text: str, cue: float | None, masked: bool) -> Lines:
    return Lines(text)
