"""The files' records in memory, with running totals, so that no query or append loops over them all."""

import copy
import os
from collections.abc import Iterable

from hare_cli.files.paths import inside

from .record import FileRecord


class Catalogue:
    """The records of all of an index's files at one version. It never changes: a commit makes another."""

    def __init__(self, records: Iterable[FileRecord] = ()) -> None:
        """Index these file records in several ways, and total their passages.

        A doc is the number of one reading of a file. Of two records for one path, the one with the higher serial is
        current, and the other is retired.
        """
        self._by_path: dict[str, FileRecord] = {}
        self._by_doc: dict[int, FileRecord] = {}
        self._retired: dict[int, FileRecord] = {}  # by doc: rewritten files' earlier readings, until their rows go
        self._by_task: dict[str, dict[int, FileRecord]] = {}  # by a task's kind, and then by doc
        self._outdated: set[int] = set()  # docs whose reader has improved since
        self._by_digest: dict[str, tuple[int, ...]] = {}  # the docs that have each SHA-256, to find copies
        self.passages = 0
        self.waiting_passages = 0  # those that have no vector yet
        for record in sorted(records, key=lambda record: record.identity.serial):
            self._enter(record)

    def at(self, path: str) -> FileRecord | None:
        return self._by_path.get(path)

    def of(self, doc: int) -> FileRecord | None:
        return self._by_doc.get(doc)

    def all(self) -> list[FileRecord]:
        return list(self._by_path.values())

    def under(self, scopes: Iterable[str]) -> list[FileRecord]:
        """Give the files that are at these paths or inside them. Only a folder makes it look through every record."""
        scopes = set(scopes)
        folders = tuple(inside(scope) for scope in scopes if not (scope in self._by_path and os.path.isfile(scope)))
        found = [record for path, record in self._by_path.items() if path.startswith(folders)] if folders else []
        # Leave out those that a folder has given already.
        named = [self._by_path[path] for path in scopes if path in self._by_path and not path.startswith(folders)]
        return found + named

    def waiting_for(self, kind: str) -> list[FileRecord]:
        """Give the files that have a pending task of this kind."""
        return list(self._by_task.get(kind, {}).values())

    def copies_of(self, record: FileRecord) -> list[FileRecord]:
        """Give the other files that had the same bytes when they were read."""
        return [self._by_doc[doc] for doc in self._by_digest.get(record.digest, ()) if doc != record.doc]

    def has_an_encoded_copy(self, record: FileRecord) -> bool:
        copies = (self._by_doc[doc] for doc in self._by_digest.get(record.digest, ()))
        return any(copy.passages and not copy.waiting_passages for copy in copies)

    @property
    def count(self) -> int:
        return len(self._by_path)

    def retired(self) -> list[FileRecord]:
        """Give rewritten files' earlier readings, whose rows lend vectors to the new ones until they are swept."""
        return list(self._retired.values())

    def is_outdated(self, record: FileRecord) -> bool:
        """Answer as `record.is_outdated` does, but quickly enough to be asked of every file at each walk."""
        return record.doc in self._outdated

    def has_doc(self, doc: int) -> bool:
        return doc in self._by_doc or doc in self._retired

    def changed(self, entered: Iterable[FileRecord] = (), removed: Iterable[int] = ()) -> "Catalogue":
        """Give a copy of the catalogue with the `entered` records added, and without those of the `removed` docs.

        A doc is the number of one reading of a file. It may be current, or retired by a later reading.
        """
        new = copy.copy(self)
        # Copy each table, so that the original stays as it is.
        vars(new).update({name: copy.copy(value) for name, value in vars(self).items()})
        new._by_task = {kind: records.copy() for kind, records in self._by_task.items()}
        for record in entered:
            new._enter(record)
        for doc in removed:
            new._retired.pop(doc, None)
            gone = new._by_doc.pop(doc, None)
            if gone:
                del new._by_path[gone.path]
                new._take_from_totals(gone)
        return new

    def _enter(self, record: FileRecord) -> None:
        """Make this the current record of its path, and keep the totals right.

        If the path had a record of another doc, which is another reading of the file, that one is kept as retired.
        """
        identity = record.identity
        earlier = self._by_path.get(identity.path)
        self._by_path[identity.path] = record
        self._by_doc[identity.doc] = record
        if earlier:
            self._take_from_totals(earlier)
            if earlier.doc != identity.doc:
                self._retired[earlier.doc] = self._by_doc.pop(earlier.doc)
        self._add_to_totals(record)
        if record.is_outdated:
            self._outdated.add(identity.doc)

    def _add_to_totals(self, record: FileRecord) -> None:
        """Count a file's passages, and list it under its pending tasks and, if it is read in full, under its hash."""
        doc = record.identity.doc
        progress = record.progress
        self.passages += progress.passages
        if progress.passages and progress.complete and progress.digest:
            self._by_digest[progress.digest] = (*self._by_digest.get(progress.digest, ()), doc)
        if record.tasks:
            self.waiting_passages += record.waiting_passages
            for task in record.tasks:
                self._by_task.setdefault(task.kind, {})[doc] = record

    def _take_from_totals(self, record: FileRecord) -> None:
        """Take a file's passages out of the counts, and the file off the lists by hash and by pending task."""
        self.passages -= record.passages
        if record.passages and record.complete:
            copies = tuple(doc for doc in self._by_digest.pop(record.digest, ()) if doc != record.doc)
            if copies:
                self._by_digest[record.digest] = copies
        self.waiting_passages -= record.waiting_passages
        for task in record.tasks:
            del self._by_task[task.kind][record.doc]
