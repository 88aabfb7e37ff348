"""Runs every engine on one thread, and lets urgent work go ahead of bulk encoding."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from hare_cli.engines.protocol import Engine
from hare_cli.engines.spec import Device, Spec

from . import memory

P = ParamSpec("P")
T = TypeVar("T")

_LONGEST_WAIT = 5.0  # seconds; after that bulk work gets one batch in, so that nothing starves


class Models:
    """One thread means one team of torch and Numba workers, where several would fight over the cores."""

    def __init__(self) -> None:
        memory.reuse_freed()
        self._thread = ThreadPoolExecutor(1, "model")
        self._engines: dict[tuple[Spec, Device], Engine] = {}
        self._urgent = 0
        self._calm = threading.Condition()

    def engine(self, spec: Spec, device: Device, say: Callable[[str], None], reload: bool = False) -> Engine:
        def load() -> Engine:
            from hare_cli.engines.load import load

            if reload or (spec, device) not in self._engines:
                engine = load(spec, device, say)
                self._engines[spec, device] = self._engines[engine.spec, device] = engine
            return self._engines[spec, device]

        return self.run(load) if reload or (spec, device) not in self._engines else self._engines[spec, device]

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
