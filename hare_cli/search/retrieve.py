"""Candidates from the vectors and from BM25, each with both scores."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import numpy as np

from hare_cli.engines.protocol import Vectors
from hare_cli.index.rows import NUMBER_BITS, among, holding, vectors_in
from hare_cli.index.store import Store

from .scope import Scope

SEMANTIC_WEIGHT = 0.6  # for a short query
_SHORT_QUERY = 10  # terms
_FILE_SHARE = 0.2  # of a passage's score is that of the best one in its file
_KEYWORD_DEPTH = 10  # BM25 scores come cheap, so many are fetched, to have one for most semantic candidates.
_TRIES = 5
_HELPER = ThreadPoolExecutor(4, "keywords")  # BM25 runs while the query is encoded.


@dataclass
class Candidate:
    key: int
    cosine: float | None = None  # None in keyword mode, and while its vector waits
    keyword: float = 0.0  # BM25
    score: float = 0.0

    @property
    def doc(self) -> int:
        return self.key >> NUMBER_BITS


class Retriever:
    def __init__(
        self, store: Store, scope: Scope, vector: Future[Vectors] | None, terms: Sequence[str], phrases: Sequence[str]
    ) -> None:
        """With no vector this is keyword search, and with no terms, semantic search."""
        self._store, self._scope, self._vector, self._terms = store, scope, vector, terms
        self._phrases = [holding(phrase) for phrase in phrases]
        self.best_keyword = 0.0

    def candidates(self, depth: int, without: Collection[int]) -> tuple[list[Candidate], bool]:
        """The best of both lists outside the files `without`, best first, and whether there are no more."""
        left_out = [f"NOT {among('doc', without)}"] if without else []
        where = " AND ".join(part for part in (self._scope.where, *left_out, *self._phrases) if part)
        asked = self._scope.rows_for(depth)
        if self._phrases and self._vector is None and not self._terms:  # a phrase of punctuation
            keys = self._store.table.select(where, ["key"], asked)["key"].to_pylist()
            return [candidate for candidate in map(Candidate, keys) if self._allows(candidate)], len(keys) < asked
        for _ in range(_TRIES):
            candidates, complete, whole = self._fetch(where, asked)
            if whole:
                break
        self._score(candidates := list(filter(self._allows, candidates)))
        return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.key)), complete

    def _fetch(self, where: str, asked: int) -> tuple[list[Candidate], bool, bool]:
        """Also says whether the lists ran out, and whether every row was still there, with no commit moving it."""
        table, vector = self._store.table, self._vector
        matching = _HELPER.submit(table.matches, self._terms, where, asked * _KEYWORD_DEPTH) if self._terms else None
        near = table.nearest(vector.result(), where, asked) if vector else []
        bm25 = matching.result() if matching else {}
        addresses = {*near, *islice(bm25, asked)}
        if not addresses:
            return [], True, True
        found = table.take(addresses, ["key", "vector"] if vector else ["key"])
        candidates = []
        for address, key, stored in zip(
            found["_rowid"].to_pylist(), found["key"].to_pylist(), vectors_in(found), strict=True
        ):
            # From the stored vector, since an index's distances are approximate and keyword hits have none.
            cosine = float(stored.astype(np.float32) @ vector.result()) if vector and stored is not None else None
            candidates.append(Candidate(key, cosine and max(-1, min(cosine, 1)), bm25.get(address, 0.0)))
        return candidates, max(len(near), len(bm25)) < asked, len(found) == len(addresses)

    def fuse(self, semantic: float, keyword: float) -> float:
        if not self._terms:
            return semantic
        # The more words a query has, the more surely they name its passage, and the less one vector can hold them.
        odds = (1 - SEMANTIC_WEIGHT) / SEMANTIC_WEIGHT * max(1, len(self._terms) / _SHORT_QUERY)
        return (semantic + odds * keyword / (self.best_keyword or 1)) / (1 + odds)

    def _allows(self, candidate: Candidate) -> bool:
        return candidate.doc in self._store.files.by_doc and self._scope.allows(candidate.doc)

    def _score(self, candidates: list[Candidate]) -> None:
        self.best_keyword = max([self.best_keyword, *(candidate.keyword for candidate in candidates)])
        if self._vector is None:
            for candidate in candidates:
                candidate.score = candidate.keyword
            return
        # A keyword hit whose vector waits is taken to be as close as the others that have the words.
        known = [c.cosine for c in candidates if c.cosine is not None and c.keyword]
        typical = fmean(known) if known else max((c.cosine or 0.0 for c in candidates), default=0.0)
        for candidate in candidates:
            candidate.score = self.fuse(typical if candidate.cosine is None else candidate.cosine, candidate.keyword)
        if self._terms:
            lean_on_files(candidates)


def lean_on_files(candidates: Sequence[Candidate]) -> None:
    """A passage is likelier to be wanted if its file holds a better one. The order of files stays as it is."""
    best: dict[int, float] = {}
    for candidate in candidates:
        best[candidate.doc] = max(candidate.score, best.get(candidate.doc, candidate.score))
    for candidate in candidates:
        candidate.score += _FILE_SHARE * (best[candidate.doc] - candidate.score)
