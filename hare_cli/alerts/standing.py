"""Runs standing queries over a stream's feeds, and says when that falls behind."""

import heapq
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from typing import Protocol

from hare_cli import limits
from hare_cli.job import Job
from hare_cli.types import Match, Neighbour

from .feed import Feed
from .judge import Judge

_POLL_SECONDS = 0.02
_LATE_SECONDS, _REMINDER_SECONDS = 2.0, 10.0
_COUNTED_TEMPLATES = 100_000


class Lines(Protocol):
    @property
    def unread_bytes(self) -> int: ...

    def poll(self) -> None: ...

    def read(self, last_call: bool) -> list[Feed]: ...

    def close(self) -> None: ...


def matches_in(
    lines: Lines, judge: Judge, job: Job, is_live: bool = True, tells_of_lag: bool = True
) -> Iterator[Match | Neighbour]:
    """Until the job is told to finish; or, unless `is_live`, to the end of what is there."""
    lag, last_call = _Lag(job.say), not is_live
    while True:
        if not last_call:
            last_call = job.finishing.is_set()
            lines.poll()
        lag.seen(unread := lines.unread_bytes)
        for event in step(lines, judge, last_call):
            job.check()
            if event:
                yield event
            elif is_live and tells_of_lag:
                lag.check(unread)
        lag.done(unread - lines.unread_bytes, not lines.unread_bytes)
        if last_call and not lines.unread_bytes:
            return
        job.check(0 if lines.unread_bytes or last_call else _POLL_SECONDS)


def step(lines: Lines, judge: Judge, last_call: bool) -> Iterator[Match | Neighbour | None]:
    """It gives None after each piece of work. The feeds share the models' batches."""
    feeds = lines.read(last_call)
    owners = iter([feed for feed in feeds for _ in feed.units])
    for verdicts in judge.verdicts([unit for feed in feeds for unit in feed.units]):
        for (unit, verdict), feed in zip(verdicts, owners, strict=False):
            if verdict or unit.earlier or feed.reporter.wants_neighbours:
                feed.reporter.add(feed.path, unit, verdict)
        for feed in feeds:
            yield from feed.ready(False)
        yield None
    for feed in feeds:
        feed.units = []
        yield from feed.ready(feed.has_ended)


def best_of(events: Iterator[Match | Neighbour], limit: int) -> tuple[list[Match], int]:
    """Best first, and how many more there were. No event is there twice while another is missing."""
    seen, total, kept = Counter[object](), 0, list[tuple[tuple[int, float, int], Match]]()
    for match in events:
        if isinstance(match, Match) and not match.is_rest:
            total += 1
            copies = seen[match.template] if match.template is not None else 0
            if len(seen) < _COUNTED_TEMPLATES or copies:
                seen[match.template] += 1
            (heapq.heappush if len(kept) < limit else heapq.heappushpop)(kept, ((-copies, match.score, -total), match))
    return [match for _, match in sorted(kept, key=lambda pair: (-pair[1].score, -pair[0][2]))], total - len(kept)


class _Lag:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._next_reminder = say, 0.0
        self._arrivals: deque[tuple[float, int]] = deque()  # when, and how many bytes had come by then
        self._done = 0

    def seen(self, unread: int) -> None:
        if self._done + unread > (self._arrivals[-1][1] if self._arrivals else self._done):
            self._arrivals.append((time.monotonic(), self._done + unread))

    def check(self, unread: int) -> None:
        now = time.monotonic()
        if self._arrivals and (late := now - self._arrivals[0][0]) > _LATE_SECONDS and now > self._next_reminder:
            self._next_reminder = now + _REMINDER_SECONDS
            self._say(f"matching is {late:.0f} s behind, with {limits.size(unread)} to go; nothing is dropped")

    def done(self, count: int, is_all: bool) -> None:
        self._done += max(0, count)
        while self._arrivals and (is_all or self._arrivals[0][1] <= self._done):
            self._arrivals.popleft()
        if self._next_reminder and is_all:
            self._next_reminder = 0.0
            self._say("matching has caught up")
