"""Candidates from the vectors and from BM25, each with both scores."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pyarrow as pa

from hare_cli.engines.protocol import Vectors
from hare_cli.index.rows import NUMBER_BITS, among, matching, vectors_in
from hare_cli.index.store import Store

from .scope import Scope

SEMANTIC_WEIGHT = 0.6
_KEYWORD_DEPTH = 10  # BM25 scores come cheap, so many are fetched, to have one for most semantic candidates.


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
        self, store: Store, scope: Scope, vector: Vectors | None, terms: Sequence[str], phrases: Sequence[str]
    ) -> None:
        """With no vector this is keyword search, and with no terms, semantic search."""
        self._store, self._scope, self._vector, self._terms = store, scope, vector, terms
        self._phrases = [matching(phrase) for phrase in phrases]
        self.best_keyword = 0.0

    def candidates(self, depth: int, without: Collection[int]) -> tuple[list[Candidate], bool]:
        """The best of both lists outside the files `without`, best first, and whether there are no more."""
        table, scope, asked = self._store.table, self._scope, self._scope.rows_for(depth)
        left_out = [f"NOT {among('doc', without)}"] if without else []
        where = " AND ".join(part for part in (scope.where, *left_out, *self._phrases) if part)
        keys: list[int] = []
        bm25: dict[int, float] = {}
        complete = True
        if self._terms:
            found = table.matches(self._terms, where, ["key"], asked + depth * _KEYWORD_DEPTH)
            bm25 = dict(zip(found["key"].to_pylist(), found["_score"].to_pylist(), strict=True))
            allowed = self._allowed(found)
            keys, complete = allowed[:depth], len(allowed) <= depth and len(found) < asked + depth * _KEYWORD_DEPTH
            self.best_keyword = max([self.best_keyword, *(bm25[key] for key in keys)])
        if self._vector is not None:
            found = table.nearest(self._vector, where, ["key"], asked)
            keys, complete = [*keys, *self._allowed(found)], complete and len(found) < asked
        elif self._phrases and not self._terms:  # a phrase of punctuation
            found = table.select(where, ["key"], asked)
            keys, complete = self._allowed(found), len(found) < asked
        candidates = {key: Candidate(key, keyword=bm25.get(key, 0.0)) for key in keys}
        self._score(candidates)
        return sorted(candidates.values(), key=lambda candidate: (-candidate.score, candidate.key)), complete

    def fuse(self, semantic: float, keyword: float) -> float:
        if not self._terms:
            return semantic
        return SEMANTIC_WEIGHT * semantic + (1 - SEMANTIC_WEIGHT) * keyword / (self.best_keyword or 1)

    def _allowed(self, found: pa.Table) -> list[int]:
        docs, allows = self._store.files.by_doc, self._scope.allows
        return [key for key in found["key"].to_pylist() if (doc := key >> NUMBER_BITS) in docs and allows(doc)]

    def _score(self, candidates: dict[int, Candidate]) -> None:
        if self._vector is None:
            for candidate in candidates.values():
                candidate.score = candidate.keyword
            return
        # From the stored vectors, since an index's distances are approximate and keyword hits have none.
        stored = self._store.table.select(among("key", candidates), ["key", "vector"])
        for key, vector in zip(stored["key"].to_pylist(), vectors_in(stored), strict=True):
            if vector is not None:
                candidates[key].cosine = float(np.clip(vector.astype(np.float32) @ self._vector, -1, 1))
        # A keyword hit whose vector waits is taken to be as close as the others that have the words.
        known = [c.cosine for c in candidates.values() if c.cosine is not None and c.keyword]
        typical = fmean(known) if known else max((c.cosine or 0.0 for c in candidates.values()), default=0.0)
        for candidate in candidates.values():
            candidate.score = self.fuse(typical if candidate.cosine is None else candidate.cosine, candidate.keyword)
