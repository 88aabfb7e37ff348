"""Candidates from the vectors and from BM25, each with its cosines."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hare_cli.engines.protocol import Vectors, better_cosine
from hare_cli.queries.words import forms_of
from hare_cli.store.rows import NAME, Key, Row
from hare_cli.store.snapshot import Filter, Snapshot
from hare_cli.text.terms import IN_NAME, defined_terms

from .candidate import Candidate
from .exact import TextFilter
from .question import Question
from .scope import Scope

_NAME_SHARE = 0.6  # of a name's vector is added to a passage's
_UNREAD_SHARE, _UNREAD_GAIN = 0.6, 0.25  # For a file with no text, these shares of its name's cosine stand in.
_NAMED_SHARE, _FIRST_PASSAGES = 4, 3  # A name in the top quarter of a list brings in its file's first passages.
_FEW_PHRASES = 150  # If no more passages than this have a phrase, they are all candidates, and nothing is searched.
_HELPER = ThreadPoolExecutor(4, "keywords")  # BM25 runs beside the vector search.


class Retrieved(NamedTuple):
    candidates: list[Candidate]
    is_all: bool  # going deeper would find no more


class _Found(NamedTuple):
    lists: list[list[Row]]  # each best first
    is_all: bool


class Retriever:
    def __init__(
        self,
        snapshot: Snapshot,
        scope: Scope,
        question: Question,
        demands: TextFilter,
        vector: Vectors | None,
        unrelated: float,
        by_keyword: bool,
    ) -> None:
        """`unrelated` is the cosine that the engine gives unrelated texts."""
        self._unrelated = unrelated
        self._snapshot, self._scope, self._demands, self._vector = snapshot, scope, demands, vector
        self._terms = _terms_to_search(question, snapshot) if by_keyword else []

    def retrieve(self, depth: int, without: Collection[int], contexts: Collection[int]) -> Retrieved:
        """The best of both lists, outside the files `without`, and with none of these contexts."""
        files, asked = self._snapshot.files, self._scope.rows_for(depth)
        filter = self._demands.filter._replace(docs=self._scope.listed, without=without, without_contexts=contexts)
        lists, is_all = self._find(filter._replace(some=self._scope.some), asked)
        lists = [[row for row in rows if files.of(row.key.doc) and self._scope.allows(row.key.doc)] for rows in lists]
        rows = {row.key: row for own in lists for row in own}
        if firsts := self._first_passages([row for own in lists for row in own[: depth // _NAMED_SHARE]], rows):
            rows |= self._snapshot.rows(firsts, vectors=self._vector is not None, terms=True)
        candidates = [
            Candidate(record, row)
            for row in rows.values()
            if (record := files.of(row.key.doc)) and (row.key.number != NAME or not record.passages)
            if self._scope.allows_row(row)
        ]
        candidates = self._demands.sift(candidates, self._snapshot)
        if self._vector is not None:
            self._add_cosines(candidates, {key: row.vector for key, row in rows.items()}, self._vector)
        return Retrieved(candidates, is_all)

    def _first_passages(self, best: list[Row], found: Collection[Key]) -> list[Key]:
        """Of the files whose names are among the best, and that have no passage among those found."""
        docs = {row.key.doc for row in best if row.key.number == NAME} - {
            key.doc for key in found if key.number != NAME
        }
        records = filter(None, map(self._snapshot.files.of, docs))
        return [Key(record.doc, n) for record in records for n in range(min(record.passages, _FIRST_PASSAGES))]

    def _find(self, filter: Filter, asked: int) -> _Found:
        if filter.patterns:
            most = max(_FEW_PHRASES, asked)
            rows = self._snapshot.passing(filter, most, self._vector is not None)
            if len(rows) < most or (self._vector is None and not self._terms):
                return _Found([rows], len(rows) < most)
        found = self._search(filter, asked)
        # The names of a folder's thousand files can be much alike, and leave no room for passages.
        if any(
            len(rows) == asked and sum(row.key.number == NAME for row in rows) > asked * 0.6 for rows in found.lists
        ):
            found.lists.extend(self._search(filter._replace(with_names=False), asked).lists)
        return found

    def _search(self, filter: Filter, asked: int) -> _Found:
        snapshot, query = self._snapshot, self._vector
        matching = _HELPER.submit(snapshot.matching, self._terms, filter, asked)
        lists = [[] if query is None else snapshot.nearest(query, filter, asked), matching.result()]
        rows = snapshot.fetch({*lists[0], *lists[1]}, query is not None)
        return _Found([[rows[address] for address in own] for own in lists], max(map(len, lists)) < asked)

    def _add_cosines(self, candidates: list[Candidate], known: dict[Key, NDArray[Any] | None], query: Vectors) -> None:
        """From the stored vectors, since an index's distances are approximate and keyword hits have none."""
        names = {Key(c.key.doc, NAME): c.record for c in candidates if c.row.vector is not None or c.is_unencoded}
        known = known | self._snapshot.name_vectors(record for key, record in names.items() if key not in known)
        present = {key: vector for key, vector in known.items() if vector is not None}
        matrix = np.array(list(present.values()), np.float32).reshape(-1, len(query))
        vectors = dict(zip(present, matrix, strict=True))
        cosines = dict(zip(present, np.clip(matrix @ query, -1, 1).tolist(), strict=True))
        for candidate in candidates:
            cosine = cosines.get(candidate.key)
            if cosine is not None and candidate.row.lean is not None:
                cosine = better_cosine(cosine, candidate.row.lean, query)
            candidate.cosine = cosine
            name = Key(candidate.key.doc, NAME)
            if candidate.is_unencoded:  # Only its file's name says what it means.
                cosine = candidate.cosine = self._unrelated if candidate.member else cosines.get(name, self._unrelated)
            if cosine is None or name not in vectors:
                continue
            if candidate.is_a_name or candidate.is_unencoded:
                candidate.cosine = self._unrelated + _UNREAD_SHARE * (cosine - self._unrelated)
                candidate.name_gain = max(0, _UNREAD_GAIN * self._level(cosine))
            else:
                alike = self._level(float(vectors[candidate.key] @ vectors[name]))
                length = (1 + _NAME_SHARE**2 + 2 * _NAME_SHARE * max(-0.5, alike)) ** 0.5
                together = min(1, (self._level(cosine) + _NAME_SHARE * self._level(cosines[name])) / length)
                candidate.name_gain = max(0, together - self._level(cosine))

    def _level(self, cosine: float) -> float:
        return (cosine - self._unrelated) / (1 - self._unrelated)


def _terms_to_search(question: Question, snapshot: Snapshot) -> list[str]:
    vocabulary = snapshot.vocabulary
    forms = sorted(forms_of(question.words))
    defined = [term for identifier in question.identifiers for term in defined_terms(identifier)]
    return [term for term in (*forms, *(IN_NAME + form for form in forms), *defined) if vocabulary.count(term)]
