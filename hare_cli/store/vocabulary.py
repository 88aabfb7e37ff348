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
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hare_cli.files.identity import Stamp, stamp_of
from hare_cli.system.disk import write_atomically
from hare_cli.words.folding import CJK, SOUTHEAST_ASIAN, TERMINAL_CODES, fold

from .catalogue import Catalogue
from .record import FileRecord
from .rows import PICTURE, Key, among
from .table import Version

_WORD = "~"  # marks a word as it is spelled, which shares the list with the terms
_ACCENTED = "^"  # marks a folded word, a space, and a spelling of it that has accents
_NOT_LETTERS = rf"{TERMINAL_CODES.pattern}|[^\pL\pM]|[{CJK}{SOUTHEAST_ASIAN}]"
_LAST = "\U0010ffff"
LONG_WORD = 14  # letters
_DOCS_AT_ONCE = 5000
_RANGES_AT_ONCE = 100
_TABLES_AT_ONCE = 12
_WORD_LENGTHS = pa.array(range(3, 61), pa.int32())
_SIGNPOST_GAP = 8
_CHECKSUM_BYTES = 4
_MOST_STALE = 0.05  # Past this share of the rows, all are counted again.
_MOST_UNSAVED = 0.02  # Past this share of the rows, the file is written again.
_EMPTY = pa.table({"term": pa.array([], pa.large_string()), "rows": pa.array([], pa.int64())})


class _Extent(NamedTuple):
    """How far a file had been read when its rows were counted."""

    settled: int
    passages: int
    size: int
    revision: int


Counted = dict[int, _Extent]  # by doc


class _TermCounts:
    """This holds terms in order, each with the number of rows that have it."""

    def __init__(self, table: pa.Table = _EMPTY) -> None:
        self.table = table
        self._terms = table["term"].combine_chunks()
        self._rows = table["rows"].to_numpy()

    def count(self, term: str) -> int:
        at = self._find(term)
        return int(self._rows[at]) if at < len(self._rows) and self._terms[at].as_py() == term else 0

    def starting(self, prefix: str) -> pa.Array:
        return self._terms[self._find(prefix) : self._find(prefix + _LAST)]

    def words_holding(self, letters: str, only_long: bool) -> Iterator[str]:
        """Yield each word that has these letters in a row, anywhere in it.

        The words are searched as one string, with "~" before and after each. With `only_long`, short words are left
        out.
        """
        text = self._long_words if only_long else self._words
        wanted = letters.encode()
        at = text.find(wanted)
        while at >= 0:
            start = text.rfind(b"~", 0, at) + 1
            end = text.find(b"~", at)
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
        """Return the position that this term has in the sorted terms, or would have if it were among them.

        The signposts are a sample of the terms at even gaps, as Python strings. They narrow the search cheaply before
        Arrow's array is used.
        """
        end = min(bisect_left(self._signposts, term) * _SIGNPOST_GAP, len(self._rows))
        start = max(0, end - _SIGNPOST_GAP)
        return bisect_left(self._terms, term, start, end, key=pa.LargeStringScalar.as_py)

    @cached_property
    def _signposts(self) -> list[str]:
        """Every eighth term. Python's strings are far quicker to compare than Arrow's, but too large to hold all."""
        return list(self._terms.take(np.arange(0, len(self._rows), _SIGNPOST_GAP)).to_pylist())


