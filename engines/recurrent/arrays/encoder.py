"""The whole encoder, in the arithmetic that suits the processor."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from hare_cli.kernels.arrays.attention import HEAD
from hare_cli.kernels.arrays.linear import FloatLinear, Floats, Int8Linear
from hare_cli.kernels.arrays.processor import processor

from ...protocol import Halves
from ...spec import EngineError
from ..config import LARGEST_HALF, TALLIES, WEIGHTS, Config, Runs
from .bodies import ArrayBert, ArrayModernBert, Packed
from .layer import ArrayRwkv
from .pooling import ArrayFirstPooling, ArrayMeanPooling
from .relay import Leg, Relay
from .weights import WeightsFile

T = TypeVar("T")

# A batch has this many tokens for each thread, divided by the number of layers.
# A query waits for one batch, which takes about a tenth of a second.
_INT8_TOKENS = 12_000
_FLOAT_TOKENS = 4000


def chosen_arithmetic() -> str:
    """Choose int8 or float32: what HSEARCH_ARITHMETIC says, or else the faster on this processor."""
    wanted = os.environ.get("HSEARCH_ARITHMETIC")
    usable = ["float32", "int8"] if processor().can_do_int8 else ["float32"]
    if wanted and wanted not in usable:
        raise EngineError(f"HSEARCH_ARITHMETIC={wanted}: this processor can do {' and '.join(usable)}")
    return wanted or ("int8" if processor().is_fast_at_int8 else "float32")


class ArrayEncoder:
    """States are rounded to float16 after every passage. So vectors are the same, to the bit, wherever a run pauses."""

    def __init__(self, folder: Path, base: Path, config: Config) -> None:
        """Load an encoder that runs on NumPy arrays: the transformer in `base`, and our own layers in `folder`.

        Its state is one flat array: each recurrent layer's matrices, and then the pooling's context and token tallies.
        """
        self.arithmetic = chosen_arithmetic()
        linear = Int8Linear if self.arithmetic == "int8" else FloatLinear
        base_config = json.loads((base / "config.json").read_bytes())
        added = WeightsFile(folder / WEIGHTS, linear)
        body_class = ArrayBert if base_config["model_type"] == "bert" else ArrayModernBert
        self._body = body_class(WeightsFile(base / "model.safetensors", linear), base_config, config.layers)
        # By layer number: those that replace attention.
        self._layers = {n: ArrayRwkv(added, f"layers.{n}") for n in config.layers}
        assert config.context_span
        pooling_class = ArrayMeanPooling if config.pooling == "mean" else ArrayFirstPooling
        self._pooling = pooling_class(added, config.context_span)
        self.width: int = base_config["hidden_size"]
        self._split = len(self._layers) * self.width * HEAD  # where the pooling's part of a state starts
        self.state_size = self._split + self.width + TALLIES
        self._relay = Relay()  # shares a batch among threads
        self._blas = ThreadpoolController().select(user_api="blas")
        tokens_for_a_thread = _INT8_TOKENS if linear is Int8Linear else _FLOAT_TOKENS
        self.batch_tokens = self._relay.threads * tokens_for_a_thread // self._body.depth

    def encode(self, runs: Runs, states: Sequence[Halves | None]) -> tuple[Floats, Floats]:
        """Give the passages' vectors, [view, passage, width], and their token states, [token, width].

        A run is consecutive passages of one text, as token ids, and its state is updated in place. A passage has two
        views: alone, and in its context.
        """

        def work(leg: Leg) -> tuple[Floats, Floats]:
            """Encode one thread's share of the passages. Give their vectors, [passage, view, width], and token states.

            A passage has two views: alone, and in the light of the text before it. Pooling reads and updates the state
            of the passage's text, `states[run]`, so the threads take turns at it, in the order of their passages.
            """
            packed = Packed(leg.passages)
            x = self._read(leg, packed, states)  # [token, width], from the last layer
            views = []
            with leg.turn():
                for run, (start, end) in zip(leg.runs, pairwise(packed.bounds), strict=True):
                    # The pooling's part of the state starts at `_split`. It is lent in float32, and saved back
                    # afterwards.
                    with _opened(states[run], slice(self._split, self.state_size)) as sums:
                        views.append(self._pooling(x[start:end], packed.ids[start:end], sums))
            return np.array(views), x

        views, token_states = zip(*self._in_legs(work, runs), strict=True)
        return np.concatenate(views).swapaxes(0, 1), np.concatenate(token_states)

    def read(self, runs: Runs) -> Floats:
        states = [np.zeros(self.state_size, np.float16) if len(run) > 1 else None for run in runs]
        return np.concatenate(self._in_legs(lambda leg: self._read(leg, Packed(leg.passages), states), runs))

    def _in_legs(self, work: Callable[[Leg], T], runs: Runs) -> list[T]:
        """Share the runs among the threads, and list what `work` makes of each share."""
        with self._blas.limit(limits=1):  # The threads are ours.
            return self._relay.run(work, runs)

    def _read(self, leg: Leg, packed: Packed, states: Sequence[Halves | None]) -> Floats:
        """Take one thread's passages through every layer, and give their token states, [token, width].

        A recurrent layer updates its own part of the state of each passage's text, `states[run]`. For that step alone,
        the thread waits for the one that has the passages before. Other layers use ordinary attention.
        """
        body = self._body
        part = slice(0, 0)  # of a state. It moves on at each recurrent layer.
        x = body.embed(packed)
        for n in range(body.depth):
            layer = self._layers.get(n)
            if layer:
                rkv, gates = layer.project(body.prepare(n, x))
                y = np.empty_like(x)
                part = slice(part.stop, part.stop + self.width * HEAD)
                with leg.turn():
                    for run, (start, end) in zip(leg.runs, pairwise(packed.bounds), strict=True):
                        with _opened(states[run], part) as matrices:
                            layer.mix(rkv[start:end], gates[start:end], matrices, y[start:end])
                mixed = layer.out(y)
            else:
                mixed = body.attend(n, body.prepare(n, x), packed)
            x = body.finish(n, x, mixed)
        return x


@contextmanager
def _opened(state: Halves | None, part: slice) -> Iterator[Floats]:
    """Yield a part of a state in float32, and save it back at the block's end. With no state, yield zeros."""
    floats = np.zeros(part.stop - part.start, np.float32) if state is None else state[part].astype(np.float32)
    yield floats
    if state is not None:
        state[part] = floats.clip(-LARGEST_HALF, LARGEST_HALF)
