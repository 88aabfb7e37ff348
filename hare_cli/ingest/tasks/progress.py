"""Shows how far a slow task has come, and tells the user once if the rest will take long."""

import math
import threading
import time

from hare_cli.system.job import Job
from hare_cli.system.limits import duration

LONG_WAIT_SECONDS = 600


class SlowProgress:
    def __init__(self, job: Job, phase: str, total: float, unit: str, enough: float, setting: str = "") -> None:
        """Start counting towards `total`. The speed is judged once `enough` is done. `setting` turns the task off."""
        self._job = job
        self._phase = phase
        self._total = total
        self._unit = unit
        self._enough = enough
        self._setting = setting
        self._done = 0.0
        self._timed = 0.0  # how much of that took work, and wasn't known already
        self._started = time.monotonic()
        self._has_estimated = False
        self._adding = threading.Lock()  # With a cluster, several threads do the task.
        if total:
            self.add(0)

    def add(self, amount: float, is_timed: bool = True) -> None:
        with self._adding:
            self._done += amount
            if is_timed:
                self._timed += amount
            self._job.progress(self._phase, int(self._done), math.ceil(self._total), self._unit)
            if self._timed >= self._enough and not self._has_estimated:
                self._has_estimated = True
                self._tell_if_long()

    def complete(self) -> None:
        if self._total:
            self._job.progress(self._phase, math.ceil(self._total), math.ceil(self._total), self._unit)

    def _tell_if_long(self) -> None:
        left = self._total - self._done
        seconds = left * (time.monotonic() - self._started) / self._timed
        if seconds <= LONG_WAIT_SECONDS:
            return
        amount = f"{duration(left)} of sound" if self._unit == "seconds" else f"{left:,.0f} {self._unit}"
        way_out = f". `{self._setting}` in the settings turns it off" if self._setting else ""
        self._job.say(
            f"{self._phase} has {amount} to go, which will take about {duration(seconds)}. "
            f"All else can be searched already, and Ctrl-C loses nothing{way_out}"
        )
