"""Reads lines of an indexed file."""

from hare_cli.errors import HsearchError
from hare_cli.files.identity import stamp_of
from hare_cli.files.paths import is_under
from hare_cli.files.skip import Skip
from hare_cli.files.walk import survey
from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.system.job import Job
from hare_cli.text.source import TOP, access_to, read_lines
from hare_cli.types import Excerpt

from .calls import ReadCall
from .forget import being_forgotten
from .library import Library

_MOST_LINES = 500  # in one excerpt
_MOST_CHARACTERS = 100_000


def read(library: Library, call: ReadCall, job: Job) -> Excerpt:
    """Read some lines of an indexed file, as it is now.

    The excerpt is cut off at a limit of lines and of characters, and says so. Raise HsearchError if the file isn't
    indexed or can't be read as text, or if the lines don't exist.
    """
    store = library.find(call.choice, job)
    path = call.path
    start = call.start_line
    end = call.end_line
    selection = store.selection()
    record = store.files.at(path)
    is_forgotten = any(is_under(path, scope) for scope in being_forgotten(library.home))
    if not record or record.skipped or is_forgotten or path not in survey(selection, [path], library.home).found:
        raise HsearchError(f"{path} is not an indexed file")
    if not 1 <= start <= end:
        raise HsearchError("lines count from 1, and end_line can't come before start_line")
    try:
        wanted = range(start, min(end + 1, start + _MOST_LINES))
        access = access_to(path, selection.with_secrets, library.home)
        origin = TOP
        # An unchanged archive or mailbox needn't be read from its top.
        if record.format.kind == "container" and stamp_of(path) == record.stamp:
            origin = store.read(lambda snapshot: snapshot.origin_before(record, start))
        lines = read_lines(path, [wanted], access, surroundings_of(store, record), origin)
    except Skip as skip:
        raise HsearchError(f"{path}: {skip}") from skip
    if not lines:
        raise HsearchError(f"{path} ends before line {start}")
    whole = "\n".join(lines.values())
    text = whole[:_MOST_CHARACTERS]
    reached_the_limit = max(lines) == start + _MOST_LINES - 1
    truncated = text != whole or (reached_the_limit and end > max(lines))
    return Excerpt(path=path, start_line=start, end_line=start + text.count("\n"), text=text, truncated=truncated)
