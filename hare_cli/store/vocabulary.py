"""An index's words, and how many passages have each. LanceDB keeps the same, but doesn't give it out.

It is a cache of the table. The file says which rows it has counted, and a query counts any that came since.
"""

import threading
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.system.disk import write_atomically
from hare_cli.words.folding import CJK, SOUTHEAST_ASIAN, TERMINAL_CODES, fold

from .catalogue import Catalogue
from .record import FileRecord
from .rows import NAME, Key, among
from .table import Version

_WORD = "~"  # marks a word as it is spelled, which shares the list with the terms
_NOT_LETTERS = rf"{TERMINAL_CODES.pattern}|[^\pL\pM]|[{CJK}{SOUTHEAST_ASIAN}]"
_LAST = "\U0010ffff"
LONG_WORD = 14  # letters
_DOCS_AT_ONCE, _RANGES_AT_ONCE, _TABLES_AT_ONCE = 5000, 100, 12
_WORD_LENGTHS = pa.array(range(3, 61), pa.int32())
_SIGNPOST_GAP = 8
_MOST_STALE, _MOST_UNSAVED = 0.05, 0.02  # shares of the rows
_EMPTY = pa.table({"term": pa.array([], pa.large_string()), "rows": pa.array([], pa.int64())})

Counted = dict[int, tuple[int, int, int, int]]  # by doc: its firm passages, all its passages, its size and its revision


class _List:
    """Terms in order, each with its count."""

    def __init__(self, table: pa.Table = _EMPTY) -> None:
        self.table, self._terms, self._rows = table, table["term"].combine_chunks(), table["rows"].to_numpy()

    def count(self, term: str) -> int:
        at = self._find(term)
        return int(self._rows[at]) if at < len(self._rows) and self._terms[at].as_py() == term else 0

    def starting(self, prefix: str) -> pa.Array:
        return self._terms[self._find(prefix) : self._find(prefix + _LAST)]

    def words_holding(self, letters: str, only_long: bool) -> Iterator[str]:
        text, wanted = self._long_words if only_long else self._words, letters.encode()
        at = text.find(wanted)
        while at >= 0:
            start, end = text.rfind(b"~", 0, at) + 1, text.find(b"~", at)
            yield text[start:end].decode()
            at = text.find(wanted, end)

    @cached_property
    def _words(self) -> bytes:
        return _run_together(self.starting(_WORD))

    @cached_property
    def _long_words(self) -> bytes:
        words = self.starting(_WORD)
        return _run_together(words.filter(pc.greater(pc.utf8_length(words), LONG_WORD)))

    def _find(self, term: str) -> int:
        end = min(bisect_left(self._signposts, term) * _SIGNPOST_GAP, len(self._rows))
        start = max(0, end - _SIGNPOST_GAP)
        return bisect_left(self._terms, term, start, end, key=pa.LargeStringScalar.as_py)

    @cached_property
    def _signposts(self) -> list[str]:
        """Python's own strings are far quicker to compare, and too large to hold them all."""
        return list(self._terms.take(np.arange(0, len(self._rows), _SIGNPOST_GAP)).to_pylist())


@dataclass(frozen=True)
class Vocabulary:
    """It can still have words of text that has gone, until the next upkeep."""

    saved: _List = field(default_factory=_List)
    since: _List = field(default_factory=_List)
    counted: Counted = field(default_factory=dict)
    unsaved: int = 0  # rows
    stale: int = 0  # rows that were counted, and have gone or changed

    def count(self, term: str) -> int:
        """How many passages and names have it."""
        return self.saved.count(term) + self.since.count(term)

    def terms_starting(self, prefix: str, most: int) -> list[str]:
        return _listed(part.starting(prefix)[:most] for part in (self.saved, self.since))

    def words_starting(self, prefix: str, lengths: range | None = None) -> list[str]:
        """Words are made of letters, and are folded but not stemmed."""
        found = [part.starting(_WORD + prefix) for part in (self.saved, self.since)]
        if lengths:
            allowed = pa.array([len(_WORD) + length for length in lengths], pa.int64())
            found = [words.filter(pc.is_in(pc.utf8_length(words), allowed)) for words in found]
        return _listed(pc.utf8_slice_codeunits(words, len(_WORD)) for words in found)

    def words_holding(self, letters: str, only_long: bool) -> list[str]:
        return [word for part in (self.saved, self.since) for word in part.words_holding(letters, only_long)]

    def has_word(self, word: str) -> bool:
        return self.count(_WORD + word) > 0

    def with_rows_of(self, version: Version, files: Catalogue) -> "Vocabulary":
        counted = {record.doc: (record.firm, record.passages, record.size, record.revision) for record in files.all()}
        if counted == self.counted:
            return self
        changed = [doc for doc, state in counted.items() if state != self.counted.get(doc)]
        new = [doc for doc in changed if doc not in self.counted]
        grown = {own.doc: self._unchanged_in(own) for own in map(files.of, changed) if own and own.doc in self.counted}
        stale = sum(self.counted[doc][1] + 1 for doc in self.counted.keys() - counted.keys())
        stale += sum(self.counted[doc][1] - kept for doc, kept in grown.items())
        ranges = [f"key BETWEEN {Key(d, kept).packed()} AND {Key(d, NAME - 1).packed()}" for d, kept in grown.items()]
        filters = [among("doc", new[at : at + _DOCS_AT_ONCE]) for at in range(0, len(new), _DOCS_AT_ONCE)]
        filters += [" OR ".join(ranges[at : at + _RANGES_AT_ONCE]) for at in range(0, len(ranges), _RANGES_AT_ONCE)]
        tables, rows = [_EMPTY], 0
        for batch in (batch for where in filters for batch in version.batches(where, ["text", "terms"])):
            tables += _counts(batch)
            rows += batch.num_rows
            tables = [_summed(tables)] if len(tables) > _TABLES_AT_ONCE else tables
        since = _List(_summed([self.since.table, _folded(_summed(tables))]).sort_by("term"))
        return Vocabulary(self.saved, since, counted, self.unsaved + rows, self.stale + stale)

    def _unchanged_in(self, record: FileRecord) -> int:
        """How many of its passages are as they were counted."""
        firm, _, _, revision = self.counted[record.doc]
        return min(firm, {0: firm, 1: record.revised_from}.get(record.revision - revision, 0))


