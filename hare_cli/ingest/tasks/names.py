"""Encodes files' names. A name has a row and a vector of its own, so that a rename encodes nothing else."""

from collections import deque

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.protocol import Encoded, Run
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Row, name_row
from hare_cli.store.store import Store
from hare_cli.store.tasks import ENCODE_NAME
from hare_cli.system.job import Job
from hare_cli.text.names import spoken

from .handler import Priority, TaskHandler, TurnCommit

_TURN_SECONDS = 2.0
_LOOKED_UP_AT_ONCE = 1000  # names
_TYPICAL_TOKENS = 12  # in a name


class NameHandler(TaskHandler[list[str], list[Encoded]]):
    kind = ENCODE_NAME

    def __init__(self, store: Store, embedder: Embedder, job: Job, priority: Priority) -> None:
        """Make the handler that encodes files' names, each of which has a row and a vector of its own."""
        super().__init__(store, embedder, job, priority)
        self._round: deque[int] = deque()  # the files still to do, by their doc numbers
        self._batch: list[Row] = []  # the names that are being encoded
        self._new_contexts: list[int] = []  # the hashes of those that no stored row has a vector for
        self._done: list[Row] = []  # names with vectors, which wait for the commit

    def plan(self, records: list[FileRecord]) -> None:
        self._round = deque(record.doc for record in records)

    def has_planned(self) -> bool:
        return bool(self._round)

    def start_turn(self) -> float:
        self._done = []
        return 0.0 if self._is_urgent else _TURN_SECONDS

    def gather(self) -> list[str] | None:
        """Give the next names to encode, as many as fill two of the engine's batches. Equal names share a vector.

        A row's context is a hash of its name. One that the index has a vector for takes that, and isn't given. Names
        that don't fit go back to the front of the queue. None means that none of the next files' names still waits.
        """
        rows = self._take_rows()
        if not rows:
            return None
        known = self._store.read(lambda snapshot: snapshot.vectors_for(row.context for row in rows))
        most = max(1, 2 * self._embedder.batch_tokens(self._job.cluster) // _TYPICAL_TOKENS)
        new_names: dict[int, str] = {}  # by context
        self._batch = []
        for row in rows:
            if row.context in known:
                row.vectors = known[row.context]
            elif row.context not in new_names:
                if len(new_names) == most:
                    break
                new_names[row.context] = spoken(row.passage.text)
            self._batch.append(row)
        left_over = rows[len(self._batch) :]
        self._round.extendleft(row.key.doc for row in reversed(left_over))
        self._new_contexts = list(new_names)
        return list(new_names.values())

    def _take_rows(self) -> list[Row]:
        """Take files off the round, and give the rows of those whose names still wait."""
        files = self._store.files
        docs = [self._round.popleft() for _ in range(min(len(self._round), _LOOKED_UP_AT_ONCE))]
        return [name_row(record) for record in map(files.of, docs) if record and record.name_waits]

    def run(self, batch: list[str]) -> list[Encoded]:
        return self._embedder.encode([Run([name], goes_on=False) for name in batch], self._job.cluster)

    def keep(self, result: list[Encoded]) -> None:
        """Give the batch's names their new vectors, and hold the rows until the commit.

        `result` has one entry for each distinct name that was encoded, in the order of their hashes in `_new_contexts`.
        """
        by_context = dict(zip(self._new_contexts, result, strict=True))
        for row in self._batch:
            if not row.vectors:
                row.vectors = by_context[row.context].sets[0]
        self._done += self._batch
        self.tokens += sum(encoded.tokens for encoded in result)

    def has_results(self) -> bool:
        return bool(self._done)

    def commit(self, commit: TurnCommit) -> None:
        for row in self._done:
            record = commit.record_of(row.key.doc)
            if record:
                commit.put(record.without_task(ENCODE_NAME), [row])
