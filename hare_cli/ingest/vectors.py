"""Fills in vectors after the text is committed: newest files first, a share of each in turn."""

import os
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from hare_cli.engines.protocol import Encoded, Engine
from hare_cli.engines.runner import Embedder
from hare_cli.files.paths import inside
from hare_cli.store import upkeep
from hare_cli.store.record import FileRecord, without
from hare_cli.store.rows import Key, Row
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.store.table import Damaged
from hare_cli.system.job import Job
from hare_cli.system.locks import turn
from hare_cli.types import Span

from .commit import BACKLOG_PASSAGES
from .encoding import Stretch, encode
from .names import encode_names

_TURN_SECONDS = 4.0
_TURN_BATCHES = 16
_CHEAP_TOKENS, _LONGEST_STRIDE = 5, 16  # for each passage; and in turns
_NAMES_AT_ONCE = 1000
_LONG_WAIT_SECONDS = 600
_TYPICAL_PASSAGE_TOKENS, _TYPICAL_PASSAGE_BYTES = 190, 800


@dataclass
class _Piece:
    """Consecutive passages of one file, on their way through the engine."""

    record: FileRecord
    start: int  # the first passage to store a vector for; any before it only warm up the state
    rows: deque[Row] = field(default_factory=deque)
    state: bytes | None = None
    before: str = ""
    done: list[Row] = field(default_factory=list)
    state_of: Row | None = None  # the closed passage that `state` follows

    def take(self, budget: int) -> list[Row]:
        """Closed passages, or else all the open ones: the state is saved between the two."""
        is_open = self.rows[0].key.number >= self.record.closed
        taken: list[Row] = []
        while self.rows and (is_open or self.rows[0].key.number < self.record.closed):
            budget -= self.rows[0].passage.tokens
            if budget < 0 and taken and not is_open:
                break
            taken.append(self.rows.popleft())
        return taken

    def advance(self, rows: list[Row], encoded: Encoded) -> None:
        for row, vector, lean in zip(rows, encoded.vectors, encoded.all_leans(), strict=True):
            row.vector, row.lean = (
                None if row.passage.is_generated else vector,
                lean,
            )  # A replay goes through those too.
        self.done += [row for row in rows if row.key.number >= self.start]
        self.before = rows[-1].passage.text
        if rows[-1].key.number < self.record.closed:
            self.state, self.state_of = encoded.state, rows[-1]
        if self.rows and not rows[-1].passage.leads_into(self.rows[0].passage):
            self.state, self.before = None, ""


