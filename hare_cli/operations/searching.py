"""What a query, a list and a search for lines all do before and after their own work."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from hare_cli.engines.embedder import Embedder
from hare_cli.errors import HsearchError
from hare_cli.store import upkeep
from hare_cli.store.snapshot import Snapshot
from hare_cli.store.store import Store
from hare_cli.store.table import Damaged
from hare_cli.system.job import Job

from .calls import SearchingCall
from .forget import being_forgotten
from .fresh import catch_up_briefly
from .library import Library

T = TypeVar("T")


class Ready(NamedTuple):
    store: Store
    embedder: Embedder
    behind: list[str]  # the paths whose changes there was no time to take in


def ready_to_search(library: Library, call: SearchingCall, job: Job) -> Ready:
    """Find the index, check that it covers the call's paths, and take in changed files if the call asks for that."""
    store = library.find(call.choice, job)
    for path in call.request.paths:
        if not store.selection().covers(path):
            raise HsearchError(f"{path} is not indexed: run `hsearch index` on it first")
    embedder = library.embedder(store, call.choice, job)
    return Ready(store, embedder, catch_up_briefly(library, store, embedder, call, job) if call.fresh else [])


def files_being_forgotten(library: Library, snapshot: Snapshot) -> frozenset[int]:
    return frozenset(record.doc for record in snapshot.files.under(being_forgotten(library.home)))


def read_or_suspect(store: Store, work: Callable[[Snapshot], T]) -> T:
    """Run `work` on the newest snapshot. A damaged index is marked for the next `index` to repair."""
    try:
        return store.read(work)
    except Damaged:
        upkeep.suspect(store)
        raise
