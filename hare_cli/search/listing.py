"""Puts items in order for a list, and turns them into the records that a list gives."""

from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from hare_cli.store.items import IndexedItem, once_for_each_chat
from hare_cli.text.passages import Passage, location_of
from hare_cli.types import Item, Span


def newest_first(
    items: Iterable[IndexedItem], hidden_files: Collection[int] = (), with_members: bool = False
) -> list[IndexedItem]:
    """Put items in order. A message comes just before its attachments.

    An archive that is among the items stands for its members, unless they are asked for `with_members`. A chat is
    listed once, as the newest of its messages.
    """
    listed = items if with_members else _without_members_of_archives(items)
    shown = [item for item in once_for_each_chat(listed) if item.record.doc not in hidden_files]
    return sorted(shown, key=lambda item: (-item.date, item.record.path, item.numbers.start))


def shown_item(item: IndexedItem, marks: tuple[Span, ...] = ()) -> Item:
    record = item.record
    location = location_of(record.path, Passage("", item.line, 0, item.place), format=record.format)
    unread = item.place.unread if item.numbers else record.why_no_text
    return Item(
        # It stands for all of the item, and not for the page or the heading with which that starts.
        location=replace(location, page=None, printed_page=None, unit=None, sheet=None, time=None, headings=()),
        name=item.name,
        type=item.type,
        modified=item.date,
        size=None if item.member else record.stamp.size,
        recipients=(item.mail and item.mail.recipients) or None,
        attachments=item.attachments,
        tags=item.tags,
        passage=item.numbers.start if item.numbers else None,
        unread=unread,
        marks=marks,
    )


def _without_members_of_archives(items: Iterable[IndexedItem]) -> Iterator[IndexedItem]:
    """Leave out the members of each archive that is itself among these items, which are in their files' order."""
    archive: IndexedItem | None = None
    for item in items:
        if archive and item.record is archive.record and item.numbers.start in archive.numbers:
            continue
        if item.is_an_archive:
            archive = item
        yield item
