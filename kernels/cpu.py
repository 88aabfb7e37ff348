"""The RWKV-7 scan for PyTorch's tensors on the CPU, threaded over heads."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from .arrays.rwkv import scan_head
from .cache import compile_cached
from .lanes import WIDTH
from .reference import Steps, check


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a function whose `prange` loops are shared among Numba's threads."""
    return compile_cached(function, parallel=True, nogil=True)


def _start_threads() -> int:
    """Start Numba's threads, and return how many there are.

    Numba shares OpenMP with torch, so torch's number of threads is restored afterwards.
    """
    torch_threads = torch.get_num_threads()
    most: int = numba.get_num_threads()
    torch.set_num_threads(torch_threads)
    return most


_MOST_THREADS = _start_threads()


@compiled
def _scan(
    r: Any, w: Any, k: Any, v: Any, p: Any, q: Any, y: Any, state: Any, bounds: Any, heads: int, size: int, back: bool
) -> None:
    """Scan every head of every sequence. Arrays are flat, and `Steps` says what r, w, k, v, p and q are.

    `state` is [sequence, head, key channel, value channel], and is updated in place.
    """
    sequences = len(bounds) - 1
    # Heads vary slowest, so that each thread gets an equal share of every sequence.
    for task in numba.prange(heads * sequences):
        head = np.int64(task) // sequences
        n = np.int64(task) % sequences
        length = bounds[n + 1] - bounds[n]
        stride = -heads * size if back else heads * size
        first = ((bounds[n + 1] - 1 if back else bounds[n]) * heads + head) * size
        scan_head(r, w, k, v, p, q, y, first, stride, length, state, (n * heads + head) * size * size, size)


def scan(steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """Run the RWKV-7 scan on float32 tensors on the CPU. Return y and the final states, as `reference.scan` does."""
    check(steps, bounds, state)
    y = torch.empty(steps.r.shape, dtype=torch.float32)
    final = state.mT.clone(memory_format=torch.contiguous_format)
    launch(_scan, (*steps, y, final), bounds, reverse)
    return y, final.mT


def launch(kernel: Callable[..., None], tensors: Sequence[Tensor], bounds: Sequence[int], reverse: bool) -> None:
    """Call a kernel with the tensors as flat arrays. Those that it writes must be contiguous float32 already."""
    _, heads, size = tensors[0].shape
    if size % WIDTH:
        raise ValueError(f"the head size must be a multiple of {WIDTH}, not {size}")
    arrays = (tensor.float().contiguous().view(-1).numpy() for tensor in tensors)
    numba.set_num_threads(min(torch.get_num_threads(), _MOST_THREADS))
    kernel(*arrays, np.asarray(bounds, np.int64), heads, size, reverse)
