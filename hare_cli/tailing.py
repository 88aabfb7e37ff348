"""Runs standing queries beside the indexing of the same files.

They run in the caller's process, and ask the resident one only for the models' word on what is new to them. So no
alert waits for indexing, and none is lost or repeated when that process dies or is replaced.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Protocol, TypeVar

from msgspec.structs import replace

from .alerts.followed import Followed
from .alerts.judge import Judge
from .alerts.models import Models
from .alerts.piped import Piped
from .alerts.standing import best_of, matches_in
from .calls import Call, Checkpoint, TailCall
from .endpoint import Endpoint
from .errors import Cancelled
from .files.bookmarks import Bookmark
from .files.pipes import Pipe
from .home import Home
from .job import Job
from .text.source import Access, access_to
from .types import Event, Matching, Started, Tailed

T = TypeVar("T")

# Matching starts at once. For small files, the watch says so only when they are indexed too, or after this long.
_SMALL_BYTES, _CATCH_UP_SECONDS = 1 << 20, 10.0


class Caller(Protocol):
    def __call__(self, call: Call, returns: type[T], job: Job) -> T: ...


class Tailing:
    def __init__(self, call: Caller, home: Home, matching: Matching, endpoint: Endpoint | None) -> None:
        self._call, self._home, self._matching, self._endpoint = call, home, matching, endpoint

    def follow(self, call: TailCall, starts: Mapping[str, tuple[Bookmark, ...]], job: Job) -> Tailed:
        with self._beside(call, job) as indexing, closing(self._open(starts, indexing, job)) as lines:
            judge = self._judge(job)
            is_small = sum(mark.offset for marks in call.bookmarks.values() for mark in marks) < _SMALL_BYTES
            threading.Thread(target=indexing.announce, args=[_CATCH_UP_SECONDS * is_small], daemon=True).start()
            for event in matches_in(lines, judge, job):
                job.emit(event)
            return indexing.result()

    def best(self, call: TailCall, limit: int, pipe: Pipe | None, job: Job) -> Tailed:
        """They are also given as events, as soon as they are known."""
        with self._beside(call, job) as indexing:
            judge = self._judge(job, ranks=True)
            while pipe and not pipe.ended.is_set():
                job.check(0.02)
            with closing(self._open(dict.fromkeys(call.files, ()), indexing, job, once=True)) as lines:
                matches, more = best_of(matches_in(lines, judge, job, is_live=False), limit)
            for match in matches:
                job.emit(match)
            return replace(indexing.result(), matches=tuple(matches), more_matches=more)

    def filter(self, lines: Piped, job: Job) -> None:
        with closing(lines):
            for event in matches_in(lines, self._judge(job), job, tells_of_lag=not lines.is_a_file):
                job.emit(event)

    def _judge(self, job: Job, ranks: bool = False) -> Judge:
        def ask(call: Call, returns: type[T]) -> T:
            own = Job(job.emit)  # It has no end to hurry to.
            own.cancelled = job.cancelled
            return self._call(call, returns, own)

        return Judge(self._matching, Models(ask, self._matching.judge, self._endpoint, job.say), job.say, ranks)

    def _open(
        self, starts: Mapping[str, tuple[Bookmark, ...]], indexing: "_Indexing", job: Job, once: bool = False
    ) -> Followed:
        def access(path: str) -> Access:
            return access_to(path, indexing.unmasked, self._home)

        return Followed(starts, access, self._matching.context, job.say, once)

    @contextmanager
    def _beside(self, call: TailCall, job: Job) -> Iterator["_Indexing"]:
        """If either side fails, the other stops."""
        indexing = _Indexing(lambda own: self._call(call, Tailed, own), job)
        try:
            while not indexing.named.wait(0.02):
                job.check()
            yield indexing
        except Cancelled:
            raise indexing.error or Cancelled from None
        finally:
            job.cancelled.set()


class _Indexing:
    def __init__(self, work: Callable[[Job], Tailed], job: Job) -> None:
        self.named, self._started = threading.Event(), threading.Event()
        self.unmasked: frozenset[str] = frozenset()
        self.error: BaseException | None = None
        self._job, self._tailed = job, list[Tailed]()
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    def announce(self, patience: float) -> None:
        self._started.wait(patience)
        with suppress(Cancelled):
            self._job.emit(Started())

    def result(self) -> Tailed:
        self._thread.join()
        if not self._tailed:
            raise Cancelled
        return self._tailed[0]

    def _run(self, work: Callable[[Job], Tailed]) -> None:
        own = Job(self._hear, self._job.finishing)
        own.cancelled = self._job.cancelled
        try:
            self._tailed.append(work(own))
        except BaseException as error:
            self.error = error
            own.cancelled.set()

    def _hear(self, event: Event | Checkpoint) -> None:
        if isinstance(event, Checkpoint):
            self.unmasked = frozenset(event.unmasked)
            self.named.set()
        elif isinstance(event, Started):
            self._started.set()
        else:
            self._job.emit(event)
