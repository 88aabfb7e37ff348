"""The table's columns. A row is a passage, a name, a picture or a file's record, so that one commit moves them all."""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hare_cli.engines.protocol import PICTURES, WINDOWS, Vectors, VectorSet
from hare_cli.system.disk import dumps, loads
from hare_cli.text.formats.results import Place
from hare_cli.text.names import spoken
from hare_cli.text.passages import Passage
from hare_cli.text.terms import DIVIDER, further_terms
from hare_cli.types import Span
from hare_cli.words.analysis import index_terms, spanning_terms
from hare_cli.words.figures import SPANNING_HINT

from .catalogue import Catalogue
from .record import FileRecord, context_after
from .spaces import VECTOR_COLUMNS, vector_columns, vector_fields, vector_sets_in

# On disk a key is one integer: a doc and, below it, 0 for the record or 1 + the passage's number.
_NUMBER_BITS = 26
_DOC_BITS = 37
_RECORD = -1  # the number of the row that holds a file's record
NAME = (1 << _NUMBER_BITS) - 2  # the number of the row that holds a file's name as its text, on line 0
PICTURE = NAME - 1  # the number of the row that holds what a picture shows. It has no text, and is on line -1.
_MOST_RANGES = 50  # For more, a plain list of keys is quicker to parse and to test.

# Each column takes time to read, so a reader of rows says what it needs them for.
PLAIN_COLUMNS = ["key", "text", "line", "tokens", "place", "context"]
TO_ENCODE = [*PLAIN_COLUMNS, "terms"]  # The rows will be stored again, and need not be analysed again.
TO_RANK_BY_WORDS = ["key", "text", "line", "place", "terms"]
TO_RANK = [*TO_RANK_BY_WORDS, *VECTOR_COLUMNS]


class Key(NamedTuple):
    """A row's identity. Each time that a file is read from its start, it gets a new random number, its doc."""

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
    context: int  # a hash of all the text that bears on the vectors
    vectors: VectorSet = field(default_factory=dict)  # It is empty while the row waits to be encoded.
    terms: str = ""  # as text/terms.py describes them. It is empty unless they were asked for.

    @property
    def needs_encoding(self) -> bool:
        """Say whether a passage lacks any of its vectors. Those that an earlier format gave it serve meanwhile."""
        if self.passage.is_generated or WINDOWS in self.vectors:
            return False
        return not self.vectors or not self.passage.templates  # A log's passage gets no windows.


def name_row(record: FileRecord) -> Row:
    """Make the row of a file's name. Names that read alike get the same context, and so are encoded only once."""
    name = record.name
    context, _ = context_after((), spoken(name), 0, 1)
    return Row(Key(record.doc, NAME), Passage(name, 0, 0, None), context)


def picture_row(record: FileRecord, vector: Vectors) -> Row:
    """Make the row of what a picture shows. Its context is the picture's fingerprint, so a copy reuses the vector."""
    assert record.identity.picture is not None
    return Row(Key(record.doc, PICTURE), Passage("", -1, 0, None), record.identity.picture, {PICTURES: vector[None]})


def new_doc(files: Catalogue) -> int:
    """Draw a doc, the random number that stands for one reading of a file, that no record in `files` has."""
    while True:
        doc = secrets.randbits(_DOC_BITS)
        if not files.has_doc(doc):
            return doc


def schema(width: int) -> pa.Schema:
    """Return the table's columns, for vectors of this width. A row is a passage, a file's name or a file's record."""
    return pa.schema(
        {
            "key": pa.int64(),  # the doc and the row's number within it, packed together
            "doc": pa.int64(),  # stands for one reading of a file
            "record": pa.string(),  # JSON, and only in the row of a file's record
            "text": pa.string(),
            "terms": pa.string(),  # the words as keyword search indexes them
            "line": pa.int64(),
            "tokens": pa.int32(),
            "place": pa.string(),  # JSON: its member, page, headings and the like
            "context": pa.int64(),  # a hash of all the text that bears on its vectors
            **vector_fields(width),
        }
    )


def to_arrow(rows: Sequence[Row], records: Sequence[FileRecord], width: int, names: Mapping[int, str]) -> pa.Table:
    """Lay rows and records out as the table stores them. `names` gives the name of each row's file, by its doc.

    `rows` are passages and names. Each file record becomes one more row, of JSON. A doc stands for one reading of a
    file.
    """
    of_rows = {
        "key": [row.key.packed() for row in rows],
        "doc": [row.key.doc for row in rows],
        "text": [row.passage.text for row in rows],
        "terms": _terms_column(rows, names),
        "line": [row.passage.line for row in rows],
        "tokens": [row.passage.tokens for row in rows],
        "place": [dumps(row.passage.place) if row.passage.place else None for row in rows],
        "context": [row.context for row in rows],
        **vector_columns([row.vectors for row in rows], width),
    }
    of_records = {
        "key": [Key(record.doc, _RECORD).packed() for record in records],
        "doc": [record.doc for record in records],
        "record": [dumps(record) for record in records],
    }
    return pa.concat_tables([_padded(of_rows, width), _padded(of_records, width)]).combine_chunks()


