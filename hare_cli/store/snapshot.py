"""Reads one version of an index. Later commits change nothing that it answers."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from hare_cli.engines.protocol import PICTURES, WHOLE, WINDOWS, Codes, Vectors, VectorSet
from hare_cli.text.names import spoken
from hare_cli.text.passages import Passage
from hare_cli.types import Span

from .catalogue import Catalogue
from .items import IndexedItem, ItemCache
from .record import FileRecord
from .rows import NAME, PLAIN_COLUMNS, Key, Row, among, among_keys, from_arrow, within
from .spaces import COLUMN_OF, VECTOR_COLUMNS, vector_sets_in
from .table import Table, Version
from .vocabulary import Vocabulary, VocabularyFile

Address = int  # of a row in one snapshot; cheaper for a search to give than the row's key
PASSAGE_LINES = 150  # Hardly any passage has more.
_MOST_SPANS = 100
_MOST_NAMES = 20_000  # whose vectors are held in memory, or up to twice as many


class MemberFilter(NamedTuple):
    """This narrows a search to some of a mailbox's messages, an archive's members or a log's lines."""

    of_passages: Mapping[int, Sequence[Span]] = {}  # by doc, the spans of numbers of the only passages that it may give
    of_lines: Mapping[int, Sequence[Span]] = {}  # by doc, the spans of lines in one of which a passage must start
    logs: Collection[int] = ()
    in_other_files: Sequence[str] = ()  # patterns that the text of any doc but those `logs` must all match


class Filter(NamedTuple):
    """This says which rows a search may give. Its patterns are regular expressions in Rust's syntax."""

    docs: Collection[int] | None = None  # only these
    without: Collection[int] = ()
    patterns: Sequence[str] = ()  # that the text must all match
    unwanted: Sequence[str] = ()  # patterns that it must not
    unwanted_terms: Sequence[str] = ()  # patterns that its terms must not
    may_have_unwanted: Collection[int] = ()  # the docs to which the last two don't apply
    with_names: bool = True
    without_contexts: Collection[int] = ()
    some: MemberFilter = MemberFilter()


@dataclass
class Caches:
    """All the snapshots of one index share these."""

    words: VocabularyFile
    name_vectors: dict[Key, VectorSet] = field(default_factory=dict)
    items: ItemCache = field(default_factory=ItemCache)


