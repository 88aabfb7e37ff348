"""Gives the reason for whatever a reader raised."""

import errno

from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.files.skip import Refusal, Skip
from hare_cli.system import limits

from .messages import RETRY_SECONDS
from .pieces import valid

_SIGNS_OF_A_CUT = ("end of data", "end of file", "truncated")


def refusal_for(error: Exception) -> Refusal:
    """Say why a file is left out, given the error that reading it raised. Each parser has errors of its own.

    A Skip keeps its own reason, and running out of memory is "too large". A fault of the machine or the installation
    is "unreadable", and is tried again later. Anything else means that the file is "damaged".
    """
    if isinstance(error, Skip):
        return replace(Refusal.of(error), detail=valid(error.detail))
    if isinstance(error, MemoryError):
        return Refusal("too large", f"reading it needs over {limits.size(limits.EXTRACTION_MEMORY)}")
    detail = valid(" ".join(str(error).split())[:200]) or type(error).__name__
    # A damaged file can ask for a seek to before its start. Any other error of the system's isn't the file's fault.
    if isinstance(error, ImportError | HsearchError) or getattr(error, "errno", None) not in (None, errno.EINVAL):
        return Refusal.of(Skip("unreadable", detail, RETRY_SECONDS))
    is_cut_short = isinstance(error, EOFError) or any(sign in detail for sign in _SIGNS_OF_A_CUT)
    return Refusal("damaged", "it is cut short" if is_cut_short else detail)
