"""Named weights from a safetensors file, as the layers that use them."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hare_cli.kernels.arrays.linear import Floats, Int8Linear, Linear
from hare_cli.kernels.arrays.rows import layer_norm

from .kept import KeptWeights

_KINDS = {"F32": np.float32, "F16": np.float16, "BF16": np.uint16}


class WeightsFile:
    """A safetensors file, mapped into memory.

    The safetensors library gives NumPy no bfloat16, and would copy a vocabulary of which few rows are ever used.
    """

    def __init__(self, path: Path, linear: type[Linear], cache: Path | None = None) -> None:
        """Read the header of a safetensors file. `linear` is the class, int8 or float, of the layers made from it.

        Rounding a large model to int8 takes seconds, so the result is kept in the folder `cache`, if one is given.
        """
        self._kept = KeptWeights(cache, path) if cache and linear is Int8Linear else None
        self._path = path
        self._linear = linear
        with path.open("rb") as file:
            header_bytes = int.from_bytes(file.read(8), "little")
            self._header = json.loads(
                file.read(min(header_bytes, path.stat().st_size))
            )  # A damaged file may claim any size.
            self._start = file.tell()  # where the tensors' bytes begin

    def __getitem__(self, name: str) -> Floats:
        return _floats(self._mapped(name))

    def table(self, name: str) -> Callable[[NDArray[np.int64]], Floats]:
        """Return a function that looks up rows of this tensor, and reads no others."""
        mapped = self._mapped(name)
        return lambda rows: _floats(mapped[rows])

    def linear(self, *names: str) -> Linear:
        """Make one layer that gives all these layers' outputs, side by side."""

        def weight() -> Floats:
            parts = [self[f"{name}.weight"] for name in names]
            return np.concatenate(parts) if len(parts) > 1 else parts[0]

        bias = np.concatenate([self._bias(name) for name in names])
        return Int8Linear(self._kept.of(names[0], weight), bias) if self._kept else self._linear(weight(), bias)

    def norm(self, name: str, epsilon: float) -> Callable[[Floats], Floats]:
        return partial(layer_norm, weight=self[f"{name}.weight"], bias=self._bias(name), epsilon=epsilon)

    def _bias(self, name: str) -> Floats:
        if f"{name}.bias" in self._header:
            return self[f"{name}.bias"]
        return np.zeros(self._header[f"{name}.weight"]["shape"][0], np.float32)

    def _mapped(self, name: str) -> NDArray[Any]:
        entry = self._header[name]
        offset = self._start + entry["data_offsets"][0]
        return np.asarray(np.memmap(self._path, _KINDS[entry["dtype"]], "r", offset, tuple(entry["shape"])))


def _floats(stored: NDArray[Any]) -> Floats:
    """Convert a stored tensor to float32. A bfloat16, which is read as a uint16, is the upper half of a float32."""
    return (stored.astype(np.uint32) << 16).view(np.float32) if stored.dtype == np.uint16 else stored.astype(np.float32)
