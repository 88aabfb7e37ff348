"""Compaction, old versions, the full-text and vector indexes, the cap on states, and repair."""

import time
from collections.abc import Callable
from typing import TypeVar

from hare_cli.job import Job

from . import memory
from .index import Index
from .table import Damaged, Table, manifests

T = TypeVar("T")

SUSPECT = "suspect"  # a file that a reader leaves when it meets damage, since only a writer can repair
VECTOR_INDEX_ROWS = 20_000  # Below this, comparing the query with every vector is quick enough.
_MOST_VERSIONS = 50  # Searches slow down with each small commit.
_UNINDEXED_ROWS = 500  # and with each row that the full-text index lacks


def while_busy(index: Index, job: Job) -> None:
    """Between commits. It rewrites the full-text index, so it gets a sixth of the time at most."""
    if time.monotonic() > index.next_upkeep and _is_due(index, _MOST_VERSIONS, 1, 10 * _UNINDEXED_ROWS):
        tidy(index, job)


def at_rest(index: Index, job: Job) -> None:
    """When there is nothing else to do. The larger the table, the more commits it takes to be worth it."""
    if _is_due(index, min(1 + index.store.table.count() // 250, _MOST_VERSIONS), 0, _UNINDEXED_ROWS):
        tidy(index, job)


def _is_due(index: Index, versions: int, unindexed_share: float, unindexed_rows: int) -> bool:
    table = index.store.table
    if (found := len(manifests(table.folder))) <= 1:
        return False
    indexed = table.indexed_rows("terms")
    return found > versions or table.count() - indexed > max(unindexed_rows, indexed * unindexed_share)


def tidy(index: Index, job: Job) -> None:
    store = index.store
    with store.writing(job.check):
        started = time.monotonic()
        vectors = store.files.chunks - store.files.waiting_chunks
        if vectors >= VECTOR_INDEX_ROWS and not store.table.indexed_rows("vector"):
            store.table.build_vector_index()
        store.table.compact()
        store.reopen()
        memory.release_freed()
        index.states.prune(store.files.all())
        index.next_upkeep = time.monotonic() + 5 * (time.monotonic() - started)


def purge(index: Index) -> None:
    """Make the disk hold nothing of what was deleted. The caller holds the write lock."""
    table = index.store.table
    table.drop_vector_index()
    table.compact(deleted_share=0)
    table.rebuild_indexes()  # Updating the full-text index would keep the deleted words.
    table.compact()
    index.states.prune(index.store.files.all())


def confirm_sound(index: Index, job: Job) -> None:
    """Raises Damaged unless the table opens afresh, answers, and has the rows that its records claim."""
    with index.store.locked(job.check):
        if (index.folder / SUSPECT).exists():
            raise Damaged("a query failed")
        _probe(index)


def _probe(index: Index) -> None:
    store = index.store
    store.reopen()
    store.sync()
    files = store.files
    records = len(files.by_doc) + len(files.retired)
    chunks = files.chunks + sum(record.chunks for record in files.retired.values())
    if (len(store.table.select("record IS NOT NULL", ["key"])), store.table.count()) != (records, records + chunks):
        raise Damaged("rows are missing")
    store.table.matches(["a"], "", 1)
    store.table.select("key = 0 OR doc = 0", ["key"])


def repair(index: Index, job: Job) -> None:
    """Go back to the newest version that reads whole, or else start the table again."""
    store = index.store
    with store.locked(job.check):
        (index.folder / SUSPECT).unlink(missing_ok=True)
        for lost, manifest in enumerate(manifests(store.folder)):
            try:
                store.close()
                store.table.read_every_row()
                store.table.drop_vector_index()
                store.table.rebuild_indexes()
                _probe(index)
            except Damaged:
                for newer in manifests(store.folder):
                    if newer <= manifest:
                        newer.unlink()
                manifest.with_name("latest_version_hint.json").unlink(missing_ok=True)
            else:
                job.say(f"the index was damaged, and is repaired{'; its last changes will be redone' if lost else ''}")
                return
        Table.create(store.folder, store.width)
        store.close()
        job.say("the index's table was missing or damaged: it is being built again from your files")


def repairing(index: Index, job: Job, work: Callable[[bool], T]) -> T:
    """Run `work`, and again after a repair if it meets damage. Its argument says whether there was one."""
    try:
        return work(False)
    except Damaged:
        repair(index, job)
        return work(True)
