"""Commits text that was read without the lock, if nothing has overtaken it, and reuses what vectors it can."""

from msgspec.structs import replace

from hare_cli.store.record import FileRecord, spans_of, without
from hare_cli.store.rows import Key, name_row
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.system.job import Job
from hare_cli.text.names import spoken
from hare_cli.text.secrets.values import MASK
from hare_cli.types import Span

from .report import Report
from .update import Update

BACKLOG_PASSAGES = 16  # More than this waiting in a row is bulk work, and new text doesn't queue behind it.


def commit_text(store: Store, updates: list[Update], report: Report, job: Job) -> list[str]:
    """Returns the paths for which another writer got in first."""
    overtaken, accepted = [], []
    with store.writing(job.check) as writer:
        selection, files = store.selection(), writer.files
        for update in updates:
            current, base = files.at(update.record.path), update.base
            if selection.is_forgotten(update.record.path):
                continue
            if current is base or (current and base and current.holds_same_text(base)):
                accepted.append((update, current if current and current.doc == update.record.doc else None))
            elif update.record.complete:
                overtaken.append(update.record.path)

        new = (update.record for update, current in accepted if not current)
        names = {record.doc: name_row(record) for record in new if record.name_start is not None}
        seeking = [row for update, _ in accepted if not update.appended for row in update.rows]
        seeking = [row for row in seeking if not row.passage.is_generated]
        seeking += [names[update.record.doc] for update, _ in accepted if update.base and update.record.doc in names]
        if seeking and (files.passages > files.waiting_passages or files.retired()):
            known = writer.snapshot.vectors_for(row.context for row in seeking)
            for row in seeking:
                row.vector, row.lean = known.get(row.context, (None, None))

        records, dropped = [], []
        for update, current in accepted:
            pauses = list(current.pauses) if current else []
            if current and current.state is not None:  # The appended passages will start from it.
                pauses.append((current.closed, current.state))
            record = update.record.with_waiting(_waiting(update, current), pauses)
            name = names.get(record.doc)
            name_waits = (
                name.vector is None and bool(spoken(record.name)) if name else bool(current and current.name_waits)
            )
            if (record := replace(record, name_waits=name_waits)) != current:
                records.append(record)
            dropped += [Key(record.doc, n) for n in range(record.passages, current.passages if current else 0)]
            if current and _masks_stored_text(update, current, writer.snapshot):
                writer.ask_for_purge()
        writer.commit([*(row for update, _ in accepted for row in update.rows), *names.values()], records, dropped)

    for update, _ in accepted:
        update.rows = []
        report.members[update.record.path] = update.record.tally.skipped
        if update.record.skipped:
            report.skipped[update.record.path] = update.record.skipped.as_skip()
        elif update.record.complete:
            report.outcomes[update.outcome] += 1
            report.read[update.record.path] = update
    return overtaken


def _masks_stored_text(update: Update, current: FileRecord, snapshot: Snapshot) -> bool:
    """Whether an append has shown that the end of the stored text was the start of a secret."""
    if not any(MASK in row.passage.text for row in update.rows):
        return False
    stored = snapshot.rows(Key(current.doc, n) for n in range(update.first, current.passages))
    before = "".join("".join(stored[key].passage.text.split()) for key in sorted(stored))
    return not "".join("".join(row.passage.text.split()) for row in update.rows[: len(stored) + 2]).startswith(before)


def _waiting(update: Update, current: FileRecord | None) -> tuple[Span, ...]:
    if current and update.outcome == "unchanged":
        return current.waiting
    # The open passages follow one saved state, so they are encoded together or not at all.
    open_rows = [row for row in update.rows if row.key.number >= update.record.closed and not row.passage.is_generated]
    if any(row.vector is None for row in open_rows):
        for row in open_rows:
            row.vector = None
    old = list(without(current.waiting, update.first, current.passages)) if current else []
    new = spans_of(row.key.number for row in update.rows if row.vector is None and not row.passage.is_generated)
    if old and new and old[-1][1] == new[0][0] and (not update.appended or old[-1][1] - old[-1][0] <= BACKLOG_PASSAGES):
        new[0] = (old.pop()[0], new[0][1])
    return (*old, *new)
