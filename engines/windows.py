"""Gives a passage a vector for each stretch of about a sentence, so that one line of a long note can be found.

A window is the mean of some consecutive tokens' vectors. There are many, so each is kept as a code: just the sign of
each dimension, in one bit.
"""

import math

import numpy as np

from .protocol import Codes, Vectors
from .tokens import unit_rows

_WINDOW_TOKENS = 16
_LONGEST_STEP = 8  # tokens from the start of one window to that of the next


def window_codes(tokens: Vectors, width: int) -> Codes:
    """Return the codes of the windows over a text's token vectors, in the text's order."""
    size = min(_WINDOW_TOKENS, len(tokens))
    last_start = len(tokens) - size
    starts = np.linspace(0, last_start, 1 + math.ceil(last_start / _LONGEST_STEP)).round().astype(int)
    windows = tokens[starts[:, np.newaxis] + np.arange(size)]  # [window, token, width]
    return codes_of(windows.sum(1), width)


def mean_of(tokens: Vectors) -> Vectors:
    """Make one window of all of a query's tokens, as [1, width]."""
    return unit_rows(tokens.sum(0, keepdims=True))


def codes_of(vectors: Vectors, width: int) -> Codes:
    """Turn vectors into codes for an index whose vectors have this width.

    A model's tokens may be wider or narrower than its passages' vectors. They are then cut short, or padded.
    """
    signs = np.zeros((len(vectors), width), bool)
    shared = min(width, vectors.shape[1])
    signs[:, :shared] = vectors[:, :shared] > 0
    return np.packbits(signs, axis=1)


def code_bytes(width: int) -> int:
    return math.ceil(width / 8)


def estimated_cosines(codes: Codes, vectors: Vectors, width: int) -> Vectors:
    """Estimate the cosine of each code's window with each of the vectors, as [code, vector]."""
    shared = min(width, vectors.shape[1])
    bits = np.unpackbits(codes, axis=1, count=shared).astype(np.float32)
    columns = vectors[:, :shared].T
    with_signs = 2 * (bits @ columns) - columns.sum(0)
    # A vector of length 1 has about this dot product with its own signs.
    return np.asarray(with_signs / math.sqrt(2 * shared / math.pi))
