"""A transformer with recurrent layers swapped in. Indexing and training both run this."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from .. import checkpoint
from ..hub import fetch
from ..protocol import CHUNK_TOKENS
from ..spec import EngineError
from ..tokens import Tokens
from .bodies import Body, load_body
from .config import BASE_FILES, WEIGHTS, Config
from .layer import BiRwkv7
from .packing import Packing
from .pooling import Pooling


class Packer(Tokens):
    def __init__(self, base: Path, limit: int) -> None:
        super().__init__(Tokenizer.from_file(str(base / "tokenizer.json")), min(limit, CHUNK_TOKENS))
        if len(ends := self._tokenizer.encode("").ids) != 2:
            raise EngineError("the base's tokenizer must put one special token at each end of a text")
        self._open, self._close = ends

    def pack(self, runs: Sequence[Sequence[str]], device: torch.device) -> Packing:
        texts = iter(
            self._tokenizer.encode_batch_fast([text for run in runs for text in run], add_special_tokens=False)
        )
        return Packing(
            [[[self._open, *next(texts).ids[: self.chunk_tokens], self._close] for _ in run] for run in runs], device
        )


class Encoder(nn.Module):
    """A state is one flat row for each run: the layers' matrices, then the pooling's sums."""

    def __init__(self, body: Body, config: Config) -> None:
        super().__init__()
        self.config, self.body = config, body
        self.width, size = self.body.width, config.head_size
        self.longest: int = self.body.model.config.max_position_embeddings
        self.layers = nn.ModuleDict({str(n): BiRwkv7(self.width, size, config.gate_rank) for n in config.layers})
        self.pooling = Pooling(self.width, config.gate_rank, config.context_span) if config.context_span else None
        self.matrices = (len(config.layers), self.width // size, size, size)
        self._split = math.prod(self.matrices)
        self.state_size = self._split + (self.pooling.state_size if self.pooling else 0)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Each chunk's vector, and the state after each run."""
        x, matrices = self.read(packing, state)
        if not self.pooling:
            return F.normalize(packing.sums(x), dim=-1), matrices
        vectors, sums = self.pooling(x, packing, state[:, self._split :])
        return vectors, torch.cat([matrices, sums], 1)

    def read(self, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Token states, [token, width], and the layers' part of the state after each run."""
        body, after = self.body, list[Tensor]()
        before = state[:, : self._split].reshape(-1, *self.matrices)
        x = body.embed(packing)
        for n in range(body.depth):
            if str(n) in self.layers:
                mixed, matrices = self.layers[str(n)](body.prepare(n, x), packing, before[:, len(after)])
                after.append(matrices)
            else:
                mixed = body.attend(n, body.prepare(n, x), packing)
            x = body.finish(n, x, mixed)
        return x, torch.stack(after, 1).flatten(1)

    def zero_state(self, packing: Packing) -> Tensor:
        return torch.zeros(len(packing.run_bounds) - 1, self.state_size, device=packing.ids.device)

    def own_weights(self) -> dict[str, Tensor]:
        """All but the base's."""
        return {name: tensor for name, tensor in self.state_dict().items() if not name.startswith("body.")}

    def load_own(self, weights: dict[str, Tensor]) -> None:
        if odd := sorted(weights.keys() ^ self.own_weights().keys()):
            raise EngineError(f"{WEIGHTS} doesn't fit its config: {odd[0]} is in one and not the other")
        self.load_state_dict(weights, strict=False)


def load_encoder(folder: Path, say: checkpoint.Say) -> tuple[Encoder, Path]:
    """Also gives the folder of its base."""
    config = Config.read(folder)
    base = fetch(config.base, config.revision, BASE_FILES, say) if config.revision else folder / config.base
    encoder = Encoder(load_body(base), config)
    encoder.load_own(load_file(folder / WEIGHTS))
    return encoder, base
