"""Gives each picture that is to be found by what it shows its vector."""

from collections import deque
from typing import NamedTuple

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.protocol import Vectors
from hare_cli.engines.spec import NoModel
from hare_cli.files.identity import stamp_of
from hare_cli.files.skip import Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import picture_row
from hare_cli.store.store import Store
from hare_cli.store.tasks import LOOK
from hare_cli.system.job import Job
from hare_cli.text.extraction.pool import dismiss_heavy_worker
from hare_cli.text.pictures.asking import vector_of

from .handler import Priority, TaskHandler, TurnCommit
from .progress import SlowProgress

_TURN_SECONDS = 10.0
_PICTURES_TO_TELL_BY = 40


class Seen(NamedTuple):
    record: FileRecord
    vector: Vectors | None  # None if the picture can't be decoded


class LookingHandler(TaskHandler[FileRecord, Seen | None]):
    kind = LOOK
    needs_model = False
    decodes_files = True

    def __init__(self, store: Store, embedder: Embedder, job: Job, priority: Priority) -> None:
        super().__init__(store, embedder, job, priority)
        self._round: deque[FileRecord] = deque()
        self._tried: set[int] = set()  # docs; one that still waits is left for the next run
        self._seen: list[Seen] = []  # in this turn
        self._progress = self._new_progress(0)

    def accepts(self, record: FileRecord) -> bool:
        return record.doc not in self._tried

    def plan(self, records: list[FileRecord]) -> None:
        self._round = deque(records)
        self._progress = self._new_progress(len(records))

    def has_planned(self) -> bool:
        return bool(self._round)

    def start_turn(self) -> float:
        self._seen = []
        return _TURN_SECONDS

    def gather(self) -> FileRecord | None:
        doc = self._round.popleft().doc
        self._tried.add(doc)
        self._progress.add(1)
        record = self._store.files.of(doc)
        return record if record and record.task(LOOK) and stamp_of(record.path) == record.stamp else None

    def run(self, batch: FileRecord) -> Seen | None:
        """Have a worker look at a picture. Return None after a failure that may pass."""
        try:
            return Seen(batch, vector_of(batch.path, batch.stamp.inode, self._embedder.device, self._job))
        except NoModel as error:
            self._job.say(f"{error}. Meanwhile, pictures are found by their names and text alone")
            self._tried.update(record.doc for record in self._round)
            self._round.clear()
            return None
        except Skip as skip:
            self._job.say(f"{batch.path} can't be found by what it shows: {skip.detail}")
            return Seen(batch, None) if skip.retry_seconds is None else None

    def keep(self, result: Seen | None) -> None:
        if result and stamp_of(result.record.path) == result.record.stamp:
            self._seen.append(result)

    def has_results(self) -> bool:
        return bool(self._seen)

    def commit(self, commit: TurnCommit) -> None:
        for seen, vector in self._seen:
            record = commit.record_of(seen.doc)
            if record and vector is None:
                commit.put(record.without_task(LOOK), [])
            elif record and vector is not None:
                commit.put(record.without_task(LOOK).with_progress(is_seen=True), [picture_row(record, vector)])

    def release(self) -> None:
        self._round.clear()
        dismiss_heavy_worker()

    def finish(self) -> None:
        self._progress.complete()

    def _new_progress(self, pictures: int) -> SlowProgress:
        return SlowProgress(self._job, "looking", pictures, "pictures", _PICTURES_TO_TELL_BY)
