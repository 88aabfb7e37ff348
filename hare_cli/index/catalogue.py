"""The files' records in memory, with running totals, so that no query or append loops over them all."""

import os
import secrets
from collections.abc import Iterable

from hare_cli.files.selection import inside

from .record import Record
from .rows import DOC_BITS


class Catalogue:
    """One thread changes it, under the write lock, while others read."""

    def __init__(self) -> None:
        self.by_path: dict[str, Record] = {}
        self.by_doc: dict[int, Record] = {}
        # Earlier readings of rewritten files. Their rows lend vectors to the new reading until they are swept.
        self.retired: dict[int, Record] = {}
        self.waiting: dict[int, Record] = {}
        self.chunks = self.waiting_chunks = 0
        self.changes = 0

    def all(self) -> list[Record]:
        return list(self.by_path.values())

    def under(self, scopes: Iterable[str]) -> list[Record]:
        scopes = set(scopes)
        prefixes = tuple(inside(scope) for scope in scopes if not (scope in self.by_path and os.path.isfile(scope)))
        found = [record for record in self.all() if record.path.startswith(prefixes)] if prefixes else []
        return found + [
            record for path in scopes if (record := self.by_path.get(path)) and not path.startswith(prefixes)
        ]

    def new_doc(self) -> int:
        while (doc := secrets.randbits(DOC_BITS)) in self.by_doc or doc in self.retired:
            pass
        return doc

    def enter(self, record: Record) -> None:
        earlier = self.by_path.get(record.path)
        self.by_path[record.path] = self.by_doc[record.doc] = record
        if earlier:
            self._count(earlier, -1)
            if earlier.doc != record.doc:
                self.retired[earlier.doc] = self.by_doc.pop(earlier.doc)
        self._count(record, 1)

    def remove(self, doc: int) -> None:
        self.retired.pop(doc, None)
        if record := self.by_doc.pop(doc, None):
            del self.by_path[record.path]
            self._count(record, -1)

    def _count(self, record: Record, sign: int) -> None:
        self.chunks += sign * record.chunks
        self.changes += 1
        if record.waiting:
            self.waiting_chunks += sign * record.waiting_chunks
            if sign > 0:
                self.waiting[record.doc] = record
            else:
                del self.waiting[record.doc]