class Filler:
    def __init__(
        self, store: Store, embedder: Embedder, job: Job, scopes: Collection[str], urgent: bool = False
    ) -> None:
        """An urgent filler takes only what was just appended or edited, and doesn't wait for bulk work."""
        self._store, self._embedder, self._job, self._urgent = store, embedder, job, urgent
        self._scopes = set(scopes)
        self._folders = tuple(inside(scope) for scope in scopes if not os.path.isfile(scope))
        self._round: deque[int] = deque()
        self._unnamed: deque[int] = deque()  # files whose names wait
        self._states: dict[int, bytes] = {}  # from the last step, in case the cache has no room for them
        self._replaying: set[int] = set()
        self._stride = 1  # A log whose templates are known costs only its commits, so it takes longer turns.
        self.tokens = self.passages = 0  # encoded
        self.left = 0  # passages, counted once a round

    def waiting(self) -> list[FileRecord]:
        records = self._store.files.waiting()
        return [record for record in records if record.path.startswith(self._folders) or record.path in self._scopes]

    def step(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Encode and commit a few seconds' worth at most. False if nothing was waiting, or there is no model."""
        store, job = self._store, self._job
        if not self._round and not self._unnamed:
            waiting = sorted(self.waiting(), key=lambda record: -record.stamp.mtime)
            if not waiting or not self._embedder.has_model():
                return False
            self.left = sum(record.waiting_passages for record in waiting)
            self._round.extend(record.doc for record in waiting if any(self._spans(record)))
            self._unnamed = deque(record.doc for record in waiting if record.name_waits)
            if not self._round and not self._unnamed:
                return False
        engine = self._embedder.engine
        # Two bulk fillers would only repeat each other's work.
        with nullcontext() if self._urgent else turn(store.folder / "encode.lock", job.check):
            pieces, names, tokens = self._gather(engine), list[Row](), self.tokens
            try:
                self._encode_names(names, interrupted)
                self._encode(engine, pieces, interrupted)
            finally:  # Cancelled work is kept too.
                self._commit([piece for piece in pieces if piece.done], names)
        is_cheap = self.tokens - tokens < _CHEAP_TOKENS * sum(len(piece.done) for piece in pieces)
        self._stride = min(2 * self._stride, _LONGEST_STRIDE) if is_cheap else 1
        self._states = {piece.state_of.context: piece.state for piece in pieces if piece.state_of and piece.state}
        for piece in reversed(pieces):
            # A replay goes on to its end: were it to wait for its next turn, it might lose its state again.
            if (not piece.done or piece.record.doc in self._replaying) and piece.record.doc not in self._round:
                self._round.appendleft(piece.record.doc)
        if not self._urgent:
            upkeep.while_busy(store, job)
        return True

    def _spans(self, record: FileRecord) -> Iterator[Span]:
        """The passages to encode next: the newest first, if the engine can start anywhere."""
        for start, end in record.waiting[:1] if self._embedder.engine.memory is None else reversed(record.waiting):
            if self._urgent and end - start > BACKLOG_PASSAGES:
                return
            yield start, end
            if self._urgent:
                return

    def _gather(self, engine: Engine) -> list[_Piece]:
        def gather(snapshot: Snapshot) -> tuple[list[_Piece], deque[int]]:
            docs = self._round.copy()
            wanted = self._plan(engine, snapshot, docs)
            rows = snapshot.rows(Key(r.doc, n) for r, start, end in wanted for n in range(max(0, start - 1), end))
            try:
                return [self._piece(engine, snapshot, rows, *plan) for plan in wanted], docs
            except KeyError:
                raise Damaged("rows are missing") from None

        pieces, self._round = self._store.read(gather)
        for piece in [piece for piece in pieces if not piece.rows]:
            pieces.remove(piece)
            self._replay(piece.record)
        return pieces

    def _plan(self, engine: Engine, snapshot: Snapshot, docs: deque[int]) -> list[tuple[FileRecord, int, int]]:
        """Take a turn's worth of files off `docs`, each with the start and end of its share."""
        share = max(BACKLOG_PASSAGES, _TURN_BATCHES * engine.batch_tokens // _TYPICAL_PASSAGE_TOKENS) * self._stride
        room = float(share)
        wanted: list[tuple[FileRecord, int, int]] = []
        while docs and room > 0:
            if not (record := snapshot.files.of(docs.popleft())):
                continue
            for start, end in self._spans(record):
                if start + share < min(end, record.closed + 1):
                    end = start + share
                wanted.append((record, start, end))
                # Tiny files come in numbers.
                if (room := room - min(end - start, (record.size + 100) / _TYPICAL_PASSAGE_BYTES)) <= 0:
                    break
        return wanted

    def _piece(
        self, engine: Engine, snapshot: Snapshot, rows: dict[Key, Row], record: FileRecord, start: int, end: int
    ) -> _Piece:
        """It has no rows if the file must be encoded from its start."""
        piece = _Piece(record, start, deque(rows[Key(record.doc, n)] for n in range(start, end)))
        if start and (previous := rows[Key(record.doc, start - 1)]).passage.leads_into(piece.rows[0].passage):
            piece.before = previous.passage.text
            if engine.stateful:
                piece.state = self._states.get(previous.context) or self._store.states.load(previous.context)
                if piece.state is None:
                    _warm_up(piece, snapshot, engine.memory)
        return piece

    def _replay(self, record: FileRecord) -> None:
        """Make all of a file wait again, to be encoded in turns like any other work."""
        with self._store.writing(self._job.check) as writer:
            if writer.files.of(record.doc) == record:
                writer.commit([], [replace(record, waiting=((0, record.passages),))])
                self._replaying.add(record.doc)

    def _encode_names(self, done: list[Row], interrupted: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _TURN_SECONDS / 2
        while self._unnamed and not (done and (self._urgent or time.monotonic() > deadline or interrupted())):
            self._job.check()
            if not self._urgent:
                self._embedder.runner.give_way()
            files = self._store.files
            docs = [self._unnamed.popleft() for _ in range(min(len(self._unnamed), _NAMES_AT_ONCE))]
            if records := [record for record in map(files.of, docs) if record and record.name_waits]:
                rows, tokens = self._store.read(partial(encode_names, records, self._embedder))
                self._unnamed.extendleft(record.doc for record in reversed(records[len(rows) :]))
                done += rows
                self.tokens += tokens

    def _encode(self, engine: Engine, pieces: list[_Piece], interrupted: Callable[[], bool]) -> None:
        runner, deadline = self._embedder.runner, time.monotonic() + _TURN_SECONDS
        while unfinished := [piece for piece in pieces if piece.rows]:
            self._job.check()
            if any(piece.done for piece in pieces) and (time.monotonic() > deadline or interrupted()):
                return
            runner.give_way_to_alerts() if self._urgent else runner.give_way()
            batch: list[tuple[_Piece, list[Row]]] = []
            budget = engine.batch_tokens
            for piece in unfinished:
                if batch and piece.rows[0].passage.tokens > budget:
                    break
                batch.append((piece, rows := piece.take(budget)))
                budget -= sum(row.passage.tokens + 2 for row in rows)
            stretches = [Stretch([row.passage for row in rows], piece.state, piece.before) for piece, rows in batch]
            for (piece, rows), encoded in zip(batch, encode(self._embedder, stretches), strict=True):
                piece.advance(rows, encoded)
                self.tokens += encoded.tokens
                self.passages += len(rows)

    def _commit(self, pieces: list[_Piece], names: list[Row]) -> None:
        if not pieces and not names:
            return
        states, rows, records = self._store.states, list[Row](), dict[int, FileRecord]()
        with self._store.writing() as writer:
            for piece in pieces:
                if (record := records.get(piece.record.doc) or writer.files.of(piece.record.doc)) is None:
                    continue
                # An append in the meantime has replaced the last passages, and OCR may have replaced any.
                same = record.holds_same_text(piece.record)
                firm = piece.record.firm if record.revision == piece.record.revision else 0
                if not (done := [row for row in piece.done if same or row.key.number < firm]):
                    continue
                last = piece.state_of if piece.state is not None else None
                pause = [(last.key.number + 1, last.context)] if last else []
                waiting = without(record.waiting, piece.start, done[-1].key.number + 1)
                records[record.doc] = record = record.with_waiting(waiting, (*record.pauses, *pause))
                rows += done
                if last and piece.state and (last.context == record.state or pause[0] in record.pauses):
                    states.save(last.context, piece.state)  # before the commit that needs it
            self.left -= len(rows)
            for name in names:
                if record := records.get(name.key.doc) or writer.files.of(name.key.doc):
                    records[record.doc] = replace(record, name_waits=False)
                    rows.append(name)
            writer.commit(rows, list(records.values()))
            if states.overdue:
                states.prune(writer.files.all())


def _warm_up(piece: _Piece, snapshot: Snapshot, memory: int | None) -> None:
    """With no saved state, start as far back as the engine remembers. If that isn't known, give the piece up."""
    if memory is None:
        piece.rows.clear()
        return
    doc, number, earlier = piece.record.doc, piece.start, dict[Key, Row]()
    while memory > 0 and number > 0:
        number -= 1
        if Key(doc, number) not in earlier:
            earlier = snapshot.rows(Key(doc, n) for n in range(max(0, number - 15), number + 1))
        if not earlier[Key(doc, number)].passage.leads_into(piece.rows[0].passage):
            break
        piece.rows.appendleft(earlier[Key(doc, number)])
        memory -= piece.rows[0].passage.tokens + 2


class Backlog:
    """Steps a filler, and reports how far it has got."""

    def __init__(self, filler: Filler, job: Job) -> None:
        self._filler, self._job = filler, job
        self._first_step: tuple[float, int] | None = None  # its end; it may have loaded the model too
        self._estimated = False

    def run(self) -> None:
        self._job.progress("encoding", 0, sum(record.waiting_passages for record in self._filler.waiting()))
        while self.step():
            pass

    def step(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        filler = self._filler
        if not filler.step(interrupted):
            self._job.progress("encoding", filler.passages, filler.passages)
            return False
        self._job.progress("encoding", filler.passages, filler.passages + filler.left)
        since, passages = self._first_step = self._first_step or (time.monotonic(), filler.passages)
        if not self._estimated and filler.passages > passages and (elapsed := time.monotonic() - since) > 3:
            self._estimated = True
            if (wait := filler.left * elapsed / (filler.passages - passages)) > _LONG_WAIT_SECONDS:
                length = f"{wait / 3600:.1f} hours" if wait > 5400 else f"{wait / 60:.0f} minutes"
                self._job.say(
                    f"encoding {filler.left:,} passages will take about {length}. "
                    "Keyword search works already, and Ctrl-C loses nothing"
                )
        return True
