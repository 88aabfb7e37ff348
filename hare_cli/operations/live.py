"""What watching and following share: take in changes at once, and spend the time between on slower work."""

import math
import time
from collections.abc import Callable, Collection

from hare_cli.engines.runner import Embedder
from hare_cli.engines.spec import EngineChoice
from hare_cli.ingest.reading import Reader
from hare_cli.ingest.report import Report
from hare_cli.ingest.rotated import adopt_rotated
from hare_cli.ingest.scan import refresh
from hare_cli.ingest.vectors import Backlog, Filler
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.system.job import Job

from .choosing import suggest
from .courtesy import Courtesy
from .forget import finish_forgetting
from .index import tidy_others
from .library import Library

_REST_SECONDS = 2.0  # without a change, before upkeep
_PURGE_SECONDS = 60.0, 240.0  # The least and the most time between two purges. A slow one puts off the next.


class Live:
    def __init__(self, library: Library, store: Store, embedder: Embedder, choice: EngineChoice, job: Job) -> None:
        self._library, self._store, self._embedder, self._job = library, store, embedder, job
        self.reader = Reader(embedder, job, following=True)
        self.courtesy = Courtesy(job)
        self._choice, self._advise_at = choice, 1.0  # passages
        self._backlog: Backlog | None = None
        self._lacking_vectors: set[str] = set()  # paths that were read while the model couldn't be had
        self._changed_at: float | None = time.monotonic()
        self._shrunk: set[str] = set()  # paths that may have lost text since the last purge
        self._next_purge = time.monotonic() + _PURGE_SECONDS[0]

    @property
    def has_backlog(self) -> bool:
        return self._backlog is not None

    def take_in(self, paths: set[str], scopes: Collection[str]) -> Report:
        store, job = self._store, self._job
        with self._embedder.runner.urgently():
            paths = paths | adopt_rotated(store, paths)
            report = refresh(store, self.reader, paths, job, urgent=True)
            fresh = Filler(store, self._embedder, job, report.read, urgent=True)
            fresh.step()
        report.tokens, report.passages = fresh.tokens, fresh.passages
        if report.outcomes["removed"] or report.outcomes["updated"] or report.skipped:
            self._shrunk |= paths
        if report.read or report.outcomes["removed"]:
            self._changed_at = time.monotonic()
            upkeep.while_busy(store, job)
        self.find_backlog({*scopes, *report.read})
        return report

    def find_backlog(self, scopes: Collection[str]) -> None:
        filler = Filler(self._store, self._embedder, self._job, scopes)
        if self._backlog or not filler.waiting():
            return
        if self._embedder.has_model():
            self._backlog = Backlog(filler, self._job)
        else:
            self._lacking_vectors.update(scopes)

    def use_spare_time(self, interrupted: Callable[[], bool]) -> None:
        if time.monotonic() > self._next_purge:
            self._purge()
        elif self._lacking_vectors and self._embedder.has_model():
            scopes = self._lacking_vectors
            self._lacking_vectors = set()
            self.take_in(scopes, scopes)
        elif self._changed_at and (passages := self._store.files.passages) >= self._advise_at:
            # A stream starts with too little text to tell its language by.
            self._advise_at = (
                math.inf if suggest(self._library, self._store, self._choice, self._job) else 1.5 * passages
            )
        elif self._backlog:
            self._changed_at = time.monotonic()
            if not self._backlog.step(lambda: self.courtesy.rest(interrupted)):
                self._backlog = None
        elif self._changed_at and time.monotonic() > self._changed_at + _REST_SECONDS:
            self._changed_at = None
            upkeep.at_rest(self._store, self._job)

    def _purge(self) -> None:
        started, (least, most) = time.monotonic(), _PURGE_SECONDS
        finish_forgetting(self._library, self._job, wait=False)
        upkeep.purge(self._store, self._job)
        if self._shrunk:
            tidy_others(self._library, self._store, self._shrunk, self._job)
            self._shrunk = set()
        self._next_purge = time.monotonic() + min(max(least, 10 * (time.monotonic() - started)), most)
