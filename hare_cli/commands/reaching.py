"""What `--save` and `--open` do, for `query` and `list` alike."""

import sys
from collections.abc import Iterable
from typing import Annotated

from hare_cli.api import Hsearch
from hare_cli.screen.terminal import nearby, say, write_named
from hare_cli.types import Hit, Item, Location

from .common import options_in

Save = Annotated[
    str | None,
    options_in("Output")(
        "--save", metavar="FOLDER", help="Write each file, attachment, member or message there, and print its path."
    ),
]


def save_all(hsearch: Hsearch, locations: Iterable[Location | Hit | Item], folder: str, null: bool = False) -> bool:
    """Save each thing once, and print the paths written. Say whether all were saved; each failure is reported."""
    outcomes = dict.fromkeys(hsearch.save_all(locations, folder))
    for saved in outcomes:
        if saved.path:
            write_named(nearby(saved.path), None, null)
    sys.stdout.flush()
    failures = [saved.failure for saved in outcomes if saved.failure]
    for failure in failures:
        say(failure)
    return not failures


def open_and_tell(hsearch: Hsearch, hit: Hit | Item) -> None:
    """Open a hit, and tell the user what the program that shows it couldn't be told."""
    from hare_cli.screen.opening import open_hit

    note = open_hit(hsearch, hit)
    if note:
        say(note)
