"""Searches an index."""

from functools import partial

from msgspec.structs import replace

from hare_cli.ingest.surroundings import surroundings_of
from hare_cli.search.answer import answer_to
from hare_cli.search.context import SearchContext, prepare
from hare_cli.search.remembered.preferences import Preferences
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.types import Answer, Request

from .calls import QueryCall
from .judge import judge_events
from .library import Library
from .like import example_of, picture_of
from .searching import files_being_forgotten, read_or_suspect, ready_to_search


def query(library: Library, call: QueryCall, job: Job) -> Answer:
    """Answer a query, after taking in the files that have just changed if the call asks for that.

    A hybrid query falls back to keywords if the model can't be loaded. The answer's `behind` lists the paths whose
    changes aren't indexed yet. A damaged index is marked for the next `index` to repair, and the error is raised.
    """
    store, embedder, behind = ready_to_search(library, call, job)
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
        hidden = files_being_forgotten(library, snapshot)
        with embedder.runner.urgently():
            example = None
            picture = None
            if request.like:
                picture = picture_of(request.like, snapshot, job) if request.mode != "keyword" else None
                example = example_of(
                    request.like, snapshot, embedder, request.mode != "keyword", job, picture is not None
                )

            def prepare_one(
                request: Request, preferences: Preferences | None = None, among_the_best: bool = False
            ) -> SearchContext:
                return prepare(
                    snapshot,
                    embedder,
                    request,
                    job,
                    partial(surroundings_of, store),
                    meaning=call.meaning if request.text == call.request.text else None,
                    example=example,
                    hidden_files=hidden,
                    log_cache=store.logs,
                    judge_events=partial(judge_events, embedder, request.rerank, job),
                    preferences=preferences,
                    among_the_best=among_the_best,
                )

            answer = answer_to(request, snapshot, store.logs, prepare_one, picture)
        return replace(answer, behind=tuple(sorted({*answer.behind, *behind})))

    return read_or_suspect(store, work)
