"""The files' records in memory, with running totals, so that no query or append loops over them all."""

import copy
import os
from collections.abc import Iterable

from hare_cli.files.paths import inside

from .record import FileRecord


class Catalogue:
    """It never changes once it is made. A commit makes another."""

    def __init__(self, records: Iterable[FileRecord] = ()) -> None:
        self._by_path: dict[str, FileRecord] = {}
        self._by_doc: dict[int, FileRecord] = {}
        self._retired: dict[int, FileRecord] = {}
        self._waiting: dict[int, FileRecord] = {}
        self._unscanned: dict[int, FileRecord] = {}
        self._outdated: set[int] = set()
        self._by_digest: dict[str, tuple[int, ...]] = {}
        self.passages = self.waiting_passages = 0
        for record in sorted(records, key=lambda record: record.serial):
            self._enter(record)

    def at(self, path: str) -> FileRecord | None:
        return self._by_path.get(path)

    def of(self, doc: int) -> FileRecord | None:
        return self._by_doc.get(doc)

    def all(self) -> list[FileRecord]:
        return list(self._by_path.values())

    def under(self, scopes: Iterable[str]) -> list[FileRecord]:
        scopes = set(scopes)
        prefixes = tuple(inside(scope) for scope in scopes if not (scope in self._by_path and os.path.isfile(scope)))
        found = [record for record in self.all() if record.path.startswith(prefixes)] if prefixes else []
        return found + [record for path in scopes if (record := self.at(path)) and not path.startswith(prefixes)]

    def waiting(self) -> list[FileRecord]:
        """Those that have passages, or a name, with no vector yet."""
        return list(self._waiting.values())

    def unscanned(self) -> list[FileRecord]:
        """Those that have pages for OCR to read."""
        return list(self._unscanned.values())

    def copies_of(self, record: FileRecord) -> list[FileRecord]:
        """The other files that had the same bytes when they were read."""
        return [self._by_doc[doc] for doc in self._by_digest.get(record.digest, ()) if doc != record.doc]

    @property
    def count(self) -> int:
        return len(self._by_path)

    def retired(self) -> list[FileRecord]:
        """Earlier readings of rewritten files. Their rows lend vectors to the new reading until they are swept."""
        return list(self._retired.values())

    def is_outdated(self, record: FileRecord) -> bool:
        """The same as `record.is_outdated`, and quick enough to ask of every file at each scan."""
        return record.doc in self._outdated

    def has_doc(self, doc: int) -> bool:
        return doc in self._by_doc or doc in self._retired

    def changed(self, entered: Iterable[FileRecord] = (), removed: Iterable[int] = ()) -> "Catalogue":
        new = copy.copy(self)
        vars(new).update({name: copy.copy(value) for name, value in vars(self).items()})
        for record in entered:
            new._enter(record)
        for doc in removed:
            new._retired.pop(doc, None)
            if gone := new._by_doc.pop(doc, None):
                del new._by_path[gone.path]
                new._count(gone, -1)
        return new

    def _enter(self, record: FileRecord) -> None:
        earlier = self._by_path.get(record.path)
        self._by_path[record.path] = self._by_doc[record.doc] = record
        if earlier:
            self._count(earlier, -1)
            if earlier.doc != record.doc:
                self._retired[earlier.doc] = self._by_doc.pop(earlier.doc)
        self._count(record, 1)
        if record.is_outdated:
            self._outdated.add(record.doc)

    def _count(self, record: FileRecord, sign: int) -> None:
        self.passages += sign * record.passages
        if record.passages and record.complete:
            same = self._by_digest.pop(record.digest, ())
            if same := (*same, record.doc) if sign > 0 else tuple(doc for doc in same if doc != record.doc):
                self._by_digest[record.digest] = same
        if record.unscanned and sign > 0:
            self._unscanned[record.doc] = record
        elif record.unscanned:
            del self._unscanned[record.doc]
        if record.waiting or record.name_waits:
            self.waiting_passages += sign * record.waiting_passages
            if sign > 0:
                self._waiting[record.doc] = record
            else:
                del self._waiting[record.doc]
