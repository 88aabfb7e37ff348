"""MaxSim: a row is as close to a query as the closest of its vectors is."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hare_cli.engines.protocol import Vectors, VectorSet
from hare_cli.store.rows import Key


class Closest(NamedTuple):
    """The one of a row's vectors that is closest to the query."""

    cosine: float
    vector: Vectors


def closest_vectors(sets: Mapping[Key, VectorSet], space: str, query: Vectors) -> dict[Key, Closest]:
    """Find which of each row's vectors is closest to the query, and return it with its cosine.

    A row has its vectors in named groups, and only those in the group `space` count. Rows with none there are left out.
    """
    in_space = {key: vectors[space] for key, vectors in sets.items() if space in vectors}
    if not in_space:
        return {}
    matrix = np.concatenate(list(in_space.values()), dtype=np.float32)  # [vector, dimension]
    cosines = np.clip(matrix @ query, -1, 1).tolist()
    closest = {}
    start = 0
    for key, vectors in in_space.items():
        end = start + len(vectors)
        best = max(range(start, end), key=cosines.__getitem__)
        closest[key] = Closest(cosines[best], matrix[best])
        start = end
    return closest
