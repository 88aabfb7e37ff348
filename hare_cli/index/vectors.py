"""Fills in vectors after the text is committed: newest files first, a share of each in turn."""

import time
from collections import deque
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass, field

from hare_cli.engines.protocol import Encoded, Engine, Run
from hare_cli.errors import HsearchError
from hare_cli.files.selection import inside
from hare_cli.job import Job

from . import upkeep
from .commit import BACKLOG_CHUNKS
from .index import Index, Manifest
from .locks import turn
from .record import Record, without
from .rows import Row, key_of

_TURN_SECONDS = 4.0
_TURN_BATCHES = 16
_TYPICAL_CHUNK_TOKENS, _TYPICAL_CHUNK_BYTES = 190, 800


@dataclass
class _Piece:
    """Consecutive chunks of one file, on their way through the engine."""

    record: Record
    start: int  # the first chunk to store a vector for; any before it only warm up the state
    rows: deque[Row] = field(default_factory=deque)
    state: bytes | None = None
    before: str = ""
    done: list[Row] = field(default_factory=list)
    state_of: Row | None = None  # the closed chunk that `state` follows

    def take(self, budget: int) -> list[Row]:
        """Closed chunks, or else all the open ones: the state is saved between the two."""
        is_open = self.rows[0].number >= self.record.closed
        taken: list[Row] = []
        while self.rows and (is_open or self.rows[0].number < self.record.closed):
            budget -= self.rows[0].chunk.tokens
            if budget < 0 and taken and not is_open:
                break
            taken.append(self.rows.popleft())
        return taken

    def advance(self, rows: list[Row], encoded: Encoded) -> None:
        for row, vector in zip(rows, encoded.vectors, strict=True):
            row.vector = vector
        self.done += [row for row in rows if row.number >= self.start]
        self.before = rows[-1].chunk.text
        if rows[-1].number < self.record.closed:
            self.state, self.state_of = encoded.state, rows[-1]


