"""The poolings of ../pooling.py, a passage at a time.

Each takes the passage's token states x, [token, width], gives [view, width], and updates the state in place.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hare_cli.kernels.arrays.linear import FloatLinear, Floats
from hare_cli.kernels.arrays.rows import gelu

from ..config import FRESH, LEAST_WEIGHT, MOST_CONTEXT, STALE, TALLIES
from .weights import WeightsFile


class _ArrayTally(NamedTuple):
    counts: Floats  # for each token: how often it is in this passage
    repeats: Floats  # the same, with the tally before this passage added
    novelty: float

    @property
    def freshness(self) -> float:
        return min(1.0, max(0.0, (self.novelty - STALE) / (FRESH - STALE)))


class ArrayMeanPooling:
    def __init__(self, weights: WeightsFile, span: int) -> None:
        """Load two small networks: one weighs each token, and one gates how much earlier text a passage takes in.

        The memory of earlier text fades by 1/e every `span` tokens.
        """
        self._span = span
        self._weigh_down = _float_layer(weights, "weigh_down")
        self._weigh_up = _float_layer(weights, "weigh_up")
        self._gate_down = _float_layer(weights, "gate_down")
        self._gate_up = _float_layer(weights, "gate_up")

    def __call__(self, x: Floats, ids: NDArray[np.int64], state: Floats) -> Floats:
        """Pool a passage's token states x, [token, width], into two unit vectors: alone, and with its context.

        `state` holds the context, which is a fading sum of earlier tokens' states, and then a fading count of recent
        token ids. Both are updated in place. Repeated tokens weigh less, and a passage that only repeats takes in no
        context.
        """
        tally = _tally(ids, state[-TALLIES:], self._span)
        before = state[:-TALLIES].copy()
        # Each token gets a weight in this passage, a weight in the context that is kept, and a discount for repeats.
        importance, kept, discount = _sigmoid(self._weigh_up(gelu(self._weigh_down(x)))).T
        kept = (LEAST_WEIGHT + kept) * tally.repeats**-discount * _fades(len(x), self._span) / self._span
        alone = (LEAST_WEIGHT + importance) * tally.counts**-discount
        in_context = alone * (tally.repeats / tally.counts) ** (-discount / tally.counts)
        sums = np.array([alone, in_context, kept], np.float32) @ x
        state[:-TALLIES] = before * np.exp(-len(x) / self._span) + sums[2]

        mean = _unit(sums[1])
        amount = np.linalg.norm(before)
        context = before / (amount + 0.01)
        # The gate sees the likeness to the context, the mean weight, the amount of context and the passage's length.
        facts = [mean @ context, np.log(in_context.mean()), np.log(amount + 0.1), np.log(len(x) / 128)]
        hidden = gelu(self._gate_down(np.concatenate([mean, context, facts], dtype=np.float32)))
        gate = MOST_CONTEXT * _sigmoid(self._gate_up(hidden))
        return np.array([_unit(sums[0]), _unit(mean + gate * tally.freshness * context)], np.float32)


class ArrayFirstPooling:
    def __init__(self, weights: WeightsFile, span: int) -> None:
        self._span = span
        self._common = _unit(weights["pooling.common"])
        self._gate = weights["pooling.gate"]

    def __call__(self, x: Floats, ids: NDArray[np.int64], state: Floats) -> Floats:
        """Make two vectors of a passage from its first token's state, x[0]: alone, and with its context.

        `state` holds the context, which is a fading mean of earlier passages, and then a fading count of recent token
        ids. Both are updated in place. Only the part of the vector that is off the direction common to all texts is
        mixed with the context, and a gate decides how much from how new the passage's tokens are.
        """
        tally = _tally(ids, state[-TALLIES:], self._span)
        before = state[:-TALLIES].copy()
        alone = _unit(x[0])
        shared = (alone @ self._common) * self._common
        distinct = alone - shared
        fade = np.exp(-len(x) / self._span)
        state[:-TALLIES] = before * fade + distinct * (1 - fade)
        gate = _sigmoid(self._gate[0] + self._gate[1] * tally.novelty) * tally.freshness
        mixed = _unit(_unit(distinct) + gate * before / (np.linalg.norm(before) + 0.01)) * np.linalg.norm(distinct)
        return np.array([alone, shared + mixed], np.float32)


def _float_layer(weights: WeightsFile, name: str) -> FloatLinear:
    return FloatLinear(weights[f"pooling.{name}.weight"], weights[f"pooling.{name}.bias"])


def _tally(ids: NDArray[np.int64], carried: Floats, span: int) -> _ArrayTally:
    """Count a passage's tokens, and add them to the fading tally `carried` in place.

    Return for each token its count in the passage, and that count with the earlier tally added. The third value is the
    passage's novelty, which is near 1 if none of its tokens has come up lately.
    """
    places = ids % TALLIES  # Ids share a fixed number of counters.
    counts = np.bincount(places)[places].astype(np.float32)
    repeats = counts + carried[places]
    carried *= np.float32(np.exp(-len(ids) / (2 * span)))
    np.add.at(carried, places, _fades(len(ids), 2 * span))
    return _ArrayTally(counts, repeats, float((1 / repeats).mean()))


def _fades(length: int, span: int) -> Floats:
    """Give how much of each token is left at its passage's end."""
    return np.exp(np.arange(1 - length, 1, dtype=np.float32) / span)


def _sigmoid(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
