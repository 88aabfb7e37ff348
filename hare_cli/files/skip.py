"""Why something is left out of the index."""

from typing import Literal

Reason = Literal[
    "binary",
    "damaged",
    "encrypted",
    "excluded",
    "forgotten",
    "hidden",
    "ignored",
    "link",
    "no text",
    "secret",
    "special",
    "too large",
    "unreadable",
]


class Skip(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason, self.detail = reason, detail

    @classmethod
    def unreadable(cls, error: OSError) -> "Skip":
        return cls("unreadable", error.strerror or str(error))
