"""The whole encoder, in the arithmetic that suits the processor."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from hare_cli.kernels.arrays.attention import HEAD
from hare_cli.kernels.arrays.linear import FloatLinear, Floats, Int8Linear
from hare_cli.kernels.arrays.processor import processor

from ...protocol import Halves
from ...spec import EngineError
from ..config import LARGEST_HALF, TALLIES, WEIGHTS, Config, Runs
from .bodies import Bert, ModernBert, Packed
from .layer import Rwkv
from .pooling import FirstPooling, MeanPooling
from .relay import Leg, Relay
from .weights import Weights

# For each thread and layer. A query waits for one batch, and these take about a tenth of a second.
_INT8_TOKENS, _FLOAT_TOKENS = 12_000, 4000


def chosen_arithmetic() -> str:
    wanted, usable = os.environ.get("HSEARCH_ARITHMETIC"), ["float32", *["int8"] * processor().can_do_int8]
    if wanted and wanted not in usable:
        raise EngineError(f"HSEARCH_ARITHMETIC={wanted}: this processor can do {' and '.join(usable)}")
    return wanted or ("int8" if processor().is_fast_at_int8 else "float32")


class ArrayEncoder:
    """States are rounded to float16 after every passage. So vectors are the same, to the bit, wherever a run pauses."""

    def __init__(self, folder: Path, base: Path, config: Config) -> None:
        self.arithmetic = chosen_arithmetic()
        linear = Int8Linear if self.arithmetic == "int8" else FloatLinear
        theirs, own = json.loads((base / "config.json").read_bytes()), Weights(folder / WEIGHTS, linear)
        kind = Bert if theirs["model_type"] == "bert" else ModernBert
        self._body = kind(Weights(base / "model.safetensors", linear), theirs, config.layers)
        self._layers = {n: Rwkv(own, f"layers.{n}") for n in config.layers}
        assert config.context_span
        self._pooling = (MeanPooling if config.pooling == "mean" else FirstPooling)(own, config.context_span)
        self.width: int = theirs["hidden_size"]
        self._split = len(self._layers) * self.width * HEAD
        self.state_size = self._split + self.width + TALLIES
        self._relay, self._blas = Relay(), ThreadpoolController().select(user_api="blas")
        self.batch_tokens = (
            self._relay.threads * (_INT8_TOKENS if linear is Int8Linear else _FLOAT_TOKENS) // self._body.depth
        )

    def encode(self, runs: Runs, states: Sequence[Halves | None]) -> Floats:
        def work(leg: Leg) -> Floats:
            x, views = self._read(leg, packed := Packed(leg.passages), states), []
            with leg.turn():
                for run, (a, b) in zip(leg.runs, pairwise(packed.bounds), strict=True):
                    with _opened(states[run], slice(self._split, self.state_size)) as sums:
                        views.append(self._pooling(x[a:b], packed.ids[a:b], sums))
            return np.array(views)

        return self._in_legs(work, runs).swapaxes(0, 1)

    def read(self, runs: Runs) -> Floats:
        states = [np.zeros(self.state_size, np.float16) if len(run) > 1 else None for run in runs]
        return self._in_legs(lambda leg: self._read(leg, Packed(leg.passages), states), runs)

    def _in_legs(self, work: Callable[[Leg], Floats], runs: Runs) -> Floats:
        with self._blas.limit(limits=1):  # The threads are ours.
            return np.concatenate(self._relay.run(work, runs))

    def _read(self, leg: Leg, packed: Packed, states: Sequence[Halves | None]) -> Floats:
        body, part = self._body, slice(0, 0)
        x = body.embed(packed)
        for n in range(body.depth):
            if layer := self._layers.get(n):
                (rkv, gates), y = layer.project(body.prepare(n, x)), np.empty_like(x)
                part = slice(part.stop, part.stop + self.width * HEAD)
                with leg.turn():
                    for run, (a, b) in zip(leg.runs, pairwise(packed.bounds), strict=True):
                        with _opened(states[run], part) as matrices:
                            layer.mix(rkv[a:b], gates[a:b], matrices, y[a:b])
                mixed = layer.out(y)
            else:
                mixed = body.attend(n, body.prepare(n, x), packed)
            x = body.finish(n, x, mixed)
        return x


@contextmanager
def _opened(state: Halves | None, part: slice) -> Iterator[Floats]:
    """A part of a state in float32, which is saved back at the block's end."""
    floats = np.zeros(part.stop - part.start, np.float32) if state is None else state[part].astype(np.float32)
    yield floats
    if state is not None:
        state[part] = floats.clip(-LARGEST_HALF, LARGEST_HALF)
