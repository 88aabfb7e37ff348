"""Says how files are cut into passages: by the model's tokens if it can be had, and otherwise roughly."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from hare_cli.engines.embedder import Embedder
from hare_cli.text.cutter import Cutter, RoughTokenizer


class Cutting(NamedTuple):
    """One way to cut. It holds no model, so it can be sent to another process."""

    cutter: Cutter
    memory: int | None  # how many earlier tokens can affect a passage's vector
    is_rough: bool


def cuttings_by(embedder: Embedder) -> Callable[[], Cutting]:
    """Return a function that says how to cut the next file. Its first call loads the model."""

    @cache
    def exact() -> Cutting:
        return Cutting(Cutter(embedder.engine.counter()), embedder.engine.memory, is_rough=False)

    def cutting() -> Cutting:
        return exact() if embedder.has_model() else Cutting(Cutter(RoughTokenizer()), memory=None, is_rough=True)

    return cutting
