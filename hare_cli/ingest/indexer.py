"""Brings an index in step with some paths: find the changes, read them, do their tasks, and tidy.

`index`, a watch, `tail` and a fresh query all call `Indexer.update`, with their own paths, priorities and deadline.
"""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from hare_cli.engines.embedder import Embedder
from hare_cli.store import upkeep
from hare_cli.store.logs.indexed import save_log_indexes
from hare_cli.store.store import Store
from hare_cli.system.delegation import ClusterLost
from hare_cli.system.job import Job

from .changes import Changes, find_changes, touched_alone
from .queue import TaskQueue
from .reading import Reader
from .refresh import COMMIT_SECONDS, take_in
from .replay import Replays
from .report import Report
from .rotated import adopt_rotated
from .tasks.handler import BULK, URGENT, Priority

TEXT_ALONE: tuple[Priority, ...] = ()  # With no priorities, an update leaves every task pending.


@dataclass(frozen=True)
class Hooks:
    """The functions by which a caller follows an update. They are listed in the order in which they are called."""

    # The changes are known. This returns those of them that are to be read.
    choose: Callable[[Changes], Changes] = lambda changes: changes
    # The text is committed, and can be searched by keyword.
    on_text: Callable[[], None] = lambda: None
    # The tasks of this priority come next.
    before_tasks: Callable[[Priority], None] = lambda priority: None
    # The tasks have ended, and at most some upkeep is left.
    after_tasks: Callable[[], None] = lambda: None


_NO_HOOKS = Hooks()


class Indexer:
    """Updates one index for one job. It is not for sharing between threads."""

    def __init__(self, store: Store, embedder: Embedder, job: Job, reader: Reader | None = None) -> None:
        self._store = store
        self._embedder = embedder
        self._job = job
        self._reader = reader or Reader.using(embedder, job)

    def update(
        self,
        paths: Collection[str],
        priorities: Sequence[Priority],
        deadline: float = math.inf,
        *,
        also_finish: Collection[str] = (),
        touched_only: bool = False,
        commit_seconds: float = COMMIT_SECONDS,
        hooks: Hooks = _NO_HOOKS,
    ) -> Report:
        """Read what has changed under `paths`, do the tasks of each priority in turn until `deadline`, and tidy.

        If `URGENT` is among the priorities, someone is waiting. The update then does the tasks only of the files that
        have changed, and tidies only if much has piled up.

        The tasks of the files under `also_finish` are done too. With `touched_only`, a file that is as it was on the
        disk is not read again, not even for a better reader. Text is committed at least every `commit_seconds`.
        """
        is_urgent = URGENT in priorities
        scopes = {*paths, *adopt_rotated(self._store, paths)}
        with self._embedder.runner.urgently() if is_urgent else nullcontext():
            changes = hooks.choose(self._find_changes(scopes, is_urgent, touched_only))
            report = take_in(self._store, self._reader, changes, self._job, is_urgent, commit_seconds)
        if not is_urgent:
            self._tidy_fully()
        hooks.on_text()
        give_way = self._embedder.runner.give_way_to_alerts
        save_log_indexes(self._store, changes.changed if is_urgent else scopes, self._job, give_way)

        task_scopes = {*(changes.changed if is_urgent else scopes), *also_finish}
        for priority in priorities:
            hooks.before_tasks(priority)
            self._do_tasks(task_scopes, priority, deadline, report)
            if not is_urgent:
                self._tidy_fully()
        hooks.after_tasks()

        if is_urgent and report.has_written:
            upkeep.while_busy(self._store, self._job)
        return report

    def queue(
        self, paths: Collection[str], priority: Priority, on_new_text: Callable[[Report], None] = lambda report: None
    ) -> TaskQueue:
        """Return the queue of the tasks under `paths`, for a caller that works through it a turn at a time.

        When a task adds text to files, that is read and encoded at once, and `on_new_text` gets the report.
        """

        def read_again(replays: Replays) -> None:
            on_new_text(self._read_again(replays))

        return TaskQueue(self._store, self._embedder, self._job, paths, priority, read_again)

    def _find_changes(self, scopes: set[str], is_urgent: bool, touched_only: bool) -> Changes:
        if touched_only:
            return touched_alone(find_changes(self._store, scopes, self._job, is_urgent), self._store.files)
        return find_changes(self._store, scopes, self._job, is_urgent, self._embedder)

    def _do_tasks(self, scopes: Collection[str], priority: Priority, deadline: float, report: Report) -> None:
        """Work through the tasks of one priority, and add what they did to the report."""
        queue = self.queue(scopes, priority, report.add_new_text)
        try:
            with self._embedder.runner.urgently() if priority is URGENT else nullcontext():
                queue.work(deadline)
        except ClusterLost:  # What it finished is committed, and a new queue does the rest here.
            self._do_tasks(scopes, priority, deadline, report)
        queue.count_into(report)

    def _read_again(self, replays: Replays) -> Report:
        """Commit and encode the text that a task has added to these files. The task's own update tidies later.

        The task is OCR or hearing. `replays` has each file's path, with the text that was extracted meanwhile if
        that can be reused.
        """
        quiet = self._job.without_progress()
        changes = find_changes(self._store, replays, quiet, urgent=True)
        still_there = [path for path in replays if path in changes.files.found]
        changes = changes._replace(changed=still_there, report=Report())
        reader = Reader.using(self._embedder, quiet, replays=replays)
        report = take_in(self._store, reader, changes, quiet, urgent=False)
        Indexer(self._store, self._embedder, quiet, reader)._do_tasks(replays, BULK, math.inf, report)
        return report

    def _tidy_fully(self) -> None:
        """Take deleted text off the disk, and leave the index quick to search."""
        upkeep.purge(self._store, self._job)
        upkeep.at_rest(self._store, self._job)
