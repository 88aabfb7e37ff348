"""Candidates from the vectors and from BM25, each with both scores."""

from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

import numpy as np

from hare_cli.engines.protocol import Vectors
from hare_cli.store.snapshot import Filter, Snapshot
from hare_cli.text.words import Term, phrase_pattern

from .rank import Candidate, Ranker
from .scope import Scope

_KEYWORD_DEPTH = 10  # BM25 scores come cheap, so many are fetched, to have one for most semantic candidates.
_HELPER = ThreadPoolExecutor(4, "keywords")  # BM25 runs while the query is encoded.


class Retrieved(NamedTuple):
    candidates: list[Candidate]  # best first
    is_all: bool  # going deeper would find no more


class Retriever:
    def __init__(
        self,
        snapshot: Snapshot,
        scope: Scope,
        ranker: Ranker,
        vector: Future[Vectors] | None,
        terms: Sequence[Term],
        phrases: Sequence[str],
    ) -> None:
        """With no vector this is keyword search, and with no terms, semantic search."""
        self._snapshot, self._scope, self._ranker, self._vector, self._terms = snapshot, scope, ranker, vector, terms
        self._patterns = [phrase_pattern(phrase) for phrase in phrases]

    def retrieve(self, depth: int, without: Collection[int]) -> Retrieved:
        """The best of both lists, outside the files `without`."""
        filter, asked = Filter(self._scope.listed, without, self._patterns), self._scope.rows_for(depth)
        if self._patterns and self._vector is None and not self._terms:  # a phrase of punctuation
            keys = self._snapshot.passing(filter, asked)
            found = Retrieved([Candidate(key) for key in keys], len(keys) < asked)
        else:
            found = self._fetch(filter, asked)
        files, scope = self._snapshot.files, self._scope
        allowed = [c for c in found.candidates if files.of(c.key.doc) and scope.allows(c.key.doc)]
        return Retrieved(self._ranker.rank(allowed), found.is_all)

    def _fetch(self, filter: Filter, asked: int) -> Retrieved:
        snapshot, vector, terms = self._snapshot, self._vector, self._terms
        matching = _HELPER.submit(snapshot.matching, terms, filter, asked * _KEYWORD_DEPTH) if terms else None
        near = snapshot.nearest(vector.result(), filter, asked) if vector else []
        bm25 = matching.result() if matching else {}
        candidates = []
        for address, (key, stored) in snapshot.fetch({*near, *islice(bm25, asked)}, vector is not None).items():
            # From the stored vector, since an index's distances are approximate and keyword hits have none.
            cosine = float(stored.astype(np.float32) @ vector.result()) if vector and stored is not None else None
            candidates.append(Candidate(key, cosine and max(-1, min(cosine, 1)), bm25.get(address, 0.0)))
        return Retrieved(candidates, max(len(near), len(bm25)) < asked)
