"""One file's share of a turn at encoding, and the state that it starts from."""

from collections import deque
from dataclasses import dataclass, field

from hare_cli.engines.protocol import Encoded
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key, Row
from hare_cli.store.snapshot import Snapshot

from ..encoding import Stretch

_ROWS_READ_BACK = 16  # at a time


@dataclass
class FileShare:
    """Consecutive passages of one file, on their way through the engine."""

    record: FileRecord
    start: int  # the first passage to store a vector for; any before it only warm up the state
    rows: deque[Row] = field(default_factory=deque)  # still to encode
    state: bytes | None = None
    before: str = ""  # the text of the passage before `rows`
    done: list[Row] = field(default_factory=list)
    state_follows: Row | None = None  # the closed passage after which `state` was taken

    def take(self, budget: int, longest_run: int) -> list[Row]:
        """Take the next rows to encode: closed passages up to `budget` tokens, or else all the open ones.

        A passage is closed once no append can change it. The two kinds are never mixed, since the encoder's state is
        saved between them. At least one row is taken, whatever the budget. A run of passages that lead into one another
        ends the taking once it has `longest_run` tokens.
        """
        closed = self.record.progress.closed
        if self.rows[0].key.number >= closed:
            taken = list(self.rows)
            self.rows.clear()
            return taken
        taken = []
        run = 0  # tokens since the encoder last started afresh
        while self.rows and self.rows[0].key.number < closed:
            passage = self.rows[0].passage
            budget -= passage.tokens
            run = passage.tokens + (run if taken and taken[-1].passage.leads_into(passage) else 0)
            if taken and (budget < 0 or run > longest_run):
                break
            taken.append(self.rows.popleft())
        return taken

    def stretch_of(self, rows: list[Row]) -> Stretch:
        """Return what the encoder needs for the rows that were just taken."""
        are_closed = rows[-1].key.number < self.record.progress.closed
        return Stretch([row.passage for row in rows], self.state, self.before, goes_on=are_closed)

    def advance(self, rows: list[Row], encoded: Encoded) -> None:
        """Give the rows that were taken their vectors, and move the state past them."""
        for row, vectors in zip(rows, encoded.sets, strict=True):
            # Encoding a whole file again goes through its generated passages too.
            row.vectors = {} if row.passage.is_generated else vectors
        self.done += [row for row in rows if row.key.number >= self.start]  # Earlier rows only warm up the state.
        last = rows[-1]
        self.before = last.passage.visible
        if last.key.number < self.record.progress.closed:  # No state is kept after passages that an append can change.
            self.state = encoded.state
            self.state_follows = last
        # The encoder starts afresh, as at a new section.
        if self.rows and not last.passage.leads_into(self.rows[0].passage):
            self.state = None
            self.before = ""

    def warm_up(self, snapshot: Snapshot, memory: int) -> None:
        """Make up for a lost encoder state, by putting the passages of the last `memory` tokens in front of the rows.

        The engine has forgotten anything earlier. This stops sooner where the encoder starts afresh, as at a section's
        start.
        """
        doc = self.record.doc
        number = self.start
        earlier: dict[Key, Row] = {}
        while memory > 0 and number > 0:
            number -= 1
            if Key(doc, number) not in earlier:
                first = max(0, number + 1 - _ROWS_READ_BACK)
                earlier = snapshot.rows(Key(doc, n) for n in range(first, number + 1))
            row = earlier[Key(doc, number)]
            if not row.passage.leads_into(self.rows[0].passage):
                break
            self.rows.appendleft(row)
            memory -= row.passage.fewest_tokens_in(row.passage.encoded) + 2
