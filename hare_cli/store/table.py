"""The LanceDB table, with its failures sorted into the system's fault and damage."""

import os
import re
import shutil
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

import lancedb
import pyarrow as pa
from lancedb.index import FTS, BTree, IvfRq, IvfSq
from lancedb.query import FullTextOperator, MatchQuery

from hare_cli.engines.protocol import Codes, Vectors
from hare_cli.errors import HsearchError
from hare_cli.system.disk import sync_paths

from .rows import among, schema
from .spaces import INDEXED_COLUMN

T = TypeVar("T")

FRAGMENT_ROWS = 5000  # bounds what one compaction rewrites
# Lance's own defaults for its caches are several GB. These fill only with what is used, and every search of a million
# passages uses 400 MB of codes, which would otherwise be read again each time.
_INDEX_CACHE_BYTES = 768 << 20
_METADATA_CACHE_BYTES = 64 << 20
_READ_TRIES = 4
VECTOR_INDEX_ROWS = 2000  # With fewer rows, comparing the query with every vector is quick enough.
# Lance splits a partition that grows past its target size, in rows. It forgets that size if it is also told how many
# partitions to make.
_ONE_PARTITION = 1 << 26
_CODE_BITS = 4  # for each dimension, in the vector index. With 3, a tenth of the 50 nearest rows are missed.
# Lance says these of a request that it doesn't understand. That is a bug of ours, whatever state the table is in.
_WRONG_REQUEST = re.compile(r"Invalid (user )?input|Schema error|Not supported", re.IGNORECASE)


