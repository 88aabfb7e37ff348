"""The RWKV-7 scan in plain PyTorch: the definition that the fast kernels are tested against."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor


class Steps(NamedTuple):
    """The recurrence's inputs, each [token, head, channel], with sequences packed end to end."""

    r: Tensor  # what to read
    w: Tensor  # how much of each key channel survives the step
    k: Tensor  # where to write
    v: Tensor  # what to write
    p: Tensor  # what to recall for erasing
    q: Tensor  # where to erase it


def scan(steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """Run S = S diag(w) - (S p) q' + v k', y = S r over each sequence.

    Sequence n is tokens bounds[n]:bounds[n + 1], and starts from state[n], a
    [head, value channel, key channel] tensor. Return y and the final states.
    """
    r, w, k, v, p, q = steps
    y = torch.empty_like(r)
    final = torch.empty_like(state)
    for n, (start, end) in enumerate(pairwise(bounds)):
        s = state[n]
        for t in sorted(range(start, end), reverse=reverse):
            recalled = s @ p[t, :, :, None]
            s = s * w[t, :, None] - recalled * q[t, :, None] + v[t, :, :, None] * k[t, :, None]
            y[t] = (s @ r[t, :, :, None])[..., 0]
        final[n] = s
    return y, final


def check(steps: Steps, bounds: Sequence[int], state: Tensor) -> None:
    """Refuse shapes that would take a compiled kernel, which checks no index, out of bounds."""
    tokens, heads, size = steps.r.shape
    if any(step.shape != steps.r.shape for step in steps):
        raise ValueError("the steps differ in shape")
    if bounds[0] != 0 or bounds[-1] != tokens or any(start > end for start, end in pairwise(bounds)):
        raise ValueError(f"bounds must rise from 0 to {tokens}")
    if state.shape != (len(bounds) - 1, heads, size, size) or state.dtype != torch.float32:
        raise ValueError("expected one float32 [head, size, size] state for each sequence")
