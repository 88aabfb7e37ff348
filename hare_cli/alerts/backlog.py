"""Holds what waits for the models, and has it judged on a thread, so that no code or phrase waits with it."""

import queue
import threading
import time
from collections import deque
from collections.abc import Sequence

from .feed import Feed
from .judge import Judge, Verdicts
from .units import Unit

_UNIT_BYTES = 300  # about what a record takes in memory beside its text
# Past these, reading waits. To read far ahead of the models helps only the queries that need none.
_MOST_BYTES = 100 * 10**6
_MOST_BYTES_WITHOUT_WORD_QUERIES = 4 * 10**6
_UNITS_AT_ONCE = 2000


class ModelBacklog:
    """The records and sentences that wait for the models' verdicts.

    Making one starts to load the models. Its public methods are for the thread that reads the streams.
    """

    def __init__(self, judge: Judge) -> None:
        """Start the thread that loads the models and judges the units, which are log records or spoken sentences."""
        self.characters = 0  # in all the units whose verdicts are still to be reported
        self._judge = judge
        # Reading pauses at this size. To read far ahead helps only queries that go by words and need no model.
        self._most_bytes = _MOST_BYTES if judge.has_word_queries else _MOST_BYTES_WITHOUT_WORD_QUERIES
        self._waiting: deque[tuple[Feed, float]] = deque()  # for each unit, its feed and when it was added
        # These go to the thread, which stops at a None.
        self._unsent: queue.SimpleQueue[Sequence[Unit] | None] = queue.SimpleQueue()
        self._judged: deque[Verdicts | BaseException] = deque()  # what comes back from it: verdicts, or its error
        self._has_news = threading.Event()  # set when `_judged` gains something
        self._loaded_at: float | None = None  # when the models finished loading
        self._is_closed = False
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def is_empty(self) -> bool:
        return not self._waiting

    @property
    def is_full(self) -> bool:
        return self.characters + _UNIT_BYTES * len(self._waiting) > self._most_bytes

    @property
    def late_seconds(self) -> float:
        """Return how long the oldest unit has waited, not counting the time that the models took to load."""
        if not self._waiting or self._loaded_at is None:
            return 0.0
        return time.monotonic() - max(self._waiting[0][1], self._loaded_at)

    def add(self, feed: Feed, units: Sequence[Unit]) -> None:
        """Queue log records or sentences for the models' thread, and note which stream's `feed` they came from."""
        if units:
            feed.unjudged.extend(units)
            self._waiting.extend([(feed, time.monotonic())] * len(units))
            self.characters += sum(len(unit.text) for unit in units)
            self._unsent.put(units)

    def report(self) -> list[Feed]:
        """Hand the models' finished verdicts to the streams' feeds that they are for, and return those feeds.

        Verdicts come in the order in which their records were queued, so each is for the oldest that waits. Raise any
        error that the judging thread met.
        """
        feeds: dict[Feed, None] = {}  # a set that keeps its order
        self._has_news.clear()
        for _ in range(len(self._judged)):
            batch = self._judged.popleft()
            if isinstance(batch, BaseException):
                raise batch
            for unit, verdicts in batch:
                feed, _ = self._waiting.popleft()
                feed.unjudged.popleft()
                feed.late_reporter.add(feed.path, unit, verdicts)
                feeds[feed] = None
                self.characters -= len(unit.text)
        return list(feeds)

    def wait(self, seconds: float) -> None:
        """Wait until there are verdicts to report, or for this many seconds."""
        self._has_news.wait(seconds)

    def close(self) -> None:
        self._is_closed = True
        self._unsent.put(None)

    def _work(self) -> None:
        """Load the models, and judge the queued records and sentences until the backlog is closed.

        This runs on the backlog's thread. Each batch of verdicts, or an error that ends the thread, is left for
        `report`.
        """
        try:
            self._judge.prepare()
            self._loaded_at = time.monotonic()
            while units := self._next_units():
                for batch in self._judge.by_meaning(units):
                    if self._is_closed:
                        return
                    self._judged.append(batch)
                    self._has_news.set()
        except BaseException as error:
            self._judged.append(error)
            self._has_news.set()

    def _next_units(self) -> list[Unit]:
        """Wait for records or sentences, and take others that are queued too, so that they share the models' batches.

        Return an empty list once the backlog is closed, which a None in the queue signals.
        """
        units: list[Unit] = []
        while not units or (len(units) < _UNITS_AT_ONCE and not self._unsent.empty()):
            more = self._unsent.get()
            if more is None:
                return []
            units += more
        return units