@dataclass(frozen=True)
class Vocabulary:
    """The saved counts, and those of rows that came since. Words of deleted text stay until the next upkeep."""

    saved: _TermCounts = field(default_factory=_TermCounts)
    since: _TermCounts = field(default_factory=_TermCounts)
    counted: Counted = field(default_factory=dict)
    unsaved: int = 0  # rows
    stale: int = 0  # rows that were counted, and have gone or changed

    def count(self, term: str) -> int:
        """Count the passages and names that have this term."""
        return self.saved.count(term) + self.since.count(term)

    def terms_starting(self, prefix: str, most: int) -> list[str]:
        return _listed(part.starting(prefix)[:most] for part in (self.saved, self.since))

    def words_starting(self, prefix: str, lengths: range | None = None) -> list[str]:
        """List the words with this prefix. Unlike terms, words are made of letters, and are folded but not stemmed."""
        found = [part.starting(_WORD + prefix) for part in (self.saved, self.since)]
        if lengths:
            allowed = pa.array([len(_WORD) + length for length in lengths], pa.int64())
            found = [words.filter(pc.is_in(pc.utf8_length(words), allowed)) for words in found]
        return _listed(pc.utf8_slice_codeunits(words, len(_WORD)) for words in found)

    def spellings_starting(self, prefix: str) -> list[str]:
        """List the words with this folded prefix in lower case, both folded and with any accents that they have."""
        return [*self.words_starting(prefix), *self._with_accents(prefix)]

    def spellings_of(self, word: str) -> list[str]:
        """List the ways in which a folded word is spelled with accents."""
        return self._with_accents(f"{word} ")

    def _with_accents(self, prefix: str) -> list[str]:
        entries = _listed(part.starting(_ACCENTED + prefix) for part in (self.saved, self.since))
        return [entry.partition(" ")[2] for entry in entries]

    def words_holding(self, letters: str, only_long: bool) -> list[str]:
        return [word for part in (self.saved, self.since) for word in part.words_holding(letters, only_long)]

    def has_word(self, word: str) -> bool:
        return self.count(_WORD + word) > 0

    def with_rows_of(self, version: Version, files: Catalogue) -> "Vocabulary":
        """Give a vocabulary that has also counted the rows that this one hasn't seen.

        A vocabulary counts the rows that have each term, and remembers how far each doc, or reading of a file, had got.
        Only new docs and changed docs' later passages are read from `version`. Rows that have gone are not subtracted,
        but only counted as `stale`. If nothing has changed, this vocabulary itself is returned.
        """
        counted = {
            record.doc: _Extent(record.settled, record.passages, record.size, record.revision) for record in files.all()
        }
        if counted == self.counted:
            return self
        new_docs = []
        kept: dict[int, int] = {}  # for each doc that has changed, how many of its passages are as they were counted
        for record in files.all():
            if record.doc not in self.counted:
                new_docs.append(record.doc)
            elif counted[record.doc] != self.counted[record.doc]:
                kept[record.doc] = self._unchanged_in(record)
        # The 1 is for the row of the file's name.
        stale = sum(self.counted[doc].passages + 1 for doc in self.counted.keys() - counted.keys())
        stale += sum(self.counted[doc].passages - unchanged for doc, unchanged in kept.items())

        tables = [_EMPTY]
        rows = 0
        for where in _uncounted(new_docs, kept):
            for batch in version.batches(where, ["text", "terms"]):
                tables += _counts(batch)
                rows += batch.num_rows
                if len(tables) > _TABLES_AT_ONCE:
                    tables = [_summed(tables)]
        since = _TermCounts(_summed([self.since.table, _folded(_summed(tables))]).sort_by("term"))
        return Vocabulary(self.saved, since, counted, self.unsaved + rows, self.stale + stale)

    def _unchanged_in(self, record: FileRecord) -> int:
        """Count the passages at a file's start that are still as they were counted.

        An append can't change those that were `settled` then. A revision is a new reading in place after OCR, which
        replaces passages from `revised_from` on. That is known only for the latest revision, so after several none is
        sure.
        """
        then = self.counted[record.doc]
        if record.revision == then.revision:
            return then.settled
        if record.revision == then.revision + 1:
            return min(then.settled, record.revised_from)
        return 0


def _uncounted(new_docs: list[int], kept: dict[int, int]) -> Iterator[str]:
    """Yield SQL conditions that together give all the new docs' rows, and the changed docs' rows past those kept.

    A doc stands for one reading of a file. `kept` has, by doc, how many of its first passages need no counting again.
    """
    for start in range(0, len(new_docs), _DOCS_AT_ONCE):
        yield among("doc", new_docs[start : start + _DOCS_AT_ONCE])
    ranges = [
        f"key BETWEEN {Key(doc, first).packed()} AND {Key(doc, PICTURE - 1).packed()}" for doc, first in kept.items()
    ]
    for start in range(0, len(ranges), _RANGES_AT_ONCE):
        yield " OR ".join(ranges[start : start + _RANGES_AT_ONCE])


class VocabularyFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / "vocabulary"
        self._lock = threading.Lock()
        self._latest: tuple[Stamp | None, Vocabulary] = None, Vocabulary()

    def of(self, version: Version, files: Catalogue) -> Vocabulary:
        """Return the vocabulary of this version of the table: the file's counts, and those of any later rows."""
        with self._lock:
            stamp = stamp_of(self._path)
            # Use the one in memory, unless the file has changed since.
            vocabulary = self._latest[1] if stamp == self._latest[0] else self._read()
            self._latest = stamp, vocabulary.with_rows_of(version, files)
            return self._latest[1]

    def keep_up(self, version: Version, files: Catalogue, afresh: bool) -> None:
        """Write the file again if it has fallen behind. The caller holds the write lock.

        With `afresh` it is always written, and then has no word of text that was deleted.
        """
        if afresh:
            for path in self._path.parent.glob(f"{self._path.name}*"):  # A crash can leave a draft beside it.
                path.unlink()
            self._write(Vocabulary().with_rows_of(version, files))
            return
        vocabulary = self.of(version, files)
        if vocabulary.stale > _MOST_STALE * files.passages:  # Too many counted rows have gone: count anew.
            self._write(Vocabulary().with_rows_of(version, files))
        elif vocabulary.unsaved > _MOST_UNSAVED * files.passages:  # The file lacks too many new rows.
            self._write(vocabulary)

    def _write(self, vocabulary: Vocabulary) -> None:
        """Merge a vocabulary's saved and newer counts, write them to the file, and make that the latest one."""
        table = vocabulary.since.table
        if len(vocabulary.saved.table):
            table = _summed([vocabulary.saved.table, table]).sort_by("term")
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        data = msgspec.msgpack.encode((vocabulary.counted, vocabulary.stale, memoryview(sink.getvalue())))
        write_atomically(self._path, _checksum(data) + data, durable=False)
        saved = Vocabulary(_TermCounts(table), counted=vocabulary.counted, stale=vocabulary.stale)
        with self._lock:
            self._latest = stamp_of(self._path), saved

    def _read(self) -> Vocabulary:
        """Read the file. One that is missing or damaged gives an empty vocabulary."""
        with suppress(OSError, ValueError):
            stored = memoryview(self._path.read_bytes())
            data = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] == _checksum(data):
                counted, stale, table = msgspec.msgpack.decode(data, type=tuple[Counted, int, bytes])
                return Vocabulary(_TermCounts(pa.ipc.open_stream(table).read_all()), counted=counted, stale=stale)
        return Vocabulary()


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _counts(rows: pa.RecordBatch) -> Iterator[pa.Table]:
    """Yield a table of how many of these rows have each term, and then a table of their distinct words.

    A term is a word as it is indexed, folded and stemmed. Words keep their spelling, get a mark in front that tells
    them from terms, and count 1 each.
    """
    split = pc.ascii_split_whitespace(rows["terms"])
    terms = split.flatten().dictionary_encode()
    distinct = len(terms.dictionary)
    if distinct:
        # Each pair of a row and a term becomes one number, so that sorting brings a row's repeats together.
        pairs = np.sort(pc.list_parent_indices(split).to_numpy() * distinct + terms.indices.to_numpy())
        counts = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % distinct, minlength=distinct)
        yield pa.table([terms.dictionary, counts], schema=_EMPTY.schema)

    runs = pc.unique(pc.ascii_split_whitespace(rows["text"]).flatten())
    words = pc.unique(pc.ascii_split_whitespace(pc.replace_substring_regex(runs, _NOT_LETTERS, " ")).flatten())
    words = words.filter(pc.is_in(pc.utf8_length(words), _WORD_LENGTHS))
    marked = pc.binary_join_element_wise(_WORD, pc.ascii_lower(words), "")
    yield pa.table([marked, np.ones(len(marked), np.int64)], schema=_EMPTY.schema)


def _folded(table: pa.Table) -> pa.Table:
    """Fold the case and accents of the words in a table of counts that aren't ASCII, and leave the rest as it is.

    Words are the entries with a mark in front. The others are index terms, and are folded already. This is done after
    counting, so that each word is folded once. A word that loses accents gains an entry that keeps them.
    """
    terms = table["term"].combine_chunks()
    is_foreign = pc.and_not(pc.starts_with(terms, _WORD), pc.string_is_ascii(terms))
    spelled = terms.filter(is_foreign).to_pylist()
    words = list(map(fold, spelled))
    pairs = (
        (word[len(_WORD) :], spelling[len(_WORD) :].lower()) for word, spelling in zip(words, spelled, strict=True)
    )
    accented = [f"{_ACCENTED}{word} {spelling}" for word, spelling in pairs if word != spelling]
    folded = pc.replace_with_mask(terms, is_foreign, pa.array(words, terms.type))
    parts = ([folded, table["rows"]], [accented, np.ones(len(accented), np.int64)])
    return pa.concat_tables(pa.table(part, schema=_EMPTY.schema) for part in parts)


def _summed(tables: list[pa.Table]) -> pa.Table:
    """Add up the counts of equal terms. This is several times as fast as Arrow's own grouping."""
    table = pa.concat_tables(tables)
    terms = table["term"].combine_chunks().dictionary_encode()
    rows = np.bincount(terms.indices.to_numpy(), table["rows"].to_numpy(), len(terms.dictionary))
    return pa.table([terms.dictionary, rows.astype(np.int64)], schema=_EMPTY.schema)


def _run_together(words: pa.Array) -> bytes:
    """Join marked words into one string, in which each has a mark before it and after it."""
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(words)], words), pa.scalar("", words.type))
    return bytes(joined[0].as_buffer()) + _WORD.encode()


def _listed(arrays: Iterable[pa.Array]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(array.to_pylist() for array in arrays)))
