"""Decides which of a query's words are preferences, and gives each item its points for fitting them.

A query that says who sent a thing, its kind, its folder or its time is searched twice: as it was typed, and by its
other words among the items that fit the most. If it has no other words, those items are listed, with 1.2 points each.
In both searches an item gets the points of `remembered`, which are set and not fitted:

The points for fitting each are:

- A person or a folder: 0.35; "I sent" alone earns 0.25.
- A time: 0.3; It is 0.2 for one that a text could have itself, such as "March 2025". A near miss earns up to half, and
  an earlier March a little more.
- A kind: 0.25; A message that carries one earns half. If the message has the query's words, its attachment takes its
  score, and comes first.
- All of several: 0.2

The hits of the two searches, like those of an `OR`, are merged by score. Close reading raises a search's scores, so
`scale` first puts each search's best back at its first score.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from hare_cli.logs.formats import Formats
from hare_cli.queries.fields import field_conditions_in
from hare_cli.queries.syntax import blanked, clauses_in
from hare_cli.queries.times import Period
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.items import IndexedItem
from hare_cli.store.logs.indexed import logs_in
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.types import Request, Understood
from hare_cli.words.stop_words import STOP_WORDS

from ..candidate import Document
from ..filters import filter_conditions_in, filters_of
from ..filters.base import SearchFilter
from ..filters.bounds import within_bounds
from ..filters.file_types import types_in
from ..scope import items_passing
from .folders import folders_in
from .kinds import kinds_in
from .names import KnownPeople, may_name_someone, names_in
from .preference import NEAR_MISS, Certainty, Preference
from .times import times_named_in

_FOR_FITTING_ALL = 0.2  # points, if there are several preferences
_LONGEST_QUERY = 30  # words. A longer one is a pasted text, and describes nothing.
_NEARLY_ALL = 0.98  # A preference that this share of the items fit tells nothing.
# These say nothing of a topic at either end of one.
_FILLERS = STOP_WORDS | set(
    """all any anything back everything file files find get got last looking made need one open please re received
    regarding saved sent show some something stuff thing things those wrote written""".split()  # noqa: SIM905
)
_QUESTION_WORDS = ("how", "who", "why")  # These say what sort of answer is wanted, so they stay.
_WORD = re.compile(r"\S+")
_PUNCTUATION = ",;:.?!"


@dataclass(frozen=True)
class Preferences:
    """What a query's plain words say of the thing that is wanted."""

    topic: str  # the query without those words
    understood: tuple[Understood, ...]
    best: Sequence[IndexedItem]  # the items that fit the most preferences
    period: Period  # that a log's records must be in
    points: dict[Document, float]
    fitting: frozenset[Document]  # the items that fit every preference, and not by a near miss
    in_chats: dict[Key, float]  # for each passage that has some of the best, the points of its best message

    @property
    def are_all_met(self) -> bool:
        return all(words.is_met for words in self.understood)

    def points_of(self, item: IndexedItem) -> float:
        if item.sent:
            return self.in_chats.get(item.first_key, 0.0)
        return self.points.get((item.record.doc, item.member), 0.0)


def preferences_in(request: Request, snapshot: Snapshot, formats: Formats) -> Preferences | None:
    """Read the preferences in a query. Return None if it has none, or none that tells one item from another."""
    query = request.text
    if request.like or len(query.split()) > _LONGEST_QUERY:
        return None
    conditions = filter_conditions_in(request, snapshot.files)
    plain = blanked(query, [*conditions, *field_conditions_in(query)])
    plain = blanked(plain, clauses_in(plain))
    filters = filters_of(request, conditions, snapshot.files)
    logs = {record.doc for record in logs_in(snapshot.files, formats)}

    found = [
        *kinds_in(plain, types_in(within_bounds(snapshot.files, request.bounds))),
        *folders_in(plain),
        *times_named_in(plain, logs),
    ]
    if _has_mail(snapshot.files) and (found or may_name_someone(plain)):
        found += names_in(plain, _people_in(snapshot, filters))
    chosen = _believed(_without_overlaps(found), plain)
    if not chosen:
        return None

    items = [item for item in items_passing(snapshot, filters).items if not item.is_an_archive]
    fits = {preference: list(map(preference.fit, items)) for preference in chosen}
    # Words that nothing fits were probably meant for the topic, unless they are sure.
    met = [preference for preference in chosen if any(fits[preference]) or preference.certainty == Certainty.SURE]
    chosen = _believed(met, plain)
    has_a_topic = bool(_topic_words(plain, chosen))
    most = _NEARLY_ALL * len(items) if has_a_topic else math.inf
    if not any(0 < sum(fits[preference]) < most for preference in chosen):
        return None
    return _weighed(chosen, list(zip(*(fits[preference] for preference in chosen), strict=True)), items, query, plain)