def _padded(columns: dict[str, Any], width: int) -> pa.Table:
    """Make a table of these columns, with nulls in all the others."""
    wanted = schema(width)
    nulls = {column.name: pa.nulls(len(columns["key"]), column.type) for column in wanted}
    return pa.table(nulls | columns, schema=wanted)


def _terms_column(rows: Sequence[Row], names: Mapping[int, str]) -> pa.Array:
    """Return each row's terms. Rows that already have theirs keep them, so that a passage is analysed only once."""
    known = pa.array([row.terms for row in rows], pa.string())
    new_rows = [row for row in rows if not row.terms]
    if not new_rows:
        return known
    return pc.replace_with_mask(known, pc.equal(known, ""), _analysed(new_rows, names))


def give_terms(rows: Sequence[Row], names: Mapping[int, str]) -> None:
    """Work out the rows' terms now, so that their commit need not. `names` has each file's name by its doc."""
    for row, terms in zip(rows, _terms_column(rows, names).to_pylist(), strict=True):
        row.terms = terms


def _analysed(rows: Sequence[Row], names: Mapping[int, str]) -> pa.Array:
    """Give each row its keyword terms as one string: those of its words, a divider, and then further ones.

    A term is a word folded and stemmed. The further ones come from the file's name, from headings and definitions, and
    from forms that span a space, such as dates. `names` has each file's name by its doc.
    """
    texts = pa.array([row.passage.text for row in rows], pa.string())

    # Arrow splits and joins without holding Python's lock, and leaves only the distinct words to analyse.
    split = pc.utf8_split_whitespace(texts)
    words = split.flatten().dictionary_encode()
    terms = pa.array(index_terms(words.dictionary.to_pylist()), pa.string()).take(words.indices)
    of_words = pc.binary_join(pa.ListArray.from_arrays(split.offsets, terms), " ")

    further = ["" if row.key.number >= PICTURE else further_terms(row.passage, names[row.key.doc]) for row in rows]
    for position in pc.indices_nonzero(pc.match_substring_regex(texts, SPANNING_HINT)).to_pylist():
        further[position] = " ".join([*spanning_terms(rows[position].passage.text), further[position]])
    return pc.binary_join_element_wise(of_words, pa.array(further, pa.string()), DIVIDER)


def from_arrow(table: pa.Table) -> list[Row]:
    """Turn an Arrow table of passages or names into `Row`s. A column that wasn't read gives 0, or an empty value."""

    def column(name: str, otherwise: object = 0) -> Any:
        return table[name].to_pylist() if name in table.column_names else [otherwise] * table.num_rows

    columns = (*map(column, PLAIN_COLUMNS), vector_sets_in(table), column("terms", ""))
    rows = []
    for key, text, line, tokens, place, context, vectors, terms in zip(*columns, strict=True):
        passage = Passage(text, line, tokens, loads(place, Place) if place else None)
        rows.append(Row(Key.unpacked(key), passage, context, vectors, terms))
    return rows


def among(column: str, numbers: Iterable[int]) -> str:
    """Write the SQL condition that a column has one of these numbers. Nothing but integers can get into it."""
    listed = ",".join(map(str, map(int, numbers)))
    return f"{column} IN ({listed})" if listed else "false"


def within(column: str, spans: Sequence[Span]) -> str:
    """Write the condition that a column's value is in one of some spans. It is a balanced tree, for the parser."""
    if len(spans) == 1:
        return f"({column} >= {spans[0][0]:d} AND {column} < {spans[0][1]:d})"
    middle = len(spans) // 2
    return f"({within(column, spans[:middle])} OR {within(column, spans[middle:])})"


def among_keys(numbers: Mapping[int, Sequence[Span]], may_list: bool = True) -> str:
    """Write the condition that a row is one of some passages, which are given as spans of numbers for each doc."""
    spans = [(Key(doc, start).packed(), Key(doc, end).packed()) for doc in numbers for start, end in numbers[doc]]
    if not spans or (may_list and len(spans) > _MOST_RANGES):
        return among("key", (key for span in spans for key in range(*span)))
    return within("key", spans)


def is_a_first_passage() -> str:
    """Write the condition that a row is the first passage of its file."""
    return f"key % {1 << _NUMBER_BITS} = {Key(0, 0).packed()}"
