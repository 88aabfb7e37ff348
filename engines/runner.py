"""Loads each engine, and the judge, once for a whole process, and remembers which could not be loaded."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .fallback import Fallback
from .loader import Loader
from .model_thread import ModelThread
from .models import CLOSE_READER, JUDGE
from .protocol import Engine, TokenReader
from .spec import Device, NoModel, Spec

if TYPE_CHECKING:
    from .entailment import Entailment

Say = Callable[[str], None]

_RETRY_SECONDS = 60.0  # On a bad network a download takes long to fail, so a missing model isn't tried for more often.


class _FailedLoad(NamedTuple):
    message: str
    retry_at: float  # by the monotonic clock


class Runner(ModelThread):
    """The models' thread, together with the models that have been loaded on it."""

    def __init__(self) -> None:
        super().__init__()
        self._engines: dict[tuple[Spec, str], Engine] = {}  # by spec and device
        self._failures: dict[tuple[Spec, str], _FailedLoad] = {}
        self.judge = Loader(JUDGE, _load_judge, self)
        self.close_reader = Loader(CLOSE_READER, self._load_close_reader, self)

    def engine(
        self,
        spec: Spec,
        device: Device,
        say: Say,
        reload: bool = False,
        before_loading: Callable[[], None] | None = None,
    ) -> Engine:
        """Return the engine for this spec. It is loaded only the first time, unless `reload` is set."""
        engine = None if reload else self._loaded(spec, device)
        if engine is None:
            if before_loading:
                before_loading()
            failure = self._failures.get((spec, device))
            if failure and time.monotonic() < failure.retry_at:
                raise NoModel(failure.message)
            try:
                engine = self.run(self._load, spec, device, say, reload)
            except NoModel as error:
                self._failures[spec, device] = _FailedLoad(str(error), time.monotonic() + _RETRY_SECONDS)
                raise
        if isinstance(engine, Fallback):
            engine.say = say  # Whoever loaded it may be gone by the time its GPU fails.
        return engine

    def forget_failures(self) -> None:
        """Have the next use of each missing model try for it again at once."""
        self._failures = {}

    def _loaded(self, spec: Spec, device: Device) -> Engine | None:
        """Find an engine that was loaded for this spec, and was asked for on this device or runs on it."""
        engines = self._engines
        if (spec, device) in engines:
            return engines[spec, device]
        for (loaded_spec, _), engine in engines.items():
            if loaded_spec == spec and device in ("auto", engine.device):
                return engine
        return None

    def _load(self, spec: Spec, device: Device, say: Say, reload: bool) -> Engine:
        """Load an engine and remember it. This runs on the models' thread."""
        from .load import load

        engine = None if reload else self._loaded(spec, device)
        if engine is not None:  # Another caller loaded it while this one waited for the thread.
            return engine
        engine = load(spec, device, say)
        # Other threads read the table without a lock, so a changed copy takes its place.
        engines = dict(self._engines)
        if reload:
            engines = {key: other for key, other in engines.items() if key[0] != spec}
        engines[spec, device] = engine
        engines[engine.spec, device] = engine  # Loading may have pinned the spec to a commit.
        self._engines = engines
        return engine

    def _load_close_reader(self, folder: Path, cache: Path) -> TokenReader:
        """Load the close reader. It follows an engine on to a CUDA device, and is otherwise on the CPU."""
        if any(engine.device == "cuda" for engine in self._engines.values()):
            from .close_reader_on_gpu import CloseReaderOnGpu

            return CloseReaderOnGpu(folder, cache)
        from .close_reader import CloseReader

        return CloseReader(folder, cache)


def _load_judge(folder: Path, cache: Path) -> "Entailment":
    from .entailment import Entailment

    return Entailment(folder, cache)
