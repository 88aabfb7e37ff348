"""Runs the encoder with PyTorch: on a GPU, or for weights of another shape than the shipped ones."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import torch

from ..protocol import Halves, Vectors
from .config import LARGEST_HALF, Runs
from .encoder import load_encoder
from .packing import Packing


class OnTorch:
    def __init__(self, folder: Path, base: Path, device: str) -> None:
        """Load our layers in `folder` and the transformer in `base`, in float16 on CUDA and otherwise float32."""
        self._device = torch.device(device)
        self.encoder = load_encoder(folder, base).to(self._device, torch.float16 if device == "cuda" else torch.float32)
        self.width = self.encoder.width
        self.state_size = self.encoder.state_size
        self.batch_tokens = 1024 if device == "cpu" else 32768

    @torch.inference_mode()
    def encode(self, runs: Runs, states: Sequence[Halves | None]) -> tuple[Vectors, Vectors]:
        """Give the passages' vectors, [view, passage, width], and their token states, [token, width].

        A run is consecutive passages of one text, as token ids. Its float16 state is updated in place. One whose state
        is None starts from zeros, and keeps none. A view is a passage's vector alone, or in its context.
        """
        blank = np.zeros(self.state_size, np.float16)
        before = torch.from_numpy(np.stack([blank if state is None else state for state in states]))
        before = before.to(self._device).float()
        packing = Packing(runs, self._device)
        with without_onednn():
            x, matrices = self.encoder.read(packing, before)
            views, after = self.encoder.pool(x, matrices, packing, before)
        for state, new in zip(states, after.clamp(-LARGEST_HALF, LARGEST_HALF).half().cpu().numpy(), strict=True):
            if state is not None:
                state[...] = new
        return views.cpu().numpy(), x.float().cpu().numpy()

    @torch.inference_mode()
    def read(self, runs: Runs) -> Vectors:
        packing = Packing(runs, self._device)
        with without_onednn():
            return self.encoder.read(packing, self.encoder.zero_state(packing))[0].float().cpu().numpy()


def without_onednn() -> AbstractContextManager[object]:
    """Switch oneDNN off. It is no faster here, and keeps a compiled kernel for every batch length that it meets."""
    return torch.backends.mkldnn.flags(False, None, None, None)