class Filler:
    def __init__(self, index: Index, job: Job, scopes: Collection[str], urgent: bool = False) -> None:
        """An urgent filler takes only what was just appended or edited, and doesn't wait for bulk work."""
        self._index, self._job, self._urgent = index, job, urgent
        self._scopes, self._folders = set(scopes), tuple(map(inside, scopes))
        self._round: deque[int] = deque()
        self._states: dict[int, bytes] = {}  # from the last step, in case the cache has no room for them
        self._replaying: set[int] = set()
        self.tokens = self.chunks = 0  # encoded
        self.left = 0  # chunks, counted once a round

    def waiting(self) -> list[Record]:
        records = list(self._index.store.files.waiting.values())
        return [record for record in records if record.path.startswith(self._folders) or record.path in self._scopes]

    def fill(self) -> None:
        while self.step():
            pass

    def step(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Encode and commit a few seconds' worth at most. False if nothing was waiting."""
        index, job = self._index, self._job
        index.store.sync()
        if not self._round:
            waiting = sorted(self.waiting(), key=lambda record: -record.stamp.mtime)
            self.left = sum(record.waiting_chunks for record in waiting)
            self._round.extend(record.doc for record in waiting if self._span(record))
            if not self._round:
                return False
        engine = index.engine(job)
        # Two bulk fillers would only repeat each other's work.
        with nullcontext() if self._urgent else turn(index.folder / "encode.lock", job.check):
            index.store.sync()
            pieces = self._gather(engine)
            try:
                self._encode(engine, pieces, interrupted)
            finally:  # Cancelled work is kept too.
                self._commit(engine, [piece for piece in pieces if piece.done])
        self._states = {piece.state_of.context: piece.state for piece in pieces if piece.state_of and piece.state}
        for piece in reversed(pieces):
            # A replay goes on to its end: were it to wait for its next turn, it might lose its state again.
            if not piece.done or piece.record.doc in self._replaying:
                self._round.appendleft(piece.record.doc)
        if not self._urgent:
            upkeep.while_busy(index, job)
        return True

    def _span(self, record: Record) -> tuple[int, int] | None:
        """The chunks to encode next: the newest, if the engine can start anywhere."""
        if not record.waiting:
            return None
        start, end = record.waiting[0 if self._index.engine(self._job).memory is None else -1]
        return None if self._urgent and end - start > BACKLOG_CHUNKS else (start, end)

    def _gather(self, engine: Engine) -> list[_Piece]:
        share = max(BACKLOG_CHUNKS, _TURN_BATCHES * engine.batch_tokens // _TYPICAL_CHUNK_TOKENS)
        room = float(share)
        wanted: list[tuple[Record, int, int]] = []
        while self._round and room > 0:
            if (record := self._index.store.files.by_doc.get(self._round.popleft())) and (span := self._span(record)):
                start, end = span
                if start + share < min(end, record.closed + 1):
                    end = start + share
                wanted.append((record, start, end))
                room -= min(end - start, (record.size + 100) / _TYPICAL_CHUNK_BYTES)  # Tiny files come in numbers.
        keys = [key_of(record.doc, n) for record, start, end in wanted for n in range(max(0, start - 1), end)]
        rows = self._index.store.rows(keys)
        return [piece for plan in wanted if (piece := self._piece(engine, rows, *plan))]

    def _piece(self, engine: Engine, rows: dict[int, Row], record: Record, start: int, end: int) -> _Piece | None:
        try:
            piece = _Piece(record, start, deque(rows[key_of(record.doc, n)] for n in range(start, end)))
            if start == 0:
                return piece
            previous = rows[key_of(record.doc, start - 1)]
            piece.before = previous.chunk.text
            if engine.stateful:
                piece.state = self._states.get(previous.context) or self._index.states.load(previous.context)
                if piece.state is None:
                    return self._rebuilding(engine, piece)
        except KeyError:  # Another writer changed the file just now.
            self._index.store.sync()
            if self._index.store.files.by_doc.get(record.doc) == record:
                upkeep.confirm_sound(self._index, self._job)
            return None
        return piece

    def _rebuilding(self, engine: Engine, piece: _Piece) -> _Piece | None:
        """With no saved state, warm one up on as much as the engine remembers."""
        store, record = self._index.store, piece.record
        if engine.memory is None:  # Replay from the start, in turns like any other work.
            with store.writing(self._job.check):
                if store.files.by_doc.get(record.doc) == record:
                    store.commit([], [record._replace(waiting=((0, record.chunks),))])
                    self._replaying.add(record.doc)
            return None
        needed, number = engine.memory, piece.start
        earlier: dict[int, Row] = {}
        while needed > 0 and number > 0:
            number -= 1
            if key_of(record.doc, number) not in earlier:
                earlier = store.rows(key_of(record.doc, n) for n in range(max(0, number - 15), number + 1))
            piece.rows.appendleft(earlier[key_of(record.doc, number)])
            needed -= piece.rows[0].chunk.tokens + 2
        return piece

    def _encode(self, engine: Engine, pieces: list[_Piece], interrupted: Callable[[], bool]) -> None:
        models, deadline = self._index.models, time.monotonic() + _TURN_SECONDS
        while unfinished := [piece for piece in pieces if piece.rows]:
            self._job.check()
            if any(piece.done for piece in pieces) and (time.monotonic() > deadline or interrupted()):
                return
            if not self._urgent:
                models.give_way()
            batch: list[tuple[_Piece, list[Row]]] = []
            budget = engine.batch_tokens
            for piece in unfinished:
                if batch and piece.rows[0].chunk.tokens > budget:
                    break
                batch.append((piece, rows := piece.take(budget)))
                budget -= sum(row.chunk.tokens + 2 for row in rows)
            runs = [Run([row.chunk.text for row in rows], piece.state, piece.before) for piece, rows in batch]
            for (piece, rows), encoded in zip(batch, models.run(engine.encode, runs), strict=True):
                piece.advance(rows, encoded)
                self.tokens += encoded.tokens
                self.chunks += len(rows)

    def _commit(self, engine: Engine, pieces: list[_Piece]) -> None:
        if not pieces:
            return
        store, rows, records = self._index.store, [], []
        with store.writing():
            if Manifest.read(self._index.folder).weights != engine.weights:
                raise HsearchError("another version of hsearch has taken this index over: run the command again")
            for piece in pieces:
                if (record := store.files.by_doc.get(piece.record.doc)) is None:
                    continue
                # An append in the meantime has replaced the open chunks.
                same = record.holds_same_text(piece.record)
                if not (done := [row for row in piece.done if same or row.number < piece.record.closed]):
                    continue
                last = piece.state_of if piece.state is not None else None
                pause = [(last.number + 1, last.context)] if last else []
                waiting = without(record.waiting, piece.start, done[-1].number + 1)
                records.append(record := record.with_waiting(waiting, (*record.pauses, *pause)))
                rows += done
                if last and piece.state and (last.context == record.state or pause[0] in record.pauses):
                    self._index.states.save(last.context, piece.state)  # before the commit that needs it
            store.commit(rows, records)
            self.left -= len(rows)
            if self._index.states.overdue:
                self._index.states.prune(store.files.all())
