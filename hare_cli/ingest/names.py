"""A file's name has a row and a vector of its own, so that a rename encodes nothing else."""

from collections.abc import Sequence

from hare_cli.engines.protocol import Run
from hare_cli.engines.runner import Embedder
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Row, name_row
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.names import spoken

_TYPICAL_TOKENS = 12


def encode_names(records: Sequence[FileRecord], embedder: Embedder, snapshot: Snapshot) -> tuple[list[Row], int]:
    """The rows of the first few of these files' names, as many as two batches can do; and the tokens that took."""
    rows, engine, tokens = list(map(name_row, records)), embedder.engine, 0
    vectors = {context: vector for context, (vector, _) in snapshot.vectors_for(row.context for row in rows).items()}
    most = 2 * engine.batch_tokens // _TYPICAL_TOKENS
    new: dict[int, str] = {}
    for n, row in enumerate(rows):
        if row.context not in vectors and row.context not in new:
            if len(new) >= max(1, most):
                del rows[n:]
                break
            new[row.context] = spoken(row.passage.text)
    if new:
        encoded = embedder.runner.run(engine.encode, [Run([text], goes_on=False) for text in new.values()])
        vectors |= {context: one.vectors[0] for context, one in zip(new, encoded, strict=True)}
        tokens = sum(one.tokens for one in encoded)
    for row in rows:
        row.vector = vectors[row.context]
    return rows, tokens
