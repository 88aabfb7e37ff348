"""How much a word says, by how few of the index's rows have it."""

import math

from hare_cli.queries.words import Word
from hare_cli.store.snapshot import Snapshot


def rarity(count: int, snapshot: Snapshot) -> float:
    """Return BM25's inverse document frequency for a term that this many rows have. Each file's name is a row."""
    rows = snapshot.files.passages + snapshot.files.count
    return math.log(1 + (max(rows, count) - count + 0.5) / (count + 0.5))


def rows_with(word: Word, snapshot: Snapshot) -> int:
    """Estimate how many rows have any form of a word."""
    rows = snapshot.files.passages + snapshot.files.count
    return min(rows, sum(map(snapshot.vocabulary.count, word.forms)))