class Snapshot:
    """Upkeep can remove the version under it. A method then raises `Damaged`, and `Store.read` tries a newer one."""

    def __init__(self, table: Table, number: int, files: Catalogue, caches: Caches) -> None:
        """Stand for version `number` of the table, whose file records are `files`. All versions share the `caches`."""
        self.number = number
        self.files = files
        self._table = table
        self._caches = caches

    @cached_property
    def _version(self) -> Version:
        return self._table.at(self.number)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self._caches.words.of(self._version, self.files)

    def save_vocabulary(self, afresh: bool) -> None:
        """Write the vocabulary's file if it has fallen behind. The caller holds the write lock."""
        self._caches.words.keep_up(self._version, self.files, afresh)

    def rows(self, keys: Iterable[Key], columns: list[str] = PLAIN_COLUMNS) -> dict[Key, Row]:
        """Read those of these rows that exist. rows.py lists the choices of `columns`."""
        found = self._version.select(among("key", map(Key.packed, keys)), columns)
        return {row.key: row for row in from_arrow(found)}

    def items_of(self, records: Sequence[FileRecord]) -> list[IndexedItem]:
        """Give the files, messages, attachments and members that these files are or hold."""
        return self._caches.items.items_of(records, self._version, self.files)

    def numbers_at(self, record: FileRecord, line: int) -> range:
        """Give the numbers of the passages that have some of this line. For a blank line, give the next passage's."""
        first = self._count_begun_by(record, line - 1)
        end = self._count_begun_by(record, line)
        earlier = self._last_of_first(record, first)
        if earlier and earlier.last_line >= line:  # A passage that began on an earlier line reaches this one.
            first -= 1
        return range(first, min(max(end, first + 1), record.passages))

    def keys_at(self, places: Sequence[tuple[int, int]]) -> list[Key | None]:
        """Give for each doc and line the last passage that starts on that line or just before it, if any does."""
        spans: dict[int, list[Span]] = {}
        for doc, line in places:
            spans.setdefault(doc, []).append((max(1, line - PASSAGE_LINES), line + 1))
        starts: dict[int, list[tuple[int, int]]] = {}
        for doc, of_a_doc in spans.items():
            if len(of_a_doc) > _MOST_SPANS:
                of_a_doc = [(min(of_a_doc)[0], max(of_a_doc)[1])]
            found = self._version.select(f"doc = {doc:d} AND {within('line', of_a_doc)}", ["line", "key"])
            starts[doc] = sorted(zip(found["line"].to_pylist(), found["key"].to_pylist(), strict=True))
        counts = [bisect_right(starts[doc], line, key=lambda start: start[0]) for doc, line in places]
        return [Key.unpacked(starts[doc][n - 1][1]) if n else None for (doc, _), n in zip(places, counts, strict=True)]

    def _count_begun_by(self, record: FileRecord, line: int) -> int:
        """Count the passages of a file that start on this line or before it."""
        return len(self._version.select(f"doc = {record.doc:d} AND line > 0 AND line <= {line:d}", ["key"]))

    def _last_of_first(self, record: FileRecord, count: int) -> Passage | None:
        """Give the last of a file's first `count` passages."""
        if count == 0:
            return None
        key = Key(record.doc, count - 1)
        row = self.rows([key]).get(key)
        return row.passage if row else None

    def name_vectors(self, records: Iterable[FileRecord]) -> dict[Key, VectorSet]:
        """Give the vectors of these files' names, where they have been encoded.

        They are cached across snapshots. A cache that has grown too large is cut down to the names asked for.
        """
        keys = [Key(record.doc, NAME) for record in records if not record.name_waits and spoken(record.name)]
        known = self._caches.name_vectors
        missing = [key for key in keys if key not in known]
        if missing:
            # A lookup costs much the same for a few rows or for thousands, so a small index's are all taken at once.
            takes_all = not known and self.files.count <= _MOST_NAMES
            where = "line = 0" if takes_all else among("key", map(Key.packed, missing))  # Names are on line 0.
            found = self._version.select(where, ["key", COLUMN_OF[WHOLE]])
            if len(known) > 2 * _MOST_NAMES:
                known = {key: known[key] for key in keys if key in known}
            pairs = zip(found["key"].to_pylist(), vector_sets_in(found), strict=True)
            known.update({Key.unpacked(key): vectors for key, vectors in pairs if vectors})
            self._caches.name_vectors = known
        return {key: known[key] for key in keys if key in known}

    def all_rows(self, names: bool = False) -> list[Row]:
        """Read every passage into memory, with its vectors. With `names`, read every name instead."""
        where = "line = 0" if names else "line > 0"
        return from_arrow(self._version.select(where, [*PLAIN_COLUMNS, *VECTOR_COLUMNS]))

    def vectors_for(self, contexts: Iterable[int]) -> dict[int, VectorSet]:
        """Give the vectors that are stored for each of these contexts, in whichever file."""
        found = self._version.select(among("context", set(contexts)), ["context", *VECTOR_COLUMNS])
        pairs = zip(found["context"].to_pylist(), vector_sets_in(found), strict=True)
        fullest_last = sorted(pairs, key=lambda pair: len(pair[1]))  # A row from an earlier format has no windows.
        return {context: vectors for context, vectors in fullest_last if vectors}

    def nearest(self, query: Vectors, filter: Filter, limit: int) -> list[Address]:
        """Rank rows by the closest of their whole vectors, best first. The distances may be approximate."""
        return self._version.nearest(COLUMN_OF[WHOLE], query, _where(filter), limit)

    def nearest_windows(self, code: Codes, filter: Filter, limit: int) -> list[Address]:
        """Rank passages by the one of their windows whose code is most like this one, best first."""
        return self._version.nearest_codes(COLUMN_OF[WINDOWS], code, _where(filter), limit)

    def nearest_windows_among(self, code: Codes, addresses: Collection[Address], limit: int) -> list[Address]:
        """Do as `nearest_windows` does, but for these rows alone."""
        found = self._version.take(addresses, [COLUMN_OF[WINDOWS]]).drop_null() if addresses else None
        if not found:
            return []
        lists = found[COLUMN_OF[WINDOWS]].combine_chunks()
        differing_bits = np.bitwise_count(lists.flatten().flatten().to_numpy().reshape(-1, len(code)) ^ code).sum(1)
        counts = lists.value_lengths().to_numpy()
        closest = np.minimum.reduceat(differing_bits, counts.cumsum() - counts)
        return list(found["_rowid"].to_numpy()[closest.argsort(kind="stable")[:limit]].tolist())

    def nearest_pictures(self, query: Vectors, docs: Collection[int] | None, limit: int) -> list[Row]:
        """Give the rows of the pictures whose vectors are closest, of all or of these files. They are in no order."""
        where = "line < 0" if docs is None else f"line < 0 AND {among('doc', docs)}"
        addresses = self._version.nearest(COLUMN_OF[PICTURES], query, where, limit)
        return list(self.fetch(addresses, ["key", COLUMN_OF[PICTURES]]).values())

    def pictures_for(self, fingerprints: Iterable[int]) -> dict[int, Vectors]:
        """Give the vector that is stored for each of these pictures, in whichever file."""
        found = self._version.select(f"line < 0 AND {among('context', fingerprints)}", ["context", COLUMN_OF[PICTURES]])
        return {row.context: row.vectors[PICTURES][0] for row in from_arrow(found)}

    def matching(self, terms: Sequence[str], filter: Filter, limit: int) -> list[Address]:
        """Find the rows that have any of the terms, best first by BM25."""
        return self._version.matches(terms, _where(filter), limit) if terms else []

    def has_together(self, terms: Sequence[str]) -> bool:
        """Say whether some passage has all of these terms."""
        return bool(self._version.matches(terms, "", 1, every=True))

    def passing(self, filter: Filter, limit: int, columns: list[str]) -> list[Row]:
        """Give the rows that pass a filter, in no order."""
        return from_arrow(self._version.select(_where(filter), columns, limit))

    def keys_passing(self, filter: Filter) -> list[Key]:
        """Give the keys of all the passages that pass a filter, in no order."""
        found = self._version.select(_where(filter._replace(with_names=False)), ["key"])
        return list(map(Key.unpacked, found["key"].to_pylist()))

    def keys_matching(self, pattern: str, filter: Filter) -> list[Key]:
        """Give the keys of the passages that pass a filter and match a pattern in RE2's syntax, which Arrow uses."""
        keys: list[Key] = []
        for batch in self._version.batches(_where(filter._replace(with_names=False)), ["key", "text"]):
            keys += map(Key.unpacked, batch["key"].filter(pc.match_substring_regex(batch["text"], pattern)).to_pylist())
        return keys

    def passages_with(self, record: FileRecord, lines: Sequence[int]) -> list[Passage]:
        """Give in order those of a file's passages that may have some of these lines, which are in order too."""
        span = (max(1, lines[0] - PASSAGE_LINES), lines[-1] + 1)
        found = self._version.select(f"doc = {record.doc:d} AND {within('line', [span])}", ["line", "key"]).sort_by(
            "key"
        )
        starts, keys = found["line"].to_pylist(), found["key"].to_pylist()
        wanted = {
            key for line in lines for key in keys[max(0, bisect_left(starts, line) - 1) : bisect_right(starts, line)]
        }
        rows = self.rows(map(Key.unpacked, wanted), ["key", "text", "line"])
        return [row.passage for _, row in sorted(rows.items())]

    def fetch(self, addresses: Collection[Address], columns: list[str]) -> dict[Address, Row]:
        """Give the rows that a search has found."""
        if not addresses:
            return {}
        found = self._version.take(addresses, columns)
        return dict(zip(found["_rowid"].to_pylist(), from_arrow(found), strict=True))


