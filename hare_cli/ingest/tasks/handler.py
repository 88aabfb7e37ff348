"""Defines what the queue needs of each kind of task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar, Generic, NamedTuple, TypeVar

from hare_cli.engines.embedder import Embedder
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Row
from hare_cli.store.store import Store
from hare_cli.store.writer import Writer
from hare_cli.system.job import Job
from hare_cli.system.locks import is_taken, turn
from hare_cli.system.settings import Settings

from ..replay import Replay

Input = TypeVar("Input")
Output = TypeVar("Output")

_MOST_DECODERS = 16  # Each is a process.


class Priority(NamedTuple):
    name: str
    lock: str | None  # a file in the index's folder, held for each turn so that no two processes do the same work

    def turn_in(self, store: Store, job: Job) -> AbstractContextManager[None]:
        """Wait until no other work of this priority is in a turn, and keep it out meanwhile."""
        return turn(store.folder / self.lock, job.check) if self.lock else nullcontext()

    def is_busy_in(self, store: Store) -> bool:
        return self.lock is not None and is_taken(store.folder / self.lock)


URGENT = Priority("urgent", lock=None)  # It takes only what was just appended or edited, and waits only for alerts.
BULK = Priority("bulk", lock="encode.lock")  # It gives way to queries, alerts and urgent work.
# These give way too, and are so slow that they start after all else. Each has a large model, so they take turns.
SCANNING = Priority("scanning", lock="scan.lock")
LOOKING = Priority("looking", lock="look.lock")
HEARING = Priority("hearing", lock="hear.lock")


def slow_priorities(settings: Settings) -> list[Priority]:
    """Return those of the slow priorities that are turned on, in the order in which their work is done."""
    are_on = {SCANNING: settings.ocr, LOOKING: True, HEARING: settings.transcribe}
    return [priority for priority, is_on in are_on.items() if is_on]


class TurnCommit:
    """Collects the results of all the handlers in one turn, so that a single commit stores them."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._rows: list[Row] = []
        self._records: dict[int, FileRecord] = {}
        # Files that have gained text are read again after the commit, each from its replay if it has one.
        self.to_read_again: dict[str, Replay | None] = {}

    def record_of(self, doc: int) -> FileRecord | None:
        """Return a file's record as it is now, or None if the file was rewritten or removed while the task ran."""
        return self._records.get(doc) or self._writer.files.of(doc)

    def put(self, record: FileRecord, rows: Iterable[Row]) -> None:
        self._records[record.doc] = record
        self._rows += rows

    def write(self) -> None:
        self._writer.commit(self._rows, list(self._records.values()))


class TaskHandler(ABC, Generic[Input, Output]):
    """Does the tasks of one kind, for one queue.

    The queue gives it a *round* of files to `plan`, and then works through those in *turns* of a few seconds. Within a
    turn it calls `gather`, `run` and `keep` for one batch after another, and `commit` at the end.
    """

    kind: ClassVar[str]
    needs_model: ClassVar[bool] = True
    # Each batch is a file that a local worker decodes. With a cluster, `run` is then called on several threads at once.
    decodes_files: ClassVar[bool] = False

    def __init__(self, store: Store, embedder: Embedder, job: Job, priority: Priority) -> None:
        """Make the handler of one kind of pending task, such as encoding or OCR, for a queue of this priority."""
        self._store = store
        self._embedder = embedder
        self._job = job
        self._is_urgent = priority is URGENT
        self.tokens = 0  # encoded so far
        self.passages = 0  # encoded so far

    @property
    def batches_at_once(self) -> int:
        cluster = self._job.cluster
        return min(cluster.width + 1, _MOST_DECODERS) if cluster and self.decodes_files else 1

    def accepts(self, record: FileRecord) -> bool:
        """Say whether this file's pending task can be taken up now."""
        return True

    @abstractmethod
    def plan(self, records: list[FileRecord]) -> None:
        """Start a round with these files, which come newest first."""

    @abstractmethod
    def has_planned(self) -> bool:
        """Say whether any of the round is left."""

    @abstractmethod
    def start_turn(self) -> float:
        """Get ready for a turn, and return the seconds that it may last."""

    def has_batch(self) -> bool:
        """Say whether this turn has more to do."""
        return self.has_planned()

    @abstractmethod
    def gather(self) -> Input | None:
        """Collect from the index all that the next batch needs. None means that it is no longer needed."""

    @abstractmethod
    def run(self, batch: Input) -> Output:
        """Do the heavy step. Its result depends on `batch` alone, and it never uses the table."""

    @abstractmethod
    def keep(self, result: Output) -> None:
        """Hold the result of a batch until the turn's commit."""

    @abstractmethod
    def has_results(self) -> bool:
        """Say whether this turn has kept anything to commit."""

    @abstractmethod
    def commit(self, commit: TurnCommit) -> None:
        """Add the turn's results to the commit, and take what they finish off the files' tasks."""

    # A handler overrides those of the rest that it needs.

    def begin(self, records: list[FileRecord]) -> None:
        """Note that the queue is starting work, and that these files wait."""

    def end_turn(self) -> None:
        """Note that the turn's results are stored."""

    def release(self) -> None:
        """Give back what is costly to hold, since the queue is stopping for now, perhaps with an error."""

    def finish(self) -> None:
        """Note that nothing more can be done."""
