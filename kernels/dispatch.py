"""The fastest scan for the device that the tensors are on."""

from collections.abc import Sequence
from importlib.util import find_spec

from torch import Tensor

from .reference import Steps

_HAS_TRITON = find_spec("triton") is not None


def scan(steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """See `reference.scan`."""
    if state.is_cuda and _HAS_TRITON:
        from . import gpu

        return gpu.scan(steps, bounds, state, reverse)
    from . import cpu

    # For a device with no kernel of its own, the round trip beats a Python loop over tokens.
    y, final = cpu.scan(Steps(*(step.cpu() for step in steps)), bounds, state.cpu(), reverse)
    return y.to(steps.r), final.to(state.device)
