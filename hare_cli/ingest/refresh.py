"""Commits the text of the files that have changed. Vectors and slower work follow, in `queue.py`."""

import os
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from hare_cli.files.failures import failures_as_skips
from hare_cli.files.skip import Skip
from hare_cli.files.walk import Survey
from hare_cli.store import upkeep
from hare_cli.store.store import Store
from hare_cli.system.job import Job
from hare_cli.text.names import Namer
from hare_cli.text.source import access_to

from . import update as updating
from .ahead.pool import ReadAhead
from .ahead.worker import NewFile
from .changes import Changes
from .commit import commit_text
from .reading import Reader
from .report import Report
from .surroundings import surroundings_for_reading
from .sweep import sweep
from .update import Update, blank_record, skipping

COMMIT_SECONDS = 3.0  # of reading, between two commits
_PROGRESS_SECONDS = 0.1  # between two reports


def take_in(
    store: Store, reader: Reader, changes: Changes, job: Job, urgent: bool, commit_seconds: float = COMMIT_SECONDS
) -> Report:
    """Commit the text of the changed files, and remove the missing ones. Urgent work does no upkeep meanwhile.

    A file for which another writer got in first is read again. Return the report in `changes`, with this work added.
    """
    files, to_read, missing, report = changes
    if urgent and not to_read and not missing:
        return report
    found = set(to_read) & files.found.keys()
    while to_read:
        with closing(_read_all(store, reader, to_read, files, report, job, urgent)) as updates:
            to_read = _commit_all(store, _in_batches(updates, commit_seconds), report, job, urgent)

    # Removals come last, so that a renamed file has found its vectors under the old name.
    vanished = filter(None, map(store.files.at, found - files.found.keys()))
    report.outcomes["removed"] += sweep(store, [*missing, *vanished], files, job)
    return report


def _read_all(
    store: Store, reader: Reader, paths: list[str], files: Survey, report: Report, job: Job, urgent: bool
) -> Generator[Update, None, None]:
    """Yield these files' updates, and show progress. A file that has gone since the walk is taken out of `files`.

    An update is new rows with the file's record so far. A file that can't be opened is reported as skipped, and only
    its name is indexed. Unless the work is `urgent`, and so may be stopped at any moment, other processes help.
    """
    selection = store.selection()
    known = store.files
    namer = Namer(selection.folders)

    def name_alone(path: str, skip: Skip) -> Iterator[Update]:
        """Index just the name of a file that can't be opened. What was read of it before stays."""
        report.skipped[path] = skip
        base = known.at(path)
        if base and not base.skipped:
            return
        with suppress(OSError):
            blank = blank_record(path, os.lstat(path), "file", namer.start_in(path), known, base)
            if not base or base.stamp != blank.stamp:
                yield skipping(base, blank, skip)

    def described(path: str) -> NewFile:
        access = access_to(path, selection.with_secrets, store.home)
        return NewFile(path, access, namer.start_in(path), surroundings_for_reading(store, selection, files, path))

    def updates_of(path: str) -> Iterable[Update]:
        update = ahead.take(path)
        if update and not known.has_doc(update.record.doc):
            return [update]
        _, access, name_start, surroundings = described(path)
        return reader.read(path, access, name_start, known, surroundings, selection.is_by_sight(path))

    sizes = {path: files.found[path].size for path in paths if path in files.found}
    new_sizes = {} if urgent or reader.replays else {path: size for path, size in sizes.items() if not known.at(path)}
    total_bytes = sum(sizes.values())
    done_bytes = 0
    next_report = 0.0
    with closing(ReadAhead(reader, new_sizes, described)) as ahead:
        for path in paths:
            job.check()
            if path not in sizes:  # It is in the cloud, and not on the disk.
                yield from name_alone(path, report.skipped[path])
                continue
            size = sizes[path]
            try:
                for update in updates_of(path):
                    is_of_interest = reader.is_following or path in selection.files
                    if update.outcome == "resumed" or (is_of_interest and update.outcome in ("added", "updated")):
                        update.record = update.record.with_progress(may_grow=True)
                    if time.monotonic() > next_report:
                        next_report = time.monotonic() + _PROGRESS_SECONDS
                        position = size if update.record.complete else min(update.position, size)
                        job.progress("reading", min(done_bytes + position, total_bytes), total_bytes)
                    yield update
            except FileNotFoundError:
                del files.found[path]
            except Skip as skip:  # It has become a link or the like since the walk.
                report.skipped[path] = skip
                del files.found[path]
            except OSError as error:
                yield from name_alone(path, Skip.unreadable(error))
            done_bytes += size


def _in_batches(updates: Iterator[Update], seconds: float) -> Iterator[list[Update]]:
    """Group updates by a commit's worth of rows or of time. No batch has two updates of one file."""
    batch: list[Update] = []
    rows = 0
    due = time.monotonic() + seconds
    for update in updates:
        batch.append(update)
        rows += len(update.rows) + 1
        # An incomplete record means that more updates of the same file follow.
        if rows >= updating.COMMIT_ROWS or time.monotonic() > due or not update.record.complete:
            yield batch
            batch = []
            rows = 0
            due = time.monotonic() + seconds
    if batch:
        yield batch


def _commit_all(store: Store, batches: Iterator[list[Update]], report: Report, job: Job, urgent: bool) -> list[str]:
    """Commit each batch of updates on a thread, while the next is read. Return the paths to read again.

    Those are the files for which another writer got in first. A file whose text can't be stored is reported as skipped,
    and the rest of its batch is still committed.
    """
    overtaken: list[str] = []
    failed: set[str] = set()

    def commit_together(updates: list[Update]) -> None:
        with failures_as_skips():
            overtaken.extend(commit_text(store, updates, report, job))

    def commit_one_by_one(updates: list[Update]) -> None:
        """Commit each file's update alone. Report one that fails as skipped, and note it, to drop its later updates."""
        for update in updates:
            try:
                commit_together([update])
            except Skip as skip:
                failed.add(update.record.path)
                report.skipped[update.record.path] = skip

    def commit(batch: list[Update]) -> None:
        """Commit a batch of updates, except those of files that have failed. Unless urgent, compact if it is due."""
        updates = [update for update in batch if update.record.path not in failed]
        try:
            commit_together(updates)
        except Skip:  # The text of one of these files can't be made into rows.
            commit_one_by_one(updates)
        if not urgent:
            upkeep.while_busy(store, job)

    with ThreadPoolExecutor(1, "commit") as writer:
        pending = None
        for batch in batches:
            if pending:
                pending.result()
            pending = writer.submit(commit, batch)
        if pending:
            pending.result()
    return overtaken
