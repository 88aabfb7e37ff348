"""The transformers that can take recurrent layers, cut open around their attention and run on packed passages."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from .. import checkpoint
from ..spec import EngineError
from .packing import Packing


class Body(nn.Module, ABC):
    """A base model. Token states x are [token, width], and layer n is `finish(n, x, attend(n, prepare(n, x)))`."""

    def __init__(self, model: Any) -> None:
        """Wrap a transformers model, the base into which recurrent layers are swapped, and note its sizes."""
        super().__init__()
        self.model = model
        self.width: int = model.config.hidden_size
        self.depth: int = model.config.num_hidden_layers
        self.heads: int = model.config.num_attention_heads

    @abstractmethod
    def local_layers(self) -> list[int]:
        """List the layers whose attention looks only nearby, and so is the easiest to replace."""

    @abstractmethod
    def projections(self, n: int) -> tuple[list[str], str]:
        """Name layer n's modules that give Q, K and V, in that order, and the one that gives O."""

    @abstractmethod
    def embed(self, packing: Packing) -> Any: ...

    def prepare(self, n: int, x: Tensor) -> Any:
        """Give what layer n's attention takes as its input."""
        return x

    @abstractmethod
    def attend(self, n: int, x: Tensor, packing: Packing) -> Any: ...

    @abstractmethod
    def finish(self, n: int, x: Tensor, mixed: Tensor) -> Any:
        """Run the rest of layer n, from its input `x` and what attention made of that, `mixed`.

        Its sums keep the precision of `x`, even where autocast gives `mixed` less.
        """


class Bert(Body):
    def local_layers(self) -> list[int]:
        """BERT has no windows. In MiniLM, holding either of these to 32 tokens each way keeps a cosine of 0.98."""
        return [1, 2][: self.depth - 1] or [0]

    def projections(self, n: int) -> tuple[list[str], str]:
        prefix = f"encoder.layer.{n}.attention"
        return [f"{prefix}.self.{name}" for name in ("query", "key", "value")], f"{prefix}.output.dense"

    def embed(self, packing: Packing) -> Any:
        ids = packing.ids[None]
        return self.model.embeddings(ids, token_type_ids=torch.zeros_like(ids), position_ids=packing.positions[None])[0]

    def attend(self, n: int, x: Tensor, packing: Packing) -> Any:
        """Run layer n's self-attention and output projection on x, [token, width], inside each packed passage."""
        attention = self.model.encoder.layer[n].attention
        projections = (attention.self.query, attention.self.key, attention.self.value)
        q, k, v = (project(x).unflatten(1, (self.heads, -1)) for project in projections)
        return attention.output.dense(packing.attend(q, k, v).flatten(1))

    def finish(self, n: int, x: Tensor, mixed: Tensor) -> Any:
        block = self.model.encoder.layer[n]
        x = block.attention.output.LayerNorm(x + mixed)
        return block.output.LayerNorm(x + block.output.dense(block.intermediate(x)))


class ModernBert(Body):
    def local_layers(self) -> list[int]:
        return [n for n, kind in enumerate(self.model.config.layer_types) if kind == "sliding_attention"]

    def projections(self, n: int) -> tuple[list[str], str]:
        return [f"layers.{n}.attn.Wqkv"], f"layers.{n}.attn.Wo"

    def embed(self, packing: Packing) -> Any:
        return self.model.embeddings(packing.ids)

    def prepare(self, n: int, x: Tensor) -> Any:
        return self.model.layers[n].attn_norm(x)

    def attend(self, n: int, x: Tensor, packing: Packing) -> Any:
        """Run layer n's self-attention and output projection on x, [token, width], inside each packed passage.

        A layer with a sliding window attends only as far as that reaches.
        """
        from transformers.models.modernbert.modeling_modernbert import apply_rotary_pos_emb

        attention = self.model.layers[n].attn
        config = self.model.config
        q, k, v = attention.Wqkv(x).unflatten(1, (3, self.heads, -1)).unbind(1)
        q, k = apply_rotary_pos_emb(q, k, *self.model.rotary_emb(x, packing.positions, config.layer_types[n]))
        reach = config.sliding_window if n in self.local_layers() else None
        return attention.Wo(packing.attend(q, k, v, reach).flatten(1))

    def finish(self, n: int, x: Tensor, mixed: Tensor) -> Any:
        block = self.model.layers[n]
        x = x + mixed
        x = x + block.mlp(block.mlp_norm(x))
        return self.model.final_norm(x) if n == self.depth - 1 else x


def load_body(folder: Path) -> Body:
    """Load the BERT or ModernBERT in `folder`, wrapped so that its attention can be replaced. Refuse any other."""
    checkpoint.quiet_libraries()
    kind = AutoConfig.from_pretrained(folder, trust_remote_code=False).model_type
    if kind == "bert":
        return Bert(checkpoint.load_strictly(AutoModel, folder, add_pooling_layer=False, dtype=torch.float32))
    if kind == "modernbert":
        return ModernBert(checkpoint.load_strictly(AutoModel, folder, dtype=torch.float32))
    raise EngineError(f"the base is a {kind} model, and recurrent layers fit only bert and modernbert")
