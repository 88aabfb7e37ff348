"""Runs standing queries over a stream's feeds, and says when that falls behind."""

import heapq
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Protocol

from hare_cli.system import limits
from hare_cli.system.job import Job
from hare_cli.types import Match, Neighbour

from .backlog import ModelBacklog
from .feed import Feed
from .judge import Judge

_POLL_SECONDS = 0.02
_LATE_SECONDS = 2.0
_REMINDER_SECONDS = 10.0
_CAUGHT_UP_SECONDS = 0.5
_COUNTED_TEMPLATES = 100_000


class LineSource(Protocol):
    """Followed files, or a pipe."""

    @property
    def unread_bytes(self) -> int: ...

    def poll(self) -> None:
        """Look for new text."""

    def read(self, last_call: bool) -> list[Feed]:
        """Read the next part of the new text into the streams' feeds, and return those feeds."""

    def close(self) -> None: ...


class Together:
    """Several sources of lines, read as one."""

    def __init__(self, *sources: LineSource) -> None:
        self._sources = sources

    @property
    def unread_bytes(self) -> int:
        return sum(source.unread_bytes for source in self._sources)

    def poll(self) -> None:
        for source in self._sources:
            source.poll()

    def read(self, last_call: bool) -> list[Feed]:
        return [feed for source in self._sources for feed in source.read(last_call)]

    def close(self) -> None:
        for source in self._sources:
            source.close()


def matches_in(
    lines: LineSource,
    judge: Judge,
    job: Job,
    is_live: bool = True,
    tells_of_lag: bool = True,
    after_each_step: Callable[[], None] = lambda: None,
    poll: float = _POLL_SECONDS,
    late: float | None = None,
) -> Iterator[Match | Neighbour]:
    """Yield the standing queries' matches in some files or a pipe, and the context lines after them.

    Go on until the job is told to finish, or, unless `is_live`, until the end of what is there. While it is live, the
    queries that need no model run ahead, and the others wait in a backlog on another thread. Reading pauses while that
    is full. Each query's matches are in order. With `tells_of_lag`, tell the user when matching falls `late`
    seconds behind. With nothing to do, it looks for new text every `poll` seconds.
    """
    backlog = ModelBacklog(judge) if is_live and judge.uses_models else None
    lag = _Lag(job.say, backlog, _LATE_SECONDS if late is None else late)
    last_call = not is_live  # True once no more text is to be waited for
    try:
        while True:
            if not last_call:
                last_call = job.finishing.is_set()
                lines.poll()
            judge.retry_models()
            unread = lines.unread_bytes
            lag.seen(unread)
            may_read = backlog is None or not backlog.is_full
            new_matches = step(lines, judge, last_call, backlog) if may_read else ()
            for event in chain(new_matches, _late_matches(backlog)):
                job.check()
                if event:
                    yield event
                elif is_live and tells_of_lag:  # A None marks the end of a batch.
                    lag.check(unread)
            after_each_step()
            lag.done(unread - lines.unread_bytes, not lines.unread_bytes)
            if may_read and lines.unread_bytes:
                job.check()
            elif may_read and last_call and (backlog is None or backlog.is_empty):
                return
            elif backlog and not backlog.is_empty:
                backlog.wait(_POLL_SECONDS)
                job.check()
            else:
                job.check(poll)  # There is nothing to do, so this waits before the next look.
    finally:
        if backlog:
            backlog.close()


def step(
    lines: LineSource, judge: Judge, last_call: bool, backlog: ModelBacklog | None = None
) -> Iterator[Match | Neighbour | None]:
    """Read the next part of the new text, and yield its matches.

    Yield None after each batch, so that the caller can check for cancelling and for lag. With a backlog, yield only the
    matches that need no model, and leave the rest to the backlog. Each stream has a feed, whose `units` are its new log
    records or sentences. With `last_call`, no more text is waited for.
    """
    feeds = lines.read(last_call)
    units = [unit for feed in feeds for unit in feed.units]
    owners = iter([feed for feed in feeds for _ in feed.units])
    batches = [[(unit, judge.by_words(unit)) for unit in units]] if backlog else judge.verdicts(units)
    for batch in batches:
        for (unit, verdicts), feed in zip(batch, owners, strict=False):
            feed.reporter.add(feed.path, unit, verdicts)
        for feed in feeds:
            yield from feed.ready(last_call=False)
        yield None
    for feed in feeds:
        if backlog:
            backlog.add(feed, feed.units)
        feed.units = []
        yield from feed.ready(feed.has_ended)


