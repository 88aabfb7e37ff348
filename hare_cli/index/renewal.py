"""Takes an index that was built with earlier shipped weights over to the present ones, from its own stored text.

First every vector is dropped, which can be repeated after a crash. Only then does
the manifest name the new weights, so old and new vectors never meet. From there on
the chunks wait to be encoded like any others. Keyword search works throughout.
"""

from dataclasses import replace
from functools import cache
from itertools import islice

from hare_cli.engines.recurrent.config import SHIPPED, Config, identity_of
from hare_cli.job import Job

from . import upkeep
from .index import Index, Manifest
from .reading import COMMIT_ROWS
from .record import Recent, context_after
from .rows import Row, key_of
from .store import Store
from .table import Damaged
from .vectors import Filler

_UNFINISHED = "renewing"  # a file that stays until every vector is back


@cache
def _shipped() -> tuple[str, int | None]:
    return identity_of(SHIPPED), Config.read(SHIPPED).memory


def is_outdated(manifest: Manifest) -> bool:
    """On another base, the chunks or the width could differ too, so that takes a new index."""
    if (manifest.spec.engine, manifest.spec.model) != ("hare-mini", None):
        return False
    old, new = manifest.weights, _shipped()[0]
    return old != new and old.partition("+")[0] == new.partition("+")[0]


def is_unfinished(index: Index) -> bool:
    return is_outdated(index.manifest) or (index.folder / _UNFINISHED).exists()


def begin(index: Index, job: Job) -> None:
    if is_outdated(index.manifest):
        job.say("hsearch has new weights, so this index's text will be encoded again; keyword search works meanwhile")
        upkeep.repairing(index, job, lambda repaired: _drop_vectors(index, job))


def finish(index: Index, job: Job) -> None:
    """Encode all that waits, without reading any file."""
    begin(index, job)
    Filler(index, job, ["/"]).fill()
    (index.folder / _UNFINISHED).unlink(missing_ok=True)
    upkeep.at_rest(index, job)


def _drop_vectors(index: Index, job: Job) -> None:
    store, (weights, memory) = index.store, _shipped()
    with store.writing(job.check):
        if is_outdated(manifest := Manifest.read(index.folder)):  # Another process may have got here first.
            store.remove(list(store.files.retired.values()))
            store.table.drop_vector_index()
            _rewrite(store, memory, job)
            store.table.compact()  # which syncs: no power cut may leave old vectors under the new name
            store.reopen()
            index.states.prune([])
            (index.folder / _UNFINISHED).touch()
            (manifest := replace(manifest, weights=weights)).write(index.folder)
        index.manifest = manifest


def _rewrite(store: Store, memory: int | None, job: Job) -> None:
    """Contexts are made anew too, since they reach as far back as the weights remember."""
    records = store.files.all()
    places = ((record, number) for record in records for number in range(record.chunks))
    renewed = {record.doc: record.with_waiting(((0, record.chunks),), ()) for record in records if record.chunks}
    recent: Recent = ()
    while part := list(islice(places, COMMIT_ROWS)):
        job.check()
        stored, rows = store.rows(key_of(record.doc, number) for record, number in part), []
        for record, number in part:
            if (row := stored.get(key_of(record.doc, number))) is None:
                raise Damaged("rows are missing")
            context, recent = context_after(recent if number else (), row.chunk.text, row.chunk.tokens, memory)
            rows.append(Row(row.key, row.chunk, context))
            if number == record.closed - 1:
                state = None if record.state is None else context
                renewed[record.doc] = renewed[record.doc]._replace(recent=recent, state=state)
        store.commit(rows, [renewed[doc] for doc in {row.doc for row in rows}])
