"""Failures that a user can act on."""

import errno


class HsearchError(Exception):
    """Ends a command with one line and exit status 2."""


class Missing(HsearchError):
    """A path that was named can't be reached."""

    def __init__(self, path: str, error: OSError) -> None:
        super().__init__(f"{path}: {error.strerror}")
        self.path = path


class Cancelled(Exception):
    """Whoever asked for this work no longer wants it."""


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain(error: BaseException) -> str:
    """Say in one line what failed."""
    if isinstance(error, HsearchError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {' '.join(str(error).split())}"
