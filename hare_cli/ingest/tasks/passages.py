"""Encodes passages after their text is committed: the newest files first, and a share of each in turn."""

import time
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from hare_cli.engines.embedder import Embedder
from hare_cli.engines.protocol import Encoded, VectorSet
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import TO_ENCODE, Key, Row
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.store.table import Damaged
from hare_cli.store.tasks import ENCODE_PASSAGES, without
from hare_cli.system.job import Job
from hare_cli.system.limits import duration
from hare_cli.types import Span

from ..commit import BACKLOG_PASSAGES
from ..encoding import Stretch, encode
from .handler import Priority, TaskHandler, TurnCommit
from .progress import LONG_WAIT_SECONDS
from .share import FileShare

_TURN_SECONDS = 4.0
_TURN_BATCHES = 16  # of the engine
_FEWEST_BATCHES = 3  # in a turn, where a cluster makes them large
_CHEAP_TOKENS = 5  # for each passage
_LONGEST_STRIDE = 16  # times the passages of a usual turn
_SECONDS_TO_TELL_BY = 3
_TYPICAL_PASSAGE_TOKENS = 190
_TYPICAL_PASSAGE_BYTES = 800


class _WantedSpan(NamedTuple):
    record: FileRecord
    start: int
    end: int


class PassageHandler(TaskHandler[list[Stretch], list[Encoded]]):
    kind = ENCODE_PASSAGES

    def __init__(self, store: Store, embedder: Embedder, job: Job, priority: Priority) -> None:
        """Make the handler that encodes files' passages, in turns of a few seconds with one commit each."""
        super().__init__(store, embedder, job, priority)
        self._round: deque[int] = deque()  # the files that wait for a turn, by their doc numbers
        self._shares: list[FileShare] = []  # this turn's work: consecutive passages of each file
        self._batch: list[tuple[FileShare, list[Row]]] = []  # the rows that the engine has now, with their shares
        # The encoder's states from the last turn, by passage hash, in case the disk's cache has no room for them.
        self._states: dict[int, bytes] = {}
        self._restarted: set[int] = set()  # docs that lost their state, and are encoded again from their start
        # A factor on a turn's size. A log whose lines are all of known kinds costs only its commits, so it takes more.
        self._stride = 1
        self._tokens_before_turn = 0
        self._left = 0  # passages that still wait, counted anew for each round of the files
        self._estimate = _EncodingEstimate(job)

    def begin(self, records: list[FileRecord]) -> None:
        self._show_progress(0, sum(record.waiting_passages for record in records))

    def plan(self, records: list[FileRecord]) -> None:
        self._left = sum(record.waiting_passages for record in records)
        # Of equal files, one is encoded first, and the others take its vectors in a later round.
        files = self._store.files
        may_follow: dict[str, bool] = {}  # by the hash of a file that is in this round
        for record in filter(self._next_spans, records):
            if may_follow.get(record.digest, True):
                self._round.append(record.doc)
            if record.digest and record.digest not in may_follow:
                may_follow[record.digest] = self._is_urgent or files.has_an_encoded_copy(record)

    def has_planned(self) -> bool:
        return bool(self._round)

    def _next_spans(self, record: FileRecord) -> tuple[Span, ...]:
        """Give the ranges of a file's passages to encode next.

        They come newest first. An engine that never forgets can't start just anywhere, and gets only the oldest. Urgent
        work takes only the first range, and only if that is short.
        """
        waiting = record.passages_to_encode
        spans = waiting[:1] if self._embedder.engine.memory is None else waiting[::-1]
        if not self._is_urgent:
            return spans
        return tuple((start, end) for start, end in spans[:1] if end - start <= BACKLOG_PASSAGES)

    def start_turn(self) -> float:
        """Load the passages to encode in this turn, a share for each file, and return the seconds that it may last.

        A share with no rows has lost the encoder state that it starts from, so its file is queued again from its start.
        """
        self._tokens_before_turn = self.tokens
        self._shares = []
        if self._round:
            shares, self._round = self._store.read(self._load_shares)
            for share in shares:
                if share.rows or share.done:
                    self._shares.append(share)
                else:
                    self._restart(share.record)
        return _TURN_SECONDS

    def _load_shares(self, snapshot: Snapshot) -> tuple[list[FileShare], deque[int]]:
        """Give this turn's shares, each of which is consecutive passages of a file, and the files that are left.

        Raise Damaged if a passage's row is missing. Nothing changes here, since it may be tried again on a newer
        snapshot.
        """
        docs = self._round.copy()
        wanted = self._choose_spans(snapshot, docs)
        # The passage before each span says which state the span starts from.
        keys = (Key(span.record.doc, n) for span in wanted for n in range(max(0, span.start - 1), span.end))
        rows = snapshot.rows(keys, TO_ENCODE)
        copied = {span.record.doc for span in wanted if snapshot.files.has_an_encoded_copy(span.record)}
        known = snapshot.vectors_for(row.context for key, row in rows.items() if key.doc in copied) if copied else {}
        try:
            return [_share_from(known, rows, span) or self._load_share(snapshot, rows, span) for span in wanted], docs
        except KeyError:
            raise Damaged("rows are missing") from None

    def _choose_spans(self, snapshot: Snapshot, docs: deque[int]) -> list[_WantedSpan]:
        """Take a turn's worth of files off `docs`, and give the passages to encode in each."""
        turn_tokens = _TURN_BATCHES * self._embedder.engine.batch_tokens
        usual = (
            max(turn_tokens, _FEWEST_BATCHES * self._embedder.batch_tokens(self._job.cluster))
            // _TYPICAL_PASSAGE_TOKENS
        )
        most = max(BACKLOG_PASSAGES, usual) * self._stride
        room = float(most)
        wanted: list[_WantedSpan] = []
        while docs and room > 0:
            record = snapshot.files.of(docs.popleft())
            if not record:
                continue
            for start, end in self._next_spans(record):
                # Cut a long range short, but never among the last passages, which an append can change and are encoded
                # together.
                if start + most < min(end, record.progress.closed + 1):
                    end = start + most
                wanted.append(_WantedSpan(record, start, end))
                # A tiny file counts as a part of a passage, so that a turn takes many of them.
                room -= min(end - start, (record.size + 100) / _TYPICAL_PASSAGE_BYTES)
                if room <= 0:
                    break
        return wanted

    def _load_share(self, snapshot: Snapshot, rows: dict[Key, Row], span: _WantedSpan) -> FileShare:
        """Make a file's share of a turn: the rows of a range of passages, and the encoder's state before them.

        No state is needed at the start of a file or a section, or by an engine that has none. If the saved one is lost,
        the share starts early enough to make up for it. An engine that never forgets can't do that, and then the share
        has no rows, which means that the file must be encoded from its start.
        """
        engine = self._embedder.engine
        record, start, end = span
        share = FileShare(record, start, deque(rows[Key(record.doc, n)] for n in range(start, end)))
        previous = rows[Key(record.doc, start - 1)] if start else None
        if previous is None or not previous.passage.leads_into(share.rows[0].passage):
            return share
        share.before = previous.passage.visible
        if not engine.stateful:
            return share
        share.state = self._states.get(previous.context) or self._store.states.load(previous.context)
        if share.state is None:
            if engine.memory is None:
                share.rows.clear()
            else:
                share.warm_up(snapshot, engine.memory)
        return share

    def _restart(self, record: FileRecord) -> None:
        """Mark all of a file's passages as waiting to be encoded, since the state to go on from is lost.

        Do nothing if its record has changed meanwhile.
        """
        with self._store.writing(self._job.check) as writer:
            if writer.files.of(record.doc) == record:
                writer.commit([], [record.with_passages_to_encode(((0, record.passages),))])
                self._restarted.add(record.doc)

    def has_batch(self) -> bool:
        return any(share.rows for share in self._shares)

    def gather(self) -> list[Stretch]:
        """Fill one of the engine's batches, up to its budget of tokens, with the next passages of this turn's files.

        Give a stretch for each file: its passages, with the state and the text before them. `_batch` remembers their
        rows.
        """
        budget = self._embedder.batch_tokens(self._job.cluster)
        longest_run = self._embedder.longest_run(self._job.cluster)
        self._batch = []
        for share in self._shares:
            if not share.rows:
                continue
            if self._batch and share.rows[0].passage.tokens > budget:
                break
            rows = share.take(budget, longest_run)
            self._batch.append((share, rows))
            budget -= sum(row.passage.tokens + 2 for row in rows)
        return [share.stretch_of(rows) for share, rows in self._batch]

    def run(self, batch: list[Stretch]) -> list[Encoded]:
        return encode(self._embedder, batch, self._job.cluster)

    def keep(self, result: list[Encoded]) -> None:
        for (share, rows), encoded in zip(self._batch, result, strict=True):
            share.advance(rows, encoded)
            self.tokens += encoded.tokens
            self.passages += len(rows)

    def has_results(self) -> bool:
        return any(share.done for share in self._shares)

    def commit(self, commit: TurnCommit) -> None:
        """Add the rows that this turn encoded to the commit, and take them off their files' pending tasks.

        A share is one file's part of the turn. Rows that were replaced or removed meanwhile are dropped. The encoder's
        state after a share is saved if the file's remaining passages, or an append, would go on from it.
        """
        for share in self._shares:
            record = commit.record_of(share.record.doc)
            rows = _still_current(share, record) if record else []
            if not record or not rows:
                continue
            if record.name != share.record.name:  # Some of the terms come from the name, so they are made again.
                rows = [replace(row, terms="") for row in rows]
            left = without(record.passages_to_encode, share.start, rows[-1].key.number + 1)
            last = share.state_follows  # the row after which `share.state` was taken
            if last and share.state is not None:
                record = record.with_passages_to_encode(left, (last.key.number + 1, last.context))
                if share.state and last.context in record.saved_states:
                    self._store.states.save(last.context, share.state)  # It must be there before the commit is.
            else:
                record = record.with_passages_to_encode(left)
            commit.put(record, rows)
            self._left -= len(rows)

    def end_turn(self) -> None:
        """Get ready for the next turn of encoding, and show the progress.

        The next turn is made larger if this one took few tokens for each passage. The encoder's last state in each file
        is kept in memory, and a file whose share of the turn wasn't reached goes back to the front of the queue.
        """
        shares = self._shares
        encoded = sum(len(share.done) for share in shares)
        was_cheap = self.tokens - self._tokens_before_turn < _CHEAP_TOKENS * encoded
        self._stride = min(2 * self._stride, _LONGEST_STRIDE) if was_cheap else 1
        self._states = {
            share.state_follows.context: share.state for share in shares if share.state_follows and share.state
        }
        for share in reversed(shares):
            doc = share.record.doc
            # A restarted file goes on to its end: were it to wait for the next round, it might lose its state again.
            if (not share.done or doc in self._restarted) and doc not in self._round:
                self._round.appendleft(doc)
        self._show_progress(self.passages, self.passages + self._left)
        if not self._is_urgent:
            self._estimate.update(self.passages, self._left)

    def finish(self) -> None:
        self._show_progress(self.passages, self.passages)

    def _show_progress(self, done: int, total: int) -> None:
        if not self._is_urgent:
            self._job.progress("encoding", done, total)


