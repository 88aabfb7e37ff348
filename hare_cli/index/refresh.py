"""Brings the index's text in step with the files under some paths. Vectors follow, in `vectors.py`."""

import os
import time
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from hare_cli.files.selection import upwards
from hare_cli.files.skip import Skip
from hare_cli.files.source import Stamp
from hare_cli.files.walk import Survey, survey
from hare_cli.job import Job, Message

from . import upkeep
from .index import Index
from .reading import COMMIT_ROWS, Update, Witness, read_file
from .record import Record, Span, spans_of, without
from .rows import key_of

_COMMIT_SECONDS = 2.0
_LONG_FILE = 4 << 20
BACKLOG_CHUNKS = 16  # More than this waiting in a row is bulk work, and new text doesn't queue behind it.


@dataclass
class Report:
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, Skip] = field(default_factory=dict)
    unreachable: dict[str, str] = field(default_factory=dict)
    read: dict[str, Update] = field(default_factory=dict)  # each file's last update, without its rows
    tokens: int = 0
    chunks: int = 0  # encoded

    def add(self, later: "Report") -> None:
        """Make this the report of both runs. Each file counts once, by what first happened to it."""
        self.read = later.read | {path: update for path, update in self.read.items() if update.outcome != "unchanged"}
        self.outcomes = Counter(update.outcome for update in self.read.values())
        self.skipped, self.unreachable = later.skipped, later.unreachable
        self.tokens += later.tokens
        self.chunks += later.chunks

    def summary(self) -> Message:
        kinds = ("added", "updated", "resumed", "removed", "unchanged")
        return {
            **{f"files_{kind}": self.outcomes[kind] for kind in kinds},
            "files_skipped": len(self.skipped),
            "skipped": dict(Counter(skip.reason for skip in self.skipped.values()).most_common()),
            "unreachable": self.unreachable,
            "tokens_encoded": self.tokens,
            "chunks_encoded": self.chunks,
        }


def is_current(record: Record | None, status: os.stat_result) -> bool:
    return record is not None and record.trusted and record.stamp == Stamp.of(status)


def refresh(
    index: Index, scopes: Iterable[str], job: Job, urgent: bool = False, witnesses: dict[str, Witness] | None = None
) -> Report:
    index.store.sync()
    scopes, selection = list(scopes), index.selection()
    before = index.store.files.under(scopes)
    files = survey(selection, scopes, str(index.home.path), job.check)
    report = Report(skipped=files.skipped, unreachable=files.unreachable)

    changed = []
    for path, status in files.found.items():
        record = index.store.files.by_path.get(path)
        if not record or not is_current(record, status):
            changed.append(path)
        elif not record.skipped:
            report.outcomes["unchanged"] += 1
        elif path in selection.files and record.skipped[0] in ("secret", "too large"):
            changed.append(path)
        else:
            report.skipped[path] = Skip(*record.skipped)
    changed.sort(key=lambda path: (files.found[path].st_size > _LONG_FILE, -files.found[path].st_mtime_ns))
    _read_all(index, changed, files, report, job, urgent, witnesses)

    # Removals come last, so that a renamed file has found its vectors under the old name.
    _sweep(index, [record for record in before if record.path not in files.found], files, report, job)
    if any(selection.folders[root].identity != identity for root, identity in files.identities.items()):
        with index.changing_selection() as current:
            for root in files.identities.keys() & current.folders.keys():
                current.folders[root].identity = files.identities[root]
    return report


def _read_all(
    index: Index,
    paths: list[str],
    files: Survey,
    report: Report,
    job: Job,
    urgent: bool,
    witnesses: dict[str, Witness] | None,
) -> None:
    pending, named = deque(paths), index.selection().files
    total, done = sum(files.found[path].st_size for path in paths), 0
    batch: list[Update] = []
    rows, deadline, next_progress = 0, time.monotonic() + _COMMIT_SECONDS, 0.0

    def flush() -> bool:
        nonlocal rows, deadline
        overtaken = _commit(index, batch, report, job)
        pending.extend(overtaken)
        went_in = (
            batch[-1].record.path not in overtaken and index.store.files.by_doc.get(batch[-1].record.doc) is not None
        )
        batch.clear()
        if not urgent:
            upkeep.while_busy(index, job)
        rows, deadline = 0, time.monotonic() + _COMMIT_SECONDS
        return went_in

    while pending or batch:
        if not pending or rows >= COMMIT_ROWS or (batch and time.monotonic() > deadline):
            flush()
            continue
        job.check()
        if not urgent:
            index.models.give_way()
        path = pending.popleft()
        updates = read_file(index, path, job, path in named, witnesses)
        while True:
            try:
                update = next(updates)
            except (OSError, Skip) as error:
                if not isinstance(error, FileNotFoundError):
                    report.skipped[path] = error if isinstance(error, Skip) else Skip.unreadable(error)
                break
            batch.append(update)
            rows += len(update.rows) + 1
            if time.monotonic() > next_progress:
                next_progress = time.monotonic() + 0.1
                job.emit("progress", phase="reading", done=min(done + update.record.size, total), total=total)
            if update.record.complete or not flush():
                break
        done += files.found[path].st_size


def _commit(index: Index, updates: list[Update], report: Report, job: Job) -> list[str]:
    """Returns the paths for which another writer got in first."""
    store, overtaken, accepted = index.store, [], []
    with store.writing(job.check):
        selection = index.selection()
        for update in updates:
            current, base = store.files.by_path.get(update.record.path), update.base
            if selection.is_forgotten(update.record.path):
                continue
            if current is base or (current and base and current.holds_same_text(base)):
                accepted.append((update, current if current and current.doc == update.record.doc else None))
            else:
                overtaken.append(update.record.path)

        seeking = [row for update, _ in accepted if not update.appended for row in update.rows]
        if seeking and (store.files.chunks > store.files.waiting_chunks or store.files.retired):
            known = store.vectors_for(row.context for row in seeking)
            for row in seeking:
                row.vector = known.get(row.context)

        records, dropped = [], []
        for update, current in accepted:
            pauses = list(current.pauses) if current else []
            if current and current.state is not None:  # The appended chunks will start from it.
                pauses.append((current.closed, current.state))
            record = update.record.with_waiting(_waiting(update, current), pauses)
            if record != current:
                records.append(record)
            dropped += [key_of(record.doc, n) for n in range(record.chunks, current.chunks if current else 0)]
        store.commit([row for update, _ in accepted for row in update.rows], records, dropped)

    for update, _ in accepted:
        update.rows = []
        if update.record.skipped:
            report.skipped[update.record.path] = Skip(*update.record.skipped)
        elif update.record.complete:
            report.outcomes[update.outcome] += 1
            report.read[update.record.path] = update
    return overtaken


def _waiting(update: Update, current: Record | None) -> tuple[Span, ...]:
    if current and update.outcome == "unchanged":
        return current.waiting
    # The open chunks follow one saved state, so they are encoded together or not at all.
    open_rows = [row for row in update.rows if row.number >= update.record.closed]
    if any(row.vector is None for row in open_rows):
        for row in open_rows:
            row.vector = None
    old = list(without(current.waiting, current.closed, current.chunks)) if current else []
    new = spans_of(row.number for row in update.rows if row.vector is None)
    if old and new and old[-1][1] == new[0][0] and (not update.appended or old[-1][1] - old[-1][0] <= BACKLOG_CHUNKS):
        new[0] = (old.pop()[0], new[0][1])
    return (*old, *new)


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
