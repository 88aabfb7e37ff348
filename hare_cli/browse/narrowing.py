"""The three ways to narrow a search: what each offers, and what a choice does."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hare_cli.screen.terminal import count, homely
from hare_cli.types import Facets

from .asking import Asking
from .entries import Entry
from .picker import PickerItem

_AGES = {"1h": "hour", "1d": "day", "1w": "week", "30d": "month", "1y": "year"}


class Narrowing(NamedTuple):
    title: str
    hint: str
    choices: Callable[[Facets, Sequence[Entry]], list[PickerItem]]
    apply: Callable[[Asking, str], Asking]


def _type_choices(facets: Facets, entries: Sequence[Entry]) -> list[PickerItem]:
    items = [PickerItem(name, name, count(files, "file")) for name, files in facets.types.items()]
    return [PickerItem("", "any type"), *items]


def _folder_choices(facets: Facets, entries: Sequence[Entry]) -> list[PickerItem]:
    """List the indexed folders, with those of the listed entries first."""
    listed_folders = [os.path.dirname(entry.location.path) for entry in entries]
    items = [PickerItem("", "any folder")]
    for path in dict.fromkeys([*listed_folders, *facets.folders]):
        if path in facets.folders:
            items.append(PickerItem(path, homely(path), count(facets.folders[path], "file")))
    return items


def _date_choices(facets: Facets, entries: Sequence[Entry]) -> list[PickerItem]:
    items = [PickerItem(age, f"the last {name}", age) for age, name in _AGES.items()]
    return [PickerItem("", "any time"), *items]


def _between(asking: Asking, value: str) -> Asking:
    """Narrow a search to a time that is written as SINCE, or as SINCE..UNTIL."""
    since, _, until = value.partition("..")
    return replace(asking, since=since.strip() or None, until=until.strip() or None)


NARROWINGS = {
    "type": Narrowing(
        "Type",
        "an extension or a group; commas join several",
        _type_choices,
        lambda asking, value: replace(asking, types=(value,) if value else ()),
    ),
    "folder": Narrowing(
        "Folder",
        "part of its path",
        _folder_choices,
        lambda asking, value: replace(asking, paths=(os.path.expanduser(value),) if value else (), within=None),
    ),
    "date": Narrowing("Changed or sent", "or type 3d, 2026-01-31 or 2025-01-01..2025-06-30", _date_choices, _between),
}
