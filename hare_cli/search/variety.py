"""The stages that keep one file from filling the answer."""

from collections import Counter
from collections.abc import Iterable, Iterator

from .candidate import Candidate, Document, best_first
from .context import SearchContext
from .stage import SearchStage, StageFindings

_RERANKED_PER_FILE = 8  # Reranking may prefer another passage of a file, so it gets this many to choose from.
_MOST_DROPPED = 300  # candidates of one file, after which the rest of it is taken to be more of the same


class KeepVaried(SearchStage):
    """Drops a candidate whose file has its quota."""

    def __init__(self, context: SearchContext) -> None:
        """Start counting the candidates that are kept and dropped."""
        super().__init__(context)
        self._kept: Counter[Document] = Counter()  # by file, or by member of an archive or a mailbox
        self._first_kept: dict[Document, Candidate] = {}  # It counts the others that were over the quota.
        self._over_quota: Counter[int] = Counter()  # by file, the candidates dropped for exceeding the quota
        self._spent_files: set[int] = set()  # files from which no more candidates are taken
        self._full_files: set[int] = set()  # files whose only quota is full, and which need not be retrieved again

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        """Yield the candidates that are within their file's quota.

        Each member of an archive or a mailbox has its own quota, unless a file is to have one hit. A file gives no
        more once its only quota is full, or too many of its candidates have been dropped.
        """
        per_file = self.context.request.per_file
        for candidate in candidates:
            doc = candidate.record.doc
            if doc in self._spent_files:
                continue
            holder = _quota_holder(candidate, per_file)
            is_for_reranking = self._kept.total() < self.context.reranked
            quota = max(per_file, _RERANKED_PER_FILE) if is_for_reranking else per_file
            if doc in self._full_files or self._kept[holder] >= quota:
                # The store can't leave out one member, so a long one ends its whole archive's turn.
                self._count_dropped(doc)
                if not candidate.is_weak:
                    self._first_kept[holder].more += 1
            else:
                self._kept[holder] += 1
                self._first_kept.setdefault(holder, candidate)
                candidate.is_spare = self._kept[holder] > per_file
                has_one_quota = per_file == 1 or not candidate.record.tally.members
                if has_one_quota and self._kept[holder] == quota:
                    self._full_files.add(doc)
                yield candidate

    def findings(self) -> StageFindings:
        return StageFindings(frozenset(self._spent_files | self._full_files))

    def _count_dropped(self, doc: int) -> None:
        """Count one more dropped candidate of a file, and stop taking from that file once there are too many."""
        self._over_quota[doc] += 1
        if self._over_quota[doc] >= _MOST_DROPPED:
            self._spent_files.add(doc)


class KeepBest(SearchStage):
    """Sorts the candidates of all rounds together, and keeps as many as were asked for, in all and from each file."""

    _kept_out = 0

    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Return the best candidates in order, up to the request's limits for each file and for the whole answer."""
        request = self.context.request
        kept: Counter[Document] = Counter()
        more: Counter[Document] = Counter()  # the passages that answer, and are not shown
        best: list[Candidate] = []
        for candidate in sorted(candidates, key=best_first):
            holder = _quota_holder(candidate, request.per_file)
            more[holder] += candidate.more
            candidate.more = 0
            if kept[holder] < request.per_file and len(best) < request.limit:
                kept[holder] += 1
                best.append(candidate)
            elif not candidate.is_weak:
                more[holder] += 1
        last_hits = {_quota_holder(candidate, request.per_file): candidate for candidate in best}
        for holder, candidate in last_hits.items():
            if not candidate.is_weak:
                candidate.more = more[holder]
        self._kept_out = more.total()
        return best

    def findings(self) -> StageFindings:
        return StageFindings(kept_out=self._kept_out)


def _quota_holder(candidate: Candidate, per_file: int) -> Document:
    """Return the file or member whose quota of hits a candidate uses.

    Each member has a quota, unless a file is to have just one hit.
    """
    if per_file > 1:
        return candidate.document
    return candidate.record.doc, None
