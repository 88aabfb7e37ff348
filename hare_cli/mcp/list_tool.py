"""The `list` tool, which gives files, messages and attachments by filters alone."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

from mcp.types import CallToolResult

from hare_cli.errors import HsearchError
from hare_cli.screen.as_json import as_json
from hare_cli.types import Item

from .parameters import FILTERS, GlobList, Offset, Paths, Since, Types, Until
from .replies import Fields, entries_that_fit, in_schema, paging, reply
from .results import Listed, ListResult, about
from .served import Served


def list_tool(served: Served) -> Callable[..., CallToolResult]:
    defaults = served.defaults

    def list_items(
        query: Annotated[str, about(f"Filters, which OR can join: {FILTERS} With none, all is listed.")] = "",
        by_name: Annotated[bool, about("Take the query's other words as scattered letters of a name.")] = False,
        limit: Annotated[int, about("The most items on a page.", ge=1, le=200)] = 30,
        offset: Offset = 0,
        paths: Paths = None,
        globs: GlobList = None,
        types: Types = None,
        since: Since = defaults.since,
        until: Until = defaults.until,
    ) -> Annotated[CallToolResult, ListResult]:
        """List the user's files, messages and attachments that pass some filters, newest first.

        An archive stands for its members, unless a filter picks those out. To go by what they say, use `search`.
        """
        listing = served.hsearch.items(
            *served.paths.scopes(paths),
            query=query,
            by_name=by_name,
            limit=offset + limit,
            **defaults.narrowing(globs, types, since, until),
        )
        if listing.unknown:
            raise HsearchError("; ".join(listing.unknown))
        items = listing.items[offset:]
        page = entries_that_fit(map(_as_listed, items))
        more = len(items) - len(page) + listing.more
        behind = list(served.discretion.of_behind(listing.behind))
        return reply({"items": page}, {"behind": behind, **paging(offset, len(page), more, "items")})

    return list_items


def _as_listed(item: Item) -> Fields:
    """Keep the fields of an item that say something: none that is empty, or that only repeats another."""
    fields = {name: value for name, value in as_json(item).items() if value != []}
    with suppress(ValueError, OverflowError, OSError):  # A file can claim any time at all.
        fields["date"] = datetime.fromtimestamp(item.modified, UTC).isoformat(timespec="seconds")
    if item.location.member is None:
        del fields["start_line"]
    if item.location.subject == item.name:
        del fields["subject"]
    return in_schema(fields, Listed)
