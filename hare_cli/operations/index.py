"""Runs `hsearch index`: the text first, so that keyword search works, and then the vectors."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from msgspec.structs import replace

from hare_cli.engines.embedder import Embedder
from hare_cli.ingest.indexer import Hooks, Indexer
from hare_cli.ingest.report import Report
from hare_cli.ingest.sweep import sweep_without_reading
from hare_cli.ingest.tasks.handler import BULK, Priority, slow_priorities
from hare_cli.store import upkeep
from hare_cli.store.migrations import CATCHING_UP
from hare_cli.store.store import Store
from hare_cli.system.job import Job, PathsNamed

from . import naming
from .calls import IndexCall
from .choosing import chosen_for, suggest
from .library import Library
from .transcripts import prune_transcripts


@contextmanager
def using_any_cluster(call: IndexCall, job: Job) -> Iterator[None]:
    """Have the cluster that the call names, if any, do the job's heavy steps for as long as the block runs."""
    if call.ray is None:
        yield
        return
    from hare_cli.ingest.cluster.driver import connected

    with connected(call.ray, job) as cluster:
        job.cluster = cluster
        yield


def prepare(library: Library, call: IndexCall, job: Job) -> Store:
    """Find or create the index for an `index` call, store the call's paths and rules in it, and return it.

    A call that is `resumed` after its process died has stored them already. PathsNamed tells the caller that this point
    was reached.
    """
    general = naming.general_rules(call.settings_file, call.git_environment)
    general = replace(general, hidden=general.hidden if call.hidden is None else call.hidden)
    choice = chosen_for(library, call.choice, call.paths, job, general, call.exclude)
    store = library.find_or_create(choice, job, inherit_paths=not call.paths)
    if not call.resumed:
        naming.set_rules(library, store, call)
        naming.name_paths(store, call.paths, call.include_secrets, job, always=call.watch)
        naming.set_hidden(store, call)
        naming.set_sight(store, call)
    job.emit(PathsNamed())
    return store


def index(library: Library, store: Store, call: IndexCall, job: Job) -> Report:
    """Bring the call's paths up to date, or all of the index if it names none.

    Then finish any upgrade of its format, clear deleted text from the other engines' indexes, and suggest the
    multilingual engine if that would suit. Return the report of the update.
    """
    scopes = list(call.paths)
    if not scopes and store.selection().paths():
        scopes = ["/"]  # This also removes any text that lies under none of the named paths.
    embedder = library.embedder(store, call.choice, job)
    report = update(library, store, embedder, scopes, job)
    catch_up(store, embedder, job)
    tidy_others(library, store, scopes, job)
    suggest(library, store, call.choice, job)
    return report


def update(
    library: Library,
    store: Store,
    embedder: Embedder,
    scopes: Collection[str],
    job: Job,
    also: Collection[Priority] = (),
) -> Report:
    """Index the files under `scopes`: read their text, encode it, and do the slow tasks. Return the report.

    Those are the ones that are turned on, and `also` these.

    If the index proves to be damaged, it is repaired, and all of its paths are read.
    """

    def work(repaired: bool) -> Report:
        """Run the update once. `repaired` says that a first try met damage, and the index has been repaired."""
        upkeep.confirm_sound(store, job)
        wanted = set(scopes)
        if repaired:  # The repair may have lost any file.
            wanted.update(store.selection().paths())
        wanted |= naming.follow_relinked(store, job)
        priorities = list(dict.fromkeys([BULK, *slow_priorities(library.settings), *also]))
        with ExitStack() as following:  # Queries leave these paths to us, but only until the text is in.
            following.enter_context(library.following(store, wanted))
            return Indexer(store, embedder, job).update(wanted, priorities, hooks=Hooks(on_text=following.close))

    return upkeep.repairing(store, job, work)


def tidy_others(library: Library, store: Store, scopes: Collection[str], job: Job) -> None:
    """Take the text that was deleted, or is now left out, out of the other engines' indexes and the transcripts."""

    def tidy(other: Store, repaired: bool) -> None:
        sweep_without_reading(other, scopes, job)
        upkeep.purge(other, job)

    for other in library.stores():
        if other.folder != store.folder:
            upkeep.repairing(other, job, partial(tidy, other))
    prune_transcripts(library)


def is_catching_up(store: Store) -> bool:
    return (store.folder / CATCHING_UP).exists()


def catch_up(store: Store, embedder: Embedder, job: Job) -> None:
    """Finish a migration: read again the files that it couldn't vouch for, and encode all that waits.

    A migration is an upgrade of the index's format, and leaves a marker file. Without one, do nothing. The marker is
    removed at the end, unless passages still wait for a model that can't be loaded.
    """
    if not is_catching_up(store):
        return
    outdated = [record.path for record in store.files.all() if record.is_outdated]
    indexer = Indexer(store, embedder, job)
    indexer.update(outdated, (BULK,), also_finish=["/"])
    waits_for_the_model = bool(indexer.queue(["/"], BULK).waiting()) and not embedder.has_model()
    if not waits_for_the_model:
        (store.folder / CATCHING_UP).unlink(missing_ok=True)
