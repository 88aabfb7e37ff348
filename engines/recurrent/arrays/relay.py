"""Shares a batch among threads, though each passage needs the state that the one before it leaves.

A thread takes a few passages through every layer. Only at a step that carries state does it wait, and only until the
thread with the passages before has passed that same step. So one long file keeps all the cores busy.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from hare_cli.system.process import thread_count

from ..config import Runs

T = TypeVar("T")

_LEG_TOKENS = 160  # at least, so that reading the weights is a small part of the work
_ALL_STEPS = 1000  # more than any model has steps that carry state


class Leg:
    """One thread's passages."""

    def __init__(self, earlier: "Leg | None") -> None:
        """Start an empty leg, which is the share of a batch's passages that one thread encodes.

        A batch is made of runs, and a run is consecutive passages of one text. If this leg starts in the middle of a
        run, `earlier` is the leg with the passage before, whose recurrent state this one must wait for.
        """
        self.passages: list[Sequence[int]] = []  # each as its token ids
        self.runs: list[int] = []  # for each passage, the index in the batch of its run
        self._earlier = earlier
        self.passed = threading.Semaphore(0)  # released each time this leg finishes a step that carries state

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Run a step that carries recurrent state, once the thread with the passages before has finished that step.

        A leg is one thread's share of the passages. When the block ends, the next leg may take the same step.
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
        """Divide the passages into legs, call `work` on each leg in a thread, and give the results in order.

        A run is consecutive passages of one text, as token ids. A leg is one thread's share: enough whole passages to
        be worth the thread. One that starts in the middle of a run is linked to the leg before, to wait for its state.
        """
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
            """Do the work on one thread's share of the passages, and then free any thread that waits for its state."""
            try:
                return work(leg)
            finally:  # If it fails, the next must not wait for ever.
                leg.passed.release(_ALL_STEPS)

        if len(legs) > 1:
            return list(self._pool.map(attempt, legs))
        return [attempt(leg) for leg in legs]
