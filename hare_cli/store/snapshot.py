"""Reads one version of an index. Later commits change nothing that it answers."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hare_cli.engines.protocol import Vectors
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.formats.results import Origin
from hare_cli.text.names import spoken

from .catalogue import Catalogue
from .record import FileRecord
from .rows import NAME, ROW_COLUMNS, Key, Row, among, from_arrow, leans_in, vectors_in
from .table import Table, Version
from .vocabulary import Vocabulary, VocabularyFile

Address = int  # of a row in one snapshot; cheaper for a search to give than the row's key
_MOST_NAMES = 20_000  # whose vectors are held in memory, or up to twice as many


class MemberFilter(NamedTuple):
    """Files of which only some passages are wanted."""

    of_dates: Collection[int] = ()  # Their messages must be from these times.
    times: tuple[int, int] = (0, 0)  # the first, and the first that is too late
    of_types: Collection[int] = ()  # Their members must have these extensions, which are letters and digits.
    extensions: Collection[str] = ()


class Filter(NamedTuple):
    """Patterns are in Rust's syntax."""

    docs: Collection[int] | None = None  # only these
    without: Collection[int] = ()
    patterns: Sequence[str] = ()  # that the text must all match
    unwanted: Sequence[str] = ()  # patterns that it must not
    unwanted_terms: Sequence[str] = ()  # patterns that its terms must not
    with_names: bool = True
    without_contexts: Collection[int] = ()
    some: MemberFilter = MemberFilter()


@dataclass
class Caches:
    """What one index's snapshots share."""

    words: VocabularyFile
    surroundings_of: Callable[[FileRecord], Surroundings] = lambda record: Surroundings()
    name_vectors: dict[Key, NDArray[Any]] = field(default_factory=dict)


