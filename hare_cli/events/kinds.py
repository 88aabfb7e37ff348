"""Counts each kind of event, and finds those that are new."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hare_cli.logs.levels import LEVELS
from hare_cli.logs.timestamps import in_iso
from hare_cli.queries.times import Period
from hare_cli.store.logs.choice import RecordChoice
from hare_cli.store.logs.entries import Numbers, Times
from hare_cli.store.logs.gathering import Gathered, Gatherer
from hare_cli.types import EventList, Level

from .showing import event_of, no_events

BARS = 20
# A kind is far more frequent if it comes at so many times its earlier rate, and this many times besides.
_RISE = 4
_BEYOND_CHANCE = 3
_SHORTEST_SECONDS = 1.0  # of a span whose rate is taken
_LONGEST_SILENCE = 366 * 24 * 3600  # seconds


def list_kinds(gatherer: Gatherer, choice: RecordChoice, only_new: bool, limit: int) -> EventList:
    """List the kinds of event among the records that pass: the most severe first, and then the most frequent.

    With `only_new`, keep those that didn't come before the period, or that come far more often in it.
    """
    records = gatherer.gather(choice)
    if not len(records.kind):
        return no_events(records, choice.zone)
    size = len(records.templates)
    counts = np.bincount(records.kind, minlength=size)
    kinds = np.flatnonzero(counts).tolist()
    earlier = None
    if only_new:
        earlier, is_new = _novelty(gatherer, choice, records, counts)
        kinds = [kind for kind in kinds if is_new[kind]]
    kinds.sort(key=lambda kind: (-_severity(records.templates[kind].level), -counts[kind]))

    first = np.full(size, math.inf)
    np.minimum.at(first, records.kind, records.time)
    latest = records.latest_of_each_kind()
    span = _span_of(records)
    bars = _bars(records, span)
    examples = records.read([latest[kind] for kind in kinds[:limit]])
    events = []
    for kind in kinds[:limit]:
        place = latest[kind]
        if place in examples:
            event = event_of(records, place, examples[place], int(counts[kind]), first[kind], records.time[place])
            before = None if earlier is None else int(earlier[kind])
            events.append(replace(event, bars=tuple(bars[kind].tolist()) if event.first else None, earlier=before))
    return EventList(
        events=tuple(events),
        more=max(0, len(kinds) - limit),
        logs=len(records.logs),
        records=int(counts[kinds].sum()),
        start=in_iso(span.start),
        end=in_iso(span.end),
    )


def _severity(level: Level | None) -> int:
    return LEVELS.index(level or "info")


def _span_of(records: Gathered) -> Period:
    """Return the times of the first record and of the last. Logs with no times count only if there are no others."""
    has_times = np.array([log.has_times for log in records.logs])
    times = records.time if has_times.all() else records.time[has_times[records.log]]
    times = times if len(times) else records.time
    return Period(float(times.min()), float(times.max()))


def _bars(records: Gathered, span: Period) -> Numbers:
    """Count each kind's records in each of some equal parts of the span, as [kind, part]."""
    share = (records.time - span.start) / max(span.end - span.start, 1e-3)
    parts = np.clip((share * BARS).astype(np.intp), 0, BARS - 1)
    return np.bincount(records.kind * BARS + parts, minlength=len(records.templates) * BARS).reshape(-1, BARS)


def _novelty(
    gatherer: Gatherer, choice: RecordChoice, records: Gathered, counts: Numbers
) -> tuple[Numbers, NDArray[np.bool_]]:
    """Count each kind's records before the period, and say of each kind whether it is new in the period.

    A rate is taken over the time that the kind's log covers, before the period and in it.
    """
    start, end = choice.period
    earlier = np.bincount(gatherer.gather(choice._replace(period=Period(end=start))).kind, minlength=len(counts))
    spans = [_extent_of(log.times(choice.zone)) for log in records.logs]
    families = [tuple(places) for places in gatherer.families]
    shares = {places: _share_of(spans, places, start, end) for places in set(families)}
    expected = earlier * np.array([shares[places] for places in families])
    return earlier, (earlier == 0) | (counts >= _RISE * expected + _BEYOND_CHANCE)


def _extent_of(times: Times) -> Period:
    """Return the time over which a log was written.

    A machine whose clock isn't set yet writes dates such as 1970. So where a log has a silence of over a year, only the
    stretch with the most records counts.
    """
    whole = Period(float(times.min(initial=math.inf)), float(times.max(initial=-math.inf)))
    if whole.end - whole.start <= _LONGEST_SILENCE:
        return whole
    in_order = np.sort(times)
    stretches = np.split(in_order, np.flatnonzero(np.diff(in_order) > _LONGEST_SILENCE) + 1)
    fullest = max(stretches, key=len)
    return Period(float(fullest[0]), float(fullest[-1]))


def _share_of(spans: Sequence[Period], places: Sequence[int], start: float, end: float) -> float:
    """Return how long some logs run within a period, as a share of how long they ran before it."""
    first = min(spans[place].start for place in places)
    last = max(spans[place].end for place in places)
    return max(min(end, last) - start, _SHORTEST_SECONDS) / max(start - first, _SHORTEST_SECONDS)
