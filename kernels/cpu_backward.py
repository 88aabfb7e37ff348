"""The scan's gradients on the CPU.

The state's rows, one for each value channel, don't interact. So each runs the
sequence again alone, keeping its short history, and then walks back over that.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from .cpu import compiled, launch
from .lanes import WIDTH, load, splat, store, total
from .reference import Steps, check


@compiled
def _gradients(
    r: Any, w: Any, k: Any, v: Any, p: Any, q: Any, state: Any, dy: Any,
    dr: Any, dw: Any, dk: Any, dv: Any, dp: Any, dq: Any, dstate: Any,
    bounds: Any, heads: int, size: int, back: bool,
) -> None:  # fmt: skip
    """Add up the gradients of the steps. Arrays are flat, `Steps` names them, and dx is the gradient of x.

    `dstate` goes in as the final state's gradient, and comes out as the first's. Below, i is a value channel, j is the
    first of some key channels, t is a step, and u is what that step recalled.
    """
    sequences = len(bounds) - 1
    for task in numba.prange(heads * sequences):
        head = np.int64(task) // sequences
        n = np.int64(task) % sequences
        length = bounds[n + 1] - bounds[n]
        stride = -heads * size if back else heads * size
        first = ((bounds[n + 1] - 1 if back else bounds[n]) * heads + head) * size
        history = np.empty((length + 1) * size, np.float32)  # the row before each step, and after the last
        recalled = np.empty(length, np.float32)
        for i in range(size):
            row = ((n * heads + head) * size + i) * size
            for j in range(0, size, WIDTH):
                store(history, j, load(state, row + j))
            for t in range(length):
                at = first + t * stride
                products = splat(0.0)
                for j in range(0, size, WIDTH):
                    products = products + load(history, t * size + j) * load(p, at + j)
                recalled[t] = total(products)
                u = splat(recalled[t])
                value = splat(v[at + i])
                for j in range(0, size, WIDTH):
                    kept = load(history, t * size + j) * load(w, at + j)
                    store(history, (t + 1) * size + j, kept - u * load(q, at + j) + value * load(k, at + j))

            for t in range(length - 1, -1, -1):
                at = first + t * stride
                u = splat(recalled[t])
                value = splat(v[at + i])
                d_read = splat(dy[at + i])
                d_value = splat(0.0)
                d_recalled = splat(0.0)
                for j in range(0, size, WIDTH):
                    c = at + j
                    d_row = load(dstate, row + j) + d_read * load(r, c)
                    store(dstate, row + j, d_row)
                    d_value = d_value + d_row * load(k, c)
                    d_recalled = d_recalled - d_row * load(q, c)
                    store(dr, c, load(dr, c) + d_read * load(history, (t + 1) * size + j))
                    store(dw, c, load(dw, c) + d_row * load(history, t * size + j))
                    store(dk, c, load(dk, c) + d_row * value)
                    store(dq, c, load(dq, c) - d_row * u)
                dv[at + i] = total(d_value)
                du = splat(total(d_recalled))
                for j in range(0, size, WIDTH):
                    c = at + j
                    store(dp, c, load(dp, c) + du * load(history, t * size + j))
                    store(dstate, row + j, load(dstate, row + j) * load(w, c) + du * load(p, c))


def gradients(
    steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool, dy: Tensor, dfinal: Tensor
) -> tuple[Steps, Tensor]:
    """Return the gradients of `scan`'s steps and first state, in float32, from those of its results."""
    check(steps, bounds, state)
    check(steps._replace(v=dy), bounds, dfinal)
    dsteps = Steps(*torch.zeros(len(steps), *dy.shape, dtype=torch.float32))
    dstate = dfinal.clone(memory_format=torch.contiguous_format)
    launch(_gradients, (*steps, state, dy, *dsteps, dstate), bounds, reverse)
    return dsteps, dstate
