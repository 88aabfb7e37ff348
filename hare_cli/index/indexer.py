"""A whole indexing run: the text first, so that keyword search works, and then the vectors."""

import time
from collections.abc import Callable, Collection

from hare_cli.job import Job

from . import upkeep
from .index import Index
from .refresh import Report, refresh
from .vectors import Filler

_LONG_WAIT_SECONDS = 600


def read_text(index: Index, scopes: Collection[str], job: Job, urgent: bool = False) -> Report:
    report = refresh(index, scopes, job, urgent)
    upkeep.at_rest(index, job)
    return report


def update(index: Index, scopes: Collection[str], job: Job) -> Report:
    """Returns when every vector under `scopes` is done."""

    def work(repaired: bool) -> Report:
        upkeep.confirm_sound(index, job)
        report = read_text(index, index.selection().paths() if repaired else scopes, job)
        filler = Filler(index, job, scopes)
        Progress(filler, job).run()
        report.tokens, report.chunks = filler.tokens, filler.chunks
        upkeep.at_rest(index, job)
        return report

    return upkeep.repairing(index, job, work)


class Progress:
    """Steps a filler, and reports how far it has got."""

    def __init__(self, filler: Filler, job: Job) -> None:
        self._filler, self._job = filler, job
        self._done_before, self._seconds, self._estimated = 0, 0.0, False

    def run(self) -> None:
        self._report()
        while self.step():
            pass

    def step(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        started, chunks = time.monotonic(), self._filler.chunks
        if not self._filler.step(interrupted):
            self._done_before = self._filler.chunks
            return False
        left = self._report()
        if chunks and not self._estimated:  # The first step also loads the model.
            self._seconds += time.monotonic() - started
            if self._seconds > 3:
                self._estimated = True
                wait = left * (time.monotonic() - started) / max(1, self._filler.chunks - chunks)
                if wait > _LONG_WAIT_SECONDS:
                    length = f"{wait / 3600:.1f} hours" if wait > 5400 else f"{wait / 60:.0f} minutes"
                    self._job.say(
                        f"encoding {left:,} passages will take about {length}. "
                        "Keyword search works already, and Ctrl-C loses nothing"
                    )
        return True

    def _report(self) -> int:
        left = sum(record.waiting_chunks for record in self._filler.waiting())
        done = self._filler.chunks - self._done_before
        self._job.emit("progress", phase="encoding", done=done, total=done + left)
        return left