class Damaged(HsearchError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the index is damaged ({cause}): run `hsearch index` to repair it")
        self.cause = cause


@contextmanager
def _sorting_errors(folder: Path) -> Iterator[None]:
    """Sort a failure of LanceDB inside the block by its cause.

    A request that Lance doesn't understand is a bug of ours, and passes through, as does an error that isn't Lance's. A
    refusal by the system, such as a full disk, becomes HsearchError. All else, a missing file too, becomes Damaged.
    """
    try:
        yield
    except BaseException as error:
        if not isinstance(error, RuntimeError | ValueError | OSError) and type(error).__name__ != "PanicException":
            raise
        if _WRONG_REQUEST.search(str(error)):
            raise
        found = re.search(r"os error (\d+)|Os \{ code: (\d+)", str(error))
        code = int(found[1] or found[2]) if found else getattr(error, "errno", None)
        if code and not isinstance(OSError(code, ""), FileNotFoundError | NotADirectoryError):
            raise HsearchError(f"can't use {folder}: {os.strerror(code)}; what was indexed is safe") from error
        raise Damaged(" ".join(str(error).split())[:120]) from error


def manifests(folder: Path) -> list[Path]:
    """List Lance's file for each version of the table, newest first. Their names count down."""
    return sorted(folder.glob("chunks.lance/_versions/*.manifest"))


class Version:
    """Reads the table as one commit left it."""

    def __init__(self, folder: Path, table: Any) -> None:
        self._folder = folder
        self._table = table

    def select(self, where: str, columns: list[str], limit: int | None = None) -> pa.Table:
        with _sorting_errors(self._folder):
            return self._table.search().where(where).select(columns).limit(limit).to_arrow()

    def stored_records(self) -> list[str]:
        """Return the JSON text of every file record."""
        return list(self.select("record IS NOT NULL", ["record"])["record"].to_pylist())

    def rows_by_doc(self) -> dict[int, int]:
        """Count the rows that the table has for each doc."""
        counts = self.select("true", ["doc"])["doc"].value_counts()
        return dict(zip(counts.field("values").to_pylist(), counts.field("counts").to_pylist(), strict=True))

    def batches(self, where: str, columns: list[str]) -> Iterator[pa.RecordBatch]:
        with _sorting_errors(self._folder):
            yield from self._table.search().where(where).select(columns).limit(None).to_batches(FRAGMENT_ROWS)

    def nearest(self, column: str, vector: Vectors, where: str, limit: int) -> list[int]:
        """Give the nearest rows' addresses, best first. Only the rows that win need be read, with `take`."""
        with _sorting_errors(self._folder):
            query = self._table.search([vector], vector_column_name=column).distance_type("cosine")
            return _ranked(query, "_distance", where, limit)

    def nearest_codes(self, column: str, code: Codes, where: str, limit: int) -> list[int]:
        """Give the addresses of the rows that have a code with the most bits like this one's, best first."""
        with _sorting_errors(self._folder):
            query = self._table.search([code.tolist()], vector_column_name=column).distance_type("hamming")
            return _ranked(query, "_distance", where, limit)

    def matches(self, terms: Sequence[str], where: str, limit: int, every: bool = False) -> list[int]:
        """Give the addresses of the rows that have any of the terms, or `every` one, best first by BM25."""
        with _sorting_errors(self._folder):
            operator = FullTextOperator.AND if every else FullTextOperator.OR
            query = self._table.search(MatchQuery(" ".join(terms), "terms", operator=operator))  # type: ignore[call-arg]
            return _ranked(query, "_score", where, limit)

    def take(self, addresses: Collection[int], columns: list[str]) -> pa.Table:
        """Read the rows at these addresses. The column `_rowid` says which is which."""
        with _sorting_errors(self._folder):
            return self._table.take_row_ids(sorted(addresses)).select(columns).with_row_id().to_arrow()


def _ranked(query: Any, score: str, where: str, limit: int) -> list[int]:
    if where:
        query = query.where(where, prefilter=True)
    found = query.select([score]).with_row_id(True).limit(limit).to_arrow()
    return list(found["_rowid"].to_pylist())


def roll_back(folder: Path, width: int) -> int:
    """Drop versions of the table, newest first, until one reads whole or none is left. Return how many were dropped.

    Nothing else drops a version. The read has no filter and names no column, so that a wrong query of ours is not
    taken for damage.
    """
    dropped = 0
    for manifest in manifests(folder):
        try:
            Table(folder, width).read_every_row()
            break
        except Damaged:
            manifest.unlink()
            manifest.with_name("latest_version_hint.json").unlink(missing_ok=True)
            dropped += 1
    return dropped


class Table:
    def __init__(self, folder: Path, width: int) -> None:
        """Open the LanceDB table in `folder`, whose vectors have this `width`. Raise Damaged if it is missing."""
        self.folder = folder
        self.width = width
        self._data = folder / "chunks.lance"
        with _sorting_errors(folder):
            self._inode = self._data.stat().st_ino  # to notice if another table takes its place
        self.reopen()

    @classmethod
    def create(cls, folder: Path, width: int) -> None:
        """Make an empty table with its indexes, and put it in the place of whatever `folder` holds."""
        draft = folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        with _sorting_errors(folder):
            lancedb.connect(draft).create_table("chunks", schema=schema(width))
        cls(draft, width).rebuild_indexes()
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)

    def reopen(self) -> None:
        """Drop LanceDB's caches, which hold on to replaced indexes and would hide damage."""
        with _sorting_errors(self.folder):
            session = lancedb.Session(_INDEX_CACHE_BYTES, _METADATA_CACHE_BYTES)
            database = lancedb.connect(self.folder, read_consistency_interval=timedelta(0), session=session)
            self._table: Any = database.open_table("chunks")
            self._database = database

    def was_replaced(self) -> bool:
        return not self._data.exists() or self._data.stat().st_ino != self._inode

    def at(self, number: int) -> Version:
        with _sorting_errors(self.folder):
            return Version(self.folder, self._database.open_table("chunks", version=number))

    def latest(self) -> int:
        return self._read(lambda: int(self._table.version))

    def count(self) -> int:
        return self._read(lambda: int(self._table.count_rows()))

    def append(self, rows: pa.Table) -> None:
        with _sorting_errors(self.folder):
            self._table.add(rows, on_bad_vectors="null")

    def upsert(self, rows: pa.Table, drop_keys: Sequence[int]) -> None:
        """Add or replace these rows, and delete those with `drop_keys`, in one atomic commit."""
        merge = self._table.merge_insert("key").when_matched_update_all().when_not_matched_insert_all()
        if drop_keys:  # This slows the commit, and is seldom needed.
            merge = merge.when_not_matched_by_source_delete(among("key", drop_keys))
        with _sorting_errors(self.folder):
            # The join through the key's index reads every unindexed row whole, which makes bulk commits quadratic.
            merge.use_index(False).execute(rows, on_bad_vectors="null")

    def delete(self, where: str) -> None:
        with _sorting_errors(self.folder):
            self._table.delete(where)

    def indexed_rows(self, column: str) -> int:
        stats = self._read(lambda: self._table.index_stats(f"{column}_idx"))
        return int(stats.num_indexed_rows) if stats else 0

    def rebuild_indexes(self) -> None:
        """Build every index but the vectors' afresh, from the rows alone."""
        # The terms come finished from words/analysis.py, so LanceDB is only to split them at spaces.
        untouched = {"lower_case": False, "stem": False, "remove_stop_words": False, "ascii_folding": False}
        words = FTS(base_tokenizer="whitespace", max_token_length=None, **untouched)  # type: ignore[arg-type]
        with _sorting_errors(self.folder):
            for column in ("key", "doc"):
                self._table.create_index(column, config=BTree())
            self._table.create_index("terms", config=words)

    def build_vector_index(self) -> None:
        """Build the index of the whole vectors, if there are enough of them and it has not been built.

        An index holds quantised copies of the vectors, its codes, in a single partition. A search compares all the
        codes, so no neighbour is missed for lying in another partition, even under a filter.
        """
        codes: IvfRq | IvfSq
        if self.width % 8 == 0:
            codes = IvfRq("cosine", target_partition_size=_ONE_PARTITION, num_bits=_CODE_BITS)
        else:  # RaBitQ can't take such a width. These codes have 8 bits for each dimension.
            codes = IvfSq("cosine", target_partition_size=_ONE_PARTITION)
        if not self.indexed_rows(INDEXED_COLUMN) and self._has_vectors(VECTOR_INDEX_ROWS):
            with _sorting_errors(self.folder):
                self._table.create_index(INDEXED_COLUMN, config=codes)

    def drop_vector_index(self) -> None:
        with _sorting_errors(self.folder):
            for index in self._table.list_indices():
                if index.name == f"{INDEXED_COLUMN}_idx":
                    self._table.drop_index(index.name)

    def _has_vectors(self, rows: int) -> bool:
        """Say whether at least this many rows have vectors. It reads no further than it must."""
        return len(Version(self.folder, self._table).select(f"{INDEXED_COLUMN} IS NOT NULL", ["key"], rows)) == rows

    def compact(self, deleted_share: float = 0.1) -> None:
        """Merge small fragments, update the indexes, and remove all earlier versions.

        A fragment is one of Lance's data files. It is also rewritten if over `deleted_share` of its rows were deleted.
        """
        if not self._has_vectors(1):  # Lance fails to update the index of a column that has lost all its vectors.
            self.drop_vector_index()
        options = {"target_rows_per_fragment": FRAGMENT_ROWS, "materialize_deletions_threshold": deleted_share}
        with _sorting_errors(self.folder), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Lance warns that readers of a removed version fail. Ours try again.
            self._table.optimize(cleanup_older_than=timedelta(days=36500), compaction_options=options)
            # Lance never syncs. The old copies go only once a power cut can't take the new ones.
            sync_paths(*self._data.rglob("*"), self._data)
            self._table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options)

    def read_every_row(self) -> None:
        with _sorting_errors(self.folder):
            for batch in self._table.search().limit(None).to_batches():
                batch.validate(full=True)

    def _read(self, read: Callable[[], T]) -> T:
        """Try a read a few times. Readers take no lock, so a compaction can remove the version under one."""
        for attempt in range(1, _READ_TRIES):
            try:
                with _sorting_errors(self.folder):
                    return read()
            except Damaged:
                time.sleep(0.02 * attempt)
        with _sorting_errors(self.folder):
            return read()
