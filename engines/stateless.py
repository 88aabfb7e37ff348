"""What the engines with no state share: each passage is read after the end of the one before."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from .protocol import WHOLE, WINDOWS, Encoded, Run, TokenVectors, Vectors, VectorSet
from .tokens import Tokens
from .windows import window_codes

OVERLAP_TOKENS = 64


class ModelOutput(NamedTuple):
    """What one pass through the model makes of a text."""

    vector: Vectors  # [width]
    tokens: TokenVectors


class Stateless(Tokens, ABC):
    stateful = False
    memory: int | None = 1  # any of the passage before
    width: int

    @abstractmethod
    def _read_passages(self, lead_ins: Sequence[str], texts: Sequence[str]) -> list[ModelOutput]:
        """Read each text after its lead-in. The lead-in's tokens are left out of the result."""

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        return [output.tokens for output in self._read_passages([""] * len(texts), texts)]

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        """Give the vectors of each passage of each run, which is consecutive passages of one text.

        This engine has no state, so each passage gets its context from the last tokens of the one before, put in front.
        """
        pairs = [pair for run in runs for pair in pairwise([run.before, *run.texts])]
        lead_ins = [self._lead_in(before, text, OVERLAP_TOKENS) for before, text in pairs]
        texts = [text for _, text in pairs]
        outputs = iter(self._read_passages(lead_ins, texts))
        counts = iter(self.count_tokens([lead_in + text for lead_in, text in zip(lead_ins, texts, strict=True)]))
        results = []
        for run in runs:
            sets = [self._set_of(output, run.with_windows) for output in islice(outputs, len(run.texts))]
            results.append(Encoded(sets, None, sum(islice(counts, len(run.texts)))))
        return results

    def _set_of(self, output: ModelOutput, with_windows: bool) -> VectorSet:
        vectors: VectorSet = {WHOLE: output.vector[np.newaxis]}
        if with_windows:
            vectors[WINDOWS] = window_codes(output.tokens.vectors, self.width)
        return vectors
