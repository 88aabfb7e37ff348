"""The default engine: MiniLM with two recurrent layers of our own."""

import json
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoModel

from . import checkpoint
from .protocol import CHUNK_TOKENS, Encoded, Run, TokenVectors, Vectors
from .recurrent.encoder import Config, Encoder
from .recurrent.packing import Packing
from .spec import Spec
from .tokens import Tokens

SHIPPED = Path(__file__).parent / "recurrent" / "hare-mini"


class HareMini(Tokens):
    stateful = True

    def __init__(self, spec: Spec, device: torch.device, say: checkpoint.Say) -> None:
        folder = Path(spec.model) if spec.model else SHIPPED
        config_file, weights_file = folder / "config.json", folder / "layers.safetensors"
        config = Config(**json.loads(config_file.read_bytes()))
        base = checkpoint.fetch(
            config.base, config.revision, ["config.json", "tokenizer.json", "model.safetensors"], say
        )

        self._encoder = Encoder(checkpoint.load_strictly(AutoModel, base, add_pooling_layer=False), config)
        layers = {name.removeprefix("layers."): tensor for name, tensor in load_file(weights_file).items()}
        self._encoder.layers.load_state_dict(layers)
        self._encoder.to(device, torch.float16 if device.type == "cuda" else torch.float32)
        self._device = device

        super().__init__(Tokenizer.from_file(str(base / "tokenizer.json")), CHUNK_TOKENS)
        self._open, self._close = self._tokenizer.encode("").ids

        self.spec = spec
        self.weights = f"{config.revision[:12]}+{checkpoint.hash_files([weights_file])[:16]}"
        self.width = self._encoder.width
        self.memory = config.memory
        self.batch_tokens = 1024 if device.type == "cpu" else 32768

    @torch.inference_mode()
    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        x, packing, states = self._forward(runs)
        cuts = list(accumulate(len(run.texts) for run in runs))[:-1]
        vectors = np.split(packing.pool(x).cpu().numpy(), cuts)
        parts = zip(vectors, states.cpu().numpy(), np.diff(packing.run_bounds).tolist(), strict=True)
        return [Encoded(part, state.tobytes(), tokens) for part, state, tokens in parts]

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return np.concatenate([encoded.vectors for encoded in self.encode([Run([text]) for text in texts])])

    def query_tokens(self, text: str) -> TokenVectors:
        return self.passage_tokens(text, "")

    @torch.inference_mode()
    def passage_tokens(self, text: str, before: str) -> TokenVectors:
        x, packing, _ = self._forward([Run([before, text] if before else [text])])
        return self._token_vectors(x[packing.chunk_bounds[-2] :], text, 0)

    def _forward(self, runs: Sequence[Run]) -> tuple[Tensor, Packing, Tensor]:
        texts = [text for run in runs for text in run.texts]
        tokenized = iter(self._tokenizer.encode_batch_fast(texts, add_special_tokens=False))
        ids = [
            [[self._open, *next(tokenized).ids[: self.chunk_tokens], self._close] for _ in run.texts] for run in runs
        ]
        states = np.zeros((len(runs), *self._encoder.state_shape), np.float32)
        for state, run in zip(states, runs, strict=True):
            if run.state is not None:
                state[...] = np.frombuffer(run.state, np.float32).reshape(state.shape)
        packing = Packing(ids, self._device)
        # oneDNN is no faster here, and keeps a compiled kernel for every batch length that it meets.
        with torch.backends.mkldnn.flags(False, None, None, None):
            x, after = self._encoder(packing, torch.from_numpy(states).to(self._device))
        return x, packing, after
