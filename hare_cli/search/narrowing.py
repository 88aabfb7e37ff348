"""Works out from a request's options and its query's conditions which files, passages and records it may draw on."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.queries.syntax import Condition, blanked, has_wanted_text
from hare_cli.queries.times import Period
from hare_cli.store.items import IndexedItem
from hare_cli.store.logs.cache import LogCache
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.types import Request

from .filters import filter_conditions_in, filters_of, mistaken_filters_in, plain_conditions
from .filters.dates import limits_in
from .logs.scope import LogScope
from .scope import Scope, scope_of


class Narrowed(NamedTuple):
    scope: Scope
    logs: LogScope
    conditions: list[Condition]  # those of the query that filters have taken
    field_conditions: list[Condition]  # those on logs' fields
    has_only_fields: bool  # The query asks for records by their fields, and for nothing else.


class Among(NamedTuple):
    """Some items to keep to, which have passed the request's filters already."""

    items: Sequence[IndexedItem]
    period: Period  # that a log's records must be in too


def narrow(snapshot: Snapshot, request: Request, cache: LogCache, job: Job, among: Among | None = None) -> Narrowed:
    """Apply a request's filters. A log goes by the times and the fields of its records, and not by its own date."""
    conditions = filter_conditions_in(request, snapshot.files)
    if not among and not request.typing:
        for sentence in mistaken_filters_in(request.text, conditions):
            job.say(f"{sentence}. It is searched for as text")
    starts, ends = limits_in(request, plain_conditions(conditions))
    if among:
        at_any_time = Scope(None).within_items(among.items, snapshot)
        if among.period != Period() and request.text:  # A mere list of items need read no log.
            starts.append(among.period.start)
            ends.append(among.period.end)
    else:
        at_any_time = _scope_within(Period(), request, conditions, snapshot)
    logs = LogScope(snapshot.files, at_any_time, cache, request, job)
    logs.take_times(starts, ends)
    field_conditions = logs.take_fields(request.text)
    rest = blanked(request.text, [*conditions, *field_conditions])
    has_only_fields = bool(field_conditions) and not has_wanted_text(rest) and not request.regex
    scope = at_any_time if among else _scope_within(logs.period, request, conditions, snapshot)
    return Narrowed(logs.narrowed(scope, not has_only_fields), logs, conditions, field_conditions, has_only_fields)


def _scope_within(period: Period, request: Request, conditions: Sequence[Condition], snapshot: Snapshot) -> Scope:
    """Apply a search's filters, with this period in place of its own limits of time."""
    since, until = (None, None) if period == Period() else period
    limits = [condition for condition in plain_conditions(conditions) if condition.is_named("after", "before")]
    others = [condition for condition in conditions if condition not in limits]
    return scope_of(snapshot, filters_of(replace(request, since=since, until=until), others, snapshot.files))
