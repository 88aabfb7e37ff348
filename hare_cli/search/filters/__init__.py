"""The table of filters. A new filter is one class in this folder and one line in `FILTERS`."""

from collections.abc import Sequence

from msgspec.structs import replace

from hare_cli.queries.alternatives import alternatives_of
from hare_cli.queries.syntax import Condition, conditions_in, joined_by_or
from hare_cli.store.catalogue import Catalogue
from hare_cli.types import Request

from .base import AnyOf, Negated, SearchFilter
from .bounds import BoundsFilter, within_bounds
from .dates import DateFilter
from .file_types import TypeFilter
from .globs import GlobFilter
from .mail import AttachmentFilter, RecipientFilter, SenderFilter, SubjectFilter
from .naming import FolderFilter, NameFilter, TagFilter
from .paths import PathFilter

# They narrow a search in this order. The bounds come first, so that no other filter looks at a file outside them.
FILTERS: list[type[SearchFilter]] = [
    BoundsFilter,
    PathFilter,
    GlobFilter,
    TypeFilter,
    DateFilter,
    SenderFilter,
    RecipientFilter,
    SubjectFilter,
    AttachmentFilter,
    FolderFilter,
    NameFilter,
    TagFilter,
]


def filter_conditions_in(request: Request, files: Catalogue) -> list[Condition]:
    """Return those of a query's conditions that some filter accepts. The others stay text to search for."""
    query = request.text
    if ":" in query:
        files = within_bounds(files, request.bounds)
    accepted = [condition for condition in conditions_in(query) if _class_for(condition, files)]
    return joined_by_or(query, accepted)


def alternatives_in(request: Request, files: Catalogue) -> list[Request]:
    """Return a request for each alternative of a query's ORs. Filters that OR joins stay in one."""

    def is_a_filter(term: str) -> bool:
        conditions = filter_conditions_in(replace(request, text=term), files)
        return any(condition.end - condition.start == len(term) for condition in conditions)

    return [replace(request, text=text) for text in alternatives_of(request.text, is_a_filter)]


def mistaken_filters_in(query: str, accepted: Sequence[Condition]) -> list[str]:
    """Return a sentence for each condition that has a filter's name, and a value that the filter doesn't take."""
    ends = {condition.end for condition in accepted}
    return [
        f"{condition.name}:{condition.value} is no filter, since {condition.name}: takes {advice}"
        for condition in conditions_in(query)
        for filter_class in FILTERS
        if condition.end not in ends and (advice := filter_class.advice_on(condition))
    ]


def plain_conditions(conditions: Sequence[Condition]) -> list[Condition]:
    """Return the conditions that simply must hold: those with no minus, and no OR on either side."""
    return [group[0] for group in _groups_of(conditions) if len(group) == 1 and not group[0].is_negated]


def filters_of(request: Request, conditions: Sequence[Condition], files: Catalogue) -> tuple[SearchFilter, ...]:
    """Return the filters that a request's options and its query's conditions ask for."""
    plain = plain_conditions(conditions)
    filters = []
    for filter_class in FILTERS:
        accepted = [condition for condition in plain if filter_class.accepts(condition, files)]
        search_filter = filter_class.asked_for(request, accepted)
        if search_filter is not None:
            filters.append(search_filter)
    no_options = Request(text="", zone=request.zone)
    for group in _groups_of(conditions):
        if group[0] not in plain:
            filters.append(AnyOf(tuple(_filter_of(condition, no_options, files) for condition in group)))
    return tuple(filters)


def _groups_of(conditions: Sequence[Condition]) -> list[list[Condition]]:
    """Gather the conditions that OR joins. Any other is a group by itself."""
    groups: list[list[Condition]] = []
    for condition in conditions:
        if condition.is_alternative:
            groups[-1].append(condition)
        else:
            groups.append([condition])
    return groups


def _class_for(condition: Condition, files: Catalogue) -> type[SearchFilter] | None:
    return next((filter_class for filter_class in FILTERS if filter_class.accepts(condition, files)), None)


def _filter_of(condition: Condition, request: Request, files: Catalogue) -> SearchFilter:
    filter_class = _class_for(condition, files)
    assert filter_class
    search_filter = filter_class.asked_for(request, [condition])
    assert search_filter
    return Negated(search_filter) if condition.is_negated else search_filter
