"""What the words for a kind, a person, a folder and a time all turn into."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from hare_cli.queries.times import Period
from hare_cli.store.items import IndexedItem

Fit = Callable[[IndexedItem], float]  # from 0, for an item that isn't what the words say, to 1
NEAR_MISS = 0.5  # the most that an item fits which isn't quite what the words say

# What follows one of these words is what a thing is about, so a kind or a name there doesn't describe the thing.
_BEFORE_A_TOPIC = re.compile(
    r"\b(?:about|regarding|concerning|re|mentioning|saying|explaining|how|why|whether|(?:that|which) \w+s)\b",
    re.IGNORECASE,
)


class Certainty(IntEnum):
    """How surely some words describe the thing that is wanted, and aren't just words that it has."""

    POSSIBLE = 0  # "March" alone counts only beside other preferences, and where no topic follows it.
    LIKELY = 1  # "notes" counts if there is some other preference.
    SURE = 2  # "Anna sent" always counts.


class Preference(NamedTuple):
    """Some words of a query, and how well each item fits them."""

    start: int
    end: int
    as_filters: str  # what the words mean, for the user to read
    weight: float  # the points for a full fit, on a scale where a good hit scores about 1
    fit: Fit
    certainty: Certainty
    period: Period = Period()  # of a time, in which a log's records must be
    is_an_order: bool = False  # Every item meets it, and some better than others, as with "the latest".
    is_a_topic_too: bool = False  # The words may well be all that is asked for, as "pdf" or "March 2025" can be.


def topic_start(text: str) -> int:
    """Return the offset from which a query says what the thing is about, or its length if no word shows that."""
    found = _BEFORE_A_TOPIC.search(text)
    return found.start() if found else len(text)


def as_filter(name: str, value: str) -> str:
    return f'{name}:"{value}"' if " " in value else f"{name}:{value}"
