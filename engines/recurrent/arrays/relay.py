"""Shares a batch among threads, though each passage needs the state that the one before it leaves.

A thread takes a few passages through every layer. Only at a step that carries state does it wait, and only until the
thread with the passages before has passed that same step. So one long file keeps all the cores busy.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from ..config import Runs

T = TypeVar("T")

_LEG_TOKENS = 160  # at least, so that reading the weights is a small part of the work
_MOST_THREADS = 12
_ALL_STEPS = 1000  # more than any model has steps that carry state


def thread_count() -> int:
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(wanted)) if wanted.isdecimal() else min(cores, _MOST_THREADS)


class Leg:
    """One thread's passages."""

    def __init__(self, earlier: "Leg | None") -> None:
        """`earlier` has the passage before the first, if that is in the same run."""
        self.passages: list[Sequence[int]] = []
        self.runs: list[int] = []  # for each passage
        self._earlier = earlier
        self.passed = threading.Semaphore(0)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until the earlier leg has passed this step, and let the next leg in after it.

        Each step that carries state runs inside this.
        """
        if self._earlier:
            self._earlier.passed.acquire()
        yield
        self.passed.release()


class Relay:
    def __init__(self) -> None:
        self.threads = thread_count()
        self._pool = ThreadPoolExecutor(self.threads, "encoder")

    def run(self, work: Callable[[Leg], T], runs: Runs) -> list[T]:
        """Divide the runs' passages into legs, and give what `work` makes of each leg, in order."""
        legs: list[Leg] = []
        size = _LEG_TOKENS  # of the last leg. It starts out as full, so that the first passage opens one.
        for number, run in enumerate(runs):
            for place, passage in enumerate(run):
                if size >= _LEG_TOKENS:
                    legs.append(Leg(legs[-1] if place else None))
                    size = 0
                legs[-1].passages.append(passage)
                legs[-1].runs.append(number)
                size += len(passage)

        def attempt(leg: Leg) -> T:
            try:
                return work(leg)
            finally:  # If it fails, the next must not wait for ever.
                leg.passed.release(_ALL_STEPS)

        if len(legs) > 1:
            return list(self._pool.map(attempt, legs))
        return [attempt(leg) for leg in legs]
