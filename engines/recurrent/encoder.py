"""A transformer with recurrent layers swapped in. Training runs this, and so does indexing on a GPU."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from ..spec import EngineError
from .bodies import Body, load_body
from .config import WEIGHTS, Config
from .ids import Ids
from .layer import BiRwkv7
from .packing import Packing
from .pooling import FirstPooling, MeanPooling, Pooling


class Packer(Ids):
    """Turns runs of texts into the packed token ids that `Encoder` takes."""

    def pack(self, runs: Sequence[Sequence[str]], device: torch.device) -> Packing:
        return Packing(self.ids_of(runs), device)


class Encoder(nn.Module):
    """A state is one flat row for each run: the layers' matrices, then the pooling's sums."""

    def __init__(self, body: Body, config: Config) -> None:
        """Add to a base transformer, `body`, recurrent layers in place of some attention, and a pooling.

        The state that is carried between passages is one flat row: the layers' matrices, and then the pooling's sums.
        """
        super().__init__()
        self.config = config
        self.body = body
        self.width = self.body.width
        size = config.head_size
        self.layers = nn.ModuleDict({str(n): BiRwkv7(self.width, size, config.gate_rank) for n in config.layers})
        self.pooling: Pooling | None = None  # None pools as the base does, with no context.
        span = config.context_span
        if span and config.pooling == "first":
            self.pooling = FirstPooling(self.width, span)
        elif span:
            self.pooling = MeanPooling(self.width, config.gate_rank, span, config.views)
        self.matrices = (len(config.layers), self.width // size, size, size)  # their shape: [layer, head, size, size]
        self._split = math.prod(self.matrices)  # where the pooling's part of a state starts
        self.state_size = self._split + (self.pooling.state_size if self.pooling else 0)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Give the passages' vectors, [view, passage, width], and the state after each run.

        A run is consecutive passages of one text, and `state` has a row for each: the layers' matrices, and from
        `_split` on the pooling's sums. A view is a passage's vector alone, or in its context. With no pooling there is
        one view.
        """
        x, matrices = self.read(packing, state)
        return self.pool(x, matrices, packing, state)

    def pool(self, x: Tensor, matrices: Tensor, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Finish `forward`, from the token states and the layers' matrices that `read` gave for this `state`."""
        if not self.pooling:
            return self.plain(x, packing)[None], matrices
        vectors, sums = self.pooling(x, packing, state[:, self._split :])
        return vectors, torch.cat([matrices, sums], 1)

    def plain(self, x: Tensor, packing: Packing) -> Tensor:
        """Pool each passage's token states into one vector, as the base does it."""
        return F.normalize(x[packing.firsts].float() if self.config.pooling == "first" else packing.sums(x), dim=-1)

    def read(self, packing: Packing, state: Tensor) -> tuple[Tensor, Tensor]:
        """Give the last layer's token states, [token, width], and the layers' part of the state after each run.

        A run is consecutive passages of one text, and `state` has a row for each.
        """
        after: list[Tensor] = []
        for x, matrices in self.walk(packing, state):  # noqa: B007
            if matrices is not None:
                after.append(matrices)
        return x, torch.stack(after, 1).flatten(1)

    def walk(self, packing: Packing, state: Tensor) -> Iterator[tuple[Tensor, Tensor | None]]:
        """Run the layers one by one, and yield after each its token states and its new recurrent state.

        `state` has a row for each run of consecutive passages, which starts with the recurrent layers' matrices. An
        ordinary attention layer has no state, and yields None for it.
        """
        body = self.body
        before = iter(state[:, : self._split].reshape(-1, *self.matrices).unbind(1))
        x = body.embed(packing)
        for n in range(body.depth):
            if str(n) in self.layers:
                mixed, after = self.layers[str(n)](body.prepare(n, x), packing, next(before))
            else:
                mixed = body.attend(n, body.prepare(n, x), packing)
                after = None
            x = body.finish(n, x, mixed)
            yield x, after

    def zero_state(self, packing: Packing) -> Tensor:
        return torch.zeros(len(packing.run_bounds) - 1, self.state_size, device=packing.ids.device)

    def added_weights(self) -> dict[str, Tensor]:
        """Give the weights that we add to the base's."""
        return {name: tensor for name, tensor in self.state_dict().items() if not name.startswith("body.")}

    def load_added(self, weights: dict[str, Tensor]) -> None:
        unmatched = sorted(weights.keys() ^ self.added_weights().keys())
        if unmatched:
            raise EngineError(f"{WEIGHTS} doesn't fit its config: {unmatched[0]} is in one and not the other")
        self.load_state_dict(weights, strict=False)


def load_encoder(folder: Path, base: Path) -> Encoder:
    encoder = Encoder(load_body(base), Config.read(folder))
    encoder.load_added(load_file(folder / WEIGHTS))
    return encoder
