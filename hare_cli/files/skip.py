"""Why something is left out of the index."""

import errno
import os
import stat
import sys
import time
from typing import Literal

from msgspec import Struct

from hare_cli.system.extras import command_for_media

Reason = Literal[
    "binary",
    "damaged",
    "deleted",
    "encrypted",
    "excluded",
    "film",
    "forgotten",
    "hidden",
    "ignored",
    "illegible",
    "in the cloud",
    "link",
    "music",
    "needs the media extra",
    "no text",
    "not yet heard",
    "program-made",
    "secret",
    "special",
    "subtitled",
    "too large",
    "unreadable",
]

OF_A_SOUND_DOCUMENT = ("no text", "illegible", "not yet heard")  # It was read to its end, and gave nothing.

_SF_DATALESS = 0x40000000


class Skip(Exception):
    """Raised or returned when a file is left out. It has a reason to count it under, and a detail for the user."""

    def __init__(self, reason: Reason, detail: str, retry_seconds: float | None = None) -> None:
        """Set the reason.

        `retry_seconds` marks a failure that may not be the file's fault, and says when to try again.
        """
        super().__init__(f"{reason}: {detail}")
        self.reason = reason
        self.detail = detail
        self.retry_seconds = retry_seconds

    @classmethod
    def unreadable(cls, error: OSError) -> "Skip":
        if sys.platform == "darwin" and error.errno == errno.EPERM:  # A file's own permissions give EACCES.
            return cls("unreadable", _what_to_allow())
        return cls("unreadable", error.strerror or str(error))

    @classmethod
    def link(cls) -> "Skip":
        return cls("link", "links are not followed; name it to index what it points to")

    @classmethod
    def forgotten(cls) -> "Skip":
        return cls("forgotten", "name it alone to `hsearch index` to bring it back")

    @classmethod
    def rotated_from_forgotten(cls, what: str) -> "Skip":
        return cls("forgotten", f"it was rotated from a forgotten {what}; name it alone to index it")

    @classmethod
    def program_made(cls, why: str) -> "Skip":
        return cls("program-made", f"{why}; name it alone to index it")

    @classmethod
    def deleted(cls, why: str) -> "Skip":
        return cls("deleted", f"{why}; name it alone to index it")

    @classmethod
    def needs_media(cls) -> "Skip":
        return cls("needs the media extra", f"to read recordings and HEIC pictures, run: {command_for_media()}")

    @classmethod
    def secret(cls, why: str) -> "Skip":
        return cls("secret", f"{why}; name it with --include-secrets to index it")

    def without_advice(self) -> "Skip":
        """Return a copy without the advice to name the file, since a member of an archive can't be named."""
        return Skip(self.reason, self.detail.partition("; name it")[0], self.retry_seconds)

    @classmethod
    def unless_regular(cls, status: os.stat_result) -> "Skip | None":
        """Return the reason to skip a link or a special file, or None for a regular file."""
        if stat.S_ISREG(status.st_mode):
            return None
        return cls.link() if stat.S_ISLNK(status.st_mode) else cls("special", "it is not a regular file")


class Refusal(Struct, frozen=True, omit_defaults=True):
    """A Skip in a form that can be stored or sent."""

    reason: Reason
    detail: str
    retry_at: float | None = None  # set if the failure may have been the machine's

    @classmethod
    def of(cls, skip: Skip) -> "Refusal":
        return cls(skip.reason, skip.detail, None if skip.retry_seconds is None else time.time() + skip.retry_seconds)

    def as_skip(self) -> Skip:
        return Skip(self.reason, self.detail, None if self.retry_at is None else self.retry_at - time.time())


def _what_to_allow() -> str:
    """Return the advice for when macOS's privacy controls refuse a file.

    macOS grants access by what started a process: a terminal, or a launchd agent's program.
    """
    return (
        "macOS's privacy controls keep hsearch out. In System Settings > Privacy & Security, give Full Disk Access to "
        f"the terminal or app that runs hsearch, or for the service to {os.path.realpath(sys.executable)}. "
        "Then run `hsearch stop`, since the resident process has the access of whatever started it"
    )


def has_hidden_flag(status: os.stat_result) -> bool:
    """Say whether macOS hides it from Finder, whatever its name."""
    return bool(getattr(status, "st_flags", 0) & stat.UF_HIDDEN)


def in_the_cloud(status: os.stat_result) -> Skip | None:
    """Return a reason to skip one of macOS's placeholders, since reading or listing it would download it."""
    if getattr(status, "st_flags", 0) & _SF_DATALESS:
        return Skip("in the cloud", "only a placeholder is on this disk; download it to have it indexed")
    return None
