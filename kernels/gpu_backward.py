"""The scan's gradients in Triton, by the method of `cpu_backward`, with a block of rows to a program.

For the length of a call it holds every step's state: 4 bytes x heads x size x size for each token.
"""

from collections.abc import Sequence

import torch
import triton.language as tl
from torch import Tensor

from .gpu import ROWS, jit
from .reference import Steps, check


@jit
def walk_back(
    steps: tl.tensor,
    states: tl.tensor,
    dy: tl.tensor,
    history: tl.tensor,
    dsteps: tl.tensor,
    dstates: tl.tensor,
    bounds: tl.tensor,
    sequences: tl.tensor,
    heads: tl.constexpr,
    size: tl.constexpr,
    rows: tl.constexpr,
    reverse: tl.constexpr,
) -> None:
    """Compute the scan's gradients for one sequence, one head and one block of rows.

    Run the scan forwards, keeping each state in `history`, and then walk back over that. `steps` is r, w, k, v, p and
    q, stacked. `dsteps` has such a stack for each block of rows, to be summed. `dstates` goes in as the final states'
    gradient, and comes out as the first states'.
    """
    sequence = tl.program_id(0).to(tl.int64)
    head = tl.program_id(1)
    block = tl.program_id(2)
    row = block * rows + tl.arange(0, rows)
    column = tl.arange(0, size)
    tile = row[:, None] * size + column[None, :]
    start = tl.load(bounds + sequence)
    end = tl.load(bounds + sequence + 1)
    apart = tl.load(bounds + sequences) * heads * size
    r = steps
    w = steps + apart
    k = steps + 2 * apart
    v = steps + 3 * apart
    p = steps + 4 * apart
    q = steps + 5 * apart
    block_dsteps = dsteps + 6 * apart * block
    dr = block_dsteps
    dw = block_dsteps + apart
    dk = block_dsteps + 2 * apart
    dv = block_dsteps + 3 * apart
    dp = block_dsteps + 4 * apart
    dq = block_dsteps + 5 * apart
    stride = -heads * size if reverse else heads * size
    at = ((end - 1 if reverse else start) * heads + head) * size
    place = (sequence * heads + head) * size * size + tile

    state = tl.load(states + place)
    left = end - start
    while left > 0:
        tl.store(history + at * size + tile, state)
        recalled = tl.sum(state * tl.load(p + at + column)[None, :], 1)
        state = state * tl.load(w + at + column)[None, :] - recalled[:, None] * tl.load(q + at + column)[None, :]
        state += tl.load(v + at + row)[:, None] * tl.load(k + at + column)[None, :]
        at += stride
        left -= 1
    tl.debug_barrier()

    dstate = tl.load(dstates + place)
    left = end - start
    while left > 0:
        at -= stride
        left -= 1
        d_read = tl.load(dy + at + row)[:, None]
        recall = tl.load(p + at + column)[None, :]
        tl.store(dr + at + column, tl.sum(state * d_read, 0))
        state = tl.load(history + at * size + tile)
        dstate += d_read * tl.load(r + at + column)[None, :]
        d_recalled = -tl.sum(dstate * tl.load(q + at + column)[None, :], 1)[:, None]
        tl.store(dw + at + column, tl.sum(dstate * state, 0))
        tl.store(dk + at + column, tl.sum(dstate * tl.load(v + at + row)[:, None], 0))
        tl.store(dv + at + row, tl.sum(dstate * tl.load(k + at + column)[None, :], 1))
        tl.store(dp + at + column, tl.sum(state * d_recalled, 0))
        tl.store(dq + at + column, -tl.sum(dstate * tl.sum(state * recall, 1)[:, None], 0))
        dstate = dstate * tl.load(w + at + column)[None, :] + d_recalled * recall
    tl.store(dstates + place, dstate)


def gradients(
    steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool, dy: Tensor, dfinal: Tensor
) -> tuple[Steps, Tensor]:
    """Return the gradients of the scan's steps and first state, from those of its results, on a GPU."""
    check(steps, bounds, state)
    check(steps._replace(v=dy), bounds, dfinal)
    _, heads, size = dy.shape
    stacked = torch.stack([step.float() for step in steps])
    dsteps = stacked.new_zeros(size // ROWS, *stacked.shape)
    dstate = dfinal.clone(memory_format=torch.contiguous_format)
    walk_back[len(state), heads, size // ROWS](
        stacked,
        state.contiguous(),
        dy.float().contiguous(),
        stacked.new_empty(*dy.shape, size),
        dsteps,
        dstate,
        torch.tensor(bounds, device=state.device),
        len(state),
        heads=heads,
        size=size,
        rows=ROWS,
        reverse=reverse,
        num_warps=1,
    )
    return Steps(*dsteps.sum(0)), dstate
