"""The two operations that run until they are stopped: watching folders, and following files."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from hare_cli.files.follow import Stream
from hare_cli.files.selection import is_under
from hare_cli.files.watch import Watcher
from hare_cli.index import upkeep
from hare_cli.index.index import Index
from hare_cli.index.indexer import Progress, read_text
from hare_cli.index.reading import FULL_CHECK_SECONDS, Witness
from hare_cli.index.refresh import refresh
from hare_cli.index.report import Report
from hare_cli.index.vectors import Filler
from hare_cli.job import Job, Message
from hare_cli.search.standing import Standing

_POLL_SECONDS = 0.025
_REST_SECONDS = 2.0  # without a change, before upkeep


class _Live:
    """Takes in changes at once, and spends the time between them on the backlog and on upkeep."""

    def __init__(self, index: Index, job: Job) -> None:
        self._index, self._job = index, job
        self._witnesses: dict[str, Witness] = {}
        self._backlog: Progress | None = None
        self._changed_at: float | None = time.monotonic()

    @property
    def has_backlog(self) -> bool:
        return self._backlog is not None

    def take_in(self, paths: set[str], scopes: Sequence[str]) -> Report:
        index, job = self._index, self._job
        with index.models.urgently():
            report = refresh(index, paths, job, True, self._witnesses)
            fresh = Filler(index, job, report.read, urgent=True)
            fresh.step()
        report.tokens, report.chunks = fresh.tokens, fresh.chunks
        if report.read or report.outcomes["removed"]:
            self._changed_at = time.monotonic()
            upkeep.while_busy(index, job)
        self.find_backlog(scopes)
        return report

    def find_backlog(self, scopes: Sequence[str]) -> None:
        if not self._backlog and (filler := Filler(self._index, self._job, scopes)).waiting():
            self._backlog = Progress(filler, self._job)

    def use_spare_time(self, interrupted: Callable[[], bool]) -> None:
        if self._backlog:
            self._changed_at = time.monotonic()
            if not self._backlog.step(interrupted):
                self._backlog = None
                self._job.emit("idle")
        elif self._changed_at and time.monotonic() > self._changed_at + _REST_SECONDS:
            self._changed_at = None
            upkeep.at_rest(self._index, self._job)


def watch(index: Index, scopes: Sequence[str], job: Job) -> None:
    """With no scopes, whatever the index covers at the time."""

    def work(repaired: bool) -> None:
        live = _Live(index, job)
        upkeep.confirm_sound(index, job)
        with closing(Watcher(str(index.home.path), job.say)) as watcher:
            paths = _aim(watcher, index, scopes)
            watcher.take(0)  # Watching starts before the scan, so that nothing falls between them.
            index.engine(job)
            job.emit("indexed", **read_text(index, paths, job).summary(), first=True)
            live.find_backlog(paths)
            while True:
                job.check()
                if dirty := watcher.take(0 if live.has_backlog else 0.25):
                    started = time.thread_time()
                    report = live.take_in(dirty, paths)
                    watcher.scanned(dirty, time.thread_time() - started)
                    if any(report.outcomes[kind] for kind in ("added", "updated", "resumed", "removed")):
                        job.emit("indexed", **report.summary(), first=False)
                live.use_spare_time(watcher.is_due)
                paths = _aim(watcher, index, scopes)

    upkeep.repairing(index, job, work)


def _aim(watcher: Watcher, index: Index, scopes: Sequence[str]) -> list[str]:
    selection = index.selection()
    paths = [path for path in selection.paths() if not scopes or any(is_under(path, scope) for scope in scopes)]
    watcher.watch([path for path in paths if path in selection.folders], selection.files.intersection(paths))
    return paths


def follow(index: Index, starts: dict[str, Sequence[int] | None], standing: Standing | None, job: Job) -> Report:
    """`starts` gives, for each name, the inode and size up to which standing queries have nothing to report."""
    with ExitStack() as stack:
        streams = [stack.enter_context(closing(Stream(name))) for name in starts]
        for stream in streams:
            stream.poll()
            start = starts[stream.name]
            if standing and start and stream.current and start[0] == stream.current.source.stamp.inode:
                stream.current.pass_over(start[1])
        return upkeep.repairing(index, job, lambda repaired: _follow(index, streams, standing, job))


def _follow(index: Index, streams: list[Stream], standing: Standing | None, job: Job) -> Report:
    live, total, first, next_check = _Live(index, job), Report(), True, 0.0
    upkeep.confirm_sound(index, job)
    index.engine(job)
    while True:
        last_call = job.finishing.is_set()
        changed = set().union(*(stream.poll() for stream in streams))
        if time.monotonic() > next_check:  # settles what a stamp or a witness only vouched for
            next_check = time.monotonic() + FULL_CHECK_SECONDS
            changed |= {stream.path for stream in streams}
        if standing:
            tails = [tail for stream in streams for tail in stream.tails()]
            if due := [tail for tail in tails if last_call or tail.path in changed or standing.is_holding(tail)]:
                with index.models.urgently():
                    standing.report_new(due, last_call)
                job.emit("position", starts=_positions(streams, changed))
        if changed:
            _name(index, streams, changed)
            report = live.take_in(changed, [tail.path for stream in streams for tail in stream.tails()])
            total.add(report)
            for event in describe(index, report, sorted(changed)):
                if first or event["new_bytes"]:
                    job.emit("file", **event, first=first)
        if first:
            first = False
            job.emit("following")
        if last_call:
            return total
        live.use_spare_time(lambda: any(stream.has_changed() for stream in streams))
        job.check(0 if changed or live.has_backlog else _POLL_SECONDS)


def _positions(streams: list[Stream], changed: set[str]) -> Message:
    stamps = {s.name: s.current.source.stamp for s in streams if s.current and s.path in changed}
    return {name: (stamp.inode, stamp.size) for name, stamp in stamps.items()}


def _name(index: Index, streams: list[Stream], changed: set[str]) -> None:
    """A rotated file keeps its text under its new name, and a link's new target is followed too."""
    selection = index.selection()
    paths = {tail.path for stream in streams if not selection.is_forgotten(stream.path) for tail in stream.tails()}
    if new := {path for path in (paths & changed) - selection.files if not selection.is_forgotten(path)}:
        with index.changing_selection() as current:
            current.files |= new


def describe(index: Index, report: Report, paths: Sequence[str]) -> list[Message]:
    """What happened to each followed file."""
    events = []
    for path in paths:
        record, update, skip = index.store.files.by_path.get(path), report.read.get(path), report.skipped.get(path)
        size = record.size if record else 0
        resumed = update.resumed_past if update else size
        events.append(
            {
                "path": path,
                "exists": os.path.lexists(path),
                "skipped": skip and str(skip),
                "rewritten": bool(update and update.outcome == "updated"),
                "resumed_bytes": resumed,
                "new_bytes": size - resumed,
                "lines": record.lines if record else 0,
            }
        )
    return events
