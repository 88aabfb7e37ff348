"""Puts the records of several logs in one order of time, and folds each run of one event."""

import numpy as np

from hare_cli.logs.timestamps import in_iso
from hare_cli.store.logs.choice import RecordChoice
from hare_cli.store.logs.gathering import Gatherer
from hare_cli.types import EventList

from .showing import event_of, no_events


def timeline_of(gatherer: Gatherer, choice: RecordChoice, centre: float | None, limit: int) -> EventList:
    """List the records that pass, oldest first. A run of one kind is one entry, with its first record as the example.

    Of more than `limit` entries, keep those around the `centre`, or else the first after the period's start if it has
    one, or else the last.
    """
    records = gatherer.gather(choice)
    if not len(records.kind):
        return no_events(records, choice.zone)
    order = np.argsort(records.time, kind="stable")
    times = records.time[order]
    is_a_start = np.diff(records.kind[order], prepend=-1) != 0
    first_after = int(np.searchsorted(times, centre)) if centre is not None else None
    if first_after is not None and first_after < len(times):
        is_a_start[first_after] = True  # No entry spans the centre.
    starts = np.flatnonzero(is_a_start)
    ends = np.append(starts[1:], len(order))

    first = max(0, len(starts) - limit)
    if first_after is not None:
        first = min(first, max(0, int(np.searchsorted(starts, first_after)) - limit // 2))
    elif np.isfinite(choice.period.start):
        first = 0
    runs = list(zip(starts[first : first + limit].tolist(), ends[first : first + limit].tolist(), strict=True))
    examples = records.read([int(order[start]) for start, _ in runs])
    events = [
        event_of(records, place, examples[place], end - start, times[start], times[end - 1])
        for start, end in runs
        if (place := int(order[start])) in examples
    ]
    return EventList(
        events=tuple(events),
        more=len(starts) - len(runs),
        logs=len(records.logs),
        records=len(order),
        start=in_iso(times[0]),
        end=in_iso(times[-1]),
        around=None if centre is None else in_iso(centre),
    )
