"""Serves a watch and `tail`: it takes in changes at once, and spends the time between them on slower work."""

import math
import time
from collections.abc import Callable, Collection

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.spec import EngineChoice
from hare_cli.ingest.indexer import TEXT_ALONE, Indexer
from hare_cli.ingest.queue import ONE_TURN, TaskQueue
from hare_cli.ingest.reading import Reader
from hare_cli.ingest.report import Report
from hare_cli.ingest.tasks.handler import BULK, URGENT
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.system.job import Job

from .choosing import suggest
from .courtesy import Courtesy
from .forget import finish_forgetting
from .index import tidy_others
from .library import Library

_REST_SECONDS = 2.0  # without a change, before upkeep
_PURGE_SECONDS = (60.0, 240.0)  # the least and the most time between two purges; a slow one puts off the next


class Live:
    def __init__(self, library: Library, store: Store, embedder: Embedder, choice: EngineChoice, job: Job) -> None:
        """Prepare to keep an index up to date for a watch or `tail`: changes at once, and slow work between them."""
        self._library = library
        self._store = store
        self._embedder = embedder
        self._choice = choice
        self._job = job
        self._reader = Reader.using(embedder, job, following=True)
        self._indexer = Indexer(store, embedder, job, self._reader)
        self._courtesy = Courtesy(job)  # It pauses long work while other programs need the processor.
        self._advise_at = 1.0  # the number of passages at which to see whether another engine would suit
        self._backlog: TaskQueue | None = None  # the encoding that waits for spare time
        self._lacking_vectors: set[str] = set()  # paths that were read while the model couldn't be had
        self._changed_at: float | None = time.monotonic()  # None once upkeep has followed the last change
        self._shrunk: set[str] = set()  # paths that may have lost text since the last purge
        self._next_purge = time.monotonic() + _PURGE_SECONDS[0]  # when to clear deleted text off the disk

    @property
    def has_backlog(self) -> bool:
        return self._backlog is not None

    def start(self, paths: Collection[str]) -> Report:
        """Read all the text under a watch's paths. From now on, reading gives way to other programs."""
        self._reader.between_blocks = self._courtesy.rest
        return self._indexer.update(paths, TEXT_ALONE)

    def take_in(self, paths: set[str], scopes: Collection[str]) -> Report:
        """Read these changed paths now, and encode what is short. The rest under `scopes` joins the backlog.

        The backlog is the encoding that waits for spare time. Return the update's report, after noting that a purge of
        deleted text, or tidying, may be due.
        """
        report = self._indexer.update(paths, (URGENT,), ONE_TURN)
        if report.outcomes["removed"] or report.outcomes["updated"] or report.skipped:
            self._shrunk |= report.scopes
        if report.has_written:
            self._changed_at = time.monotonic()
        self.find_backlog({*scopes, *report.read})
        return report

    def find_backlog(self, scopes: Collection[str]) -> None:
        """Have `use_spare_time` encode whatever waits under these paths.

        Do nothing if such a queue, the backlog, exists already. If the model can't be loaded, remember the paths until
        it can.
        """
        if self._backlog:
            return
        backlog = self._indexer.queue(scopes, BULK)
        if not backlog.waiting():
            return
        if self._embedder.has_model():
            self._backlog = backlog
        else:
            self._lacking_vectors.update(scopes)

    def use_spare_time(self, interrupted: Callable[[], bool]) -> None:
        """Do one short step of the most pressing work that could wait. `interrupted` tells of a new change.

        In order, that is: clearing deleted text off the disk, encoding what was read while the model was missing,
        suggesting a better model, encoding the backlog of passages, and tidying the index once changes have stopped.
        """
        if time.monotonic() > self._next_purge:
            self._purge()
        elif self._lacking_vectors and self._embedder.has_model():
            scopes = self._lacking_vectors
            self._lacking_vectors = set()
            self.take_in(scopes, scopes)
        elif self._changed_at and self._store.files.passages >= self._advise_at:
            self._advise()
        elif self._backlog:
            self._changed_at = time.monotonic()
            if not self._backlog.work(ONE_TURN, lambda: self._courtesy.rest(interrupted)):
                self._backlog = None
        elif self._changed_at and time.monotonic() > self._changed_at + _REST_SECONDS:
            self._changed_at = None
            upkeep.at_rest(self._store, self._job)

    def _advise(self) -> None:
        """Suggest a better engine, once. A stream starts with too little text to tell by, so look again as it grows."""
        passages = self._store.files.passages
        has_suggested = suggest(self._library, self._store, self._choice, self._job)
        self._advise_at = math.inf if has_suggested else 1.5 * passages

    def _purge(self) -> None:
        """Take deleted text off the disk, in this index and in the others.

        The others belong to other engines, and are swept only under `_shrunk`, the paths that may have lost text. Any
        interrupted `forget` is finished first. The longer this takes, the later the next purge comes.
        """
        started = time.monotonic()
        least, most = _PURGE_SECONDS
        finish_forgetting(self._library, self._job, wait=False)
        upkeep.purge(self._store, self._job)
        if self._shrunk:
            tidy_others(self._library, self._store, self._shrunk, self._job)
            self._shrunk = set()
        pause = 10 * (time.monotonic() - started)
        self._next_purge = time.monotonic() + min(max(least, pause), most)
