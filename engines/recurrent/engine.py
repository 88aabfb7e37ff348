"""Our own engines: hare-mini, hare-small, or whatever `hsearch train` made."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Protocol

import numpy as np

from ..hub import Say, fetch
from ..models import MODELS, source_of
from ..protocol import Encoded, Halves, Run, TokenVectors, Vectors
from ..spec import Spec
from .config import BASE_FILES, Config, Runs, identity_of
from .ids import Ids


class Backend(Protocol):
    width: int
    state_size: int
    batch_tokens: int

    def encode(self, runs: Runs, states: Sequence[Halves | None]) -> Vectors:
        """[view, passage, width]. Each run's state is updated in place. One with a single passage may go without."""

    def read(self, runs: Runs) -> Vectors:
        """Token states, [token, width], with each run read from a zero state."""


class Recurrent(Ids):
    stateful = True

    def __init__(self, spec: Spec, device: str, say: Say) -> None:
        config = Config.read(folder := Path(source_of(spec)))
        super().__init__(base := base_of(folder, say))
        self.backend: Backend
        if device == "cpu" and _is_like_a_shipped_one(config):
            from .arrays.encoder import ArrayEncoder

            self.backend = ArrayEncoder(folder, base, config)
        else:
            from .on_torch import OnTorch

            self.backend = OnTorch(folder, base, device)
        self.spec, self.device, self.weights, self.memory = spec, device, identity_of(folder), config.memory
        self.width, self.batch_tokens = self.backend.width, self.backend.batch_tokens

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        ids, states = self.ids_of([run.texts for run in runs]), list(map(self._state_before, runs))
        views = self.backend.encode(ids, states)
        middles, leans = views.mean(0), (views[-1] - views[0]) / 2
        middles /= np.linalg.norm(middles, axis=1, keepdims=True)
        ends = accumulate(map(len, ids))
        return [
            Encoded(middles[own], None if state is None else state.tobytes(), sum(map(len, run)), leans[own])
            for run, state, end in zip(ids, states, ends, strict=True)
            for own in [slice(end - len(run), end)]
        ]

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        return np.concatenate([own.vectors for own in self.encode([Run([text], goes_on=False) for text in texts])])

    def query_tokens(self, text: str) -> TokenVectors:
        return self.passage_tokens(text, "")

    def passage_tokens(self, text: str, before: str) -> TokenVectors:
        ids = self.ids_of([[before, text] if before else [text]])
        return self._token_vectors(self.backend.read(ids)[-len(ids[0][-1]) :], text, 0)

    def _state_before(self, run: Run) -> Halves | None:
        size = self.backend.state_size
        if run.state is None:
            return np.zeros(size, np.float16) if run.goes_on or len(run.texts) > 1 else None
        return np.frombuffer(run.state, np.float16).copy()


def base_of(folder: Path, say: Say) -> Path:
    config = Config.read(folder)
    return fetch(config.base, config.revision, BASE_FILES, say) if config.revision else folder / config.base


def _is_like_a_shipped_one(config: Config) -> bool:
    """The array encoder is written for these, and its arithmetic has been measured on no others."""
    shipped = (Config.read(Path(model.source)) for model in MODELS.values() if model.is_shipped)
    return any(own.shape == config.shape for own in shipped)
