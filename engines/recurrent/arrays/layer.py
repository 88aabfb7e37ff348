"""`BiRwkv7`, with the part that depends on the state apart from the rest."""

import numpy as np

from hare_cli.kernels.arrays.linear import Floats
from hare_cli.kernels.arrays.rwkv import mix

from .weights import WeightsFile


class ArrayRwkv:
    def __init__(self, weights: WeightsFile, name: str) -> None:
        """Load the weights of one bidirectional RWKV-7 layer, whose names start with `name`."""
        # Gives r, k, v and the gates' low-rank input at once.
        self._down = weights.linear(f"{name}.rkv", f"{name}.gates_down")
        self._gates_up = weights.linear(f"{name}.gates_up")
        self.out = weights.linear(f"{name}.out")
        self._shift = weights[f"{name}.shift"]  # how each token is mixed with its two neighbours
        parts = ("erase_key", "write_mix", "norm_weight", "norm_bias")
        self._channels = np.stack([weights[f"{name}.{part}"] for part in parts])  # [4, width], as the kernel takes them

    def project(self, x: Floats) -> tuple[Floats, Floats]:
        """Give each token's r, k and v in one row, and its gates in another. No state is needed for these."""
        rkv = self._down(x)
        return rkv, self._gates_up(np.tanh(rkv[:, 3 * x.shape[1] :]))

    def mix(self, rkv: Floats, gates: Floats, state: Floats, y: Floats) -> None:
        """Run the recurrence over one passage, and write the result into `y`. The state is updated in place."""
        mix(rkv, gates, self._shift, self._channels, state, y)
