"""Searches an index, and reads lines of one of its files."""

from functools import partial

from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.files.identity import stamp_of
from hare_cli.files.paths import is_under
from hare_cli.files.skip import Skip
from hare_cli.files.walk import survey
from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.search.context import prepare
from hare_cli.search.query import Search
from hare_cli.store import upkeep
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.table import Damaged
from hare_cli.system.job import Job
from hare_cli.text.source import TOP, access_to, read_lines
from hare_cli.types import Answer, Excerpt

from .calls import QueryCall, ReadCall
from .forget import being_forgotten
from .fresh import catch_up_briefly
from .judge import judge_events
from .library import Library
from .like import example_of

_MOST_LINES = 500  # in one excerpt
_MOST_CHARACTERS = 100_000


def query(library: Library, call: QueryCall, job: Job) -> Answer:
    """Answer a query, after taking in the files that have just changed if the call asks for that.

    A hybrid query falls back to keywords if the model can't be loaded. The answer's `behind` lists the paths whose
    changes aren't indexed yet. A damaged index is marked for the next `index` to repair, and the error is raised.
    """
    store = library.find(call.choice, job)
    for path in call.request.paths:
        if not store.selection().covers(path):
            raise HsearchError(f"{path} is not indexed: run `hsearch index` on it first")
    embedder = library.embedder(store, call.choice, job)
    behind = catch_up_briefly(library, store, embedder, call, job) if call.fresh else []
    request = call.request
    if request.mode == "hybrid" and not embedder.has_model():
        request = replace(request, mode="keyword", rerank=False)
    if request.rerank is None and not library.settings.close_reading:
        request = replace(request, rerank=False)

    def work(snapshot: Snapshot) -> Answer:
        """Search one version of the index, but not the files that are being erased, and return the answer.

        `request.like` names a file to find the like of. The answer's `behind` gains the paths that there was no time to
        index before the query.
        """
        hidden = [record.doc for record in snapshot.files.under(being_forgotten(library.home))]
        with embedder.runner.urgently():
            example = None
            if request.like:
                example = example_of(request.like, snapshot, embedder, request.mode != "keyword", job)
            context = prepare(
                snapshot,
                embedder,
                request,
                job,
                partial(surroundings_of, store),
                meaning=call.meaning,
                example=example,
                hidden_files=hidden,
                log_cache=store.logs,
                judge_events=partial(judge_events, embedder, request.rerank, job),
            )
            answer = Search(context).answer()
        return replace(answer, behind=tuple(sorted({*answer.behind, *behind})))

    try:
        return store.read(work)
    except Damaged:
        upkeep.suspect(store)
        raise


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
