"""Hands each call to its operation. The resident process and --no-daemon both come through here."""

from hare_cli.system.job import Job

from . import browsing, copies, index
from .calls import (
    AroundCall,
    Call,
    CompareCall,
    EventsCall,
    FacetsCall,
    ForgetCall,
    IndexCall,
    LinesCall,
    LinkCall,
    ListCall,
    ModelCall,
    OpenCall,
    PulseCall,
    QueryCall,
    ReadCall,
    SaveCall,
    StatusCall,
    TailCall,
)
from .events import events
from .forget import finish_forgetting, forget
from .judge import compare, entail
from .library import Library
from .lines import matching_lines
from .listing import list_items
from .query import query
from .read import read
from .save import save
from .status import status
from .tail import tail
from .watch import watch


def perform(library: Library, call: Call, job: Job) -> object:
    """Run the operation that a call asks for, and return its result.

    Unless the call only runs a model, old indexes are upgraded and any interrupted `forget` is finished first. An
    `index` call with `watch` never returns: it ends by raising, as when it is cancelled.
    """
    if isinstance(call, ModelCall):  # An alert waits for nothing that an index needs.
        return compare(library, call, job) if isinstance(call, CompareCall) else entail(library, call, job)
    if isinstance(call, IndexCall | TailCall):  # Its user may just have come back online.
        library.runner.forget_failures()
    library.upgrade(job)
    finish_forgetting(library, job, wait=isinstance(call, IndexCall | TailCall))
    copies.tidy(library.home, call)
    match call:
        case IndexCall():
            with index.using_any_cluster(call, job):
                store = index.prepare(library, call, job)
                if call.watch:
                    watch(library, store, call, job)
                return index.index(library, store, call, job).summary()
        case TailCall():
            return tail(library, call, job)
        case QueryCall():
            return query(library, call, job)
        case ListCall():
            return list_items(library, call, job)
        case LinesCall():
            return matching_lines(library, call, job)
        case EventsCall():
            return events(library, call, job)
        case PulseCall():
            return browsing.pulse(library, call, job)
        case AroundCall():
            return browsing.around(library, call, job)
        case FacetsCall():
            return browsing.facets(library, call, job)
        case ReadCall():
            return read(library, call, job)
        case SaveCall():
            return save(library, call, job)
        case OpenCall():
            return copies.openable(library, call, job)
        case LinkCall():
            return copies.links(library, call, job)
        case StatusCall():
            return status(library, call, job)
        case ForgetCall():
            return forget(library, call, job)


def has_chores(library: Library, call: Call) -> bool:
    """Say whether an upgrade has left work that the resident process should go on with after this call."""
    stores = [] if isinstance(call, ModelCall) else library.stores()
    used = next((store for store in stores if call.choice.fits(store.manifest.spec)), None)
    return bool(used and index.is_catching_up(used))


def do_chores(library: Library, call: Call, job: Job) -> None:
    store = library.find(call.choice, job)
    index.catch_up(store, library.embedder(store, call.choice, job), job)