def _late_matches(backlog: ModelBacklog | None) -> Iterator[Match | Neighbour | None]:
    """Yield the matches that the models have decided on by now, and then None, as `step` does after a batch."""
    if backlog:
        for feed in backlog.report():
            yield from feed.ready(feed.has_ended)
        yield None


def best_of(events: Iterator[Match | Neighbour], limit: int) -> tuple[list[Match], int]:
    """Return at most `limit` matches, the highest score first, and how many more there were.

    Variety comes before score in choosing them. Log records of one kind share a template, and a template's second match
    is kept only if every other template's first is, and so on. Context lines, and the late rest of a record that has
    matched, are passed over.
    """
    seen: Counter[str | None] = Counter()  # by template
    total = 0
    heap: list[tuple[tuple[int, float, int], int, Match]] = []  # Its root is the first to be dropped.
    for match in events:
        if not isinstance(match, Match) or match.is_rest:
            continue
        total += 1
        earlier_matches = seen[match.template] if match.template is not None else 0
        if len(seen) < _COUNTED_TEMPLATES or earlier_matches:
            seen[match.template] += 1
        worth = (-earlier_matches, match.score, -total)
        if len(heap) < limit:
            heapq.heappush(heap, (worth, total, match))
        else:
            heapq.heappushpop(heap, (worth, total, match))
    in_order = [match for _, _, match in sorted(heap, key=lambda entry: entry[1])]
    return sorted(in_order, key=lambda match: -match.score), total - len(heap)


class _Lag:
    """Says when reading or the models fall behind, and when they have caught up."""

    def __init__(self, say: Callable[[str], None], backlog: ModelBacklog | None, late: float) -> None:
        """Start measuring how far matching is behind, both in reading and in the models' `backlog`."""
        self._say = say
        self._backlog = backlog
        self._late_seconds = late
        self._next_reminder = 0.0  # when the user may next be told of lag; 0 while none has been reported
        self._arrivals: deque[tuple[float, int]] = deque()  # when, and how many bytes had come by then
        self._done = 0  # bytes that have been read

    def seen(self, unread: int) -> None:
        """Note the time at which new bytes arrived, if the read and `unread` bytes add up to more than was known."""
        arrived = self._done + unread
        known = self._arrivals[-1][1] if self._arrivals else self._done
        if arrived > known:
            self._arrivals.append((time.monotonic(), arrived))

    def check(self, unread: int) -> None:
        """Tell the user how far behind matching is, if that is far and they weren't told just now.

        The lag is the wait of the oldest unread byte, or of the oldest record in the models' backlog if that is longer.
        """
        now = time.monotonic()
        late = now - self._arrivals[0][0] if self._arrivals else 0.0
        what = "matching" if late > self._late_seconds else "matching by meaning"
        if self._backlog:
            late = max(late, self._backlog.late_seconds)
            unread += self._backlog.characters
        if late > self._late_seconds and now > self._next_reminder:
            self._next_reminder = now + _REMINDER_SECONDS
            self._say(f"{what} is {late:.0f} s behind, with {limits.size(unread)} to go; nothing is dropped")

    def done(self, count: int, is_all: bool) -> None:
        """Note that `count` more bytes were read, and tell the user if matching has now caught up.

        `is_all` says that no bytes are left unread. Catching up is told only if lag was, which `_next_reminder` shows.
        """
        self._done += max(0, count)
        while self._arrivals and (is_all or self._arrivals[0][1] <= self._done):
            self._arrivals.popleft()
        # Under a steady stream the backlog is seldom quite empty.
        models_keep_up = (
            self._backlog is None or self._backlog.is_empty or 0 < self._backlog.late_seconds < _CAUGHT_UP_SECONDS
        )
        if self._next_reminder and is_all and models_keep_up:
            self._next_reminder = 0.0
            self._say("matching has caught up")
