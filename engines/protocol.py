"""What the rest of hsearch knows about an engine."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from .spec import Spec

Vectors = NDArray[np.float32]  # [row, width], each row of length 1
Halves = NDArray[np.float16]

PASSAGE_TOKENS = 256  # special tokens included


@dataclass(frozen=True)
class Run:
    """Consecutive passages of one text."""

    texts: Sequence[str]
    state: bytes | None = None  # as `encode` gave it for the passages before; None at the start
    before: str = ""  # the passage before, for engines with no state
    goes_on: bool = True  # whether the state after these passages is wanted


@dataclass(frozen=True)
class Encoded:
    """A recurrent engine can see a passage in two ways: alone, and in the light of what came before.

    Its vector then points midway between the two, and its lean is half the step from the first to the second.
    """

    vectors: Vectors
    state: bytes | None  # after the last passage; None from an engine with no state
    tokens: int  # how many went through the model
    leans: Vectors | None = None

    def all_leans(self) -> Vectors:
        return np.zeros_like(self.vectors) if self.leans is None else self.leans


def better_cosine(cosine: float, lean: Vectors, query: Vectors) -> float:
    """Give the query's cosine with the nearer view of a passage, from its cosine with the passage's vector."""
    return min(1.0, float(cosine * np.sqrt(1 - lean @ lean) + abs(lean @ query)))


@dataclass(frozen=True)
class TokenVectors:
    vectors: Vectors
    starts: list[int]  # where each token begins in the text


class Tokenizer(Protocol):
    """What the cutter needs."""

    most_tokens: int  # the most tokens of text that fit in a passage
    additive: bool  # whether a text's count is the sum of its words' counts

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        """Count each text's tokens, leaving out the special ones."""


class Engine(Tokenizer, Hashable, Protocol):
    spec: Spec  # resolved: loading it again gives this engine
    weights: str  # differs whenever the vectors could
    width: int
    device: str  # cpu, cuda or mps
    stateful: bool
    memory: int | None  # how many earlier tokens can affect a vector; None if the engine isn't known to forget
    batch_tokens: int  # how much to pass to `encode` at once

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        """Give for each run its passages' vectors, and the state after them."""

    def encode_queries(self, texts: Sequence[str]) -> Vectors: ...

    def query_tokens(self, text: str) -> TokenVectors: ...

    def passage_tokens(self, text: str, before: str) -> TokenVectors:
        """Give a vector for each token of a passage, which is read after the passage `before`."""
