"""The `events` tool, which sums up the indexed logs."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

from mcp.types import CallToolResult

from hare_cli.api import Records
from hare_cli.errors import HsearchError
from hare_cli.screen.as_json import as_json
from hare_cli.types import EventList

from .parameters import LOG_FIELDS, WHEN, WHERE, Offset
from .replies import entries_that_fit, in_schema, paging, reply
from .results import EventsResult, Happening, about
from .served import Served

_NO_LOG = "{} has no indexed log"


def events_tool(served: Served) -> Callable[..., CallToolResult]:
    defaults = served.defaults

    def events(
        paths: Annotated[list[str] | None, about(f"Indexed logs or folders: {WHERE}. By default, all logs.")] = None,
        query: Annotated[str | None, about(f"Words that a record must have. {LOG_FIELDS}")] = None,
        since: Annotated[str | None, about(f"Only records from then on: {WHEN}.")] = defaults.since,
        until: Annotated[str | None, about(f"Only records before then: {WHEN}.")] = defaults.until,
        new: Annotated[bool, about("Only kinds that first came after `since`, or come far more often since.")] = False,
        timeline: Annotated[bool, about("Give the records in one order of time, with repeats folded.")] = False,
        around: Annotated[str | None, about("A time on which to centre the timeline.")] = None,
        limit: Annotated[int, about("The most events on a page.", ge=1, le=500)] = 50,
        offset: Offset = 0,
    ) -> Annotated[CallToolResult, EventsResult]:
        """List the kinds of event in the user's logs, the most severe first; or what is new; or their timeline.

        A timeline's pages go outwards from `around`, or else on from `since`, or else back from the logs' end.
        """
        is_a_timeline = timeline or bool(around)
        if new and is_a_timeline:
            raise HsearchError("new lists kinds of event, so it can't go with timeline or around")
        named = served.paths.scopes(paths, _NO_LOG)
        options = Records(
            query=query, since=since, until=until, limit=offset + limit, only_indexed=True, bounds=defaults.globs
        )
        if is_a_timeline:
            listed = served.hsearch.timeline(*named, around=around, **options)
        else:
            listed = served.hsearch.events(*named, new=new, **options)
        if named and not listed.logs:
            raise HsearchError(_NO_LOG.format(named[0]))

        numbers = _in_order_of_paging(listed, from_the_end=is_a_timeline and not since)[offset:]
        page = entries_that_fit(in_schema(as_json(listed.events[number]), Happening) for number in numbers)
        by_number = dict(zip(numbers, page, strict=False))
        notes = in_schema(as_json(listed), EventsResult)
        del notes["events"]
        notes |= paging(offset, len(page), len(numbers) - len(page) + listed.more, "events")
        return reply({"events": [by_number[number] for number in sorted(by_number)]}, notes)

    return events


def _in_order_of_paging(listed: EventList, from_the_end: bool) -> list[int]:
    """Return the events' numbers in the order in which a rising limit takes them in."""
    numbers = list(range(len(listed.events)))
    if listed.around:
        centre = datetime.fromisoformat(listed.around)
        earlier = len(
            [event for event in listed.events if event.first and datetime.fromisoformat(event.first) < centre]
        )
        return sorted(numbers, key=lambda number: (abs(number - earlier), number))
    return numbers[::-1] if from_the_end else numbers
