"""The default engine: MiniLM with recurrent layers of our own, or whatever `hsearch train` made."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch

from . import checkpoint
from .models import source_of
from .protocol import Encoded, Run, TokenVectors, Vectors
from .recurrent.config import identity_of
from .recurrent.encoder import Packer, load_encoder
from .spec import Spec


class HareMini(Packer):
    stateful = True

    def __init__(self, spec: Spec, device: torch.device, say: checkpoint.Say) -> None:
        folder = Path(source_of(spec))
        self._encoder, base = load_encoder(folder, say)
        self._encoder.to(device, torch.float16 if device.type == "cuda" else torch.float32)
        self._device, self.device = device, device.type
        super().__init__(base, self._encoder.longest)

        self.spec = spec
        self.weights = identity_of(folder)
        self.width = self._encoder.width
        self.memory = self._encoder.config.memory
        self.batch_tokens = 1024 if device.type == "cpu" else 32768

    @torch.inference_mode()
    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        packing = self.pack([run.texts for run in runs], self._device)
        states = np.zeros((len(runs), self._encoder.state_size), np.float32)
        for state, run in zip(states, runs, strict=True):
            if run.state is not None:
                state[...] = np.frombuffer(run.state, np.float32)
        with without_onednn():
            vectors, after = self._encoder(packing, torch.from_numpy(states).to(self._device))
        by_run = np.split(vectors.cpu().numpy(), list(accumulate(len(run.texts) for run in runs))[:-1])
        parts = zip(by_run, after.cpu().numpy(), np.diff(packing.run_bounds).tolist(), strict=True)
        return [Encoded(part, state.tobytes(), tokens) for part, state, tokens in parts]

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return np.concatenate([encoded.vectors for encoded in self.encode([Run([text]) for text in texts])])

    def query_tokens(self, text: str) -> TokenVectors:
        return self.passage_tokens(text, "")

    @torch.inference_mode()
    def passage_tokens(self, text: str, before: str) -> TokenVectors:
        packing = self.pack([[before, text] if before else [text]], self._device)
        with without_onednn():
            x, _ = self._encoder.read(packing, self._encoder.zero_state(packing))
        return self._token_vectors(x[packing.chunk_bounds[-2] :], text, 0)


def without_onednn() -> AbstractContextManager[object]:
    """oneDNN is no faster here, and keeps a compiled kernel for every batch length that it meets."""
    return torch.backends.mkldnn.flags(False, None, None, None)
