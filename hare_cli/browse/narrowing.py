"""The three ways to narrow a search: what each offers, and what a choice does."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hare_cli.screen.terminal import count, homely
from hare_cli.types import Facets, Hit

from .asking import Asking
from .picker import Choice

_AGES = {"1h": "hour", "1d": "day", "1w": "week", "30d": "month", "1y": "year"}


class Narrowing(NamedTuple):
    title: str
    hint: str
    choices: Callable[[Facets, Sequence[Hit]], list[Choice]]
    apply: Callable[[Asking, str], Asking]


def _types(facets: Facets, hits: Sequence[Hit]) -> list[Choice]:
    return [Choice("", "any type"), *(Choice(name, name, count(n, "file")) for name, n in facets.types.items())]


def _folders(facets: Facets, hits: Sequence[Hit]) -> list[Choice]:
    """Those of the hits come first."""
    paths = dict.fromkeys([*(os.path.dirname(hit.location.path) for hit in hits), *facets.folders])
    own = [Choice(path, homely(path), count(facets.folders[path], "file")) for path in paths if path in facets.folders]
    return [Choice("", "any folder"), *own]


def _dates(facets: Facets, hits: Sequence[Hit]) -> list[Choice]:
    return [Choice("", "any time"), *(Choice(age, f"the last {name}", age) for age, name in _AGES.items())]


def _between(asking: Asking, value: str) -> Asking:
    since, _, until = (part.strip() or None for part in value.partition(".."))
    return replace(asking, since=since, until=until)


NARROWINGS = {
    "type": Narrowing(
        "Type",
        "an extension or a group; commas join several",
        _types,
        lambda asking, value: replace(asking, types=(value,) if value else ()),
    ),
    "folder": Narrowing(
        "Folder",
        "part of its path",
        _folders,
        lambda asking, value: replace(asking, paths=(os.path.expanduser(value),) if value else ()),
    ),
    "date": Narrowing("Changed or sent", "or type 3d, 2026-01-31 or 2025-01-01..2025-06-30", _dates, _between),
}
