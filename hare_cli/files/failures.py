"""Keeps a failure in reading one file from ending the work on all the others."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from hare_cli.errors import Cancelled, HsearchError

from .opened import OpenFile
from .skip import Skip

_RETRY_SECONDS = 3600.0


@contextmanager
def failures_as_skips() -> Iterator[None]:
    """Turn any unforeseen exception into a Skip, which leaves this one file out until it is tried again.

    An OSError, a cancellation, and a failure of the index or the model pass through: callers tell those apart. With
    HSEARCH_DEBUG set, every exception does.
    """
    try:
        yield
    except (Skip, OSError, Cancelled, HsearchError):
        raise
    except Exception as error:
        if os.environ.get("HSEARCH_DEBUG"):
            raise
        # The exception's own message is left out, since it can quote the file, secrets included.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(frame.filename)}, line {frame.lineno}"
        detail = f"hsearch failed on it, with {type(error).__name__} in {where}"
        raise Skip("unreadable", detail, _RETRY_SECONDS) from error


@contextmanager
def open_for_reading(path: str) -> Iterator[OpenFile]:
    """Open a file for the length of a `with` block, and turn any unforeseen exception in that block into a Skip."""
    with failures_as_skips(), OpenFile(path) as file:
        yield file
