"""The stage that gives files with the same bytes one hit between them."""

import filecmp
from collections.abc import Iterable, Iterator

from hare_cli.files.identity import stamp_of
from hare_cli.store.record import FileRecord

from .candidate import Candidate
from .context import SearchContext
from .features import name_terms
from .stage import SearchStage, StageFindings

_MOST_COMPARED = 20 << 20  # bytes


class FoldCopies(SearchStage):
    """Lists a file's copies on its candidates, and drops the candidates of those copies."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._copies: dict[int, list[FileRecord]] = {}  # of each file that has been met
        self._listed_as_copies: set[int] = set()
        self._passed_names: list[Candidate] = []

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        for candidate in candidates:
            doc = candidate.record.doc
            if doc in self._listed_as_copies:
                continue
            if doc not in self._copies:
                self._copies[doc] = self._copies_of(candidate)
                self._listed_as_copies.update(record.doc for record in self._copies[doc])
            if candidate.is_a_name:
                original = self._passed_with_same_bytes(candidate.record)
                if original:
                    original.copies.append(candidate.record)
                    continue
                self._passed_names.append(candidate)
            candidate.copies = self._copies[doc]
            yield candidate

    def findings(self) -> StageFindings:
        return StageFindings(spent_files=frozenset(self._listed_as_copies))

    def _copies_of(self, candidate: Candidate) -> list[FileRecord]:
        if candidate.is_behind:
            return []
        return [copy for copy in self.context.snapshot.files.copies_of(candidate.record) if self._may_list(copy)]

    def _may_list(self, copy: FileRecord) -> bool:
        """Tells whether the query may draw on a copy, and the copy is still as it was read."""
        context = self.context
        if copy.doc in context.hidden_files or not context.scope.allows(copy.doc):
            return False
        if context.question.left_out and context.text_filter.excludes(copy.name, name_terms(copy.name).with_folders):
            return False
        return stamp_of(copy.path) == copy.stamp

    def _passed_with_same_bytes(self, record: FileRecord) -> Candidate | None:
        return next((name for name in self._passed_names if _have_same_bytes(name.record, record)), None)


def _have_same_bytes(one: FileRecord, other: FileRecord) -> bool:
    """Compares two files that have no text. Those have no digest, since hashing videos would take long."""
    if not 0 < one.stamp.size == other.stamp.size <= _MOST_COMPARED:
        return False
    try:
        for record in (one, other):
            if not (record.trusted and record.skipped and stamp_of(record.path) == record.stamp):
                return False
        return filecmp.cmp(one.path, other.path, shallow=False)
    except OSError:
        return False
