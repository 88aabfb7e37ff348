"""The model that reads a search's best passages closely. It gives a vector for each token, and needs no PyTorch."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from hare_cli.kernels.arrays.linear import FloatLinear, Floats, Int8Linear

from .protocol import TokenVectors
from .recurrent.arrays.bodies import ArrayMpnet, Packed
from .recurrent.arrays.encoder import chosen_arithmetic
from .recurrent.arrays.relay import Leg, Relay
from .recurrent.arrays.weights import WeightsFile
from .recurrent.ids import Ids


class CloseReader(Ids):
    """MPNet on the CPU, as a `TokenReader`."""

    def __init__(self, folder: Path, cache: Path | None = None) -> None:
        """Load the model from its folder, in the arithmetic that suits the processor. See WeightsFile for `cache`."""
        super().__init__(folder)
        config = json.loads((folder / "config.json").read_bytes())
        linear = Int8Linear if chosen_arithmetic() == "int8" else FloatLinear
        weights = WeightsFile(folder / "model.safetensors", linear, cache)
        self._body = ArrayMpnet(weights, config, replaced=())
        self._relay = Relay()
        self._blas = ThreadpoolController().select(user_api="blas")

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        runs = self.ids_of([[text] for text in texts])
        with self._blas.limit(limits=1):  # The threads are ours.
            states = np.concatenate(self._relay.run(self._states_of, runs))
        return self._token_vectors_by_text(states, runs, texts)

    def _states_of(self, leg: Leg) -> Floats:
        """Take one thread's texts through every layer, and give their token states, [token, width]."""
        packed = Packed(leg.passages)
        x = self._body.embed(packed)
        for layer in range(self._body.depth):
            x = self._body.finish(layer, x, self._body.attend(layer, x, packed))
        return x
