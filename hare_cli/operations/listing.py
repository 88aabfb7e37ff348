"""Lists files, messages and attachments by filters alone."""

import os

from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.queries.syntax import blanked
from hare_cli.search.filters import filter_conditions_in, filters_of
from hare_cli.search.fuzzy import Fit, named_by
from hare_cli.search.listing import newest_first, shown_item
from hare_cli.search.scope import items_passing
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.types import Item, Listing

from .calls import ListCall
from .library import Library
from .searching import files_being_forgotten, read_or_suspect, ready_to_search

_FILTERS = "from:, to:, subject:, type:, in:, name:, tag:, has:attachment, after: and before:"


def list_items(library: Library, call: ListCall, job: Job) -> Listing:
    """List the items that pass a request's filters: the newest first, or those whose names fit best."""
    store, _, behind = ready_to_search(library, call, job)
    listing = read_or_suspect(store, lambda snapshot: _listing_of(snapshot, call, library))
    return replace(listing, behind=tuple(sorted({*listing.behind, *behind})))


def _listing_of(snapshot: Snapshot, call: ListCall, library: Library) -> Listing:
    request = call.request
    conditions = filter_conditions_in(request.text, snapshot.files)
    words = blanked(request.text, conditions).split()
    if words and not call.by_name:
        raise HsearchError(f"{words[0]} is no filter. A list takes {_FILTERS}; a query takes words too")
    chosen = items_passing(snapshot, filters_of(request, conditions, snapshot.files), is_for_a_list=True)
    items = newest_first(chosen.items, files_being_forgotten(library, snapshot), with_members=bool(words))
    fits = named_by(" ".join(words), items) if words else [Fit(0.0, item, ()) for item in items]

    shown: list[Item] = []
    gone: list[str] = []  # for each item whose file is no longer there, that file
    for fit in fits:
        if len(shown) == request.limit:
            break
        if os.path.lexists(fit.item.record.path):
            shown.append(shown_item(fit.item, fit.marks))
        else:
            gone.append(fit.item.record.path)
    more = len(fits) - len(shown) - len(gone)
    return Listing(items=tuple(shown), more=more, behind=tuple(gone), unknown=chosen.unknown)
