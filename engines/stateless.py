"""What the engines with no state share: each passage is read after the end of the one before."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from .protocol import Encoded, Run, Vectors
from .tokens import Tokens

OVERLAP_TOKENS = 64


class Stateless(Tokens, ABC):
    stateful = False
    memory: int | None = 1  # any of the passage before

    @abstractmethod
    def _embed_passages(self, texts: list[str]) -> Vectors: ...

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        pairs = (pair for run in runs for pair in pairwise([run.before, *run.texts]))
        texts = [self._lead_in(before, text, OVERLAP_TOKENS) + text for before, text in pairs]
        cuts = list(accumulate(len(run.texts) for run in runs))[:-1]
        parts = zip(
            np.split(self._embed_passages(texts), cuts), np.split(np.array(self.count_tokens(texts)), cuts), strict=True
        )
        return [Encoded(vectors, None, int(counts.sum())) for vectors, counts in parts]
