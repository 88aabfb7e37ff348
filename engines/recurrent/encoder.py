"""A BERT encoder from transformers, run on packed chunks, with recurrent layers swapped in."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from .layer import BiRwkv7
from .packing import Packing


@dataclass(frozen=True)
class Config:
    base: str  # the model on the hub
    revision: str
    layers: list[int]  # whose attention is replaced
    head_size: int
    gate_rank: int
    memory: int | None  # tokens after which these weights have forgotten: see docs/engines.md


class Encoder(nn.Module):
    def __init__(self, base: Any, config: Config) -> None:
        super().__init__()
        self.base = base
        self.width: int = base.config.hidden_size
        self.layers = nn.ModuleDict(
            {str(n): BiRwkv7(self.width, config.head_size, config.gate_rank) for n in config.layers}
        )
        self.state_shape = (len(config.layers), self.width // config.head_size, config.head_size, config.head_size)

    def forward(self, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Token states, [token, width], and the state after each run. A state is [run, *state_shape]."""
        ids = packing.ids[None]
        x = self.base.embeddings(ids, token_type_ids=torch.zeros_like(ids), position_ids=packing.positions[None])[0]
        states: list[Tensor] = []
        for n, block in enumerate(self.base.encoder.layer):
            if str(n) in self.layers:
                mixed, after = self.layers[str(n)](x, packing, state[:, len(states)])
                states.append(after)
            else:
                mixed = _attention(block.attention, x, packing)
            x = block.attention.output.LayerNorm(mixed.add_(x))
            x = block.output.LayerNorm(block.output.dense(block.intermediate(x)).add_(x))
        return x, torch.stack(states, 1)


def _attention(attention: Any, x: Tensor, packing: Packing) -> Any:
    own = attention.self
    q, k, v = (project(x).unflatten(1, (own.num_attention_heads, -1)) for project in (own.query, own.key, own.value))
    return attention.output.dense(packing.attend(q, k, v).flatten(1))
