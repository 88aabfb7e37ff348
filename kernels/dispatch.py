"""The fastest scan for the device that the tensors are on, with its gradients."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from .reference import Steps

_HAS_TRITON = find_spec("triton") is not None


def scan(steps: Steps, bounds: Sequence[int], state: Tensor, reverse: bool = False) -> tuple[Tensor, Tensor]:
    """Run the RWKV-7 scan with the fastest kernel for the tensors' device, and return y and the final states.

    The arguments are those of `reference.scan`. Gradients flow through it.
    """
    if not state.is_cpu and not (state.is_cuda and _HAS_TRITON):
        # For a device with no kernel of its own, the round trip beats a Python loop over tokens.
        y, final = scan(Steps(*(step.cpu() for step in steps)), bounds, state.cpu(), reverse)
        return y.to(steps.r), final.to(state.device)
    y, final = _DifferentiableScan.apply(bounds, reverse, state, *steps)  # type: ignore[no-untyped-call]
    return y.to(steps.r), final


class _DifferentiableScan(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, bounds: Sequence[int], reverse: bool, state: Tensor, *steps: Tensor) -> Any:
        if any(context.needs_input_grad):
            context.save_for_backward(state, *steps)
            context.bounds = bounds
            context.reverse = reverse
        if state.is_cuda:
            from .gpu import scan
        else:
            from .cpu import scan
        return scan(Steps(*steps), bounds, state, reverse)

    @staticmethod
    def backward(context: Any, dy: Tensor, dfinal: Tensor) -> Any:
        state, *steps = context.saved_tensors
        if state.is_cuda:
            from .gpu_backward import gradients
        else:
            from .cpu_backward import gradients
        dsteps, dstate = gradients(Steps(*steps), context.bounds, state, context.reverse, dy, dfinal)
        return None, None, dstate, *dsteps
