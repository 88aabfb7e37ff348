"""Brings the index's text in step with the files under some paths. Vectors follow, in `vectors.py`."""

import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.engines.runner import Embedder
from hare_cli.files.failures import failures_as_skips
from hare_cli.files.selection import Selection
from hare_cli.files.skip import Refusal, Skip
from hare_cli.files.walk import Survey, survey
from hare_cli.store import upkeep
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.store import Store
from hare_cli.system.job import Job
from hare_cli.text.extraction.messages import Surroundings
from hare_cli.text.names import Namer
from hare_cli.text.source import access_to

from . import update as updating
from .commit import commit_text
from .reading import Reader
from .report import Report
from .sweep import sweep
from .update import NAMELESS, Update, blank_record, skipping

_LONG_FILE = 4 << 20


class Changes(NamedTuple):
    """How the files under some paths differ from the index."""

    files: Survey
    changed: list[str]  # in the order in which to read them
    missing: list[FileRecord]
    report: Report  # of the rest


def refresh(store: Store, reader: Reader, scopes: Iterable[str], job: Job, urgent: bool = False) -> Report:
    """An urgent one, for a watch, leaves upkeep for later and doesn't hurry to try failed files again."""
    return take_in(store, reader, find_changes(store, scopes, job, urgent, reader.embedder), job, urgent)


def find_changes(
    store: Store, scopes: Iterable[str], job: Job, urgent: bool, embedder: Embedder | None = None
) -> Changes:
    """Given an embedder whose model can be had, files that were read without the model count as changed."""
    scopes, selection, known = set(scopes), store.selection(), store.files
    files = survey(selection, scopes, store.home, job.check)
    _remember(store, selection, files)
    report, start_in = Report(skipped=files.skipped, unreachable=files.unreachable), Namer(selection.folders).start_in

    changed, unchanged = [], 0
    for path, stamp in files.found.items():
        record = known.at(path)
        if (
            not (record and record.trusted and record.stamp == stamp)
            or known.is_outdated(record)
            or (record.roughly_cut and embedder and embedder.has_model())
            or (record.access == "with secrets") != (path in selection.with_secrets)
            or (record.rules and record.rules != files.around(path).digest)
            or (record.name_start != start_in(path) and not (record.skipped and record.skipped.reason in NAMELESS))
        ):
            changed.append(path)
        elif not record.skipped:
            unchanged += 1
        elif _is_worth_another_try(record.skipped, path in scopes and not urgent, urgent):
            changed.append(path)
        else:
            report.skipped[path] = record.skipped.as_skip()
    report.outcomes["unchanged"] = unchanged
    report.members = {own.path: own.tally.skipped for own in map(known.at, files.found) if own and own.tally.skipped}
    changed.sort(key=lambda path: (files.found[path].size > _LONG_FILE, -files.found[path].mtime))
    changed += [path for path, skip in files.skipped.items() if skip.reason == "in the cloud" and _is_new(path, known)]
    return Changes(files, changed, [record for record in known.under(scopes) if record.path not in files.found], report)


def take_in(
    store: Store, reader: Reader, changes: Changes, job: Job, urgent: bool, commit_seconds: float = 3.0
) -> Report:
    files, changed, missing, report = changes
    found = set(changed) & files.found.keys()
    while changed:
        batches = _batches(store, reader, changed, files, report, job, commit_seconds)
        changed = _commit_all(store, batches, report, job, urgent)

    # Removals come last, so that a renamed file has found its vectors under the old name.
    vanished = filter(None, map(store.files.at, found - files.found.keys()))
    report.outcomes["removed"] += sweep(store, [*missing, *vanished], files, job)
    return report


def _is_new(path: str, known: Catalogue) -> bool:
    return not known.at(path) and not os.path.isdir(path)


def _is_worth_another_try(refusal: Refusal, is_named: bool, urgent: bool) -> bool:
    if is_named and refusal.reason == "too large":
        return True
    if refusal.retry_at is None:
        return False
    return time.time() > refusal.retry_at or not (urgent or refusal.reason == "too large")


def _remember(store: Store, selection: Selection, files: Survey) -> None:
    """Keep what the walk learnt: where rules have moved to, and which disk each folder is on."""
    if (
        files.renames
        or files.saved_anew
        or any(selection.folders[root].mounted != mounted for root, mounted in files.mounted.items())
    ):
        with store.changing_selection() as current:
            for old, new in files.renames:
                current.carry_rules(old, new)
            current.renew_landmarks(files.saved_anew)
            for root in files.mounted.keys() & current.folders.keys():
                current.folders[root] = replace(current.folders[root], mounted=files.mounted[root])


def _batches(
    store: Store, reader: Reader, paths: list[str], files: Survey, report: Report, job: Job, seconds: float
) -> Iterator[list[Update]]:
    """Each has a commit's worth of rows or of time, and at most one update for a file."""
    selection, known = store.selection(), store.files
    namer, total = Namer(selection.folders), sum(files.found[path].size for path in paths if path in files.found)
    batch: list[Update] = []

    def name_alone(path: str, skip: Skip) -> None:
        """For a file that can't be opened. What was read of it before stays."""
        report.skipped[path] = skip
        with suppress(OSError):
            if not (base := known.at(path)) or base.skipped:
                blank = blank_record(path, os.lstat(path), "file", namer.start_in(path), known, base)
                if not base or base.stamp != blank.stamp:
                    batch.append(skipping(base, blank, skip))

    done, rows, started, reported = 0, 0, time.monotonic(), 0.0
    for path in paths:
        job.check()
        if path not in files.found:
            name_alone(path, report.skipped[path])
            continue
        size = files.found[path].size
        try:
            access, surroundings = (
                access_to(path, selection.with_secrets, store.home),
                Surroundings(store.scans.folder, files.around(path)),
            )
            for update in reader.read(path, access, namer.start_in(path), known, surroundings):
                batch.append(update)
                rows += len(update.rows) + 1
                if (now := time.monotonic()) > reported + 0.1:
                    reported = now
                    job.progress(
                        "reading",
                        min(done + (size if update.record.complete else min(update.position, size)), total),
                        total,
                    )
                if rows >= updating.COMMIT_ROWS or now > started + seconds or not update.record.complete:
                    yield batch
                    batch, rows, started = [], 0, time.monotonic()
        except FileNotFoundError:
            del files.found[path]
        except Skip as skip:  # It has become a link or the like since the walk.
            report.skipped[path] = skip
            del files.found[path]
        except OSError as error:
            name_alone(path, Skip.unreadable(error))
        done += size
    if batch:
        yield batch


def _commit_all(store: Store, batches: Iterator[list[Update]], report: Report, job: Job, urgent: bool) -> list[str]:
    """Commit each batch while the next is read. Returns the paths to read again."""
    overtaken: list[str] = []
    failed: set[str] = set()

    def commit_together(updates: list[Update]) -> None:
        with failures_as_skips():
            overtaken.extend(commit_text(store, updates, report, job))

    def commit_one_by_one(updates: list[Update]) -> None:
        for update in updates:
            try:
                commit_together([update])
            except Skip as skip:
                failed.add(update.record.path)
                report.skipped[update.record.path] = skip

    def commit(batch: list[Update]) -> None:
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
