"""The one queue of pending tasks, and the loop that works through it.

The tasks are in the files' records, so a commit moves a file's text and its tasks together, and a kill loses neither.
"""

import math
import os
import time
from collections.abc import Callable, Collection
from contextlib import closing
from typing import Any

from hare_cli.engines.embedder import Embedder
from hare_cli.files.paths import inside
from hare_cli.store import upkeep
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.system.job import Job

from .flight import Flight
from .replay import Replays
from .report import Report
from .tasks import HANDLERS
from .tasks.handler import BULK, URGENT, Priority, TaskHandler, TurnCommit

ONE_TURN = -math.inf  # This deadline has always passed.

_Handler = TaskHandler[Any, Any]


class TaskQueue:
    """Holds the pending tasks of one priority under some paths. It is not for sharing between threads."""

    def __init__(
        self,
        store: Store,
        embedder: Embedder,
        job: Job,
        scopes: Collection[str],
        priority: Priority = BULK,
        read_again: Callable[[Replays], None] = lambda replays: None,
    ) -> None:
        """Make the queue of the pending tasks, such as encoding or OCR, of one priority for the files under `scopes`.

        The work is done in turns of a few seconds. Before a turn ends, `read_again` is given the files to which its
        tasks have added text.
        """
        self._store = store
        self._embedder = embedder
        self._job = job
        self._priority = priority
        self._read_again = read_again
        self._handlers = [  # one for each kind of task
            handler(store, embedder, job, priority)
            for handler, priorities in HANDLERS.items()
            if priority in priorities
        ]
        self._has_begun = False  # whether the handlers have been told that work is starting
        self._paths: set[str] = set()
        self._folders: tuple[str, ...] = ()  # the prefixes of those paths that aren't files
        self.aim_at(scopes)

    def aim_at(self, scopes: Collection[str]) -> None:
        """Take the tasks of the files under these paths, from the next round on."""
        if self._paths != set(scopes):
            self._paths = set(scopes)
            self._folders = tuple(inside(scope) for scope in scopes if not os.path.isfile(scope))

    def waiting(self) -> list[FileRecord]:
        """Return the files that have a task for this queue."""
        by_doc = {record.doc: record for handler in self._handlers for record in self._waiting_for(handler)}
        return list(by_doc.values())

    def count_into(self, report: Report) -> None:
        """Add what this queue has encoded to a report."""
        report.tokens += sum(handler.tokens for handler in self._handlers)
        report.passages += sum(handler.passages for handler in self._handlers)

    def work(self, deadline: float = math.inf, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Take turns until nothing more can be done, or until one ends after `deadline`.

        Return True if it stopped for the deadline, which is by the monotonic clock, and so may have left work.
        `interrupted` is asked between batches, and cuts a turn short.

        A turn is a few seconds of tasks, such as encoding or OCR, and one commit.
        """
        if not self._has_begun:
            self._has_begun = True
            for handler in self._handlers:
                handler.begin(self._waiting_for(handler))
        try:
            while self.step(interrupted):
                if time.monotonic() > deadline:
                    return True
        finally:
            for handler in self._handlers:
                handler.release()
        for handler in self._handlers:
            handler.finish()
        return False

    def step(self, interrupted: Callable[[], bool] = lambda: False) -> bool:
        """Take one turn, and commit its results. Return False if nothing waits, or if what waits lacks its model.

        A turn is a few seconds of work by the handler of each kind of task. When the handlers have no files planned,
        they are first given those that wait now. Files that have gained text are read again before the turn ends.
        """
        if not self._has_planned():
            self._plan_round()
        if not self._has_planned():
            return False
        with self._priority.turn_in(self._store, self._job):
            seconds = [handler.start_turn() for handler in self._handlers]
            try:
                for handler, allowed in zip(self._handlers, seconds, strict=True):
                    self._run_batches(handler, time.monotonic() + allowed, interrupted)
            finally:  # Cancelled work is kept too.
                to_read_again = self._commit()
            if to_read_again:
                self._read_again(to_read_again)
        for handler in self._handlers:
            handler.end_turn()
        if self._priority is not URGENT:
            upkeep.while_busy(self._store, self._job)
        return True

    def _waiting_for(self, handler: _Handler) -> list[FileRecord]:
        """Return the files under this queue's paths that have a task of the handler's kind which it can take up now."""
        files = self._store.files
        if self._folders:
            records = files.waiting_for(handler.kind)
            in_scope = [
                record for record in records if record.path.startswith(self._folders) or record.path in self._paths
            ]
        else:  # An append shouldn't have to look through a long backlog.
            in_scope = [record for record in map(files.at, self._paths) if record and record.task(handler.kind)]
        return [record for record in in_scope if handler.accepts(record)]

    def _has_planned(self) -> bool:
        return any(handler.has_planned() for handler in self._handlers)

    def _plan_round(self) -> None:
        for handler in self._handlers:
            records = self._waiting_for(handler)
            if records and (not handler.needs_model or self._embedder.has_model()):
                handler.plan(sorted(records, key=lambda record: (-record.stamp.mtime, record.path)))

    def _run_batches(self, handler: _Handler, deadline: float, interrupted: Callable[[], bool]) -> None:
        """Run one handler's batches until it has none left, `deadline` passes or the work is `interrupted`.

        It stops early only once it has a result, so that every turn gains some. Before each batch it waits for more
        pressing users of the model.
        """
        with closing(Flight(handler)) as flight:
            while True:
                self._job.check()
                has_more = handler.has_batch()
                if has_more and handler.has_results():
                    has_more = time.monotonic() <= deadline and not interrupted()
                if has_more and flight.has_room:
                    self._give_way()
                    batch = handler.gather()
                    if batch is not None:
                        flight.start(batch)
                elif flight.is_empty:
                    return
                else:
                    flight.keep_the_next()

    def _give_way(self) -> None:
        if self._priority is URGENT:
            self._embedder.runner.give_way_to_alerts()
        else:
            self._embedder.runner.give_way()

    def _commit(self) -> Replays:
        """Store all the turn's results in one commit. Return the files that have gained text."""
        handlers = [handler for handler in self._handlers if handler.has_results()]
        if not handlers:
            return {}
        with self._store.writing() as writer:
            commit = TurnCommit(writer)
            for handler in handlers:
                handler.commit(commit)
            commit.write()
            if self._store.states.overdue:
                self._store.states.prune(writer.files.all())
        return commit.to_read_again
