"""Which files, and which of their rows, a query may draw on. The filters in `filters/` decide that."""

from dataclasses import dataclass, field
from functools import lru_cache

from hare_cli.store.catalogue import Catalogue
from hare_cli.store.rows import Row
from hare_cli.store.snapshot import MemberFilter

from .filters.base import RowTest, ScopeDraft, SearchFilter

# The store is slow to parse a long list of files. It is quicker to ask for more rows and sift them.
_LONG_LIST = 300
_SMALLEST_SHARE = 0.05


@dataclass(frozen=True)
class Scope:
    """What is left of an index once a query's filters have narrowed it."""

    docs: frozenset[int] | None  # None for all
    share: float = 1.0  # of the index's passages
    members: MemberFilter = field(default_factory=MemberFilter)
    row_tests: tuple[RowTest, ...] = ()
    unknown: tuple[str, ...] = ()  # see `Answer`

    @property
    def listed(self) -> frozenset[int] | None:
        """Return the files for the store to filter by, or None if `allows` has to do the work."""
        if self.docs and len(self.docs) > _LONG_LIST and self.share >= _SMALLEST_SHARE:
            return None
        return self.docs

    def allows(self, doc: int) -> bool:
        return self.docs is None or doc in self.docs

    def allows_row(self, row: Row) -> bool:
        """Say whether a row's file is in scope, and the row passes every filter's test."""
        return self.allows(row.key.doc) and all(test(row) for test in self.row_tests)

    def rows_for(self, wanted: int) -> int:
        """Return how many rows to ask for, to be left with about `wanted`."""
        return int(wanted / self.share) if self.listed is None else wanted


def scope_of(files: Catalogue, filters: tuple[SearchFilter, ...]) -> Scope:
    """Return what is left of an index's files after these filters."""
    return _narrowed(files, filters) if filters else Scope(None)


@lru_cache(maxsize=4)  # Search as you type repeats its filters.
def _narrowed(files: Catalogue, filters: tuple[SearchFilter, ...]) -> Scope:
    """Apply each filter in turn to all of an index's files, and return what a search may still draw on.

    The scope also has those files' share of the passages, and any tests that single rows must pass.
    """
    draft = ScopeDraft(files, list(files.all()))
    for search_filter in filters:
        search_filter.narrow(draft)
    docs = frozenset(record.doc for record in draft.records)
    share = sum([record.passages for record in draft.records]) / max(files.passages, 1)
    return Scope(docs, share, draft.members, tuple(draft.row_tests), tuple(draft.unknown))
