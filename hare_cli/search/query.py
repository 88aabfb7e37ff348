"""Answers a query: retrieve, check against the files, cut, and prepare for showing."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from hare_cli.files.chunks import Chunk
from hare_cli.index.index import Index
from hare_cli.index.renewal import is_outdated
from hare_cli.index.store import Store
from hare_cli.index.terms import query_terms
from hare_cli.job import Job, Message

from . import levels, rerank
from .fresh import as_they_are_now, is_untouched
from .hits import Hit, add_context, mark_words
from .request import Request, phrases_in
from .retrieve import Candidate, Retriever
from .scope import scope_of

_DEPTH = 50
_GIBBERISH_PIECES = 0.4  # tokens for each letter; English words have under 0.25


@dataclass
class Answer:
    hits: list[Hit] = field(default_factory=list)
    behind: set[str] = field(default_factory=set)  # files that changed since they were indexed
    waiting: int = 0  # chunks with no vector yet
    chunks: int = 0
    weak: bool = False  # nothing matched well

    def to_json(self) -> Message:
        return {**vars(self), "hits": [hit.to_json() for hit in self.hits], "behind": sorted(self.behind)}


def search(index: Index, request: Request, job: Job) -> Answer:
    store = index.store
    meaning = request.meaning or request.text
    outdated = is_outdated(index.manifest)  # Its vectors are as good as gone.
    engine = index.engine(job) if request.mode != "keyword" and not outdated else None
    with index.models.urgently():
        vector = index.models.start(lambda: engine.encode_queries([meaning])[0]) if engine else None
        store.sync()
        phrases = phrases_in(request.text)
        terms = list(dict.fromkeys(term for part in (request.text, *phrases) for term in query_terms(part)))
        retriever = Retriever(
            store, scope_of(store.files, request), vector, terms if request.mode != "semantic" else [], phrases
        )
        answer = Answer(
            chunks=store.files.chunks, waiting=store.files.chunks if outdated else store.files.waiting_chunks
        )
        if request.rerank and not outdated:
            wider = max(rerank.CANDIDATES, request.limit)
            per_file = request.per_file * -(-wider // request.limit)
            _collect(store, retriever, wider, per_file, answer)
            rerank.rerank(index, meaning, answer.hits, retriever.fuse if request.mode == "hybrid" else None, job)
        else:
            _collect(store, retriever, request.limit, request.per_file, answer)
        answer.hits = _best(answer.hits, request.limit, request.per_file)

        wanted = mark_words(answer.hits, terms, store.table.stems)
        if engine and answer.hits:
            needed = levels.level(index, levels.PASSAGE_MATCH, job)
            letters = "".join(terms)
            odd = letters.isascii() and engine.count_tokens([" ".join(terms)])[0] > _GIBBERISH_PIECES * len(letters)
            gibberish = odd and not any(hit.matched for hit in answer.hits)
            answer.weak = not phrases and not any(
                levels.is_convincing(hit.candidate.cosine, needed, len(hit.matched) / max(len(wanted), 1), gibberish)
                for hit in answer.hits
            )
    if request.context:
        add_context(answer.hits, request.context, index.selection().files)
    return answer


def _best(hits: list[Hit], limit: int, per_file: int) -> list[Hit]:
    taken: Counter[str] = Counter()
    best = []
    for hit in sorted(hits, key=lambda hit: (-hit.candidate.score, hit.path, hit.chunk.line)):
        taken[hit.path] += 1
        if taken[hit.path] <= per_file:
            best.append(hit)
    return best[:limit]


def _collect(store: Store, retriever: Retriever, limit: int, per_file: int, answer: Answer) -> None:
    """Go deeper, without the files that have their fill, until there are enough hits or no more."""
    taken: Counter[int] = Counter()
    seen: set[int] = set()
    closed = set(store.files.retired)
    depth = max(_DEPTH, 2 * limit)
    while True:
        candidates, complete = retriever.candidates(depth, closed)
        # Far down the fused list, a chunk that neither list reached might deserve the place.
        candidates = [c for c in (candidates if complete else candidates[:depth]) if c.key not in seen]
        absent: set[int] = set()
        for candidate, hit in _checked(store, candidates, limit, answer, absent):
            seen.add(candidate.key)
            if hit and candidate.doc not in closed:
                answer.hits.append(hit)
                taken[candidate.doc] += 1
                if len(answer.hits) == limit:
                    return
                if taken[candidate.doc] == per_file:
                    closed.add(candidate.doc)
        if complete:
            return
        closed |= absent
        depth = depth * 3 // 2


def _checked(
    store: Store, candidates: list[Candidate], limit: int, answer: Answer, absent: set[int]
) -> Iterator[tuple[Candidate, Hit | None]]:
    """Each candidate's passage as its file has it now. The first few are usually enough, so they are read apart."""
    for part in filter(None, (candidates[: limit + 4], candidates[limit + 4 :])):
        by_doc: dict[int, dict[int, Chunk]] = defaultdict(dict)
        for key, row in store.rows(candidate.key for candidate in part).items():
            by_doc[row.doc][key] = row.chunk
        now: dict[int, Chunk | None] = {}
        for candidate in part:
            record = store.files.by_doc.get(candidate.doc)
            if record and (chunks := by_doc.pop(candidate.doc, None)):
                if is_untouched(record):
                    now |= chunks
                else:
                    found, behind = as_they_are_now(record, list(chunks.values()))
                    now.update(zip(chunks, found, strict=True))
                    if behind:
                        answer.behind.add(record.path)
                    if not os.access(record.path, os.R_OK):
                        absent.add(record.doc)
            chunk = now.get(candidate.key)
            yield candidate, Hit(record.path, chunk, candidate) if record and chunk else None
