"""Answers a query by one search, or by several whose hits are then merged.

Each alternative of an OR is a search. A query that says who sent a thing, its kind or its time is searched twice: as
it was typed, so that no hit is hidden, and by its topic alone among the items that fit best.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Protocol

from msgspec.structs import replace

from hare_cli.engines.protocol import Vectors
from hare_cli.store.logs.cache import LogCache
from hare_cli.store.snapshot import Snapshot
from hare_cli.types import Answer, Request
from hare_cli.words.analysis import spans_of

from .candidate import Candidate, Document, best_first
from .context import SearchContext
from .filters import alternatives_in
from .hits import hits_of
from .pictures.seen import with_pictures
from .query import Found, Search
from .rank import SortByDate
from .remembered.preferences import Preferences, preferences_in
from .variety import KeepBest


class Prepare(Protocol):
    def __call__(
        self, request: Request, preferences: Preferences | None = None, among_the_best: bool = False
    ) -> SearchContext: ...


def answer_to(
    request: Request, snapshot: Snapshot, log_cache: LogCache, prepare: Prepare, picture: Vectors | None = None
) -> Answer:
    """Run a request's searches, and return their hits with what the user should know about them.

    `picture` is the vector of what the request's example shows, if that is a picture.
    """
    results = [Search(context).run() for context in _contexts_of(request, snapshot, log_cache, prepare)]
    found = results[0] if len(results) == 1 else _merged(results)
    contexts = [result.context for result in results]
    found = with_pictures(found, contexts, picture)
    questions = [context.question for context in contexts]
    corrections = chain(*(question.corrections for question in questions))
    if found.candidates and found.candidates[0].is_seen:  # A picture needs no file to have the word.
        corrections = chain()
    understood = [context.preferences.understood for context in contexts if context.preferences]
    return Answer(
        hits=hits_of(found.candidates, found.context),
        behind=tuple(sorted(found.behind)),
        waiting=snapshot.files.waiting_passages,
        chunks=snapshot.files.passages,
        weak=bool(found.candidates) and all(candidate.is_weak for candidate in found.candidates),
        corrections=tuple(dict.fromkeys(corrections)),
        left_out=tuple(dict.fromkeys(chain(*(question.left_out for question in questions)))),
        unknown=tuple(dict.fromkeys(chain(*(context.scope.unknown for context in contexts)))),
        understood=tuple(dict.fromkeys(chain(*understood))),
        more=found.more,
    )


def _contexts_of(request: Request, snapshot: Snapshot, cache: LogCache, prepare: Prepare) -> Iterator[SearchContext]:
    for alternative in alternatives_in(request, snapshot.files):
        # A semantic search goes by the model alone.
        preferences = None if request.mode == "semantic" else preferences_in(alternative, snapshot, cache.formats)
        yield prepare(alternative, preferences)
        if preferences:
            is_typing = request.typing and alternative.text.endswith(preferences.topic[-2:])
            yield prepare(replace(request, text=preferences.topic, typing=is_typing), preferences, among_the_best=True)


def _merged(results: Sequence[Found]) -> Found:
    """Keep the best of several searches' candidates, and count those that are left out."""
    context = next((result.context for result in results if result.context.preferences), results[0].context)
    answering: Counter[Document] = Counter()  # The most passages of each that any one search has found to answer.
    in_all = 0
    for result in results:
        _put_on_the_first_scale(result.candidates)
        answering |= _answering_in(result.candidates)
        in_all = max(in_all, _count_answering(result.candidates) + result.more)

    distinct = _without_repeats(chain(*(result.candidates for result in results)))
    best = KeepBest(context).run(distinct)

    untold = answering - _answering_in(best)
    for candidate in reversed(best):
        if not candidate.is_weak:
            candidate.more += untold.pop(candidate.document, 0)
    more = max(in_all, _count_answering(distinct)) - _count_answering(best)
    behind = frozenset(chain(*(result.behind for result in results)))
    return Found(context, list(SortByDate(context).run(best)), behind, max(0, more))


def _without_repeats(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return each passage once, best first. One that several searches found keeps its highest score and all matches."""
    distinct: dict[tuple[Document, int, str], Candidate] = {}
    for candidate in sorted(candidates, key=best_first):
        # One search may have narrowed a chat's passage to some of its messages.
        passage = candidate.row.passage if candidate.passage.is_in_a_chat else candidate.passage
        kept = distinct.setdefault((candidate.document, passage.line, passage.text), candidate)
        kept.more = 0
        kept.is_weak = kept.is_weak and candidate.is_weak
        if candidate.exact and candidate is not kept and candidate.passage.text == kept.passage.text:
            kept.exact = tuple(sorted({*kept.exact, *candidate.exact}))
            kept.marks = spans_of([*kept.marks, *candidate.exact])
    return list(distinct.values())


def _put_on_the_first_scale(candidates: Sequence[Candidate]) -> None:
    """Shift one search's scores back to the scale of the first ranking, since only some searches are read closely."""
    if candidates:
        shift = max(each.points.unread_total for each in candidates) - max(each.score for each in candidates)
        for candidate in candidates:
            candidate.points.add("scale", shift)


def _answering_in(candidates: Sequence[Candidate]) -> Counter[Document]:
    """Count for each file or member the passages that answer, whether they are among these or were kept out."""
    counts: Counter[Document] = Counter()
    for candidate in candidates:
        if not candidate.is_weak:
            counts[candidate.document] += 1 + candidate.more
    return counts


def _count_answering(candidates: Sequence[Candidate]) -> int:
    return len([candidate for candidate in candidates if not candidate.is_weak])
