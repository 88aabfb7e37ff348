"""A whole indexing run: the text first, so that keyword search works, and then the vectors."""

import time
from collections.abc import Callable, Collection

from hare_cli.job import Job

from . import upkeep
from .index import Index
from .refresh import refresh
from .report import Report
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
        self._first_step: tuple[float, int] | None = None  # its end; it may have loaded the model too
        self._estimated = False

    def run(self) -> None:
        self._job.emit(
            "progress", phase="encoding", done=0, total=sum(r.waiting_chunks for r in self._filler.waiting())
        )
        while self.step():
            pass

    def step(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        filler = self._filler
        if not filler.step(interrupted):
            return False
        self._job.emit("progress", phase="encoding", done=filler.chunks, total=filler.chunks + filler.left)
        since, chunks = self._first_step = self._first_step or (time.monotonic(), filler.chunks)
        if not self._estimated and filler.chunks > chunks and (elapsed := time.monotonic() - since) > 3:
            self._estimated = True
            if (wait := filler.left * elapsed / (filler.chunks - chunks)) > _LONG_WAIT_SECONDS:
                length = f"{wait / 3600:.1f} hours" if wait > 5400 else f"{wait / 60:.0f} minutes"
                self._job.say(
                    f"encoding {filler.left:,} passages will take about {length}. "
                    "Keyword search works already, and Ctrl-C loses nothing"
                )
        return True
