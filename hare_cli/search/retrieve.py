"""Gets candidates from the whole vectors, the windows and BM25, each with its cosines."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from hare_cli.engines.protocol import WHOLE, Vectors, VectorSet
from hare_cli.engines.windows import codes_of, mean_of
from hare_cli.queries.words import forms_of
from hare_cli.store.rows import NAME, TO_RANK, TO_RANK_BY_WORDS, Key, Row
from hare_cli.store.snapshot import Address, Filter, Snapshot
from hare_cli.text.terms import IN_NAME, defined_terms

from .candidate import Candidate
from .context import SearchContext
from .maxsim import closest_vectors
from .question import Question

_NAME_SHARE = 0.6  # This much of a name's vector is added to a passage's.
_UNREAD_SHARE = 0.6  # For a file with no text, this share of its name's level stands in for `meaning`.
_UNREAD_GAIN = 0.25  # And this share stands in for `name_meaning`.
_TOP_PART = 4  # A name in the top quarter of a list brings in its file's first passages.
_FIRST_PASSAGES = 3
_CROWDED = 0.6  # A list with more than this share of names is searched again without them.
_FEW_PHRASES = 150  # If no more passages than this have a phrase, they are all candidates, and nothing is searched.
# Windows have no index. Among more passages than this, only those of the nearest by their whole vectors are compared.
_MOST_SCANNED_FOR_WINDOWS = 15_000
_NEAREST_FOR_WINDOWS = 200  # On two folders of real notes, even 100 found as many right passages as all did.
_SEARCH_THREADS = ThreadPoolExecutor(6, "search")  # BM25 and the search of windows run beside that of whole vectors.


class Retrieved(NamedTuple):
    candidates: list[Candidate]
    is_all: bool  # going deeper would find no more


class _RowLists(NamedTuple):
    lists: list[list[Row]]  # each best first
    is_all: bool


class Retriever:
    def __init__(self, context: SearchContext) -> None:
        """Choose the columns that ranking needs, and the terms for BM25, of which semantic mode has none."""
        self._context = context
        self._snapshot = context.snapshot
        self._columns = TO_RANK_BY_WORDS if context.vector is None else TO_RANK
        self._terms = _terms_to_search(context.question, context.snapshot) if context.uses_words else []

    def retrieve(self, depth: int, without_files: frozenset[int], without_contexts: Collection[int]) -> Retrieved:
        """Give the best `depth` rows by meaning and by BM25 as candidates, in no order, and whether that is all.

        A file that is found only by its name brings in its first passages. The query's filters, phrases and exclusions
        all apply. `without_files` has the numbers of files to leave out, and `without_contexts` the digests of log
        passages that would only repeat a hit.
        """
        context = self._context
        row_filter = context.text_filter.filter._replace(
            docs=context.scope.listed,
            some=context.scope.listed_members,
            without=context.hidden_files | without_files,
            without_contexts=without_contexts,
        )
        lists, is_all = self._find(row_filter, context.scope.rows_for(depth))
        lists = [[row for row in rows if self._is_in_scope(row)] for rows in lists]
        found = {row.key: row for rows in lists for row in rows}
        first_passages = self._first_passages([row for rows in lists for row in rows[: depth // _TOP_PART]], found)
        if first_passages:
            found |= self._snapshot.rows(first_passages, self._columns)

        candidates = context.text_filter.sift(self._candidates_of(found.values()), self._snapshot)
        if context.vector is not None:
            self._add_cosines(candidates, {key: row.vectors for key, row in found.items()}, context.vector)
        return Retrieved(
            [candidate for candidate in candidates if candidate.key not in context.hidden_passages], is_all
        )

    def _is_in_scope(self, row: Row) -> bool:
        return self._snapshot.files.of(row.key.doc) is not None and self._context.scope.allows(row.key.doc)

    def _candidates_of(self, rows: Collection[Row]) -> list[Candidate]:
        """Turn the rows that are in scope into candidates. A name becomes one only if its file has no passages."""
        candidates = []
        for row in rows:
            record = self._snapshot.files.of(row.key.doc)
            if record and (row.key.number != NAME or not record.passages) and self._context.scope.allows_row(row):
                candidates.append(Candidate(record, row, row.passage))
        return candidates

    def _first_passages(self, best: list[Row], found: Collection[Key]) -> list[Key]:
        """Give the first passages of files whose names are among the best, and of which no passage was found."""
        named = {row.key.doc for row in best if row.key.number == NAME}
        with_passages = {key.doc for key in found if key.number != NAME}
        records = filter(None, map(self._snapshot.files.of, named - with_passages))
        return [Key(record.doc, n) for record in records for n in range(min(record.passages, _FIRST_PASSAGES))]

    def _find(self, row_filter: Filter, limit: int) -> _RowLists:
        """Take every row that has the query's phrases if they are few, and otherwise search.

        Return ranked lists of rows, and whether a higher `limit` would find no more. If rows that are files' names
        crowd a list, add the lists of a second search without them.
        """
        if row_filter.patterns:
            most = max(_FEW_PHRASES, limit)
            rows = self._snapshot.passing(row_filter, most, self._columns)
            can_search = self._context.vector is not None or self._terms
            if len(rows) < most or not can_search:
                return _RowLists([rows], is_all=len(rows) < most)
        found = self._search(row_filter, limit)
        if any(_is_crowded_with_names(rows, limit) for rows in found.lists):
            found.lists.extend(self._search(row_filter._replace(with_names=False), limit).lists)
        return found

    def _search(self, row_filter: Filter, limit: int) -> _RowLists:
        """Search by whole vectors, by BM25 and by windows at once, and return the three lists of rows, each best first.

        The result `is_all` if no search reached the `limit`.
        """
        snapshot = self._snapshot
        keyword_search = _SEARCH_THREADS.submit(snapshot.matching, self._terms, row_filter, limit)
        by_wholes, by_windows = self._nearest(row_filter, limit)
        found = [by_wholes, keyword_search.result(), by_windows]
        rows = snapshot.fetch({address for addresses in found for address in addresses}, self._columns)
        lists = [[rows[address] for address in addresses] for addresses in found]
        return _RowLists(lists, is_all=max(map(len, found)) < limit)

    def _nearest(self, row_filter: Filter, limit: int) -> tuple[list[Address], list[Address]]:
        """Return the nearest rows by their whole vectors, and the nearest by their windows."""
        context = self._context
        snapshot = self._snapshot
        if context.vector is None:
            return [], []
        if context.tokens is None:
            return snapshot.nearest(context.vector, row_filter, limit), []
        [code] = codes_of(mean_of(context.tokens.vectors), context.embedder.engine.width)
        share = 1.0 if row_filter.docs is None else context.scope.share
        if share * snapshot.files.passages > _MOST_SCANNED_FOR_WINDOWS:
            nearest = snapshot.nearest(context.vector, row_filter, max(limit, _NEAREST_FOR_WINDOWS))
            return nearest[:limit], snapshot.nearest_windows_among(code, nearest, limit)
        window_search = _SEARCH_THREADS.submit(snapshot.nearest_windows, code, row_filter, limit)
        return snapshot.nearest(context.vector, row_filter, limit), window_search.result()

    def _add_cosines(self, candidates: list[Candidate], known: dict[Key, VectorSet], query: Vectors) -> None:
        """Set each candidate's cosine with the query, and its `name_gain`, which is how much its file's name adds.

        Both come from the stored vectors, since the vector index's own distances are approximate, and keyword hits have
        none. `known` has the vectors that were fetched already. A candidate with no text, or only generated text, goes
        by its file's name, and one that isn't encoded yet gets no cosine.
        """
        names = {
            Key(candidate.key.doc, NAME): candidate.record
            for candidate in candidates
            if candidate.row.vectors or candidate.is_unencoded
        }
        known = known | self._snapshot.name_vectors(record for key, record in names.items() if key not in known)
        closest = closest_vectors(known, WHOLE, query)
        for candidate in candidates:
            passage = closest.get(candidate.key)
            name = closest.get(Key(candidate.key.doc, NAME))
            if candidate.is_a_name or candidate.is_unencoded:
                self._go_by_name(candidate, name.cosine if name else None)
            elif passage:
                candidate.cosine = passage.cosine
                if name:
                    between = float(passage.vector @ name.vector)
                    candidate.name_gain = self._name_gain(passage.cosine, name.cosine, between)

    def _go_by_name(self, candidate: Candidate, name_cosine: float | None) -> None:
        """Let the file's name say what a candidate means, for one that has no text or only generated text.

        It gets only a share of the name's closeness to the query. Generated text (`is_unencoded`) counts as unrelated
        if it is in an archive or the name has no vector. A file with no text gets no cosine until its name has
        one.
        """
        unrelated = self._context.unrelated
        if candidate.is_unencoded and (candidate.member or name_cosine is None):
            candidate.cosine = unrelated  # An archive's name says nothing about one of its members.
        elif name_cosine is not None:
            candidate.cosine = unrelated + _UNREAD_SHARE * (name_cosine - unrelated)
            candidate.name_gain = max(0, _UNREAD_GAIN * self._context.level(name_cosine))

    def _name_gain(self, passage_cosine: float, name_cosine: float, cosine_between: float) -> float:
        """Give how much closer to the query a passage's vector comes when some of its name's is added to it.

        The arguments are the two vectors' cosines with the query, and with each other. `level` rescales a cosine so
        that unrelated texts get 0. The gain is never negative.
        """
        level = self._context.level
        length_of_sum = (1 + _NAME_SHARE**2 + 2 * _NAME_SHARE * max(-0.5, level(cosine_between))) ** 0.5
        together = min(1, (level(passage_cosine) + _NAME_SHARE * level(name_cosine)) / length_of_sum)
        return max(0, together - level(passage_cosine))


def _is_crowded_with_names(rows: list[Row], limit: int) -> bool:
    """Say whether names left no room for passages, as the like names of a folder's thousand files can."""
    names = [row for row in rows if row.key.number == NAME]
    return len(rows) == limit and len(names) > limit * _CROWDED


def _terms_to_search(question: Question, snapshot: Snapshot) -> list[str]:
    """Give those of the query's terms that the index has, in texts, in names or as definitions."""
    forms = sorted(forms_of(question.words))
    in_names = [IN_NAME + form for form in forms]
    defined = [term for identifier in question.identifiers for term in defined_terms(identifier)]
    return [term for term in (*forms, *in_names, *defined) if snapshot.vocabulary.count(term)]
