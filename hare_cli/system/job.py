"""The link between an operation and whoever asked for it."""

import copy
import threading
from collections.abc import Callable

from msgspec import Struct

from hare_cli.errors import Cancelled
from hare_cli.types import Event, Note, Progress

from .delegation import Cluster


class PathsNamed(Struct, frozen=True, tag_field="event", tag="checkpoint"):
    """Says that a call's paths have been named, which a process that resumes it must not do again."""


class Job:
    """An operation's link to its caller: events go out through it, and requests to finish or cancel come in."""

    def __init__(
        self,
        listener: Callable[[Event | PathsNamed], None] = lambda event: None,
        finishing: threading.Event | None = None,
    ) -> None:
        """Link an operation to its caller, who gets its events through `listener` and can ask it to end."""
        self.emit = listener
        self.cancelled = threading.Event()  # Once it is set, the operation stops at its next check.
        # Once this is set, an operation that follows files takes in what is there, and returns.
        self.finishing = finishing or threading.Event()
        # This is called before a model loads, and can raise to have another process load it.
        self.before_loading: Callable[[], None] = lambda: None
        # It runs an action once whoever asked has taken all the events so far.
        self.once_heard: Callable[[Callable[[], None]], None] = lambda action: action()
        self._cluster: Cluster | None = None

    @property
    def cluster(self) -> Cluster | None:
        """The cluster that does this job's heavy steps, unless there is none or it has been lost."""
        return self._cluster if self._cluster and not self._cluster.is_lost else None

    @cluster.setter
    def cluster(self, cluster: Cluster | None) -> None:
        self._cluster = cluster

    def say(self, text: str) -> None:
        self.emit(Note(text))

    def progress(self, phase: str, done: int, total: int, unit: str = "passages") -> None:
        self.emit(Progress(phase, done, total, unit))

    def without_progress(self) -> "Job":
        """Return the same job with its progress dropped, for a step of some work that shows progress itself."""
        quiet = copy.copy(self)
        quiet.emit = lambda event: None if isinstance(event, Progress) else self.emit(event)
        return quiet

    def check(self, wait: float = 0) -> None:
        """Raise if the work was cancelled, now or in the next `wait` seconds."""
        if self.cancelled.wait(wait):
            raise Cancelled
