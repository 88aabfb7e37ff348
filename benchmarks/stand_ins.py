"""Made-up vectors, for timing an index that would take hours to encode. No figure of quality may come from them."""

import numpy as np

from hare_cli.engines.protocol import WHOLE, WINDOWS


def blends_of(real_sets, count, rng):
    """Each set has the views and the windows of one real passage, moved towards another's and given noise."""
    sets = []
    for first, second in rng.integers(len(real_sets), size=(count, 2)):
        views = real_sets[first][WHOLE] + 0.5 * real_sets[second][WHOLE][0].astype(np.float32)
        views += 0.015 * rng.standard_normal(views.shape[1], np.float32)
        sets.append({WHOLE: views / np.linalg.norm(views, axis=1, keepdims=True)})
        if WINDOWS in real_sets[first]:
            codes = real_sets[first][WINDOWS]
            one_bit_in_eight = np.bitwise_and.reduce(rng.integers(256, size=(3, codes.shape[1]), dtype=np.uint8))
            sets[-1][WINDOWS] = codes ^ one_bit_in_eight
    return sets
