"""Turns a hit, an item or a location into what the calls for saving and opening take. It imports nothing heavy."""

from hare_cli.files.compression import is_compressed
from hare_cli.types import Hit, Item, Location

from .calls import Wanted

Reachable = Hit | Item | Location

_WORDS_CHARACTERS = 60


def wanted_for(thing: Reachable) -> Wanted:
    if isinstance(thing, Location):
        return Wanted(thing)
    if isinstance(thing, Item):
        return Wanted(thing.location)
    best_line = thing.text[thing.text.rfind("\n", 0, thing.focus) + 1 :].partition("\n")[0]
    return Wanted(thing.location, best_line[:_WORDS_CHARACTERS])


def is_plain_text(at: Location) -> bool:
    """Say whether a location's lines are those of its file as it lies on the disk, which then needs no copy."""
    return at.member is None and not at.extracted and not is_compressed(at.path)