def _share_from(known: dict[int, VectorSet], rows: dict[Key, Row], span: _WantedSpan) -> FileShare | None:
    """Make a share that is done already, if `known` has the vectors of all its passages, by their contexts."""
    if not known:
        return None
    taken = [rows[Key(span.record.doc, number)] for number in range(span.start, span.end)]
    done = [replace(row, vectors={} if row.passage.is_generated else known.get(row.context, {})) for row in taken]
    return None if any(row.needs_encoding for row in done) else FileShare(span.record, span.start, done=done)


def _still_current(share: FileShare, record: FileRecord) -> list[Row]:
    """Give those of a share's encoded rows that the file still has, now that its record is `record`.

    A share is the passages of one file that a turn took. Its own record is from before they were encoded, and `settled`
    there counts the passages that no append can change.
    """
    if record.holds_same_text(share.record):
        return share.done
    if record.revision != share.record.revision:  # OCR may have replaced any of them.
        return []
    return [row for row in share.done if row.key.number < share.record.settled]  # An append has replaced the rest.


class _EncodingEstimate:
    """Tells the user once, if encoding will take long."""

    def __init__(self, job: Job) -> None:
        self._job = job
        # The first turn may have loaded the model too, so speed is measured from its end and the passages done by then.
        self._first_turn: tuple[float, int] | None = None
        self._is_made = False

    def update(self, done: int, left: int) -> None:
        """Take the numbers of passages done and left after a turn. Tell the user if the rest will take long.

        The estimate is made once, when a few seconds have passed since the first call.
        """
        if self._first_turn is None:
            self._first_turn = (time.monotonic(), done)
        since, done_before = self._first_turn
        elapsed = time.monotonic() - since
        if self._is_made or done <= done_before or elapsed <= _SECONDS_TO_TELL_BY:
            return
        self._is_made = True
        seconds = left * elapsed / (done - done_before)
        if seconds > LONG_WAIT_SECONDS:
            self._job.say(
                f"encoding {left:,} passages will take about {duration(seconds)}. "
                "Keyword search works already, and Ctrl-C loses nothing"
            )
