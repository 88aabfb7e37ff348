"""What the screen lists: hits, and items that were found by their filters or their names."""

from hare_cli.types import Hit, Item

Entry = Hit | Item
Thing = tuple[str, str | None]  # a file's path, and the name of any member of it


def thing_of(entry: Entry) -> Thing:
    """Return what is equal for all the entries of one file, message, attachment or member."""
    return entry.location.path, entry.location.member


def is_same(one: Entry, other: Entry) -> bool:
    """Say whether two entries of different answers stand for the same place."""
    is_same_passage = (type(one), thing_of(one), one.passage) == (type(other), thing_of(other), other.passage)
    # A log's passage has many records, and each can be a hit.
    return is_same_passage and one.location.start_line == other.location.start_line


def is_mail(entry: Entry) -> bool:
    """Say whether an entry is a message, or is attached to one."""
    return bool(entry.location.sender or entry.location.subject)


def name_of(entry: Entry) -> str:
    """Return an item's name, or that of the file or the member that a hit is in."""
    if isinstance(entry, Item):
        return entry.name
    return (entry.location.member or entry.location.path).rpartition("/")[2]
