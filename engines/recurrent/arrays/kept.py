"""Keeps a model's int8 layers on the disk, from where they are mapped into memory as they are."""

import hashlib
import io
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from hare_cli.errors import HsearchError
from hare_cli.kernels.arrays import linear
from hare_cli.kernels.arrays.linear import Floats, Quantized, quantized, zero_of_weights
from hare_cli.system.disk import write_atomically


class KeptWeights:
    def __init__(self, cache: Path, source: Path) -> None:
        """Use a folder in `cache` whose name stands for the weights in `source`, and for the code that rounds them."""
        status = source.stat()
        origin = repr((status.st_size, status.st_mtime_ns)).encode() + Path(linear.__file__).read_bytes()
        prefix = f"rounded-{zero_of_weights()}-"
        self._folder = cache / (prefix + hashlib.sha256(origin).hexdigest()[:12])
        for other in cache.glob(f"{prefix}*"):
            if other != self._folder:
                shutil.rmtree(other, ignore_errors=True)

    def of(self, name: str, weight: Callable[[], Floats]) -> Quantized:
        """Return a layer's weights in int8. `weight` is called only if they haven't been kept, or are cut short."""
        path = self._folder / f"{name}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path, mmap_mode="c"))  # Numba would compile again for a read-only array.
        made = quantized(weight())
        saved = io.BytesIO()
        np.save(saved, made)
        with suppress(OSError, HsearchError):  # The disk may be full, or the cache read-only.
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(path, saved.getvalue())
        return made
