"""When to compact and to purge, and how to repair."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from hare_cli.errors import HsearchError
from hare_cli.system.disk import loads
from hare_cli.system.job import Job

from .record import FileRecord
from .rows import among
from .store import Store
from .table import Damaged, Table, manifests, roll_back
from .writer import UNPURGED

T = TypeVar("T")

_SUSPECT = "suspect"  # a file that a reader leaves when it meets damage, since only a writer can repair
# Searches slow down with each small commit, and with each row that the full-text index lacks.
_MOST_VERSIONS = 50
_UNINDEXED_ROWS = 500


def while_busy(store: Store, job: Job) -> None:
    """Tidy between commits, if much has piled up. That is slow, so it gets a sixth of the time at most."""
    if time.monotonic() <= store.next_upkeep:
        return
    if _is_due(store, _MOST_VERSIONS, unindexed_share=1, unindexed_rows=10 * _UNINDEXED_ROWS):
        tidy(store, job)


def at_rest(store: Store, job: Job) -> None:
    """Tidy when there is nothing else to do. The larger the table, the more commits it takes to be worth it."""
    versions = min(1 + store.table.count() // 250, _MOST_VERSIONS)
    if _is_due(store, versions, unindexed_share=0, unindexed_rows=_UNINDEXED_ROWS):
        tidy(store, job)
    elif store.states.is_worth_pruning:
        with store.writing(job.check) as writer:
            store.states.prune([*writer.files.all(), *writer.files.retired()])


def _is_due(store: Store, versions: int, unindexed_share: float, unindexed_rows: int) -> bool:
    """Say whether the table needs compacting: it has more than `versions` versions, or too many unindexed rows.

    Rows that the full-text index lacks are too many if they exceed both `unindexed_rows` and `unindexed_share` of the
    indexed ones. A table with a single version has had no commit since it was compacted.
    """
    table = store.table
    found = len(manifests(table.folder))
    if found <= 1:
        return False
    indexed = table.indexed_rows("terms")
    return found > versions or table.count() - indexed > max(unindexed_rows, indexed * unindexed_share)


def tidy(store: Store, job: Job) -> None:
    """Compact the table and update its indexes. A busy index then goes five times as long without that."""
    with store.writing(job.check) as writer:
        started = time.monotonic()
        writer.tidy()
        store.next_upkeep = time.monotonic() + 5 * (time.monotonic() - started)


def purge(store: Store, job: Job) -> None:
    """Take deleted text off the disk, if there may be any."""
    if (store.folder / UNPURGED).exists():
        with store.writing(job.check) as writer:
            writer.purge()


def suspect(store: Store) -> None:
    with suppress(OSError):
        (store.folder / _SUSPECT).touch()


def confirm_sound(store: Store, job: Job) -> None:
    """Raise `Damaged` unless the table opens afresh, answers, and has the rows that its records claim."""
    with store.locked(job.check):
        if (store.folder / _SUSPECT).exists():  # A reader left this file when it met damage.
            raise Damaged("a query failed")
        probe(store)


def probe(store: Store) -> None:
    """Open the table afresh, count its rows and try each index. The caller holds the write lock.

    Raise Damaged if any of that fails, or if the counts differ from what the file records claim.
    """
    if store.table.was_replaced():
        store.close()
    store.table.reopen()
    snapshot = store.snapshot()
    version = store.table.at(snapshot.number)
    records = [*snapshot.files.all(), *snapshot.files.retired()]
    stored_records = len(version.select("record IS NOT NULL", ["key"]))
    if stored_records != len(records) or store.table.count() != sum(record.rows for record in records):
        raise Damaged("rows are missing")
    version.matches(["a"], "", 1)
    version.select("key = 0 OR doc = 0", ["key"])


def repair(store: Store, job: Job) -> None:
    """Mend what is damaged, and keep all that isn't. The caller holds the write lock.

    The table goes back to its latest version that reads whole, or starts empty if none does. Its keyword indexes are
    rebuilt, its vector indexes dropped, and files with missing rows removed, to be read again. The user is told.
    """
    folder = store.folder / "table"
    committed = store.committed()
    (store.folder / UNPURGED).touch()  # An earlier version can hold text that was deleted since.
    for name in (_SUSPECT, "committed"):
        (store.folder / name).unlink(missing_ok=True)
    store.close()
    dropped = roll_back(folder, store.manifest.width)
    if not manifests(folder):
        Table.create(folder, store.manifest.width)
        job.say("the index's table was missing or damaged: it is being built again from your files")
        return
    has_lost_commits = dropped > 0 or store.table.latest() < committed
    store.table.drop_vector_index()
    store.table.rebuild_indexes()
    has_lost_files = _remove_broken_files(store.table)
    store.close()
    outcome = "the index was damaged, and is repaired"
    job.say(f"{outcome}; its last changes will be redone" if has_lost_commits or has_lost_files else outcome)


def _remove_broken_files(table: Table) -> bool:
    """Remove the rows of each file whose record is garbled or miscounts them. Say whether there were any.

    Raise HsearchError if there are several records and none can be read, since that is more likely our bug than damage.
    """
    version = table.at(table.latest())
    stored = version.stored_records()
    expected: dict[int, int] = {}  # how many rows each doc, or reading of a file, should have
    for text in stored:
        with suppress(ValueError, TypeError):
            record = loads(text, FileRecord)
            expected[record.doc] = record.rows
    if len(stored) > 1 and not expected:
        raise HsearchError(f"no file's record in {table.folder} can be read. That is a bug, so nothing was removed")
    broken = [doc for doc, count in version.rows_by_doc().items() if count != expected.get(doc)]
    if broken:
        table.delete(among("doc", broken))
    return bool(broken)


def repairing(store: Store, job: Job, work: Callable[[bool], T]) -> T:
    """Run `work`, and again after a repair if it meets damage. Its argument says whether there was one."""
    try:
        return work(False)
    except Damaged:
        with store.locked(job.check):
            repair(store, job)
        selection = store.selection()
        with store.writing(job.check) as writer:
            # Going back to an earlier version may have brought back files that the user had erased.
            writer.remove(record for record in writer.files.all() if selection.is_forgotten(record.path))
    try:
        return work(True)
    except Damaged as error:
        raise HsearchError(f"the index fails even after a repair, which may be a bug: {error.cause}") from error
