"""Brings the index's text in step with the files under some paths. Vectors follow, in `vectors.py`."""

import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from hare_cli.files.selection import upwards
from hare_cli.files.skip import Skip
from hare_cli.files.walk import Survey, survey
from hare_cli.job import Job

from . import upkeep
from .commit import commit_text
from .index import Index
from .reading import COMMIT_ROWS, Update, Witness, read_file
from .record import Record
from .report import Report

_COMMIT_SECONDS = 3.0
_LONG_FILE = 4 << 20


def refresh(
    index: Index, scopes: Iterable[str], job: Job, urgent: bool = False, witnesses: dict[str, Witness] | None = None
) -> Report:
    index.store.sync()
    scopes, selection = list(scopes), index.selection()
    before = index.store.files.under(scopes)
    files = survey(selection, scopes, str(index.home.path), job.check)
    report = Report(skipped=files.skipped, unreachable=files.unreachable)

    changed, unchanged, records = [], 0, index.store.files.by_path
    for path, stamp in files.found.items():
        record = records.get(path)
        if not (record and record.trusted and record.stamp == stamp):
            changed.append(path)
        elif not record.skipped:
            unchanged += 1
        elif path in selection.files and record.skipped[0] in ("secret", "too large"):
            changed.append(path)
        else:
            report.skipped[path] = Skip(*record.skipped)
    report.outcomes["unchanged"] = unchanged
    changed.sort(key=lambda path: (files.found[path].size > _LONG_FILE, -files.found[path].mtime))
    while changed:
        changed = _commit_all(index, _batches(index, changed, files, report, job, witnesses), report, job, urgent)

    # Removals come last, so that a renamed file has found its vectors under the old name.
    _sweep(index, [record for record in before if record.path not in files.found], files, report, job)
    if any(selection.folders[root].identity != identity for root, identity in files.identities.items()):
        with index.changing_selection() as current:
            for root in files.identities.keys() & current.folders.keys():
                current.folders[root].identity = files.identities[root]
    return report


def _batches(
    index: Index,
    paths: list[str],
    files: Survey,
    report: Report,
    job: Job,
    witnesses: dict[str, Witness] | None,
) -> Iterator[list[Update]]:
    """Each has a commit's worth of rows or of time, and at most one update for a file."""
    named, total = index.selection().files, sum(files.found[path].size for path in paths)
    batch: list[Update] = []
    done, rows, started, reported = 0, 0, time.monotonic(), 0.0
    for path in paths:
        job.check()
        try:
            for update in read_file(index, path, job, path in named, witnesses):
                batch.append(update)
                rows += len(update.rows) + 1
                if (now := time.monotonic()) > reported + 0.1:
                    reported = now
                    job.emit("progress", phase="reading", done=min(done + update.record.size, total), total=total)
                if rows >= COMMIT_ROWS or now > started + _COMMIT_SECONDS or not update.record.complete:
                    yield batch
                    batch, rows, started = [], 0, time.monotonic()
        except FileNotFoundError:
            del files.found[path]
        except OSError as error:
            report.skipped[path] = Skip.unreadable(error)
        done += files.found[path].size if path in files.found else 0
    if batch:
        yield batch


def _commit_all(index: Index, batches: Iterator[list[Update]], report: Report, job: Job, urgent: bool) -> list[str]:
    """Commit each batch while the next is read. Returns the paths to read again."""
    overtaken: list[str] = []

    def commit(batch: list[Update]) -> None:
        overtaken.extend(commit_text(index, batch, report, job))
        if not urgent:
            upkeep.while_busy(index, job)

    with ThreadPoolExecutor(1, "commit") as writer:
        pending = None
        for batch in batches:
            if pending:
                pending.result()
            pending = writer.submit(commit, batch)
        if pending:
            pending.result()
    return overtaken


def _sweep(index: Index, missing: list[Record], files: Survey, report: Report, job: Job) -> None:
    @cache
    def bare_mount(folder: str) -> int | None:
        """The device of the nearest folder that exists, if that folder is empty."""
        try:
            with os.scandir(folder) as entries:
                return None if next(entries, None) else os.stat(folder).st_dev
        except OSError:
            return bare_mount(os.path.dirname(folder)) if folder != "/" else None

    gone = []
    for record in missing:
        if not files.unreachable.keys().isdisjoint(upwards(record.path)):
            continue
        if bare_mount(os.path.dirname(record.path)) in (None, record.device):
            gone.append(record)
        else:
            report.unreachable[os.path.dirname(record.path)] = "its disk seems to be unmounted"

    store = index.store
    if gone or not files.found.keys().isdisjoint(record.path for record in list(store.files.retired.values())):
        with store.writing(job.check):
            gone = [
                record for record in gone if (now := store.files.by_doc.get(record.doc)) and now.stamp == record.stamp
            ]
            store.remove([*gone, *(record for record in store.files.retired.values() if record.path in files.found)])
        report.outcomes["removed"] += sum(not record.skipped for record in gone)
