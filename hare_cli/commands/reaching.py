"""The `--save` option, which `query` and `list` share."""

from collections.abc import Iterable
from typing import Annotated

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError
from hare_cli.types import Hit, Item, Location

from .common import options_in

Save = Annotated[
    str | None,
    options_in("Output")(
        "--save", metavar="FOLDER", help="Write each file, attachment, member or message there, and print its path."
    ),
]


def save_all(hsearch: Hsearch, locations: Iterable[Location | Hit | Item], folder: str) -> bool:
    """Save each thing once, and print the paths written. Say whether all were saved; each failure is reported."""
    raise HsearchError("--save is not ready yet")
