"""Our own engines: hare-mini, hare-small, or whatever `hsearch train` made."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from ..hub import Say, fetch
from ..models import MODELS, source_of
from ..protocol import WHOLE, WINDOWS, Encoded, Halves, Run, TokenVectors, Vectors, VectorSet
from ..spec import Spec
from ..tokens import unit_rows
from ..windows import window_codes
from .config import BASE_FILES, Config, Runs, identity_of
from .ids import Ids

_SAME_VIEW = 0.9999  # Two views with this cosine differ by rounding alone, as they do at the start of a text.


class Backend(Protocol):
    """Runs the encoder on token ids: with NumPy arrays, or with PyTorch."""

    width: int
    state_size: int
    batch_tokens: int

    def encode(self, runs: Runs, states: Sequence[Halves | None]) -> tuple[Vectors, Vectors]:
        """Give the passages' vectors, [view, passage, width], and their token states, [token, width].

        Each run's state is updated in place. A run of a single passage may have None for its state.
        """

    def read(self, runs: Runs) -> Vectors:
        """Give the token states, [token, width], with each run read from a zero state."""


class Recurrent(Ids):
    stateful = True

    def __init__(self, spec: Spec, device: str, say: Say) -> None:
        """Load one of our recurrent encoders, downloading the transformer that it was built on if need be.

        On a CPU, weights shaped like the shipped ones run on NumPy, which is faster. All else runs on PyTorch.
        """
        folder = Path(source_of(spec))
        config = Config.read(folder)
        base = base_of(folder, say)
        super().__init__(base)
        self.backend: Backend
        if device == "cpu" and _is_like_a_shipped_one(config):
            from .arrays.encoder import ArrayEncoder

            self.backend = ArrayEncoder(folder, base, config)
        else:
            from .on_torch import OnTorch

            self.backend = OnTorch(folder, base, device)
        self.spec = spec
        self.device = device
        self.weights = identity_of(folder)  # a name that changes whenever the vectors could
        self.memory = config.memory  # how many earlier tokens can affect a vector, if that is known
        self.width = self.backend.width
        self.batch_tokens = self.backend.batch_tokens

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        """Encode runs, each of which is consecutive passages of one text, in one batch.

        Give for each run its passages' vectors, the state after it, if it has one, and its number of tokens.
        """
        ids = self.ids_of([run.texts for run in runs])
        states = list(map(self._state_before, runs))
        views, token_states = self.backend.encode(ids, states)  # This updates `states` in place.
        results = []
        passage = 0
        first_token = 0
        for run, its_ids, state in zip(runs, ids, states, strict=True):
            sets = []
            for length in map(len, its_ids):
                vectors = _distinct_views(views[:, passage])
                if run.with_windows:
                    of_the_text = token_states[first_token + 1 : first_token + length - 1]  # without the special tokens
                    vectors[WINDOWS] = window_codes(unit_rows(of_the_text), self.width)
                sets.append(vectors)
                passage += 1
                first_token += length
            results.append(Encoded(sets, None if state is None else state.tobytes(), sum(map(len, its_ids))))
        return results

    def encode_queries(self, texts: Sequence[str]) -> Vectors:
        results = self.encode([Run([text], goes_on=False) for text in texts])
        return np.concatenate([encoded.vectors for encoded in results])

    def query_tokens(self, text: str) -> TokenVectors:
        return self.read_tokens([text])[0]

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        runs = self.ids_of([[text] for text in texts])
        return self._token_vectors_by_text(self.backend.read(runs), runs, texts)

    def _state_before(self, run: Run) -> Halves | None:
        """Give a state for the backend to update, or None if this run neither has a state nor needs one.

        A run is consecutive passages of one text. At a text's start it gets zeros, unless it is a lone passage after
        which nothing goes on.
        """
        size = self.backend.state_size
        if run.state is None:
            return np.zeros(size, np.float16) if run.goes_on or len(run.texts) > 1 else None
        return np.frombuffer(run.state, np.float16).copy()


def _distinct_views(views: Vectors) -> VectorSet:
    """Make a passage's set from its views, [view, width]: one alone, and one in the light of what came before."""
    is_one_view = views[0] @ views[-1] >= _SAME_VIEW
    return {WHOLE: views[:1] if is_one_view else views}


def base_of(folder: Path, say: Say) -> Path:
    """Return the folder of the base model that these weights were trained on, downloading it if need be."""
    config = Config.read(folder)
    return fetch(config.base, config.revision, BASE_FILES, say) if config.revision else folder / config.base


def _is_like_a_shipped_one(config: Config) -> bool:
    """Tell whether the array encoder may run these weights. It was written and measured for ours alone."""
    shipped = (Config.read(Path(model.source)) for model in MODELS.values() if model.is_shipped)
    return any(other.shape == config.shape for other in shipped)