class VocabularyFile:
    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / "vocabulary", threading.Lock()
        self._latest: tuple[Stamp | None, Vocabulary] = None, Vocabulary()

    def of(self, version: Version, files: Catalogue) -> Vocabulary:
        with self._lock:
            stamp = stamp_of(self._path)
            vocabulary = self._latest[1] if stamp == self._latest[0] else self._read()
            self._latest = stamp, vocabulary.with_rows_of(version, files)
            return self._latest[1]

    def keep_up(self, version: Version, files: Catalogue, afresh: bool) -> None:
        """The caller holds the write lock. After `afresh`, the file has no word of text that was deleted."""
        for old in self._path.parent.glob(f"{self._path.name}*") if afresh else ():  # A crash can leave a draft.
            old.unlink()
        if afresh or (now := self.of(version, files)).stale > _MOST_STALE * files.passages:
            now = Vocabulary().with_rows_of(version, files)
        elif now.unsaved <= _MOST_UNSAVED * files.passages:
            return
        table = _summed([now.saved.table, now.since.table]).sort_by("term") if len(now.saved.table) else now.since.table
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as stream:
            stream.write_table(table)
        data = msgspec.msgpack.encode((now.counted, now.stale, memoryview(sink.getvalue())))
        write_atomically(self._path, zlib.crc32(data).to_bytes(4) + data, durable=False)
        with self._lock:
            self._latest = stamp_of(self._path), Vocabulary(_List(table), counted=now.counted, stale=now.stale)

    def _read(self) -> Vocabulary:
        """Empty if the file is missing or damaged."""
        with suppress(OSError, ValueError):
            if (data := memoryview(self._path.read_bytes()))[:4] == zlib.crc32(data[4:]).to_bytes(4):
                counted, stale, table = msgspec.msgpack.decode(data[4:], type=tuple[Counted, int, bytes])
                return Vocabulary(_List(pa.ipc.open_stream(table).read_all()), counted=counted, stale=stale)
        return Vocabulary()


def _counts(rows: pa.RecordBatch) -> Iterator[pa.Table]:
    split = pc.utf8_split_whitespace(rows["terms"])
    terms = split.flatten().dictionary_encode()
    if distinct := len(terms.dictionary):
        pairs = np.sort(pc.list_parent_indices(split).to_numpy() * distinct + terms.indices.to_numpy())
        counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % distinct, minlength=distinct)
        yield pa.table([terms.dictionary, counts], schema=_EMPTY.schema)

    runs = pc.unique(pc.utf8_split_whitespace(rows["text"]).flatten())
    words = pc.unique(pc.utf8_split_whitespace(pc.replace_substring_regex(runs, _NOT_LETTERS, " ")).flatten())
    words = words.filter(pc.is_in(pc.utf8_length(words), _WORD_LENGTHS))
    marked = pc.binary_join_element_wise(_WORD, pc.ascii_lower(words), "")
    yield pa.table([marked, np.ones(len(marked), np.int64)], schema=_EMPTY.schema)


def _folded(table: pa.Table) -> pa.Table:
    """Words outside ASCII are folded here, once each."""
    terms = table["term"].combine_chunks()
    is_foreign = pc.and_not(pc.starts_with(terms, _WORD), pc.string_is_ascii(terms))
    words = pa.array(map(fold, terms.filter(is_foreign).to_pylist()), terms.type)
    return pa.table([pc.replace_with_mask(terms, is_foreign, words), table["rows"]], schema=_EMPTY.schema)


def _summed(tables: list[pa.Table]) -> pa.Table:
    """Several times as fast as Arrow's own grouping."""
    table = pa.concat_tables(tables)
    terms = table["term"].combine_chunks().dictionary_encode()
    rows = np.bincount(terms.indices.to_numpy(), table["rows"].to_numpy(), len(terms.dictionary))
    return pa.table([terms.dictionary, rows.astype(np.int64)], schema=_EMPTY.schema)


def _run_together(words: pa.Array) -> bytes:
    """Each has its mark before it and after it."""
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(words)], words), pa.scalar("", words.type))
    return bytes(joined[0].as_buffer()) + _WORD.encode()


def _listed(arrays: Iterable[pa.Array]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(array.to_pylist() for array in arrays)))
