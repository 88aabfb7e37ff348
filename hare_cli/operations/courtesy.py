"""Holds a watch's long work to the processor time that other programs leave.

A low priority wouldn't do. Queries share this process's threads, and Linux weighs priorities only within a group.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

from hare_cli.system.job import Job

_WINDOW_SECONDS, _LONGEST_REST = 0.25, 3.0
_BACKGROUND_CORES = 0.15  # An idle desktop uses about this much.
_HEADROOM = 2.0  # While we compete with them, others get less than they want.
_LEAST_CORES = 0.15  # so that the work always ends


class Usage(NamedTuple):
    """In seconds, since any fixed time."""

    clock: float
    own: float  # of all cores together, our workers included
    everyones: float


def rest_after(before: Usage, now: Usage, cores: int) -> float:
    """How long to do nothing, for our use of that stretch to come down to our share."""
    elapsed, own = now.clock - before.clock, now.own - before.own
    others = (now.everyones - before.everyones - own) / elapsed - _BACKGROUND_CORES
    return min(_LONGEST_REST, max(0.0, own / max(_LEAST_CORES, cores - _HEADROOM * others) - elapsed))


class Courtesy:
    def __init__(self, job: Job) -> None:
        self._job, self._before = job, _usage()

    def rest(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Call this between short steps. It ends early once `interrupted`, and returns whether that is so."""
        if time.monotonic() - self._before.clock >= _WINDOW_SECONDS:
            before, self._before = self._before, _usage()
            if seconds := rest_after(before, self._before, psutil.cpu_count() or 1):
                until = time.monotonic() + seconds
                while (left := until - time.monotonic()) > 0 and not interrupted():
                    self._job.check(min(left, 0.025))
                self._before = _usage()
        return interrupted()


def _usage() -> Usage:
    process, times = psutil.Process(), psutil.cpu_times()
    own = sum(process.cpu_times()[:4])  # with the workers that have ended
    for worker in process.children():
        with suppress(psutil.Error):
            own += sum(worker.cpu_times()[:2])
    return Usage(time.monotonic(), own, times.user + times.nice + times.system)
