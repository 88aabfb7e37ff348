"""Indexes growing files, once or until told to finish, with any queries that stand over them."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from hare_cli.alerts.judge import Judge
from hare_cli.alerts.sentences import Sentence, sentences
from hare_cli.alerts.standing import Standing
from hare_cli.calls import Checkpoint, TailCall
from hare_cli.engines.runner import Embedder
from hare_cli.files.follow import Stream
from hare_cli.files.secret_names import has_secret_name
from hare_cli.ingest.reading import FULL_CHECK_SECONDS
from hare_cli.ingest.report import Report
from hare_cli.ingest.rotated import name_rotated
from hare_cli.ingest.scan import access_to
from hare_cli.job import Job
from hare_cli.search.query import Search
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.text.source import Access
from hare_cli.types import Grew, Growth, Match, Request, Started, Tailed

from .index import update
from .library import Library
from .live import Live
from .naming import name_paths

_POLL_SECONDS = 0.025
_PASSAGES = 60  # whose lines are scored to find a file's best


def tail(library: Library, call: TailCall, job: Job) -> Tailed:
    store, paths = library.find_or_create(call.choice, job, inherit_paths=False), list(call.files.values())
    if not call.resumed:
        name_paths(store, paths, call.include_secrets, job)
    job.emit(Checkpoint())
    embedder = library.embedder(store, call.choice, job)
    judge = Judge(embedder, call.queries, call.threshold, job) if call.queries else None
    if call.follow:
        with ExitStack() as stack:
            stack.enter_context(library.following(store, paths))
            streams = [stack.enter_context(closing(Stream(name, call.bookmarks.get(name, ())))) for name in call.files]
            following = _Following(library, store, embedder, streams, judge if call.standing else None, job)
            report = upkeep.repairing(store, job, lambda repaired: following.run())
        report.add(update(library, store, embedder, paths, job))
    else:
        report = update(library, store, embedder, paths, job)
    matches = _best_lines(store, embedder, judge, paths, job)[: call.limit] if judge and not call.standing else []
    return Tailed(summary=report.summary(), files=_growth(store, report, paths), matches=tuple(matches))


class _Following:
    def __init__(
        self, library: Library, store: Store, embedder: Embedder, streams: list[Stream], judge: Judge | None, job: Job
    ) -> None:
        self._library, self._store, self._embedder, self._streams, self._job = library, store, embedder, streams, job
        self._standing = Standing(judge, self._access_to) if judge else None
        self._forgotten: set[str] = set()

    def run(self) -> Report:
        store, streams, job = self._store, self._streams, self._job
        live, total, first, next_check = Live(self._library, store, self._embedder, job), Report(), True, 0.0
        upkeep.confirm_sound(store, job)
        self._embedder.engine  # noqa: B018  (loaded now, so that the first line doesn't wait for it)
        while True:
            last_call = job.finishing.is_set()
            changed = set[str]().union(*(stream.poll() for stream in streams))
            if time.monotonic() > next_check:  # The quick checks can miss an edit, so hash each file now and then.
                next_check = time.monotonic() + FULL_CHECK_SECONDS
                changed |= {path for s in streams for path in (s.path, *(tail.path for tail in s.tails()))}
            if changed:
                self._name(changed)
            self._report_matches(changed, last_call)
            if changed:
                report = live.take_in(changed, [tail.path for stream in streams for tail in stream.tails()])
                total.add(report)
                for growth in _growth(store, report, sorted(changed)):
                    if first or growth.new_bytes:
                        job.emit(Grew(growth, first))
            if first:
                first = False
                job.emit(Started())
            if last_call:
                return total
            live.use_spare_time(lambda: any(stream.has_changed() for stream in streams))
            job.check(0 if changed or live.has_backlog else _POLL_SECONDS)

    def _report_matches(self, changed: set[str], last_call: bool) -> None:
        if (standing := self._standing) is None:
            return
        standing.keep_only(tails := [tail for stream in self._streams for tail in stream.tails()])
        due = [tail for tail in tails if last_call or tail.path in changed or standing.is_due(tail)]
        if due := [tail for tail in due if self._access_to(tail.path) != "file" or not has_secret_name(tail.path)]:
            with self._embedder.runner.urgently():
                for match in standing.new_matches(due, last_call):
                    self._job.emit(match)
            streams = (stream for stream in self._streams if not set(due).isdisjoint(stream.tails()))
            bookmarks = {stream.name: marks for stream in streams if (marks := standing.bookmarks(stream.tails()))}
            self._job.emit(Checkpoint(bookmarks))

    def _access_to(self, path: str) -> Access:
        return access_to(path, self._store.selection(), self._store.home)

    def _name(self, changed: set[str]) -> None:
        """A rotated file keeps its text under its new name, and a link's new target is followed too."""
        streams, selection = self._streams, self._store.selection()
        name_rotated(self._store, {t.path: s.path for s in streams for t in s.tails() if t.path in changed})
        forgotten = {stream.path for stream in streams if selection.is_forgotten(stream.path)}
        for path in forgotten - self._forgotten:
            self._job.say(f"{path} was forgotten, so what it gains is no longer indexed")
        self._forgotten = forgotten
        for stream in filter(lambda stream: stream.may_have_lost, streams):
            stream.may_have_lost = False
            self._job.say(
                f"{stream.path} is rotated very quickly: some lines may have been deleted before they were read"
            )


def _best_lines(store: Store, embedder: Embedder, judge: Judge, paths: list[str], job: Job) -> list[Match]:
    """Of the passages that search ranks highest, which in a short file is all of them."""
    found: dict[tuple[Sentence, int], None] = {}
    for query in judge.queries:
        request = Request(text=query, paths=tuple(paths), limit=_PASSAGES, per_file=_PASSAGES)
        answer = store.read(lambda now: Search(now, embedder, request, job).answer(folds_copies=False))  # noqa: B023
        for hit in answer.hits:
            for number, line in enumerate(hit.text.split("\n"), hit.location.start_line):
                found |= {(Sentence(hit.location.path, number, line[a:b].strip()), a): None for a, b in sentences(line)}
    matches = filter(None, judge.matches([sentence for sentence, _ in found]))
    return sorted(matches, key=lambda match: (-match.score, match.location.path, match.location.line))


def _growth(store: Store, report: Report, paths: Sequence[str]) -> tuple[Growth, ...]:
    def of(path: str) -> Growth:
        record, read, skip = files.at(path), report.read.get(path), report.skipped.get(path)
        size = record.size if record else 0
        resumed = read.resumed_past if read else size
        return Growth(
            path=path,
            exists=os.path.lexists(path),
            skipped=str(skip) if skip else None,
            rewritten=bool(read and read.outcome == "updated"),
            resumed_bytes=resumed,
            new_bytes=size - resumed,
            lines=record.lines if record else 0,
        )

    files = store.files
    return tuple(map(of, paths))
