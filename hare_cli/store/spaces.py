"""How a row's set of vectors is stored: each space is a column, in which a row has a list of vectors.

A list keeps a passage and all its vectors in one row. So one filter covers both, and a search gives each passage once.

LanceDB searches vectors in rows of their own about twice as fast as lists, which saves 2 ms at 20,000 passages. But
such rows would each need their passage's text for a phrase to filter them, and one passage's vectors would crowd others
out of the nearest rows.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from hare_cli.engines.protocol import PICTURE_WIDTH, PICTURES, WHOLE, WINDOWS, VectorSet
from hare_cli.engines.spec import EngineError
from hare_cli.engines.windows import code_bytes

COLUMN_OF = {WHOLE: "whole_vectors", WINDOWS: "window_codes", PICTURES: "picture_vectors"}  # by space
VECTOR_COLUMNS = [COLUMN_OF[WHOLE], COLUMN_OF[WINDOWS]]  # those of text
INDEXED_COLUMN = COLUMN_OF[WHOLE]  # Lance can't index lists of codes, so a search compares them all.


def vector_fields(width: int) -> dict[str, pa.DataType]:
    return {
        COLUMN_OF[WHOLE]: pa.list_(pa.list_(pa.float16(), width)),
        COLUMN_OF[WINDOWS]: pa.list_(pa.list_(pa.uint8(), code_bytes(width))),
        COLUMN_OF[PICTURES]: pa.list_(pa.list_(pa.float16(), PICTURE_WIDTH)),
    }


def vector_columns(sets: Sequence[VectorSet], width: int) -> dict[str, pa.Array]:
    """Turn each row's vectors into Arrow columns of lists, with one column for each space.

    A space is a named kind of vector. A row with none of that kind has a null there. Raise EngineError for a vector
    that is not finite.
    """
    columns = {}
    fields = vector_fields(width)
    for space, column in COLUMN_OF.items():
        vector_type = fields[column].value_type
        dtype = np.uint8 if space == WINDOWS else np.float16
        counts = np.array([len(vectors.get(space, ())) for vectors in sets], np.int32)
        present = [vectors[space] for vectors in sets if space in vectors]
        values = np.concatenate([np.empty((0, vector_type.list_size), dtype), *present], dtype=dtype)
        if not np.isfinite(values).all():
            raise EngineError("the model gave a vector that is not finite; nothing of it was stored")
        offsets = np.concatenate([[0], counts.cumsum()], dtype=np.int32)
        all_vectors = pa.FixedSizeListArray.from_arrays(values.ravel(), vector_type.list_size)
        columns[column] = pa.ListArray.from_arrays(offsets, all_vectors, mask=pa.array(counts == 0))
    return columns


def vector_sets_in(table: pa.Table) -> list[VectorSet]:
    """Return each row's vectors from an Arrow table, as [vector, width] by space, which is a named kind of vector.

    A space is left out if its column wasn't read, or if the row has no vector in it.
    """
    sets: list[VectorSet] = [{} for _ in range(table.num_rows)]
    for space, column in COLUMN_OF.items():
        if column not in table.column_names or not sets:
            continue
        lists = table[column].combine_chunks()
        all_vectors = lists.flatten().flatten().to_numpy().reshape(-1, lists.type.value_type.list_size)
        start = 0
        for vectors, count in zip(sets, lists.value_lengths().to_pylist(), strict=True):
            if count:
                vectors[space] = all_vectors[start : start + count]
                start += count
    return sets
