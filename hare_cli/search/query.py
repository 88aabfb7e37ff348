"""Answers a query: retrieve, check against the files, cut, and prepare for showing."""

from collections import Counter
from collections.abc import Collection, Sequence

from hare_cli.engines.runner import Embedder
from hare_cli.job import Job
from hare_cli.queries import phrases_in
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.words import Term, query_terms
from hare_cli.types import Answer, Request

from . import rerank
from .check import MOST_MISSES, Checker
from .highlight import Passage, hits_of, mark_terms
from .rank import Ranker, is_convincing
from .retrieve import Retriever
from .scope import scope_of

_DEPTH = 50
_GIBBERISH_PIECES = 0.4  # tokens for each letter; English words have under 0.25


def search(
    snapshot: Snapshot,
    embedder: Embedder,
    request: Request,
    job: Job,
    meaning: str | None = None,
    hidden: Collection[int] = (),
    has_vectors: bool = True,
) -> Answer:
    """`meaning` is embedded in place of the query. The files `hidden` give no hits."""
    files, meaning, phrases = snapshot.files, meaning or request.text, phrases_in(request.text)
    engine = embedder.engine if request.mode != "keyword" and has_vectors else None
    with embedder.runner.urgently():
        vector = embedder.runner.start(lambda: engine.encode_queries([meaning])[0]) if engine else None
        terms = list({term.text: term for part in (request.text, *phrases) for term in query_terms(part)}.values())
        searched = terms if request.mode != "semantic" else []
        ranker, checker = Ranker(embedder.calibration, len(searched), engine is not None), Checker(snapshot, job)
        retriever = Retriever(snapshot, scope_of(files, request), ranker, vector, searched, phrases)
        closed = {*hidden, *(record.doc for record in files.retired())}
        if request.rerank and has_vectors:
            wider = max(rerank.CANDIDATES, request.limit)
            passages = _collect(retriever, checker, closed, wider, request.per_file * -(-wider // request.limit), job)
            rerank.rerank(snapshot, embedder, meaning, passages, ranker if request.mode == "hybrid" else None, job)
        else:
            passages = _collect(retriever, checker, closed, request.limit, request.per_file, job)
        passages = _best(passages, request.limit, request.per_file)
        for passage in passages:
            mark_terms(passage, frozenset(term.text for term in terms))
        weak = bool(engine and passages and not phrases) and _is_weak(passages, terms, embedder)
    return Answer(
        hits=hits_of(passages, request.context),
        behind=tuple(sorted(checker.behind)),
        waiting=files.waiting_chunks if has_vectors else files.chunks,
        chunks=files.chunks,
        weak=weak,
    )


def _collect(
    retriever: Retriever, checker: Checker, closed: set[int], limit: int, per_file: int, job: Job
) -> list[Passage]:
    """Go deeper, without the files that have their fill, until there are enough passages or no more."""
    passages, taken, seen = list[Passage](), Counter[int](), set[Key]()
    depth = max(_DEPTH, 2 * limit)
    while True:
        job.check()
        candidates, is_all = retriever.retrieve(depth, closed | checker.given_up)
        # Far down the fused list, a chunk that neither list reached might deserve the place.
        candidates = [c for c in (candidates if is_all else candidates[:depth]) if c.key not in seen]
        # The first few are usually enough, so they are read apart.
        for part in filter(None, (candidates[: limit + 4], candidates[limit + 4 :])):
            for candidate, passage in checker.check(part):
                seen.add(candidate.key)
                if passage and (doc := candidate.key.doc) not in closed:
                    passages.append(passage)
                    taken[doc] += 1
                    if len(passages) == limit:
                        return passages
                    if taken[doc] == per_file:
                        closed.add(doc)
        if is_all:
            return passages
        depth = depth * 3 // 2 + MOST_MISSES * bool(checker.behind)  # Each round reads a changed file again.


def _best(passages: list[Passage], limit: int, per_file: int) -> list[Passage]:
    taken: Counter[str] = Counter()
    best = []
    for passage in sorted(passages, key=lambda p: (-p.candidate.score, p.record.path, p.chunk.line)):
        taken[passage.record.path] += 1
        if taken[passage.record.path] <= per_file:
            best.append(passage)
    return best[:limit]


def _is_weak(passages: Sequence[Passage], terms: Sequence[Term], embedder: Embedder) -> bool:
    words = [term.unstemmed for term in terms]
    letters, pieces = "".join(words), embedder.engine.count_tokens([" ".join(words)])[0]
    gibberish = letters.isascii() and pieces > _GIBBERISH_PIECES * len(letters) and not any(p.found for p in passages)
    needed = embedder.cosine_at(embedder.calibration.passage_match)
    return not any(
        is_convincing(p.candidate.cosine, needed, len({term.text for term in p.found}) / max(len(terms), 1), gibberish)
        for p in passages
    )
