"""Decides where the terminal's link for a hit or an item leads."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from hare_cli.errors import HsearchError
from hare_cli.types import Location

from .terminal import Span, shows_links

if TYPE_CHECKING:
    from hare_cli.api import Hsearch

Links = Mapping[Location, str | None]  # the path for each location, or None if it has no link


def links_to(hsearch: "Hsearch", locations: Iterable[Location]) -> Links:
    """Prepare the links to some locations. Nothing is asked or copied unless the terminal will show them."""
    if shows_links():
        with suppress(HsearchError):  # The hits are worth showing without their links.
            return hsearch.links(locations)
    return {}


def linked(text: str, style: str, at: Location, links: Links | None = None) -> Span:
    """Make some text a link to the thing that a location is in. A member's link never leads to the file around it."""
    path = (links or {}).get(at, None if at.member else at.path)
    is_a_pdf = path is not None and path.lower().endswith(".pdf")
    return Span(text, style, path, at.page if is_a_pdf else None)
