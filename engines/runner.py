"""Runs every engine on one thread, and lets urgent work go ahead of bulk encoding."""

import threading
import unicodedata
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property
from typing import ParamSpec, TypeVar

import numpy as np

from .fallback import Fallback
from .models import MODELS
from .protocol import Engine, Run
from .spec import Device, EngineError, Spec

P = ParamSpec("P")
T = TypeVar("T")
Say = Callable[[str], None]

_LONGEST_WAIT = 5.0  # seconds; after that bulk work gets one batch in, so that nothing starves
_UNRELATED = (
    ("how long should bread dough rise", "The committee postponed the vote until the spring."),
    ("why is the server slow", "She planted tulips along the garden wall."),
    ("train times on Sunday", "Copper conducts heat better than glass does."),
    ("who won the final", "Rinse the filter and leave it to dry overnight."),
)


class Runner:
    """One thread means one team of torch and Numba workers, where several would fight over the cores."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "model")
        self._engines: dict[tuple[Spec, str], Engine] = {}
        self._urgent = 0
        self._calm = threading.Condition()

    def engine(
        self,
        spec: Spec,
        device: Device,
        say: Say,
        reload: bool = False,
        before_loading: Callable[[], None] | None = None,
    ) -> Engine:
        def load() -> Engine:
            from .load import load

            if reload or not (engine := self._loaded(spec, device)):
                engine = load(spec, device, say)
                others = {key: other for key, other in self._engines.items() if not reload or key[0] != spec}
                self._engines = others | dict.fromkeys([(spec, device), (engine.spec, device)], engine)
            return engine

        if reload or not (engine := self._loaded(spec, device)):
            if before_loading:
                before_loading()
            engine = self.run(load)
        if isinstance(engine, Fallback):
            engine.say = say  # Whoever loaded it may be gone by the time its GPU fails.
        return engine

    def start(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._thread.submit(function, *args, **kwargs)

    def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self.start(function, *args, **kwargs).result()

    @contextmanager
    def urgently(self) -> Iterator[None]:
        with self._calm:
            self._urgent += 1
        try:
            yield
        finally:
            with self._calm:
                self._urgent -= 1
                self._calm.notify_all()

    def give_way(self) -> None:
        """Bulk work calls this between steps."""
        with self._calm:
            self._calm.wait_for(lambda: not self._urgent, _LONGEST_WAIT)

    def _loaded(self, spec: Spec, device: Device) -> Engine | None:
        fitting = (e for (own, _), e in self._engines.items() if own == spec and device in ("auto", e.device))
        return self._engines.get((spec, device)) or next(fitting, None)


class Embedder:
    """One operation's use of one index's engine. It loads on first use: keyword search and an idle scan never do."""

    def __init__(
        self, runner: Runner, spec: Spec, weights: str, device: Device, say: Say, before_loading: Callable[[], None]
    ) -> None:
        self.runner, self.calibration = runner, MODELS[spec.engine].calibration
        self._spec, self._weights = spec, weights
        self._load: Callable[[], Engine] = lambda: runner.engine(spec, device, say, before_loading=before_loading)

    @cached_property
    def engine(self) -> Engine:
        engine, spec = self._load(), self._spec
        if engine.weights != self._weights:
            model = f" --model {spec.model}" if spec.model else ""
            raise EngineError(
                f"this index was built with other weights than {spec.model or spec.engine} has now: "
                f"`hsearch index --engine {spec.engine}{model}` builds a new one beside it"
            )
        return engine

    def can_read(self, text: str) -> bool:
        """Whether its vector will mean anything. Of a model that the user chose, that is taken on trust."""
        if not self.calibration.only_latin or self._spec.model not in (None, MODELS[self._spec.engine].source):
            return True
        letters = [character for character in text if character.isalpha()]
        return 2 * sum("LATIN" in unicodedata.name(letter, "") for letter in letters) >= len(letters)

    def cosine_at(self, level: float) -> float:
        """The cosine that a calibrated level stands for with this engine."""
        unrelated = self.calibration.unrelated
        unrelated = _unrelated_cosine(self.runner, self.engine) if unrelated is None else unrelated
        return unrelated + level * (1 - unrelated)


@cache
def _unrelated_cosine(runner: Runner, engine: Engine) -> float:
    queries = runner.run(engine.encode_queries, [query for query, _ in _UNRELATED])
    passages = runner.run(engine.encode, [Run([text]) for _, text in _UNRELATED])
    return max(0.0, float((queries @ np.concatenate([encoded.vectors for encoded in passages]).T).mean()))
