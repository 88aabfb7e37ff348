"""What the engines with no state share: each passage is read after the end of the one before."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from .protocol import Encoded, Run, TokenVectors, Vectors
from .tokens import Tokens

OVERLAP_TOKENS = 64


class Stateless(Tokens, ABC):
    stateful = False
    memory: int | None = 1  # any of the passage before

    @abstractmethod
    def _embed_passages(self, texts: list[str]) -> Vectors: ...

    @abstractmethod
    def passage_tokens(self, text: str, before: str) -> TokenVectors: ...

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        return [self.passage_tokens(text, "") for text in texts]

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        """Give a vector for each passage of each run, which is consecutive passages of one text.

        This engine has no state, so each passage gets its context from the last tokens of the one before, put in front.
        """
        texts = []
        for run in runs:
            for before, text in pairwise([run.before, *run.texts]):
                texts.append(self._lead_in(before, text, OVERLAP_TOKENS) + text)
        run_ends = list(accumulate(len(run.texts) for run in runs))[:-1]
        vectors_by_run = np.split(self._embed_passages(texts), run_ends)
        counts_by_run = np.split(np.array(self.count_tokens(texts)), run_ends)
        return [
            Encoded.of_single_vectors(vectors, None, int(counts.sum()))
            for vectors, counts in zip(vectors_by_run, counts_by_run, strict=True)
        ]
