"""Transcribes the recordings that wait for it. What a turn has heard is searchable when that turn ends."""

import math
import time
from collections import deque
from collections.abc import Generator
from contextlib import suppress
from typing import NamedTuple

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.spec import NoModel
from hare_cli.engines.speech import SAMPLE_RATE
from hare_cli.errors import explain
from hare_cli.files.failures import open_for_reading
from hare_cli.files.skip import Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.store.tasks import HEAR
from hare_cli.system.job import Job
from hare_cli.text.extraction.pool import dismiss_heavy_worker
from hare_cli.text.recordings.hearing import Ears, StillBeingWritten, hear
from hare_cli.text.recordings.messages import Heard
from hare_cli.text.recordings.transcripts import Transcripts

from .handler import Priority, TaskHandler, TurnCommit
from .progress import SlowProgress

_TURN_SECONDS = 60.0
_AGAIN_SECONDS = 60.0  # A watch takes up a recording that keeps growing no more often than this.
_SECONDS_TO_TELL_BY = 180  # of sound


class _Hearing(NamedTuple):
    """A file that has been begun. It can take many turns."""

    path: str
    stretches: Generator[Heard, None, None]


class _Advance(NamedTuple):
    hearing: _Hearing
    heard: Heard | None  # None at the file's end


class HearingHandler(TaskHandler[_Hearing, _Advance]):
    kind = HEAR
    needs_model = False
    decodes_files = True

    def __init__(self, store: Store, embedder: Embedder, job: Job, priority: Priority) -> None:
        super().__init__(store, embedder, job, priority)
        self._round: deque[FileRecord] = deque()  # the files still to begin
        self._begun: dict[str, _Hearing] = {}  # by path
        self._ready: deque[_Hearing] = deque()  # those of them that are between two stretches
        self._tried: dict[str, tuple[float, object]] = {}  # by path: when it was last given up or finished, and how
        self._gained: set[str] = set()  # the files of which this turn has heard something
        self._progress = self._new_progress(0)

    def accepts(self, record: FileRecord) -> bool:
        tried_at, stamp = self._tried.get(record.path, (-math.inf, None))
        return stamp != record.stamp and time.monotonic() > tried_at + _AGAIN_SECONDS

    def plan(self, records: list[FileRecord]) -> None:
        self._round = deque(records)
        self._progress = self._new_progress(sum(record.seconds_to_hear for record in records))

    def has_planned(self) -> bool:
        return bool(self._round or self._ready)

    def start_turn(self) -> float:
        self._gained = set()
        return _TURN_SECONDS

    def gather(self) -> _Hearing | None:
        """Go on with a file that has been begun, or else begin the next."""
        if self._ready:
            hearing = self._ready.popleft()
            if self._store.files.at(hearing.path):
                return hearing
            self._begun.pop(hearing.path).stretches.close()  # It has been forgotten or deleted meanwhile.
            return None
        record = self._store.files.at(self._round.popleft().path)
        if not record or not record.task(HEAR):
            return None
        self._begun[record.path] = _Hearing(record.path, self._hear(record))
        return self._begun[record.path]

    def run(self, batch: _Hearing) -> _Advance:
        """Hear one more stretch. It is kept on the disk at once, so the turn's commit has only to read it."""
        return _Advance(batch, next(batch.stretches, None))

    def _hear(self, record: FileRecord) -> Generator[Heard, None, None]:
        """Yield a file's stretches. The user is told of a failure, and the file then waits for the next run."""
        transcripts = Transcripts(self._store.home.transcripts, masked=record.access != "with secrets")
        counted = 0.0  # seconds
        try:
            with suppress(StillBeingWritten, FileNotFoundError), open_for_reading(record.path) as file:
                finished = transcripts.of(file, self._job.check)  # It may be a copy of one that was heard just now.
                ears = Ears(transcripts, self._store.whisper, self._embedder.device, self._job)
                for heard in () if finished and finished.digest else hear(file, ears):
                    seconds = min(heard.stretch.end / SAMPLE_RATE, record.seconds_to_hear)
                    self._progress.add(seconds - counted, is_timed=heard.is_new)
                    counted = seconds
                    yield heard
        except NoModel as error:
            self._job.say(f"{error}. Meanwhile, recordings are found by their names alone")
            while self._round:
                self._note_as_tried(self._round.pop())
        except (Skip, OSError) as error:
            why = error.detail if isinstance(error, Skip) else explain(error)
            self._job.say(f"transcribing {record.path} failed: {why}. The next `hsearch index` tries again")
        self._progress.add(record.seconds_to_hear - counted, is_timed=False)
        self._note_as_tried(record)

    def _note_as_tried(self, record: FileRecord) -> None:
        self._tried[record.path] = (time.monotonic(), record.stamp)

    def keep(self, result: _Advance) -> None:
        hearing, heard = result
        if heard is None:
            del self._begun[hearing.path]
        else:
            self._ready.append(hearing)
        if heard is None or heard.is_new:
            self._gained.add(hearing.path)

    def has_results(self) -> bool:
        return bool(self._gained)

    def commit(self, commit: TurnCommit) -> None:
        commit.to_read_again |= dict.fromkeys(self._gained)

    def release(self) -> None:
        self._round.clear()
        self._ready.clear()
        while self._begun:
            self._begun.popitem()[1].stretches.close()
        dismiss_heavy_worker()

    def finish(self) -> None:
        self._progress.complete()

    def _new_progress(self, seconds: float) -> SlowProgress:
        return SlowProgress(self._job, "transcribing", seconds, "seconds", _SECONDS_TO_TELL_BY, "transcribe = false")
