"""Text that is searched as it is."""

from .results import Lines, Within


def lines(text: str, within: Within) -> Lines:
    return Lines(text)
