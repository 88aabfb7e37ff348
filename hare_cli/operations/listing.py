"""Lists files, messages and attachments by filters alone, or by scattered letters of their names."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from msgspec.structs import replace

from hare_cli.errors import HsearchError
from hare_cli.queries.syntax import blanked, clauses_in
from hare_cli.queries.words import query_words
from hare_cli.search.filters import filter_conditions_in, filters_of, mistaken_filters_in
from hare_cli.search.filters.base import SearchFilter
from hare_cli.search.fuzzy import Names
from hare_cli.search.listing import newest_first, shown_item
from hare_cli.search.scope import items_passing
from hare_cli.store.items import IndexedItem, once_for_each_chat
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.text.language import english_words
from hare_cli.types import Item, Listing, Location, Span
from hare_cli.words.folding import fold

from .calls import ListCall
from .library import Library
from .searching import files_being_forgotten, read_or_suspect, ready_to_search

_FILTERS = "from:, to:, subject:, type:, in:, name:, tag:, has:attachment, after: and before:"
_FOLDERS = 3  # above a name, whose letters count too


def list_items(library: Library, call: ListCall, job: Job) -> Listing:
    """List the items that pass a request's filters: the newest first, or those whose names fit best."""
    store, _, behind = ready_to_search(library, call, job)
    listing = read_or_suspect(store, lambda snapshot: _listing_of(snapshot, call, library))
    return replace(listing, behind=tuple(sorted({*listing.behind, *behind})))


class _Passing:
    """The items that pass some filters, in the forms that lists need."""

    def __init__(self, snapshot: Snapshot, filters: tuple[SearchFilter, ...], hidden_files: frozenset[int]) -> None:
        self._items, self.unknown = items_passing(snapshot, filters, is_for_a_list=True)
        self._hidden_files = hidden_files

    @cached_property
    def without_members(self) -> list[IndexedItem]:
        return newest_first(self._items, self._hidden_files)

    @cached_property
    def with_members(self) -> list[IndexedItem]:
        return newest_first(self._items, self._hidden_files, with_members=True)

    @cached_property
    def names(self) -> Names:
        return Names([_folders_of(item) for item in self.with_members], [item.name for item in self.with_members])


_passing = lru_cache(maxsize=2)(_Passing)  # A search screen asks again at every key.


def _listing_of(snapshot: Snapshot, call: ListCall, library: Library) -> Listing:
    request = call.request
    hidden_files = files_being_forgotten(library, snapshot)
    if call.holding:
        return Listing(items=_items_holding(call.holding, snapshot, hidden_files))
    conditions = filter_conditions_in(request, snapshot.files)
    words = blanked(request.text, conditions).split()
    if words and not call.by_name:
        otherwise = f"{words[0]} is no filter. A list takes {_FILTERS}; a query takes words too"
        raise HsearchError(next(iter(mistaken_filters_in(request.text, conditions)), otherwise))
    passing = _passing(snapshot, filters_of(request, conditions, snapshot.files), hidden_files)
    if words:
        listing = _by_name(" ".join(words), passing, request.limit, snapshot)
    else:
        # Someone who names an archive wants to see into it.
        names_only_files = bool(request.paths) and all(map(snapshot.files.at, request.paths))
        items = passing.with_members if names_only_files else passing.without_members
        listing = _first_of(items, request.limit)
    return replace(listing, unknown=passing.unknown)


def _by_name(letters: str, passing: _Passing, limit: int, snapshot: Snapshot) -> Listing:
    """List the items whose names have these letters, the best first."""
    if clauses_in(letters) or " OR " in letters:  # Phrases, exclusions and alternatives are about text.
        return Listing(items=(), asked="words")
    fits = passing.names.fits(letters)
    items = passing.with_members
    listing = _first_of([items[number] for number in fits.numbers], limit, fits.marks)
    close = [items[number] for number in fits.numbers[: min(fits.close, len(listing.items) + len(listing.behind))]]
    return replace(
        listing,
        asked="words" if all(_is_a_word(word, snapshot) for word in letters.split()) else "letters",
        close=len([item for item in close if item.record.path not in listing.behind]),
    )


def _first_of(
    items: Sequence[IndexedItem], limit: int, marks_of: Callable[[int], tuple[Span, ...]] = lambda rank: ()
) -> Listing:
    """List the first of these items whose files are still there."""
    shown: list[Item] = []
    gone: list[str] = []  # for each item whose file is no longer there, that file
    for rank, item in enumerate(items):
        if len(shown) == limit:
            break
        if os.path.lexists(item.record.path):
            shown.append(shown_item(item, marks_of(rank)))
        else:
            gone.append(item.record.path)
    return Listing(items=tuple(shown), more=len(items) - len(shown) - len(gone), behind=tuple(gone))


def _items_holding(locations: Sequence[Location], snapshot: Snapshot, hidden_files: frozenset[int]) -> tuple[Item, ...]:
    wanted = {(at.path, at.member) for at in locations}
    records = filter(None, map(snapshot.files.at, {at.path for at in locations}))
    items = snapshot.items_of([record for record in records if record.doc not in hidden_files])
    members = {member for _, member in wanted}  # This test is the quicker one, and few of a mailbox's items pass it.
    named_alike = [item for item in once_for_each_chat(items) if item.place.member in members]
    return tuple(shown_item(item) for item in named_alike if (item.record.path, item.member) in wanted)


def _folders_of(item: IndexedItem) -> str:
    """Return the nearest folders above an item, with a slash after each. An archive is one, and mail has none."""
    if item.mail and not item.sent:
        return ""
    path = f"{item.record.name}/{item.member}" if item.member else item.record.name
    return "".join(f"{folder}/" for folder in path.split("/")[-1 - _FOLDERS : -1])


def _is_a_word(typed: str, snapshot: Snapshot) -> bool:
    """Say whether something typed is a word, a code or the start of a word, and no path or shortened name."""
    vocabulary = snapshot.vocabulary
    bare = fold(typed.strip(",;:.?!*()"))
    if any(character in bare for character in "./") and any(map(str.isalpha, bare)):
        return False
    if all(vocabulary.count(word.term) for word in query_words(typed)):
        return True
    return bool(vocabulary.words_starting(bare) or vocabulary.terms_starting(bare, 1)) or bare in english_words()
