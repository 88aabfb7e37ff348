"""What standing queries need from the encoder and the judge, wherever those run."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hare_cli.engines.spec import EngineName


class TextsInOrder(NamedTuple):
    """Texts that the encoder reads one after another: the next sentences of a talk, or a single template."""

    texts: tuple[str, ...]
    state: bytes | None = None  # the encoder's, after the texts before these
    wants_state: bool = False  # whether to give the state after them


class Similarities(NamedTuple):
    """How near some runs of texts are to the queries and the examples."""

    cosines: list[list[list[float]]]  # [run, text, each query and then each example]
    states: list[bytes | None]  # after each run that wanted one
    unrelated: float  # the cosine of texts that have nothing in common
    fitted_on: EngineName  # the engine whose fitted weights suit these cosines
    readable: list[bool]  # for each query, whether the encoder knows its script


class ModelService(Protocol):
    """Runs the models, and keeps nothing between calls. A model that is missing or fails raises HsearchError."""

    def compare(self, queries: Sequence[str], examples: Sequence[str], runs: Sequence[TextsInOrder]) -> Similarities:
        """Compare each text with each query and example. With no runs, this only loads the encoder."""

    def entail(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return for each pair the log odds that its second text follows from its first."""
