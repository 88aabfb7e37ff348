"""Reads one version of an index. Later commits change nothing that it answers."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hare_cli.engines.protocol import Vectors
from hare_cli.text.words import Term

from .catalogue import Catalogue
from .rows import ROW_COLUMNS, Key, Row, among, from_arrow, vectors_in
from .table import Table, Version

Address = int  # of a row in one snapshot; cheaper for a search to give than the row's key


class Filter(NamedTuple):
    docs: Collection[int] | None = None  # only these
    without: Collection[int] = ()
    patterns: Sequence[str] = ()  # that the text must all match, in Rust's syntax


class Found(NamedTuple):
    key: Key
    vector: NDArray[Any] | None


class Snapshot:
    """Upkeep can remove the version under it. A method then raises `Damaged`, and `Store.read` tries a newer one."""

    def __init__(self, table: Table, number: int, files: Catalogue, stems_itself: bool = False) -> None:
        """`stems_itself` is for an older format's table, whose full-text index makes its own terms from words."""
        self._table, self.number, self.files, self._stems_itself = table, number, files, stems_itself

    @cached_property
    def _version(self) -> Version:
        return self._table.at(self.number)

    def rows(self, keys: Iterable[Key], vectors: bool = False) -> dict[Key, Row]:
        columns = [*ROW_COLUMNS, "vector"] if vectors else ROW_COLUMNS
        return {row.key: row for row in from_arrow(self._version.select(among("key", map(Key.packed, keys)), columns))}

    def all_rows(self) -> list[Row]:
        """With their vectors, in memory at once."""
        return from_arrow(self._version.select("record IS NULL", [*ROW_COLUMNS, "vector"]))

    def vectors_for(self, contexts: Iterable[int]) -> dict[int, NDArray[Any]]:
        found = self._version.select(among("context", set(contexts)), ["context", "vector"])
        pairs = zip(found["context"].to_pylist(), vectors_in(found), strict=True)
        return {context: vector for context, vector in pairs if vector is not None}

    def nearest(self, vector: Vectors, filter: Filter, limit: int) -> list[Address]:
        """Best first, by distances that may be approximate."""
        return self._version.nearest(vector, _where(filter), limit)

    def matching(self, terms: Sequence[Term], filter: Filter, limit: int) -> dict[Address, float]:
        """BM25 scores, best first."""
        words = [term.unstemmed.replace(".", "x") if self._stems_itself else term.text for term in terms]
        return self._version.matches(words, _where(filter), limit)

    def passing(self, filter: Filter, limit: int) -> list[Key]:
        """In no order."""
        return list(map(Key.unpacked, self._version.select(_where(filter), ["key"], limit)["key"].to_pylist()))

    def fetch(self, addresses: Collection[Address], vectors: bool) -> dict[Address, Found]:
        if not addresses:
            return {}
        found = self._version.take(addresses, ["key", "vector"] if vectors else ["key"])
        columns = zip(found["_rowid"].to_pylist(), found["key"].to_pylist(), vectors_in(found), strict=True)
        return {address: Found(Key.unpacked(key), vector) for address, key, vector in columns}


def _where(filter: Filter) -> str:
    parts = [] if filter.docs is None else [among("doc", filter.docs)]
    parts += [f"NOT {among('doc', filter.without)}"] if filter.without else []
    parts += ["regexp_like(text, '{}')".format(pattern.replace("'", "''")) for pattern in filter.patterns]
    return " AND ".join(parts)
