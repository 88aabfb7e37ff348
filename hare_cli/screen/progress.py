"""A progress bar with an ETA, on stderr and only in a terminal."""

import os
import sys
from typing import TYPE_CHECKING

from hare_cli.system.limits import duration, size

if TYPE_CHECKING:
    from rich.progress import Progress


class Bar:
    def __init__(self) -> None:
        self._progress: Progress | None = None
        self._phase = ""

    def show(self, phase: str, done: int, total: int, unit: str = "passages") -> None:
        """Show or update the bar for this phase. Hide it if the phase is done, or if stderr is no terminal."""
        if done >= total or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
            self.hide()
            return
        if phase != self._phase or self._progress is None:
            self.hide()
            self._phase = phase
            self._progress = _new_progress()
            self._progress.add_task(phase, total=total, completed=done, amount="")
        amount = f"{done:,} of {total:,} {unit}"
        if phase == "reading":
            amount = f"{size(done)} of {size(total)}"
        elif unit == "seconds":
            amount = f"{duration(done)} of {duration(total)}"
        self._progress.update(self._progress.task_ids[0], completed=done, total=total, amount=amount)
        self._progress.start()

    def hide(self) -> None:
        if self._progress and self._progress.live.is_started:
            self._progress.stop()


def _new_progress() -> "Progress":
    """Make a Rich progress bar on stderr, with an amount and an ETA, which vanishes when it stops."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    return Progress(
        "{task.description}",
        BarColumn(30),
        "{task.fields[amount]}",
        "ETA",
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        speed_estimate_period=120,
        redirect_stdout=False,
        redirect_stderr=False,
    )
