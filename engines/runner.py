"""Runs every engine on one thread, and lets urgent work go ahead of bulk encoding."""

import threading
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, ParamSpec, TypeVar

import numpy as np

from .fallback import Fallback
from .models import JUDGE, JUDGE_FILES, JUDGE_REVISION, MODELS
from .protocol import Engine, Run, Vectors
from .spec import Device, EngineError, NoModel, Spec

if TYPE_CHECKING:
    from .entailment import Entailment

P = ParamSpec("P")
T = TypeVar("T")
Say = Callable[[str], None]

RETRY_SECONDS = 60.0  # On a bad network a download takes long to fail, so a missing model isn't tried for more often.
_LONGEST_WAIT = 5.0  # seconds; after that bulk work gets one batch in, so that nothing starves
_TEMPLATE_TOKENS, _REMEMBERED_TEMPLATES = 24, 20_000
# A watch that asks about this many is behind, and asks again within these seconds.
_BUSY_TEXTS, _BETWEEN_ALERTS = 4, 0.1
_UNRELATED = (
    ("how long should bread dough rise", "The committee postponed the vote until the spring."),
    ("why is the server slow", "She planted tulips along the garden wall."),
    ("train times on Sunday", "Copper conducts heat better than glass does."),
    ("who won the final", "Rinse the filter and leave it to dry overnight."),
)


class _Failure(NamedTuple):
    message: str
    retry_at: float  # by the monotonic clock


class _Precedence:
    """Work of some kind, for which other work waits."""

    def __init__(self) -> None:
        self._count, self._calm = 0, threading.Condition()
        self._until = 0.0

    @contextmanager
    def held(self, lingers: float = 0) -> Iterator[None]:
        """They wait `lingers` seconds longer, in case more is coming."""
        with self._calm:
            self._count += 1
        try:
            yield
        finally:
            with self._calm:
                self._count, self._until = self._count - 1, time.monotonic() + lingers
                self._calm.notify_all()

    def wait(self) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT
        with self._calm:
            while (left := (deadline if self._count else min(deadline, self._until)) - time.monotonic()) > 0:
                self._calm.wait(left)


class Runner:
    """One thread means one team of torch and Numba workers, where several would fight over the cores."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "model")
        self._engines: dict[tuple[Spec, str], Engine] = {}
        self._failures: dict[tuple[Spec, str], _Failure] = {}
        self._judge: Entailment | None = None
        self._loading_judge = threading.Lock()
        self._urgent, self._alerts = _Precedence(), _Precedence()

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
            failure = self._failures.get((spec, device))
            if failure and time.monotonic() < failure.retry_at:
                raise NoModel(failure.message)
            try:
                engine = self.run(load)
            except NoModel as error:
                self._failures[spec, device] = _Failure(str(error), time.monotonic() + RETRY_SECONDS)
                raise
        if isinstance(engine, Fallback):
            engine.say = say  # Whoever loaded it may be gone by the time its GPU fails.
        return engine

    def forget_failures(self) -> None:
        """Have the next use of each missing model try for it again at once."""
        self._failures = {}

    def judge(self, say: Say, before_loading: Callable[[], None]) -> "Entailment":
        """It is downloaded on the caller's thread, so that no search waits for that."""
        with self._loading_judge:
            if self._judge is None:
                before_loading()
                self.run(_quiet_libraries)
                from .hub import fetch

                self._judge = self.run(_load_judge, fetch(JUDGE, JUDGE_REVISION, JUDGE_FILES, say))
            return self._judge

    def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self._thread.submit(function, *args, **kwargs).result()

    def urgently(self) -> AbstractContextManager[None]:
        return self._urgent.held()

    def give_way(self) -> None:
        """Bulk work calls this between steps."""
        self._urgent.wait()
        self._alerts.wait()

    def for_an_alert(self, texts: int) -> AbstractContextManager[None]:
        return self._alerts.held(_BETWEEN_ALERTS * (texts >= _BUSY_TEXTS))

    def give_way_to_alerts(self) -> None:
        """Even urgent indexing calls this. A model crawls while another thread keeps taking the interpreter."""
        self._alerts.wait()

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
        self._say_once = cache(say)  # A watch tries for a missing model again and again.
        self._load = partial(runner.engine, spec, device, self._say_once, before_loading=before_loading)

    def has_model(self) -> bool:
        """Load the model, if that is possible. If it is not, tell the user why, once."""
        try:
            self.engine  # noqa: B018
        except NoModel as error:
            self._say_once(f"{error}. Meanwhile, text is found by keyword alone")
            return False
        return True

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

    def vectors_of(self, templates: Sequence[str]) -> tuple[dict[str, Vectors], int]:
        """Each read alone. Also gives how many tokens were encoded, since those seen lately are remembered."""
        known, tokens = _templates_of(engine := self.engine), 0
        found = {text: vector for text in templates if (vector := known.get(text)) is not None}
        new, step = sorted(set(templates) - found.keys()), max(1, engine.batch_tokens // _TEMPLATE_TOKENS)
        for part in (new[start : start + step] for start in range(0, len(new), step)):
            encoded = self.runner.run(engine.encode, [Run([text], goes_on=False) for text in part])
            found |= {text: own.vectors[0] for text, own in zip(part, encoded, strict=True)}
            tokens += sum(own.tokens for own in encoded)
        if len(known) > _REMEMBERED_TEMPLATES:
            known.clear()
        known.update(found)
        return found, tokens

    def can_read(self, text: str) -> bool:
        """Whether its vector will mean anything. Of a model that the user chose, that is taken on trust."""
        if not self.calibration.only_latin or self._spec.model not in (None, MODELS[self._spec.engine].source):
            return True
        letters = [character for character in text if character.isalpha()]
        return 2 * sum("LATIN" in unicodedata.name(letter, "") for letter in letters) >= len(letters)

    def cosine_at(self, level: float) -> float:
        """The cosine that a calibrated level stands for with this engine."""
        unrelated = None if self._spec.model else self.calibration.unrelated
        unrelated = _unrelated_cosine(self.runner, self.engine) if unrelated is None else unrelated
        return unrelated + level * (1 - unrelated)


def _quiet_libraries() -> None:
    from .checkpoint import quiet_libraries

    quiet_libraries()


def _load_judge(folder: Path) -> "Entailment":
    """Loading changes torch's defaults for every thread, so nothing else may run meanwhile."""
    from .entailment import Entailment

    try:
        return Entailment(folder)
    except Exception as error:  # A cached file can be damaged in any way.
        raise EngineError(f"can't load {JUDGE} from {folder}: {' '.join(str(error).split())[:200]}") from error


@lru_cache(maxsize=2)
def _templates_of(engine: Engine) -> dict[str, Vectors]:
    return {}


@cache
def _unrelated_cosine(runner: Runner, engine: Engine) -> float:
    queries = runner.run(engine.encode_queries, [query for query, _ in _UNRELATED])
    passages = runner.run(engine.encode, [Run([text]) for _, text in _UNRELATED])
    return max(0.0, float((queries @ np.concatenate([encoded.vectors for encoded in passages]).T).mean()))