def _weighed(
    chosen: Sequence[Preference],
    fits: Sequence[tuple[float, ...]],
    items: Sequence[IndexedItem],
    query: str,
    plain: str,
) -> Preferences:
    """Add up each item's points. `fits` has, for each of the `items`, its fit with each of the `chosen`."""
    points_by_fit = {}
    reach_by_fit = {}  # the weights of the preferences that it fits at all
    for fit in set(fits):
        pairs = list(zip(chosen, fit, strict=True))
        points_by_fit[fit] = sum(preference.weight * value for preference, value in pairs)
        if len(chosen) > 1:
            points_by_fit[fit] += _FOR_FITTING_ALL * math.prod(fit)
        reach_by_fit[fit] = sum(preference.weight for preference, value in pairs if value)
    most = max(reach_by_fit.values())
    fitted = list(zip(items, fits, strict=True))
    full_fits = {
        fit
        for fit in reach_by_fit
        if all(value > NEAR_MISS or each.is_an_order for each, value in zip(chosen, fit, strict=True))
    }
    fitting = frozenset((item.record.doc, item.member) for item, fit in fitted if fit in full_fits)
    # A chat counts as one file, so its near misses mustn't stand in for those of its messages that fit.
    best = [
        (item, fit)
        for item, fit in fitted
        if reach_by_fit[fit] == most
        and not (item.sent and fit not in full_fits and (item.record.doc, item.member) in fitting)
    ]
    closest = max((fit for fit in reach_by_fit if reach_by_fit[fit] == most), key=points_by_fit.__getitem__)
    return Preferences(
        topic=_topic_of(query, plain, chosen),
        understood=tuple(
            Understood(query[preference.start : preference.end].strip(), preference.as_filters, is_met=value > 0)
            for preference, value in zip(chosen, closest, strict=True)
        ),
        best=[item for item, _ in best],
        period=next((preference.period for preference in chosen if preference.period != Period()), Period()),
        fitting=fitting,
        points={(item.record.doc, item.member): points_by_fit[fit] for item, fit in fitted if any(fit)},
        in_chats={
            Key(item.record.doc, number): points_by_fit[fit]
            for item, fit in sorted(best, key=lambda pair: points_by_fit[pair[1]])
            if item.sent
            for number in item.numbers
        },
    )


@lru_cache(maxsize=1)
def _has_mail(files: Catalogue) -> bool:
    return any(record.tally.dates or record.format.is_a_chat for record in files.all())


@lru_cache(maxsize=2)
def _people_in(snapshot: Snapshot, filters: tuple[SearchFilter, ...]) -> KnownPeople:
    return KnownPeople(items_passing(snapshot, filters).items)


def _without_overlaps(found: Sequence[Preference]) -> list[Preference]:
    """Keep the longer of two that overlap, in their order. The same words, as in "from May", may mean either."""
    kept: list[Preference] = []
    for preference in sorted(found, key=lambda each: (each.start - each.end, -each.certainty)):
        other = next((other for other in kept if other.start < preference.end and preference.start < other.end), None)
        if other is None:
            kept.append(preference)
        elif (other.start, other.end, other.certainty) == (preference.start, preference.end, preference.certainty):
            kept[kept.index(other)] = _either(other, preference)
    return sorted(kept, key=lambda each: each.start)


def _either(one: Preference, other: Preference) -> Preference:
    return one._replace(
        as_filters=f"{one.as_filters}, or {other.as_filters}",
        weight=max(one.weight, other.weight),
        fit=lambda item: max(one.fit(item), other.fit(item)),
    )


def _believed(found: Sequence[Preference], plain: str) -> list[Preference]:
    """Keep the preferences that are sure, and those that others make likely. See `Certainty`."""
    if len(found) > 1 and not _topic_words(plain, found):  # The query is nothing else, as in "anna pdf march".
        return list(found)
    believed = [preference for preference in found if preference.certainty >= Certainty.LIKELY]
    if len(believed) == 1 and believed[0].certainty < Certainty.SURE:
        believed = []
    if believed:
        last_words = [
            each for each in found if each not in believed and not plain[each.end :].strip(f" {_PUNCTUATION}")
        ]
        believed += [each for each in last_words if each.period != Period()]
    if len(believed) == 1 and believed[0].is_a_topic_too and not _topic_words(plain, believed):
        return []
    return believed


def _topic_words(plain: str, taken: Sequence[Preference]) -> list[re.Match[str]]:
    """Return the words that are left between some preferences, without the fillers at the ends of each run."""
    words = []
    starts = [0, *(preference.end for preference in taken)]
    ends = [*(preference.start for preference in taken), len(plain)]
    for start, end in zip(starts, ends, strict=True):
        run = list(_WORD.finditer(plain, start, end))
        telling = [n for n, word in enumerate(run) if _is_telling(word[0])]
        if telling:
            is_a_question = run[0][0].lower() in _QUESTION_WORDS
            words += run[0 if is_a_question else telling[0] : telling[-1] + 1]
    return words


def _is_telling(word: str) -> bool:
    bare = word.lower().strip(_PUNCTUATION)
    return bool(bare) and bare not in _FILLERS


def _topic_of(query: str, plain: str, taken: Sequence[Preference]) -> str:
    """Return the query without its preferences and their fillers. Its filters, phrases and exclusions stay."""
    topic = {word.start() for word in _topic_words(plain, taken)}
    characters = list(query)
    for word in _WORD.finditer(plain):
        if word.start() not in topic:
            characters[word.start() : word.end()] = " " * len(word[0])
    return " ".join("".join(characters).split())
