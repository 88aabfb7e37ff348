"""The table's columns. A row is a passage, a file's name or a file's record, so that one commit moves them all."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hare_cli.engines.spec import EngineError
from hare_cli.system.disk import dumps, loads
from hare_cli.text.formats.results import Place
from hare_cli.text.names import spoken
from hare_cli.text.passages import Passage
from hare_cli.text.terms import DIVIDER, further_terms
from hare_cli.words.analysis import index_terms, spanning_terms
from hare_cli.words.figures import SPANNING_HINT

from .catalogue import Catalogue
from .record import FileRecord, context_after

# On disk a key is one integer: a doc and, below it, 0 for the record or 1 + the passage's number.
_NUMBER_BITS, _DOC_BITS = 26, 37
NAME = (1 << _NUMBER_BITS) - 2  # the number of the row that holds a file's name as its text, on line 0
_LEAN_STEPS = 512  # A lean is stored in bytes, which moves a cosine by about 0.0006.
ROW_COLUMNS = ["key", "text", "line", "tokens", "place", "context"]


class Key(NamedTuple):
    """Which passage of which reading of a file."""

    doc: int
    number: int

    def packed(self) -> int:
        return (self.doc << _NUMBER_BITS) + 1 + self.number

    @classmethod
    def unpacked(cls, key: int) -> "Key":
        return cls(key >> _NUMBER_BITS, key % (1 << _NUMBER_BITS) - 1)


@dataclass
class Row:
    key: Key
    passage: Passage
    context: int
    vector: NDArray[Any] | None = None
    lean: NDArray[Any] | None = None  # see `Encoded`
    terms: str = ""  # only where it was asked for; see text/terms.py


def name_row(record: FileRecord) -> Row:
    """Names that are encoded alike have the same context, and so share one encoding."""
    name = record.name
    return Row(Key(record.doc, NAME), Passage(name, 0, 0, None), context_after((), spoken(name), 0, 1)[0])


def new_doc(files: Catalogue) -> int:
    while files.has_doc(doc := secrets.randbits(_DOC_BITS)):
        pass
    return doc


def schema(width: int) -> pa.Schema:
    return pa.schema(
        {
            "key": pa.int64(),
            "doc": pa.int64(),
            "record": pa.string(),
            "text": pa.string(),
            "terms": pa.string(),
            "line": pa.int64(),
            "tokens": pa.int32(),
            "place": pa.string(),
            "date": pa.int64(),
            "context": pa.int64(),
            "vector": pa.list_(pa.float16(), width),
            "lean": pa.binary(),
        }
    )


def to_arrow(rows: Sequence[Row], records: Sequence[FileRecord], width: int, names: Mapping[int, str]) -> pa.Table:
    """`names` has that of each row's file, by doc."""
    values = np.zeros((len(rows) + len(records), width), np.float16)
    missing = np.ones(len(values), bool)
    for n, row in enumerate(rows):
        if row.vector is not None:
            values[n], missing[n] = row.vector, False
    if not np.isfinite(values).all():
        raise EngineError("the model gave a vector that is not finite; nothing of it was stored")
    blanks = [None] * len(records)
    texts = pa.array([row.passage.text for row in rows] + blanks, pa.string())
    columns = {
        "key": [row.key.packed() for row in rows] + [Key(record.doc, -1).packed() for record in records],
        "doc": [row.key.doc for row in rows] + [record.doc for record in records],
        "record": [None] * len(rows) + [dumps(record) for record in records],
        "text": texts,
        "terms": _terms_of(texts, [*(_further_terms(row, names) for row in rows), *blanks]),
        "line": [row.passage.line for row in rows] + blanks,
        "tokens": [row.passage.tokens for row in rows] + blanks,
        "place": [row.passage.place and dumps(row.passage.place) for row in rows] + blanks,
        "date": [place and place.mail and place.mail.date for place in (row.passage.place for row in rows)] + blanks,
        "context": [row.context for row in rows] + blanks,
        "vector": pa.FixedSizeListArray.from_arrays(values.ravel(), width, mask=pa.array(missing)),
        "lean": [_lean_as_bytes(row) for row in rows] + blanks,
    }
    return pa.table(columns, schema=schema(width))


def _lean_as_bytes(row: Row) -> bytes | None:
    if row.vector is None or row.lean is None or not row.lean.any():
        return None
    return bytes(np.rint(row.lean * _LEAN_STEPS).clip(-127, 127).astype(np.int8))


def _further_terms(row: Row, names: Mapping[int, str]) -> str:
    return "" if row.key.number == NAME else further_terms(row.passage, names[row.key.doc])


def _terms_of(texts: pa.Array, further: list[str | None]) -> pa.Array:
    """Arrow splits and joins without holding Python's lock, and leaves only the distinct words to analyse."""
    split = pc.utf8_split_whitespace(texts)
    runs = split.flatten().dictionary_encode()
    terms = pa.array(index_terms(runs.dictionary.to_pylist()), pa.string()).take(runs.indices)
    own = pc.binary_join(pa.ListArray.from_arrays(split.offsets, terms, mask=texts.is_null()), " ")
    for n in pc.indices_nonzero(pc.match_substring_regex(texts, SPANNING_HINT)).to_pylist():
        further[n] = " ".join([*spanning_terms(texts[n].as_py()), further[n] or ""])
    return pc.binary_join_element_wise(own, pa.array(further, pa.string()), DIVIDER)


def from_arrow(table: pa.Table) -> list[Row]:
    def column(name: str, otherwise: object = 0) -> Any:
        return table[name].to_pylist() if name in table.column_names else [otherwise] * table.num_rows

    fields = zip(*map(column, ROW_COLUMNS), vectors_in(table), leans_in(table), column("terms", ""), strict=True)
    return [
        Row(Key.unpacked(key), Passage(text, line, tokens, place and loads(place, Place)), context, vector, lean, own)
        for key, text, line, tokens, place, context, vector, lean, own in fields
    ]


def vectors_in(table: pa.Table) -> list[NDArray[Any] | None]:
    if "vector" not in table.column_names or not table.num_rows:
        return [None] * int(table.num_rows)
    column = table["vector"].combine_chunks()
    present = iter(column.drop_null().flatten().to_numpy().reshape(-1, column.type.list_size))
    return [next(present) if valid else None for valid in column.is_valid().to_pylist()]


def leans_in(table: pa.Table) -> list[NDArray[Any] | None]:
    stored = table["lean"].to_pylist() if "lean" in table.column_names else [None] * table.num_rows
    return [data and np.frombuffer(data, np.int8) / np.float32(_LEAN_STEPS) for data in stored]


def among(column: str, numbers: Iterable[int]) -> str:
    """A filter, into which only integers go."""
    listed = ",".join(map(str, map(int, numbers)))
    return f"{column} IN ({listed})" if listed else "false"
