"""What the rest of hsearch knows about an engine."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .spec import Spec

Vectors = NDArray[np.float32]  # [row, width], each row of length 1
Halves = NDArray[np.float16]
Codes = NDArray[np.uint8]  # [row, byte], with one bit for each dimension of a vector

# A passage has a set of vectors, and is as close to a query as the closest of them. Each vector is in a named space.
VectorSet = dict[str, NDArray[Any]]  # by space: [vector, width]
WHOLE = "whole"  # the space of vectors that stand for a whole text: a passage's views, and a file's name
WINDOWS = "windows"  # the space of a passage's stretches of about a sentence. It holds codes, as in windows.py.
PICTURES = "pictures"  # the space of what pictures show. Its vectors are SigLIP's, and not the engine's.
PICTURE_WIDTH = 768

PASSAGE_TOKENS = 256  # special tokens included


@dataclass(frozen=True)
class Run:
    """Consecutive passages of one text."""

    texts: Sequence[str]
    state: bytes | None = None  # as `encode` gave it for the passages before; None at the start
    before: str = ""  # the passage before, for engines with no state
    goes_on: bool = True  # whether the state after these passages is wanted
    with_windows: bool = False  # whether the passages' windows are wanted too


@dataclass(frozen=True)
class Encoded:
    """What an engine makes of a run."""

    sets: list[VectorSet]  # one for each passage
    state: bytes | None  # after the last passage; None from an engine with no state
    tokens: int  # how many went through the model

    @classmethod
    def of_single_vectors(cls, vectors: Vectors, state: bytes | None, tokens: int) -> "Encoded":
        """Make the result of an engine that gives each passage just one vector."""
        return cls([{WHOLE: vector[np.newaxis]} for vector in vectors], state, tokens)

    @property
    def vectors(self) -> Vectors:
        """One vector for each passage, midway between its views. This is for callers that can't use a set."""
        return np.array([_midway(vectors[WHOLE]) for vectors in self.sets])


def _midway(views: Vectors) -> Vectors:
    if len(views) == 1:
        return np.asarray(views[0])
    total = views.sum(0)
    return np.asarray(total / np.linalg.norm(total))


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


class TokenReader(Hashable, Protocol):
    """What the close reading of a search needs."""

    def read_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        """Give a vector for each token of each text. A text is read alone, and no further than a passage's length."""


class Engine(Tokenizer, TokenReader, Protocol):
    spec: Spec  # resolved: loading it again gives this engine
    weights: str  # differs whenever the vectors could
    width: int
    device: str  # cpu, cuda or mps
    stateful: bool
    memory: int | None  # how many earlier tokens can affect a vector; None if the engine isn't known to forget
    batch_tokens: int  # how much to pass to `encode` at once

    def counter(self) -> Tokenizer:
        """Give what counts tokens as this engine does, but holds no model and can be pickled."""

    def encode(self, runs: Sequence[Run]) -> list[Encoded]:
        """Give for each run its passages' sets of vectors, and the state after them."""

    def encode_queries(self, texts: Sequence[str]) -> Vectors: ...

    def query_tokens(self, text: str) -> TokenVectors:
        """Give a vector for each token of a query. Some models read a query otherwise than a passage."""
