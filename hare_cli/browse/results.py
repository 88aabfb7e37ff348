"""Runs the screen's search, and joins its hits with the items whose names fit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from hare_cli.api import Hsearch, Narrowing
from hare_cli.types import Answer, Hit, Item, Listing

from .asking import Asking
from .entries import Entry, Thing, is_mail, name_of, thing_of

_LEADING_NAMES = 5  # the most that come before good hits
_SECOND = timedelta(seconds=1)

_Entry = TypeVar("_Entry", Hit, Item)


@dataclass(frozen=True)
class Results:
    """What the screen lists for one search, with the answers that it came from."""

    entries: tuple[Entry, ...] = ()
    can_grow: bool = False  # A higher limit may give more entries.
    answer: Answer | None = None
    listing: Listing | None = None
    items: Mapping[Thing, Item] = field(default_factory=dict)  # the messages and attachments that hits are in

    def item_of(self, entry: Entry) -> Entry:
        """Return the message or the attachment that a hit is in. Any other entry stands for itself."""
        return self.items.get(thing_of(entry), entry) if isinstance(entry, Hit) else entry


class _Group(NamedTuple):
    entries: Sequence[Entry]
    is_cut_short: bool = False  # by the limit


def results_for(asking: Asking, hsearch: Hsearch) -> Results:
    """List the items that pass the filters or, if there is more to the query, search for both text and names.

    Changed files aren't indexed first, so that typing never waits. The screen's polling of the index sees to those.
    """
    listing = None
    if not (asking.like or asking.regex):
        listing = hsearch.items(
            *_paths(asking), query=_query(asking), by_name=True, limit=asking.limit, fresh=False, **_narrowing(asking)
        )
        if listing.asked == "filters" or asking.mode == "names":
            return Results(_only_within(asking, listing.items), bool(listing.more), listing=listing)

    answer = _search(asking, hsearch)
    hits = _only_within(asking, answer.hits)
    is_full = len(answer.hits) == asking.limit
    good = _Group([hit for hit in hits if not hit.weak], is_full and not answer.hits[-1].weak)
    weak = _Group([hit for hit in hits if hit.weak], is_full)
    if asking.within:
        listing = None
        groups = [good if good.entries else weak]
    else:
        groups = _joined(good, weak, listing) if listing else [good, weak]

    entries: list[Entry] = []
    can_grow = False
    for group in groups:
        entries += group.entries
        if group.is_cut_short:  # What follows must wait, or the rest of this group would later appear above the cursor.
            can_grow = True
            break
    items = {thing_of(item): item for item in hsearch.items_of(filter(is_mail, answer.hits))}
    return Results(tuple(entries), can_grow, answer, listing, items)


def _joined(good: _Group, weak: _Group, listing: Listing) -> list[_Group]:
    """Put hits and names in order.

    For real words, the names that fit closely follow the good hits, and no others are shown. For mere letters, the
    closest names come first, and even a loose one comes before the weak hits.
    """
    leading: Sequence[Item] = ()
    following = listing.items[: listing.close]
    is_cut_short = bool(listing.more) and listing.close == len(listing.items)
    if listing.asked == "letters":
        leading = following[:_LEADING_NAMES]
        following = listing.items[len(leading) :]
        is_cut_short = bool(listing.more)

    good = _without_bare_names(good, leading)
    with_a_hit = set(map(thing_of, good.entries))
    following = tuple(item for item in following if thing_of(item) not in with_a_hit)
    weak = _without_bare_names(weak, [*leading, *following])
    return [_Group(leading), good, _Group(following, is_cut_short), weak]


def _without_bare_names(hits: _Group, named: Sequence[Item]) -> _Group:
    """Drop the hits that have no text, and so would only repeat one of these items."""
    things = set(map(thing_of, named))
    return hits._replace(entries=[hit for hit in hits.entries if not (hit.unread and thing_of(hit) in things)])


def _search(asking: Asking, hsearch: Hsearch) -> Answer:
    return hsearch.search(
        asking.like or _query(asking),
        *_paths(asking),
        regex=asking.regex,
        ignore_case=asking.ignore_case,
        limit=asking.limit,
        per_file=asking.limit if asking.within else asking.per_file,
        mode="hybrid" if asking.mode == "names" else asking.mode,
        rerank=None if asking.is_refined else False,
        typing=True,
        fresh=False,
        **_narrowing(asking),
    )


# A search can't be told of one member. So a message's date or a member's name narrows it, and `_only_within` drops the
# few others that pass.


def _paths(asking: Asking) -> tuple[str, ...]:
    return (asking.within.location.path,) if asking.within else asking.paths


def _query(asking: Asking) -> str:
    within = asking.within
    if not within or not within.location.member or is_mail(within) or not asking.text.strip():
        return asking.text
    pattern = re.sub(r"\W", "?", name_of(within))
    return f"name:{pattern} {asking.text}"


def _narrowing(asking: Asking) -> Narrowing:
    options = Narrowing(globs=asking.globs, types=asking.types, since=asking.since, until=asking.until)
    within = asking.within
    if within and within.location.member and within.location.date and is_mail(within):
        sent = datetime.fromisoformat(within.location.date)
        options["since"] = sent - _SECOND
        options["until"] = sent + _SECOND
    return options


def _only_within(asking: Asking, entries: Sequence[_Entry]) -> tuple[_Entry, ...]:
    """Keep the entries that lie in the member that is being searched, if one is. A message holds its attachments."""
    member = asking.within.location.member if asking.within else None
    return tuple(entry for entry in entries if not member or f"{entry.location.member}/".startswith(f"{member}/"))
