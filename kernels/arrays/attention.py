"""Attention inside each passage, for heads whose size is a multiple of 16.

Lanes hold 32 queries at a time. The softmax then needs no sum across lanes, and keys and values are read as they lie.
"""

import numpy as np
from numpy.typing import NDArray

from ..lanes import WIDTH, exp, kernel, load, maximum, splat, store
from .linear import Floats
from .tiles import COLUMNS, ROWS, tile

HEAD = 32  # the size of a head in the shipped engines
NO_BIASES = np.zeros((0, 0), np.float32)


@kernel
def attend(qkv: Floats, bounds: NDArray[np.int64], size: int, biases: Floats) -> Floats:
    """Return each token's attention over its passage, as [token, width].

    A token's row in `qkv` has its queries, its keys and then its values. Passage n is rows bounds[n]:bounds[n + 1].
    `size` is that of a head. `biases` is NO_BIASES, or [head, distance] and added to the scores: the middle of a row
    is for a token's attention to itself, and the place after it for attention to the token before.
    """
    count = len(qkv)
    width = qkv.shape[1] // 3
    scale = size**-0.5
    distances = biases.shape[1]
    y = np.empty((count, width), np.float32)
    queries = np.zeros((size, COLUMNS), np.float32)
    mixed = np.empty((size, COLUMNS), np.float32)
    keys = np.zeros((count + ROWS, size), np.float32)
    values = np.empty((count, size), np.float32)
    scores = np.empty((count + ROWS, COLUMNS), np.float32)
    shares = np.empty(COLUMNS, np.float32)
    for n in range(len(bounds) - 1):
        start = bounds[n]
        length = bounds[n + 1] - bounds[n]
        for head in range(0, width, size):
            # Gather this head's keys, scaled, and its values.
            for token in range(length):
                for lane in range(0, size, WIDTH):
                    at = (start + token) * 3 * width + head + lane
                    store(keys, token * size + lane, load(qkv, at + width) * splat(scale))
                    store(values, token * size + lane, load(qkv, at + 2 * width))
            for first in range(start, start + length, COLUMNS):
                query_count = min(COLUMNS, start + length - first)
                for query in range(query_count):
                    for channel in range(size):
                        queries[channel, query] = qkv[np.uint64(first + query), np.uint64(head + channel)]
                for key in range(0, length, ROWS):
                    tile(keys, (key * size, size, 1), queries, (0, COLUMNS), size, scores, (key * COLUMNS, COLUMNS))
                if distances:
                    for key in range(length):
                        at = head // size * distances + distances // 2 + first - start - key
                        for lane in range(0, COLUMNS, WIDTH):
                            biased = load(scores, key * COLUMNS + lane) + load(biases, at + lane)
                            store(scores, key * COLUMNS + lane, biased)
                # Take the softmax of `scores`, which is [key, query]. `shares` is 1 over each query's sum.
                for lane in range(0, query_count, WIDTH):
                    top = load(scores, lane)
                    summed = splat(0.0)
                    for key in range(length):
                        top = maximum(top, load(scores, key * COLUMNS + lane))
                    for key in range(length):
                        weight = exp(load(scores, key * COLUMNS + lane) - top)
                        store(scores, key * COLUMNS + lane, weight)
                        summed = summed + weight
                    store(shares, lane, splat(1.0) / summed)
                for channel in range(0, size, ROWS):
                    tile(values, (channel, 1, size), scores, (0, COLUMNS), length, mixed, (channel * COLUMNS, COLUMNS))
                for query in range(query_count):
                    for channel in range(size):
                        y[np.uint64(first + query), np.uint64(head + channel)] = mixed[channel, query] * shares[query]
    return y


@kernel
def rotate(qkv: Floats, positions: NDArray[np.int64], turns: Floats) -> None:
    """Apply rotary position embeddings to the queries and keys in place.

    `turns` is [position, 16 cosines, 16 sines].
    """
    row = qkv.shape[1]
    for token in range(len(qkv)):
        cos = load(turns, positions[token] * HEAD)
        sin = load(turns, positions[token] * HEAD + WIDTH)
        for at in range(token * row, token * row + 2 * row // 3, HEAD):
            a = load(qkv, at)
            b = load(qkv, at + WIDTH)
            store(qkv, at, a * cos - b * sin)
            store(qkv, at + WIDTH, b * cos + a * sin)


def attend_by_distance(qkv: Floats, distance_queries: Floats, distance_keys: Floats) -> Floats:
    """Return DeBERTa's attention within one short text, as [token, width]. `qkv` is as for `attend`.

    Two further scores are added to that of a query and a key: the query's with the key of their distance, and the
    key's with the query of their distance. Those two tables are [head, channel, distance], with 0 in the middle.
    """
    length = len(qkv)
    heads, size, distances = distance_keys.shape
    queries, keys, values = qkv.reshape(length, 3, heads, size).transpose(1, 2, 0, 3)  # each [head, token, channel]
    within_reach = slice(distances // 2 - length, distances // 2 + length)
    scores = queries @ keys.transpose(0, 2, 1)  # [head, query, key]
    by_query = queries @ distance_keys[:, :, within_reach]  # [head, query, distance]
    by_key = keys @ distance_queries[:, :, within_reach]
    tokens = np.arange(length)
    distance = tokens[:, np.newaxis] - tokens + length  # [query, key]
    scores += by_query[:, tokens[:, np.newaxis], distance]
    scores += by_key[:, tokens, distance]
    scores *= (3 * size) ** -0.5
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    mixed: Floats = (weights @ values) / weights.sum(-1, keepdims=True)
    return mixed.transpose(1, 0, 2).reshape(length, heads * size)
