"""The judge, a DeBERTa classifier that says whether one text follows from another. It needs no PyTorch."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController
from tokenizers import Tokenizer

from hare_cli.kernels.arrays.attention import attend_by_distance
from hare_cli.kernels.arrays.linear import FloatLinear, Floats, Int8Linear
from hare_cli.kernels.arrays.rows import gelu

from .recurrent.arrays.bodies import Packed
from .recurrent.arrays.encoder import chosen_arithmetic
from .recurrent.arrays.relay import Leg, Relay
from .recurrent.arrays.weights import WeightsFile

_LOADING_THREADS = 4
_TOKENS = 128  # of a pair. Up to here, each distance between two tokens has an embedding of its own.


class _Layer:
    """One of the transformer's layers. Its attention also compares each token with the distances to the others."""

    def __init__(self, weights: WeightsFile, name: str, distances: Floats, heads: int, epsilon: float) -> None:
        """Load the layer. `distances` has the embedding of each distance, as [distance, width]."""
        self._qkv = weights.linear(*(f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value")))
        self._out = weights.linear(f"{name}.attention.output.dense")
        self._first_norm = weights.norm(f"{name}.attention.output.LayerNorm", epsilon)
        self._up = weights.linear(f"{name}.intermediate.dense")
        self._down = weights.linear(f"{name}.output.dense")
        self._second_norm = weights.norm(f"{name}.output.LayerNorm", epsilon)
        # The distances go through the same projections as the tokens, and give the same result for every text.
        projected = self._qkv(distances).reshape(len(distances), 3, heads, -1)
        self._distance_queries = np.ascontiguousarray(projected[:, 0].transpose(1, 2, 0))  # [head, channel, distance]
        self._distance_keys = np.ascontiguousarray(projected[:, 1].transpose(1, 2, 0))

    def __call__(self, x: Floats, packed: Packed) -> Floats:
        qkv = self._qkv(x)
        mixed = [
            attend_by_distance(qkv[start:end], self._distance_queries, self._distance_keys)
            for start, end in pairwise(packed.bounds)
        ]
        x = self._first_norm(self._out(np.concatenate(mixed)) + x)
        return self._second_norm(self._down(gelu(self._up(x))) + x)


class Entailment:
    """The judge. It runs on the CPU, and must not be shared between threads."""

    def __init__(self, folder: Path, cache: Path | None = None) -> None:
        """Load the model from its folder, in the arithmetic that suits the processor. See WeightsFile for `cache`."""
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(_TOKENS)
        self._tokenizer.no_padding()
        config = json.loads((folder / "config.json").read_bytes())
        epsilon = config["layer_norm_eps"]
        linear = Int8Linear if chosen_arithmetic() == "int8" else FloatLinear
        weights = WeightsFile(folder / "model.safetensors", linear, cache)

        self._words = weights.table("deberta.embeddings.word_embeddings.weight")
        self._norm = weights.norm("deberta.embeddings.LayerNorm", epsilon)
        all_distances = weights["deberta.encoder.rel_embeddings.weight"]
        middle = len(all_distances) // 2
        normalise = weights.norm("deberta.encoder.LayerNorm", epsilon)
        distances = normalise(all_distances[middle - _TOKENS : middle + _TOKENS])

        def load_layer(n: int) -> _Layer:
            return _Layer(weights, f"deberta.encoder.layer.{n}", distances, config["num_attention_heads"], epsilon)

        with ThreadPoolExecutor(_LOADING_THREADS) as threads:
            self._layers = list(threads.map(load_layer, range(config["num_hidden_layers"])))
        self._pooler = weights.linear("pooler.dense")
        self._classifier = FloatLinear(weights["classifier.weight"], weights["classifier.bias"])
        self._relay = Relay()
        self._blas = ThreadpoolController().select(user_api="blas")

    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Give for each pair the log odds that its second text follows from its first."""
        runs = [[encoded.ids] for encoded in self._tokenizer.encode_batch_fast(list(pairs))]
        with self._blas.limit(limits=1):  # The threads are ours.
            logits = np.concatenate(self._relay.run(self._logits_of, runs))
        odds: list[float] = (logits[:, 0] - logits[:, 1]).tolist()  # Class 0 is "follows", and 1 is "doesn't".
        return odds

    def _logits_of(self, leg: Leg) -> Floats:
        """Take one thread's pairs through the model, and give [pair, class]. The class is read off the first token."""
        packed = Packed(leg.passages)
        x = self._norm(self._words(packed.ids))
        for layer in self._layers:
            x = layer(x, packed)
        return self._classifier(gelu(self._pooler(x[packed.bounds[:-1]])))