def _where(filter: Filter) -> str:
    """Write a search's filter as an SQL condition on the table's rows. It is empty if the filter lets all through.

    A doc stands for one file. The limits on passages and lines apply to the listed docs alone.
    """
    conditions = []
    if filter.docs is not None:
        conditions.append(among("doc", filter.docs))
    if filter.without:
        conditions.append(f"NOT {among('doc', filter.without)}")
    if filter.without_contexts:
        conditions.append(f"NOT {among('context', filter.without_contexts)}")
    if not filter.with_names:
        conditions.append("line > 0")  # The row of a file's name is on line 0.

    members = filter.some
    if members.of_passages:
        conditions.append(f"(NOT {among('doc', members.of_passages)} OR {among_keys(members.of_passages)})")
    for doc, spans in members.of_lines.items():
        conditions.append(f"(doc != {doc:d} OR {within('line', spans)})")
    conditions += [f"({among('doc', members.logs)} OR {_like('text', pattern)})" for pattern in members.in_other_files]

    conditions += [_like("text", pattern) for pattern in filter.patterns]
    unwanted = [_like("text", pattern) for pattern in filter.unwanted]
    unwanted += [_like("terms", pattern) for pattern in filter.unwanted_terms]
    if unwanted:
        conditions.append(f"({among('doc', filter.may_have_unwanted)} OR NOT ({' OR '.join(unwanted)}))")
    return " AND ".join(conditions)


def _like(column: str, pattern: str) -> str:
    quoted = pattern.replace("'", "''")
    return f"regexp_like({column}, '{quoted}')"
