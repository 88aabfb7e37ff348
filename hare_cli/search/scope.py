"""Which files, and which of their rows, a query may draw on. The filters in `filters/` decide that."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from hare_cli.store.items import IndexedItem
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key, Row
from hare_cli.store.snapshot import MemberFilter, Snapshot
from hare_cli.types import Span

from .filters.base import Choice, FileFilter, SearchFilter
from .filters.bounds import BoundsFilter, within_bounds

RowTest = Callable[[Row], bool]

# The store is slow to parse a long list of files or passages. It is quicker to ask for more rows and sift them.
_MANY_FILES = 300
_MANY_SPANS = 500
_SMALLEST_SHARE = 0.05


@dataclass(frozen=True)
class Scope:
    """What is left of an index once a query's filters have narrowed it."""

    docs: frozenset[int] | None  # None for all
    share: float = 1.0  # of the index's passages
    parts: Mapping[int, Sequence[Span]] = field(default_factory=dict)  # of the files that pass only in part, by doc
    members: MemberFilter = field(default_factory=MemberFilter)
    messages: Mapping[int, Sequence[IndexedItem]] = field(default_factory=dict)  # those of chats that pass, by doc
    row_tests: tuple[RowTest, ...] = ()
    unknown: tuple[str, ...] = ()  # see `Answer`

    @property
    def listed(self) -> frozenset[int] | None:
        """Return the files for the store to filter by, or None if `allows` has to do the work."""
        if self.docs and len(self.docs) > _MANY_FILES and self.share >= _SMALLEST_SHARE:
            return None
        return self.docs

    @property
    def listed_members(self) -> MemberFilter:
        """Return the parts of files for the store to filter by. It lacks any that `allows_row` has to sift."""
        return self.members if self._sifts_parts else self.members._replace(of_passages=self.parts)

    @property
    def _sifts_parts(self) -> bool:
        return self.share >= _SMALLEST_SHARE and sum(map(len, self.parts.values())) > _MANY_SPANS

    def allows(self, doc: int) -> bool:
        return self.docs is None or doc in self.docs

    def allows_key(self, key: Key) -> bool:
        """Say whether a passage is in a file that passes whole, or in a part of one that does."""
        spans = self.parts.get(key.doc)
        if spans is None:
            return self.allows(key.doc)
        begun = bisect_right(spans, key.number, key=lambda span: span[0])
        return begun > 0 and key.number < spans[begun - 1][1] and self.allows(key.doc)

    def messages_in(self, key: Key) -> set[int] | None:
        """Return the offsets of the messages that pass in a chat's passage, or None if no filter has looked at them."""
        messages = self.messages.get(key.doc)
        if messages is None:
            return None
        first = bisect_right(messages, key.number, key=lambda item: item.numbers.stop)
        end = bisect_right(messages, key.number, key=lambda item: item.numbers.start)
        return {item.sent.start for item in messages[first:end] if item.sent}

    def allows_message(self, message: IndexedItem) -> bool:
        passing = self.messages_in(message.first_key)
        return passing is None or (message.sent is not None and message.sent.start in passing)

    def allows_row(self, row: Row) -> bool:
        return self.allows_key(row.key) and all(test(row) for test in self.row_tests)

    def rows_for(self, wanted: int) -> int:
        """Return how many rows to ask for, to be left with about `wanted`."""
        return int(wanted / self.share) if self.listed is None or self._sifts_parts else wanted

    def within(self, passages: Iterable[tuple[int, range]], snapshot: Snapshot) -> "Scope":
        """Narrow the scope to some of its passages, which are given as docs with their numbers."""
        spans: dict[int, list[Span]] = defaultdict(list)
        count = 0
        for doc, numbers in sorted(passages, key=lambda pair: (pair[0], pair[1].start)):
            count += len(numbers)
            if spans[doc] and spans[doc][-1][1] == numbers.start:
                spans[doc][-1] = (spans[doc][-1][0], numbers.stop)
            else:
                spans[doc].append((numbers.start, numbers.stop))
        records = filter(None, map(snapshot.files.of, spans))
        parts = {record.doc: spans[record.doc] for record in records if spans[record.doc] != [(0, record.passages)]}
        return replace(self, docs=frozenset(spans), share=count / max(snapshot.files.passages, 1), parts=parts)

    def within_items(self, items: Iterable[IndexedItem], snapshot: Snapshot) -> "Scope":
        """Narrow the scope to some of its items. An archive's passages count only as those of its members."""
        passages = set()  # Several of a chat's messages share a passage.
        messages = defaultdict(list)
        for item in items:
            if not item.is_an_archive:
                passages.add((item.record.doc, item.numbers))
            if item.sent:
                messages[item.record.doc].append(item)
        return replace(self.within(passages, snapshot), messages=dict(messages))


class Chosen(NamedTuple):
    items: Sequence[IndexedItem]
    unknown: tuple[str, ...]  # see `Answer`


def scope_of(snapshot: Snapshot, filters: tuple[SearchFilter, ...]) -> Scope:
    """Return what is left of an index after these filters."""
    return _narrowed(snapshot, filters) if filters else Scope(None)


@lru_cache(maxsize=4)  # Search as you type repeats its filters.
def _narrowed(snapshot: Snapshot, filters: tuple[SearchFilter, ...]) -> Scope:
    if all(isinstance(search_filter, FileFilter) for search_filter in filters):  # No file need be looked into.
        unknown: list[str] = []
        records = _files_passing(snapshot, filters, unknown)
        share = sum([record.passages for record in records]) / max(snapshot.files.passages, 1)
        return Scope(frozenset(record.doc for record in records), share, unknown=tuple(unknown))
    chosen = items_passing(snapshot, filters)
    return Scope(None, unknown=chosen.unknown).within_items(chosen.items, snapshot)


@lru_cache(maxsize=4)
def items_passing(snapshot: Snapshot, filters: tuple[SearchFilter, ...], is_for_a_list: bool = False) -> Chosen:
    """Return the files, messages, attachments and members that pass all of some filters, in their files' order."""
    unknown: list[str] = []
    items = snapshot.items_of(_files_passing(snapshot, filters, unknown))
    bounds = next((each.globs for each in filters if isinstance(each, BoundsFilter)), ())
    choice = Choice(snapshot, items, within_bounds(snapshot.files, bounds), is_for_a_list, unknown)
    for search_filter in filters:
        if not isinstance(search_filter, FileFilter):
            items = list(filter(search_filter.test(choice), items))
    return Chosen(items, tuple(unknown))


def _files_passing(snapshot: Snapshot, filters: Iterable[SearchFilter], unknown: list[str]) -> list[FileRecord]:
    records = snapshot.files.all()
    for search_filter in filters:
        if isinstance(search_filter, FileFilter):
            records = search_filter.kept(records, unknown)
    return records