class Snapshot:
    """Upkeep can remove the version under it. A method then raises `Damaged`, and `Store.read` tries a newer one."""

    def __init__(self, table: Table, number: int, files: Catalogue, caches: Caches) -> None:
        self._table, self.number, self.files, self._caches, self._words = table, number, files, caches, caches.words

    @cached_property
    def _version(self) -> Version:
        return self._table.at(self.number)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self._words.of(self._version, self.files)

    def surroundings_of(self, record: FileRecord) -> Surroundings:
        """With which its file gives the same extracted text again."""
        return self._caches.surroundings_of(record)

    def save_vocabulary(self, afresh: bool) -> None:
        """The caller holds the write lock."""
        self._words.keep_up(self._version, self.files, afresh)

    def rows(self, keys: Iterable[Key], vectors: bool = False, terms: bool = False) -> dict[Key, Row]:
        found = self._version.select(among("key", map(Key.packed, keys)), self._columns(vectors, terms))
        return {row.key: row for row in from_arrow(found)}

    def origin_before(self, record: FileRecord, line: int) -> Origin:
        """Of the message or the member that has this line of a file's extracted text."""
        begun = self._begun_by(record, line)
        rows = self.rows([Key(record.doc, begun - 1)] if begun else [])
        return next((row.passage.place.origin for row in rows.values() if row.passage.place), None) or Origin()

    def numbers_at(self, record: FileRecord, line: int) -> range:
        """Of the passages that have some of this line; or if it is blank, of the next."""
        first, end = self._begun_by(record, line - 1), self._begun_by(record, line)
        before = self.rows([Key(record.doc, first - 1)] if first else [])
        first -= any(row.passage.last_line >= line for row in before.values())
        return range(first, min(max(end, first + 1), record.passages))

    def _begun_by(self, record: FileRecord, line: int) -> int:
        """How many of a file's passages start on this line or before it."""
        return len(self._version.select(f"doc = {record.doc:d} AND line > 0 AND line <= {line:d}", ["key"]))

    def name_vectors(self, records: Iterable[FileRecord]) -> dict[Key, NDArray[Any]]:
        """Of those that have one."""
        keys = [Key(record.doc, NAME) for record in records if not record.name_waits and spoken(record.name)]
        known = self._caches.name_vectors
        if missing := [key for key in keys if key not in known]:
            # A lookup costs much the same for a few rows or for thousands, so a small index's are all taken at once.
            takes_all = not known and self.files.count <= _MOST_NAMES
            found = self._version.select(
                "line = 0" if takes_all else among("key", map(Key.packed, missing)), ["key", "vector"]
            )
            pairs = zip(found["key"].to_pylist(), vectors_in(found), strict=True)
            known = {key: known[key] for key in keys if key in known} if len(known) > 2 * _MOST_NAMES else known
            known.update({Key.unpacked(key): vector for key, vector in pairs if vector is not None})
            self._caches.name_vectors = known
        return {key: known[key] for key in keys if key in known}

    def all_rows(self, names: bool = False) -> list[Row]:
        """The passages, or the names; with their vectors, in memory at once."""
        return from_arrow(self._version.select("line = 0" if names else "line > 0", self._columns(True, False)))

    def vectors_for(self, contexts: Iterable[int]) -> dict[int, tuple[NDArray[Any], NDArray[Any] | None]]:
        """Each with its lean."""
        found = self._version.select(among("context", set(contexts)), ["context", "vector", "lean"])
        rows = zip(found["context"].to_pylist(), vectors_in(found), leans_in(found), strict=True)
        return {context: (vector, lean) for context, vector, lean in rows if vector is not None}

    def nearest(self, vector: Vectors, filter: Filter, limit: int) -> list[Address]:
        """Best first, by distances that may be approximate."""
        return self._version.nearest(vector, _where(filter), limit)

    def matching(self, terms: Sequence[str], filter: Filter, limit: int) -> list[Address]:
        """Best first, by BM25."""
        return self._version.matches(terms, _where(filter), limit) if terms else []

    def has_together(self, terms: Sequence[str]) -> bool:
        """Whether some passage has them all."""
        return bool(self._version.matches(terms, "", 1, every=True))

    def passing(self, filter: Filter, limit: int, vectors: bool) -> list[Row]:
        """In no order, with their terms."""
        return from_arrow(self._version.select(_where(filter), self._columns(vectors, True), limit))

    def fetch(self, addresses: Collection[Address], vectors: bool) -> dict[Address, Row]:
        """With their terms."""
        if not addresses:
            return {}
        found = self._version.take(addresses, self._columns(vectors, True))
        return dict(zip(found["_rowid"].to_pylist(), from_arrow(found), strict=True))

    def _columns(self, vectors: bool, terms: bool) -> list[str]:
        """Each column costs time, and a search, which is what wants terms, has no use for tokens and contexts."""
        columns = list(ROW_COLUMNS)
        if terms:
            columns = [name for name in columns if name not in ("tokens", "context")] + ["terms"]
        if vectors:
            columns += ["vector", "lean"]
        return columns


def _where(filter: Filter) -> str:
    def like(column: str, pattern: str) -> str:
        return "regexp_like({}, '{}')".format(column, pattern.replace("'", "''"))

    parts = [] if filter.docs is None else [among("doc", filter.docs)]
    parts += [f"NOT {among('doc', filter.without)}"] if filter.without else []
    parts += [f"NOT {among('context', filter.without_contexts)}"] if filter.without_contexts else []
    parts += [] if filter.with_names else ["line > 0"]
    of_dates, (since, until), of_types, extensions = filter.some
    if of_dates:
        parts.append(f"(NOT {among('doc', of_dates)} OR date IS NULL OR (date >= {since:d} AND date < {until:d}))")
    if of_types:
        is_of_a_type = like("place", '"extension":"(?:{})"'.format("|".join(sorted(extensions))))
        parts.append(f"(NOT {among('doc', of_types)} OR {is_of_a_type})")
    parts += [like("text", pattern) for pattern in filter.patterns]
    parts += [f"NOT {like('text', pattern)}" for pattern in filter.unwanted]
    parts += [f"NOT {like('terms', pattern)}" for pattern in filter.unwanted_terms]
    return " AND ".join(parts)
