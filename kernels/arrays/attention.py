"""Attention inside each passage, for heads of 32.

Lanes hold 32 queries at a time. The softmax then needs no sum across lanes, and keys and values are read as they lie.
"""

import numpy as np
from numpy.typing import NDArray

from ..lanes import WIDTH, exp, kernel, load, maximum, splat, store
from .linear import Floats
from .tiles import COLUMNS, ROWS, tile

HEAD = 32


@kernel
def attend(qkv: Floats, bounds: NDArray[np.int64]) -> Floats:
    """A token's row has its queries, its keys and then its values. Passage n is rows bounds[n]:bounds[n + 1]."""
    count, width = len(qkv), qkv.shape[1] // 3
    y = np.empty((count, width), np.float32)
    queries, mixed = np.zeros((HEAD, COLUMNS), np.float32), np.empty((HEAD, COLUMNS), np.float32)
    keys, values = np.zeros((count + ROWS, HEAD), np.float32), np.empty((count, HEAD), np.float32)
    scores, shares = np.empty((count + ROWS, COLUMNS), np.float32), np.empty(COLUMNS, np.float32)
    for n in range(len(bounds) - 1):
        start, length = bounds[n], bounds[n + 1] - bounds[n]
        for head in range(0, width, HEAD):
            for token in range(length):
                for lane in range(0, HEAD, WIDTH):
                    at = (start + token) * 3 * width + head + lane
                    store(keys, token * HEAD + lane, load(qkv, at + width) * splat(HEAD**-0.5))
                    store(values, token * HEAD + lane, load(qkv, at + 2 * width))
            for first in range(start, start + length, COLUMNS):
                own = min(COLUMNS, start + length - first)
                for query in range(own):
                    for channel in range(HEAD):
                        queries[channel, query] = qkv[np.uint64(first + query), np.uint64(head + channel)]
                for key in range(0, length, ROWS):
                    tile(keys, (key * HEAD, HEAD, 1), queries, (0, COLUMNS), HEAD, scores, (key * COLUMNS, COLUMNS))
                for lane in range(0, own, WIDTH):
                    top, summed = load(scores, lane), splat(0.0)
                    for key in range(length):
                        top = maximum(top, load(scores, key * COLUMNS + lane))
                    for key in range(length):
                        weight = exp(load(scores, key * COLUMNS + lane) - top)
                        store(scores, key * COLUMNS + lane, weight)
                        summed = summed + weight
                    store(shares, lane, splat(1.0) / summed)
                for channel in range(0, HEAD, ROWS):
                    tile(values, (channel, 1, HEAD), scores, (0, COLUMNS), length, mixed, (channel * COLUMNS, COLUMNS))
                for query in range(own):
                    for channel in range(HEAD):
                        y[np.uint64(first + query), np.uint64(head + channel)] = mixed[channel, query] * shares[query]
    return y


@kernel
def rotate(qkv: Floats, positions: NDArray[np.int64], turns: Floats) -> None:
    """Rotary positions for the queries and keys, in place. `turns` is [position, 16 cosines and then 16 sines]."""
    row = qkv.shape[1]
    for token in range(len(qkv)):
        cos, sin = load(turns, positions[token] * HEAD), load(turns, positions[token] * HEAD + WIDTH)
        for at in range(token * row, token * row + 2 * row // 3, HEAD):
            a, b = load(qkv, at), load(qkv, at + WIDTH)
            store(qkv, at, a * cos - b * sin)
            store(qkv, at + WIDTH, b * cos + a * sin)
