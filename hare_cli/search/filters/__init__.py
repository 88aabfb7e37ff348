"""The table of filters. A new filter is one file in this folder and one line in `FILTERS`."""

from collections.abc import Sequence

from hare_cli.queries.syntax import Condition, blanked, conditions_in, has_wanted_text
from hare_cli.store.catalogue import Catalogue
from hare_cli.types import Request

from .base import SearchFilter
from .bounds import BoundsFilter
from .dates import DateFilter
from .file_types import TypeFilter
from .globs import GlobFilter
from .paths import PathFilter

# They narrow a search in this order. The bounds come first, so that no other filter looks at a file outside them.
FILTERS: list[type[SearchFilter]] = [
    BoundsFilter,
    PathFilter,
    GlobFilter,
    TypeFilter,
    DateFilter,
]


def filter_conditions_in(query: str, files: Catalogue) -> list[Condition]:
    """Return those of a query's conditions that some filter accepts. The others stay text to search for.

    If that would leave nothing to search for, they all stay text.
    """
    accepted = [
        condition
        for condition in conditions_in(query)
        if any(filter_class.accepts(condition, files) for filter_class in FILTERS)
    ]
    return accepted if has_wanted_text(blanked(query, accepted)) else []


def filters_of(request: Request, conditions: Sequence[Condition], files: Catalogue) -> tuple[SearchFilter, ...]:
    """Return the filters that a request's options and its query's conditions ask for."""
    filters = []
    for filter_class in FILTERS:
        accepted = [condition for condition in conditions if filter_class.accepts(condition, files)]
        search_filter = filter_class.asked_for(request, accepted)
        if search_filter is not None:
            filters.append(search_filter)
    return tuple(filters)
