"""Holds a watch's long work to the processor time that other programs leave.

A low priority wouldn't do. Queries share this process's threads, and Linux weighs priorities only within a group.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

from hare_cli.system.job import Job

_WINDOW_SECONDS = 0.25
_LONGEST_REST = 3.0  # seconds
_BACKGROUND_CORES = 0.15  # An idle desktop uses about this much.
_HEADROOM = 2.0  # While we compete with them, others get less than they want.
_LEAST_CORES = 0.15  # so that the work always ends


class Usage(NamedTuple):
    """The time that has passed, and the processor time that was used. Each is in seconds, since any fixed moment."""

    clock: float
    ours: float  # of all cores together, our workers included
    everyones: float


def rest_after(before: Usage, now: Usage, cores: int) -> float:
    """Return the seconds to do nothing for, so that our use between these two moments comes down to our share.

    Times are processor seconds, but for `clock`. Our share is the cores that are left once other programs have what
    they used and some headroom, and it is never zero.
    """
    elapsed = now.clock - before.clock
    our_seconds = now.ours - before.ours
    others_cores = (now.everyones - before.everyones - our_seconds) / elapsed - _BACKGROUND_CORES
    our_share = max(_LEAST_CORES, cores - _HEADROOM * others_cores)
    return min(_LONGEST_REST, max(0.0, our_seconds / our_share - elapsed))


class Courtesy:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._before = _usage()

    def rest(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Pause if we have used more than our share of the processor. Call this between short steps.

        The pause ends early once `interrupted` says so. Return what `interrupted` says at the end.
        """
        if time.monotonic() - self._before.clock < _WINDOW_SECONDS:
            return interrupted()
        now = _usage()
        seconds = rest_after(self._before, now, psutil.cpu_count() or 1)
        self._before = now
        if seconds > 0:
            until = time.monotonic() + seconds
            while (left := until - time.monotonic()) > 0 and not interrupted():
                self._job.check(min(left, 0.025))
            self._before = _usage()
        return interrupted()


def _usage() -> Usage:
    """Measure the clock, the processor seconds of this process and its children, and those of the machine."""
    process = psutil.Process()
    times = psutil.cpu_times()
    ours = sum(process.cpu_times()[:4])  # with the workers that have ended
    for worker in process.children(recursive=True):
        with suppress(psutil.Error):
            ours += sum(worker.cpu_times()[:2])
    return Usage(time.monotonic(), ours, times.user + times.nice + times.system)
