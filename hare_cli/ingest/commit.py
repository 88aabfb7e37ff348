"""Commits text that was read without the lock, if nothing has overtaken it, with the tasks that it leaves."""

from typing import NamedTuple

from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key, Row, name_row, picture_row
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.store.tasks import ENCODE_NAME, ENCODE_PASSAGES, LOOK, Task, spans_of, without
from hare_cli.system.job import Job
from hare_cli.text.names import spoken
from hare_cli.text.secrets.values import MASK
from hare_cli.types import Span

from .report import Report
from .update import Update

BACKLOG_PASSAGES = 16  # More than this waiting in a row is bulk work, and new text doesn't queue behind it.


class _Accepted(NamedTuple):
    """An update that nothing has overtaken."""

    update: Update
    current: FileRecord | None  # the stored record that it goes on from; None if it starts a new reading
    name: Row | None  # the row of the file's name, if that has to be stored


def commit_text(store: Store, updates: list[Update], report: Report, job: Job) -> list[str]:
    """Commit the updates together, and return the paths for which another writer got in first.

    An update is new text of one file, read without the lock. It is stored only if the file's record is still the one
    that it was read against, and the file hasn't been forgotten. Its rows reuse stored vectors where they can, and the
    rest become tasks to encode. Passages past the file's new end are deleted.
    """
    overtaken: list[str] = []
    accepted: list[_Accepted] = []
    with store.writing(job.check) as writer:
        selection = store.selection()
        for update in updates:
            if selection.is_forgotten(update.record.path):
                continue
            stored = writer.files.at(update.record.path)
            if stored is update.base or (stored and update.base and stored.holds_same_text(update.base)):
                accepted.append(_accept(update, stored))
            elif update.record.complete:
                overtaken.append(update.record.path)
        _reuse_vectors(accepted, writer.snapshot)
        pictures = _reused_pictures(accepted, writer.snapshot)

        records: list[FileRecord] = []
        dropped: list[Key] = []
        for update, current, name in accepted:
            record = _with_name_task(_with_passages_task(update, current), current, name)
            record = _with_looking_task(record, current, is_reused=record.doc in pictures)
            if record != current:
                records.append(record)
            if current:
                dropped += [Key(record.doc, n) for n in range(record.passages, current.passages)]
                if _masks_stored_text(update, current, writer.snapshot):
                    writer.ask_for_purge()
        passages = [row for each in accepted for row in each.update.rows]
        names = [each.name for each in accepted if each.name]
        writer.commit([*passages, *names, *pictures.values()], records, dropped)

    for each in accepted:
        each.update.rows = []
        report.add_update(each.update)
    return overtaken


def _accept(update: Update, stored: FileRecord | None) -> _Accepted:
    """Pair an update with the stored record that it goes on from or, if it starts anew, with a row for its name."""
    record = update.record
    if stored and stored.doc == record.doc:  # The same doc means the same reading of the file.
        return _Accepted(update, stored, name=None)
    return _Accepted(update, current=None, name=None if record.name_start is None else name_row(record))


def _reuse_vectors(accepted: list[_Accepted], snapshot: Snapshot) -> None:
    """Give each new row the vectors of any stored row that has the same context.

    A context is a hash of all the text that bears on a row's vectors. Appended and generated passages aren't looked up,
    nor is the name of a file that is new to the index.
    """
    files = snapshot.files
    are_all_new = not files.retired() and not any(each.update.base for each in accepted)
    if are_all_new and files.passages <= files.waiting_passages:  # Then the table has no vectors to lend.
        return
    seeking: list[Row] = []
    for update, _, name in accepted:
        if not update.appended:
            seeking += [row for row in update.rows if not row.passage.is_generated]
        if name and update.base:
            seeking.append(name)
    if seeking:
        known = snapshot.vectors_for(row.context for row in seeking)
        for row in seeking:
            row.vectors = known.get(row.context, {})


