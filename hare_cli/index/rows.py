"""The table's columns. A row is a chunk, or a file's record, so that one commit moves both."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hare_cli.engines.spec import EngineError
from hare_cli.files.chunks import Chunk

from .record import Record
from .terms import index_terms

# A key is a doc and, below it, 0 for the record or 1 + the chunk's number.
NUMBER_BITS, DOC_BITS = 26, 37
ROW_COLUMNS = ["key", "text", "line", "tokens", "place", "context"]


def key_of(doc: int, number: int) -> int:
    return (doc << NUMBER_BITS) + 1 + number


def number_of(key: int) -> int:
    return key % (1 << NUMBER_BITS) - 1


@dataclass
class Row:
    key: int
    chunk: Chunk
    context: int
    vector: NDArray[Any] | None = None

    @property
    def doc(self) -> int:
        return self.key >> NUMBER_BITS

    @property
    def number(self) -> int:
        return number_of(self.key)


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
            "context": pa.int64(),
            "vector": pa.list_(pa.float16(), width),
        }
    )


def to_arrow(rows: Sequence[Row], records: Sequence[Record], width: int) -> pa.Table:
    values = np.zeros((len(rows) + len(records), width), np.float16)
    missing = np.ones(len(values), bool)
    for n, row in enumerate(rows):
        if row.vector is not None:
            values[n], missing[n] = row.vector, False
    if not np.isfinite(values).all():
        raise EngineError("the model gave a vector that is not finite; nothing of it was stored")
    blanks = [None] * len(records)
    columns = {
        "key": [row.key for row in rows] + [key_of(record.doc, -1) for record in records],
        "doc": [row.doc for row in rows] + [record.doc for record in records],
        "record": [None] * len(rows) + [record.dumps() for record in records],
        "text": [row.chunk.text for row in rows] + blanks,
        "terms": [index_terms(row.chunk.text) for row in rows] + blanks,
        "line": [row.chunk.line for row in rows] + blanks,
        "tokens": [row.chunk.tokens for row in rows] + blanks,
        "place": [row.chunk.place and json.dumps(row.chunk.place) for row in rows] + blanks,
        "context": [row.context for row in rows] + blanks,
        "vector": pa.FixedSizeListArray.from_arrays(values.ravel(), width, mask=pa.array(missing)),
    }
    return pa.table(columns, schema=schema(width))


def from_arrow(table: pa.Table) -> list[Row]:
    fields = zip(*(table[name].to_pylist() for name in ROW_COLUMNS), vectors_in(table), strict=True)
    return [
        Row(key, Chunk(text, line, tokens, place and json.loads(place)), context, vector)
        for key, text, line, tokens, place, context, vector in fields
    ]


def vectors_in(table: pa.Table) -> list[NDArray[Any] | None]:
    if "vector" not in table.column_names or not table.num_rows:
        return [None] * int(table.num_rows)
    column = table["vector"].combine_chunks()
    present = iter(column.drop_null().flatten().to_numpy().reshape(-1, column.type.list_size))
    return [next(present) if valid else None for valid in column.is_valid().to_pylist()]


def among(column: str, numbers: Iterable[int]) -> str:
    """A filter. Only integers ever reach one, apart from `holding`'s escapes."""
    listed = ",".join(map(str, map(int, numbers)))
    return f"{column} IN ({listed})" if listed else "false"


def holding(phrase: str) -> str:
    """A filter for text that holds these words in order, in any case and with any spacing."""
    words = ["".join(f"\\x{{{ord(character):x}}}" for character in word) for word in phrase.split()]
    start, end = (r"(?-u:\b)" if edge.isascii() and edge.isalnum() else "" for edge in (phrase[0], phrase[-1]))
    body = r"\s+".join(words)
    return f"regexp_like(text, '(?i){start}{body}{end}')"
