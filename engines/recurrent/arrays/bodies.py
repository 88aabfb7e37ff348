"""MiniLM, MPNet and Granite, cut open around their attention as in ../bodies.py."""

from collections.abc import Callable, Collection, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from hare_cli.kernels.arrays.attention import HEAD, NO_BIASES, attend, rotate
from hare_cli.kernels.arrays.linear import Floats, Linear
from hare_cli.kernels.arrays.rows import gated_silu, gelu
from hare_cli.kernels.arrays.tiles import COLUMNS

from ...protocol import PASSAGE_TOKENS
from .weights import WeightsFile

Norm = Callable[[Floats], Floats]


class Packed:
    """Passages laid end to end."""

    def __init__(self, passages: Sequence[Sequence[int]]) -> None:
        self.ids = np.fromiter(chain.from_iterable(passages), np.int64)
        self.bounds = np.array([0, *accumulate(map(len, passages))])
        self.positions = np.concatenate([np.arange(len(passage)) for passage in passages])


class _LayerParts(NamedTuple):
    """All of a transformer's layer but its attention."""

    first_norm: Norm
    second_norm: Norm
    up: Linear
    down: Linear


class ArrayBert:
    """A BERT with no attention in the `replaced` layers. Its methods are those of `Body`."""

    # These are the names of a layer's weights.
    _QKV = ("attention.self.query", "attention.self.key", "attention.self.value")
    _ATTENTION_OUTPUT = "attention.output.dense"
    _ATTENTION_NORM = "attention.output.LayerNorm"

    def __init__(self, weights: WeightsFile, config: dict[str, Any], replaced: Collection[int]) -> None:
        epsilon = config["layer_norm_eps"]
        self.depth = config["num_hidden_layers"]
        self._words = weights.table("embeddings.word_embeddings.weight")
        self._places = self._position_embeddings(weights, config)
        self._head_size: int = config["hidden_size"] // config["num_attention_heads"]
        self._biases = self._attention_biases(weights)
        self._norm = weights.norm("embeddings.LayerNorm", epsilon)
        self._blocks: list[_LayerParts] = []
        self._attention: dict[int, tuple[Linear, Linear]] = {}  # by layer: its QKV and its output projection
        for n in range(self.depth):
            name = f"encoder.layer.{n}"
            first_norm = weights.norm(f"{name}.{self._ATTENTION_NORM}", epsilon)
            second_norm = weights.norm(f"{name}.output.LayerNorm", epsilon)
            up = weights.linear(f"{name}.intermediate.dense")
            down = weights.linear(f"{name}.output.dense")
            self._blocks.append(_LayerParts(first_norm, second_norm, up, down))
            if n not in replaced:
                qkv = weights.linear(*(f"{name}.{part}" for part in self._QKV))
                self._attention[n] = qkv, weights.linear(f"{name}.{self._ATTENTION_OUTPUT}")

    def _position_embeddings(self, weights: WeightsFile, config: dict[str, Any]) -> Floats:
        """Return what is added to a token's embedding at each position, as [position, width]."""
        places = weights["embeddings.position_embeddings.weight"]
        places += weights["embeddings.token_type_embeddings.weight"][0]
        return places

    def _attention_biases(self, weights: WeightsFile) -> Floats:
        return NO_BIASES

    def embed(self, packed: Packed) -> Floats:
        return self._norm(self._words(packed.ids) + self._places[packed.positions])

    def prepare(self, n: int, x: Floats) -> Floats:
        return x

    def attend(self, n: int, x: Floats, packed: Packed) -> Floats:
        qkv, out = self._attention[n]
        return out(attend(qkv(x), packed.bounds, self._head_size, self._biases))

    def finish(self, n: int, x: Floats, mixed: Floats) -> Floats:
        block = self._blocks[n]
        x = block.first_norm(_added(mixed, x))
        return block.second_norm(_added(block.down(gelu(block.up(x))), x))


class ArrayMpnet(ArrayBert):
    """MPNet is a BERT whose attention has a learnt bias for each distance between two tokens."""

    _QKV = ("attention.attn.q", "attention.attn.k", "attention.attn.v")
    _ATTENTION_OUTPUT = "attention.attn.o"
    _ATTENTION_NORM = "attention.LayerNorm"

    def _position_embeddings(self, weights: WeightsFile, config: dict[str, Any]) -> Floats:
        first = config["pad_token_id"] + 1  # Positions are counted from just after the padding token's id.
        return weights["embeddings.position_embeddings.weight"][first:]

    def _attention_biases(self, weights: WeightsFile) -> Floats:
        """Lay the biases out by distance, as `attend` takes them.

        They are stored in 16 buckets for each direction: one for each distance under 8, and then ever wider ones.
        """
        reach = PASSAGE_TOKENS + COLUMNS  # The kernel reads past a passage's end, as far as a tile is wide.
        tokens_back = np.arange(-reach, reach)
        distances = np.abs(tokens_back)
        wide_buckets = 8 + (2 * np.log2(np.maximum(distances, 8) / 8)).astype(int)
        buckets = np.where(distances < 8, distances, np.minimum(wide_buckets, 15))
        buckets[tokens_back < 0] += 16
        return np.ascontiguousarray(weights["encoder.relative_attention_bias.weight"][buckets].T)


class ArrayModernBert:
    """A ModernBERT in which every sliding window is among the `replaced` layers. Its methods are those of `Body`."""

    def __init__(self, weights: WeightsFile, config: dict[str, Any], replaced: Collection[int]) -> None:
        epsilon = config["norm_eps"]
        self.depth = config["num_hidden_layers"]
        self._words = weights.table("embeddings.tok_embeddings.weight")
        self._norm = weights.norm("embeddings.norm", epsilon)
        self._final_norm = weights.norm("final_norm", epsilon)
        angles = np.outer(np.arange(PASSAGE_TOKENS), config["global_rope_theta"] ** -np.arange(0, 1, 2 / HEAD))
        self._turns = np.hstack([np.cos(angles), np.sin(angles)]).astype(np.float32)
        self._blocks: list[_LayerParts] = []
        self._attention: dict[int, tuple[Linear, Linear]] = {}  # by layer: its QKV and its output projection
        for n in range(self.depth):
            name = f"layers.{n}"
            first: Norm = weights.norm(f"{name}.attn_norm", epsilon) if n else lambda x: x
            up = weights.linear(f"{name}.mlp.Wi")
            down = weights.linear(f"{name}.mlp.Wo")
            self._blocks.append(_LayerParts(first, weights.norm(f"{name}.mlp_norm", epsilon), up, down))
            if n not in replaced:
                self._attention[n] = weights.linear(f"{name}.attn.Wqkv"), weights.linear(f"{name}.attn.Wo")

    def embed(self, packed: Packed) -> Floats:
        return self._norm(self._words(packed.ids))

    def prepare(self, n: int, x: Floats) -> Floats:
        return self._blocks[n].first_norm(x)

    def attend(self, n: int, x: Floats, packed: Packed) -> Floats:
        project, out = self._attention[n]
        qkv = project(x)
        rotate(qkv, packed.positions, self._turns)
        return out(attend(qkv, packed.bounds, HEAD, NO_BIASES))

    def finish(self, n: int, x: Floats, mixed: Floats) -> Floats:
        block = self._blocks[n]
        x = _added(mixed, x)
        x = _added(block.down(gated_silu(block.up(block.second_norm(x)))), x)
        return self._final_norm(x) if n == self.depth - 1 else x


def _added(new: Floats, old: Floats) -> Floats:
    """Add `old` to `new` in place, which spares an array."""
    new += old
    return new