def _reused_pictures(accepted: list[_Accepted], snapshot: Snapshot) -> dict[int, Row]:
    """Return, by doc, a row for each new reading of a picture that has been looked at before, under any name."""
    records = [update.record for update, current, _ in accepted if not current and _is_to_be_seen(update.record)]
    fingerprints = {record.identity.picture for record in records}
    known = snapshot.pictures_for(filter(None, fingerprints)) if records else {}
    return {
        record.doc: picture_row(record, known[record.identity.picture])
        for record in records
        if record.identity.picture in known
    }


def _is_to_be_seen(record: FileRecord) -> bool:
    return record.identity.picture is not None and record.shows_something


def _with_looking_task(record: FileRecord, current: FileRecord | None, is_reused: bool) -> FileRecord:
    """Give a picture that is to be seen its task, unless it has its vector. That may have come during the reading."""
    if is_reused or (current and current.progress.is_seen):
        return record.without_task(LOOK).with_progress(is_seen=True)
    return record.with_task(Task(LOOK)) if _is_to_be_seen(record) else record


def _with_name_task(record: FileRecord, current: FileRecord | None, name: Row | None) -> FileRecord:
    """Give the record a task to encode its name if a new `name` lacks a vector, or the stored name still waits."""
    is_new_and_waits = name is not None and not name.vectors and bool(spoken(record.name))
    if is_new_and_waits or (current and current.name_waits):
        return record.with_task(Task(ENCODE_NAME))
    return record.without_task(ENCODE_NAME)


def _with_passages_task(update: Update, current: FileRecord | None) -> FileRecord:
    """Return the update's record, with a task for the passages that lack vectors.

    The task starts from the one in `current`, the stored record, since encoding may have gone on during the reading.
    """
    states: list[tuple[int, int]] = []  # each a passage's number, and the hash of the encoder state saved before it
    if current:
        stored_task = current.task(ENCODE_PASSAGES)
        if stored_task:
            states += stored_task.states
        if current.progress.state is not None:  # The appended passages will start from it.
            states.append((current.progress.closed, current.progress.state))
    record = update.record.without_task(ENCODE_PASSAGES)
    return record.with_passages_to_encode(_spans_to_encode(update, current), *states)


def _spans_to_encode(update: Update, current: FileRecord | None) -> tuple[Span, ...]:
    """List the ranges of passages that lack vectors: those that waited before this update, and its new ones.

    A range of new text is kept apart from a long one that waited, so that it can be encoded first.

    `current` is the file's stored record, if the update goes on from one. Open passages are those at the file's end
    that an append can still change. If one of them lacks vectors, all are encoded again.
    """
    if current and update.outcome == "unchanged":
        return current.passages_to_encode
    waiting = {row.key.number for row in update.rows if row.needs_encoding}
    # The open passages follow one saved state, so they are encoded together or not at all.
    closed = update.record.progress.closed
    if waiting and max(waiting) >= closed:
        waiting.update(row.key.number for row in update.rows if row.key.number >= closed and row.vectors)
    old = without(current.passages_to_encode, update.first, current.passages) if current else ()
    new = spans_of(sorted(waiting))
    if old and new:
        old_start, old_end = old[-1]
        new_start, new_end = new[0]
        would_join_a_backlog = update.appended and old_end - old_start > BACKLOG_PASSAGES
        if old_end == new_start and not would_join_a_backlog:
            return (*old[:-1], (old_start, new_end), *new[1:])
    return (*old, *new)


def _masks_stored_text(update: Update, current: FileRecord, snapshot: Snapshot) -> bool:
    """Say whether an append has shown that the end of the stored text was the start of a secret.

    That is so if the update's rows have a mask, and no longer start with the stored text that they replace.
    """
    if not any(MASK in row.passage.text for row in update.rows):
        return False
    stored = snapshot.rows(Key(current.doc, n) for n in range(update.first, current.passages))
    before = _text_without_spaces([stored[key] for key in sorted(stored)])
    after = _text_without_spaces(update.rows[: len(stored) + 2])
    return not after.startswith(before)


def _text_without_spaces(rows: list[Row]) -> str:
    return "".join(word for row in rows for word in row.passage.text.split())
