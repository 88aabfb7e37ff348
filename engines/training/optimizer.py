"""AdamW, with Muon for the matrices where they have far to go: when new layers learn to stand in for attention."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315  # Keller Jordan's coefficients


class Optimizer:
    def __init__(self, module: nn.Module, uses_muon: bool) -> None:
        """Set up AdamW for the module's parameters. If it `uses_muon`, the Muon optimizer takes the weight matrices."""
        named = dict(module.named_parameters())
        matrices = [weights for name, weights in named.items() if name.endswith(".weight")]
        others = [weights for name, weights in named.items() if not name.endswith(".weight")]
        self._muons = matrices if uses_muon else []  # the matrices that Muon updates
        self._momenta: Sequence[Tensor] = list(map(torch.zeros_like, self._muons))
        groups: list[dict[str, Any]] = [
            {"params": [] if uses_muon else matrices},
            {"params": others, "weight_decay": 0},
        ]
        self._module = module
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Update the weights at this learning rate, with AdamW and any Muon, and then clear their gradients."""
        # Gates and biases have much further to go than any one entry of a matrix.
        self._adam.param_groups[0]["lr"] = rate
        self._adam.param_groups[1]["lr"] = 5 * rate
        self._adam.step()
        for weights, momentum in zip(self._muons, self._momenta, strict=True):
            assert weights.grad is not None
            direction = weights.grad.lerp(momentum.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM)
            # This scale gives its entries about the size of AdamW's, so that one rate suits both.
            weights.sub_(_orthogonalised(direction), alpha=rate * 0.2 * max(weights.shape) ** 0.5)
        self._module.zero_grad()

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": self._momenta}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        momenta = zip(state["momenta"], self._muons, strict=True)
        self._momenta = [momentum.to(weights.device) for momentum, weights in momenta]


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring every singular value of a matrix near 1, by Newton-Schulz iteration.

    PyTorch's Muon does this in bfloat16, which is very slow on most CPUs.
    """
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    x = matrix / (torch.linalg.matrix_norm(matrix) + 1e-12)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        square = x @ x.T
        x = a * x + (b * square + c * square @ square) @ x
    return x  # type: ignore[no-any-return]
