"""Gives candidates in a set order, for a query that has nothing to rank by: only filters, preferences or a regex."""

from collections.abc import Collection, Sequence

from hare_cli.store.items import IndexedItem, date_of
from hare_cli.store.rows import TO_RANK_BY_WORDS, Key
from hare_cli.store.snapshot import Filter, Snapshot

from .candidate import Candidate
from .context import SearchContext
from .filters import filter_conditions_in, filters_of
from .listing import newest_first
from .points import Points
from .retrieve import Retrieved
from .scope import items_passing

_POINTS = 1.2  # as for a very good hit, since there is no topic that it could miss


class Lister:
    """Stands in for the `Retriever`. Its candidates score alike, and keep the order of its list."""

    def __init__(self, context: SearchContext) -> None:
        self._context = context
        self._keys = _passages_with_the_regex(context) if context.question.regex else _first_passages(context)

    def __len__(self) -> int:
        return len(self._keys)

    def retrieve(self, depth: int, without_files: frozenset[int], without_contexts: Collection[int]) -> Retrieved:
        """Give the first `depth` passages of the list that aren't from one of `without_files`."""
        context = self._context
        left = [(position, key) for position, key in enumerate(self._keys) if key.doc not in without_files]
        rows = context.snapshot.rows([key for _, key in left[:depth]], TO_RANK_BY_WORDS)
        candidates = []
        for position, key in left[:depth]:
            record = context.snapshot.files.of(key.doc)
            if record and key in rows and (context.lists_items or context.scope.allows_row(rows[key])):
                points = Points({"listed": _POINTS}, {"listed": 1.0})
                candidates.append(Candidate(record, rows[key], rows[key].passage, points=points, position=position))
        return Retrieved(context.text_filter.sift(candidates, context.snapshot), is_all=len(left) <= depth)


def _passages_with_the_regex(context: SearchContext) -> list[Key]:
    """Return the passages in scope, which all have the regex: the newest file's first, and a log's from its end."""
    order = []
    for doc in context.scope.docs or ():
        record = context.snapshot.files.of(doc)
        if record and doc not in context.hidden_files:
            spans = context.scope.parts.get(doc, [(0, record.passages)])
            keys = [Key(doc, number) for span in spans for number in range(*span)]
            is_newest_last = context.logs.holds(record) or record.format.name == "mailbox"
            order.append((-date_of(record, None), record.path, keys[::-1] if is_newest_last else keys))
    return [key for _, _, keys in sorted(order) for key in keys]


def _first_passages(context: SearchContext) -> list[Key]:
    """Return the first passage of each item that passes the filters: the most preferred first, and then the newest."""
    snapshot = context.snapshot
    preferences = context.preferences
    if preferences:
        items = sorted(newest_first(preferences.best, context.hidden_files), key=preferences.points_of, reverse=True)
    else:
        filters = filters_of(context.request, filter_conditions_in(context.request, snapshot.files), snapshot.files)
        items = newest_first(items_passing(snapshot, filters, is_for_a_list=True).items, context.hidden_files)
    if context.question.left_out:
        items = _without_excluded(items, context.text_filter.filter, snapshot)
    return list(dict.fromkeys(item.first_key for item in items))


def _without_excluded(items: Sequence[IndexedItem], row_filter: Filter, snapshot: Snapshot) -> list[IndexedItem]:
    """Leave out each item that has an excluded word in any of its passages."""
    docs = {item.record.doc for item in items}
    clean = set(snapshot.keys_passing(row_filter._replace(docs=docs, may_have_unwanted=())))
    return [item for item in items if all(Key(item.record.doc, number) in clean for number in item.numbers)]
