"""The stage that gives files with the same bytes one hit between them.

Files with text are known to be copies by their digests. Files with no text, such as videos, have no digest, since
hashing them would take long. Those are compared byte by byte, and only when both have been found by their names.
"""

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
    """Keeps the best-ranked of several identical files, lists the others on its candidates, and drops theirs."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._copies_by_doc: dict[int, list[FileRecord]] = {}  # for each file that has been met
        self._listed_as_copies: set[int] = set()
        self._kept_without_text: list[Candidate] = []

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        """Yield the candidates, each with its file's identical copies listed, and drop those from the copies.

        A candidate that `is_a_name` stands for a file with no text. That has no digest, so its bytes are compared.
        """
        for candidate in candidates:
            if candidate.record.doc in self._listed_as_copies:
                continue
            candidate.copies = self._copies_by_digest(candidate)
            if candidate.is_a_name:
                original = self._kept_with_same_bytes(candidate.record)
                if original:
                    original.copies.append(candidate.record)
                    continue
                self._kept_without_text.append(candidate)
            yield candidate

    def findings(self) -> StageFindings:
        return StageFindings(spent_files=frozenset(self._listed_as_copies))

    def _copies_by_digest(self, candidate: Candidate) -> list[FileRecord]:
        """Return the other files with the digest of a candidate's file, and note that they need no hits themselves.

        A file that has changed since it was indexed has none, because its digest is out of date.
        """
        doc = candidate.record.doc
        if doc not in self._copies_by_doc:
            same_digest = [] if candidate.is_behind else self.context.snapshot.files.copies_of(candidate.record)
            copies = [copy for copy in same_digest if self._may_list(copy)]
            self._copies_by_doc[doc] = copies
            self._listed_as_copies.update(copy.doc for copy in copies)
        return self._copies_by_doc[doc]

    def _may_list(self, copy: FileRecord) -> bool:
        """Say whether a file may be listed as a hit's identical copy.

        It must not be hidden from this search, must pass the query's filters, must have no excluded word in its name,
        and must be unchanged since it was indexed.
        """
        context = self.context
        if copy.doc in context.hidden_files or not context.scope.allows(copy.doc):
            return False
        if context.question.left_out and context.text_filter.excludes(copy.name, name_terms(copy.name).with_folders):
            return False
        return stamp_of(copy.path) == copy.stamp

    def _kept_with_same_bytes(self, record: FileRecord) -> Candidate | None:
        """Return the candidate already kept whose file has the same bytes as this file with no text, if any."""
        return next((kept for kept in self._kept_without_text if _have_same_bytes(kept.record, record)), None)


def _have_same_bytes(one: FileRecord, other: FileRecord) -> bool:
    """Say whether two files that were indexed without text, such as videos, have the same bytes on the disk.

    Empty, large, changed and unreadable files count as different, and so does one whose text wasn't skipped.
    """
    size = one.stamp.size
    if size != other.stamp.size or size == 0 or size > _MOST_COMPARED:
        return False
    try:
        for record in (one, other):
            is_unchanged = record.trusted and stamp_of(record.path) == record.stamp
            if not (record.skipped and is_unchanged):
                return False
        return filecmp.cmp(one.path, other.path, shallow=False)
    except OSError:
        return False
