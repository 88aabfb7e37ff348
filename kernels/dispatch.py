"""The fastest scan for the device that the tensors are on."""

from collections.abc import Sequence

from torch import Tensor

from .reference import Steps


def scan(steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """See `reference.scan`."""
    from . import cpu

    # For a device with no kernel of its own, the round trip beats a Python loop over tokens.
    y, final = cpu.scan(Steps(*(step.cpu() for step in steps)), bounds, state.cpu(), reverse)
    return y.to(steps.r), final.to(state.device)
