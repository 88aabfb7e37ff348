"""Formats 1 and 2 gave each row at most one vector."""

from collections.abc import Sequence

import numpy as np

from hare_cli.engines.protocol import WHOLE

from ..rows import PLAIN_COLUMNS, Key, Row, among, from_arrow
from ..table import Version

_LEAN_STEPS = 512  # A lean was stored as int8, in steps of 1 / 512.


def rows_with_single_vectors(table: Version, keys: Sequence[Key], has_leans: bool) -> dict[Key, Row]:
    """Read rows of an old format, which stored one vector for each, and give each its set of vectors.

    A passage has up to two views: its vector alone, and in its context. In format 2, which `has_leans`, the stored
    vector pointed midway between them, and a column `lean` held half of the step from the first to the second. A row
    with no lean gets its one vector, and one that was never encoded gets none.
    """
    columns = [*PLAIN_COLUMNS, "vector", "lean"] if has_leans else [*PLAIN_COLUMNS, "vector"]
    found = table.select(among("key", map(Key.packed, keys)), columns)
    rows = from_arrow(found)
    leans = found["lean"].to_pylist() if has_leans else [None] * len(rows)
    for row, stored_vector, stored_lean in zip(rows, found["vector"], leans, strict=True):
        if not stored_vector.is_valid:
            continue
        vector = stored_vector.values.to_numpy()
        if stored_lean:
            lean = np.frombuffer(stored_lean, np.int8) / np.float32(_LEAN_STEPS)
            middle = vector * np.sqrt(1 - lean @ lean)
            row.vectors = {WHOLE: np.array([middle - lean, middle + lean])}
        else:
            row.vectors = {WHOLE: vector[np.newaxis]}
    return {row.key: row for row in rows}
