"""Gathers the chosen records of several logs into arrays, with each record's time and its kind of event."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import tzinfo
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hare_cli.files.rotation import first_name_of
from hare_cli.files.skip import Skip
from hare_cli.logs.grouping import Record
from hare_cli.logs.templates import Template, kinds_of

from .choice import RecordChoice
from .entries import Numbers, Times
from .index import LogIndex

_kinds_of = lru_cache(maxsize=256)(kinds_of)


class Gathered(NamedTuple):
    """Some records of several logs. Each array has an element for each record, log by log and in their files' order."""

    logs: Sequence[LogIndex]
    templates: Sequence[Template]  # of each kind
    log: Numbers  # its place in `logs`
    number: Numbers  # within its log
    time: Times
    kind: Numbers

    def latest_of_each_kind(self) -> list[int]:
        """Return for each kind the place of its latest record in the arrays, or -1 if it has none."""
        last = np.full(len(self.templates), -np.inf)
        np.maximum.at(last, self.kind, self.time)
        at_its_last = np.flatnonzero(self.time == last[self.kind])
        places = np.full(len(self.templates), -1)
        np.maximum.at(places, self.kind[at_its_last], at_its_last)
        latest: list[int] = places.tolist()
        return latest

    def read(self, places: Sequence[int]) -> dict[int, Record]:
        """Read the records at these places in the arrays. One whose file has changed meanwhile is left out."""
        by_log: dict[int, dict[int, int]] = defaultdict(dict)
        for place in places:
            by_log[int(self.log[place])][int(self.number[place])] = place
        records: dict[int, Record] = {}
        for log, place_of in by_log.items():
            with suppress(OSError, Skip):
                records |= {place_of[number]: record for number, record in self.logs[log].records(place_of)}
        return records


class Gatherer:
    """Knows the kinds of event in some logs. A log and its rotated files share theirs."""

    def __init__(
        self,
        logs: Sequence[LogIndex],
        check: Callable[[], None],
        asked_terms: frozenset[str] = frozenset(),
        family_of: Callable[[str], str] = first_name_of,
    ) -> None:
        """Find the kinds. Records that differ in one of the `asked_terms` are never of one kind."""
        self._asked_terms = asked_terms
        self._logs = logs
        self._check = check
        self._templates: list[Template] = []
        self._kinds: dict[int, Numbers] = {}  # for each log, the kind of each of its wordings
        self.families: list[list[int]] = []  # for each kind, the places of the logs that it can be in
        families: dict[str, list[int]] = defaultdict(list)
        for place, log in enumerate(logs):
            families[family_of(log.path)].append(place)
        for places in families.values():
            self._add_family(places)

    def _add_family(self, places: list[int]) -> None:
        wordings = [self._logs[place].head.wordings for place in places]
        templates = tuple(wording.template for of_a_log in wordings for wording in of_a_log)
        merged = _kinds_of(templates, self._asked_terms)
        numbers = {template: number for number, template in enumerate(dict.fromkeys(merged), len(self._templates))}
        self._templates += numbers
        self.families += [places] * len(numbers)
        kinds = np.array([numbers[template] for template in merged], np.intp)
        ends = np.cumsum([len(of_a_log) for of_a_log in wordings])
        self._kinds.update(zip(places, np.split(kinds, ends[:-1]), strict=True))

    def gather(self, choice: RecordChoice) -> Gathered:
        """Return the records that pass. There must be at least one log."""
        return self.gather_these([choice.numbers_in(log, self._check) for log in self._logs], choice.zone)

    def gather_these(self, chosen: Sequence[Numbers], zone: tzinfo) -> Gathered:
        """Return the records that have these numbers in each log."""
        pairs = list(zip(self._logs, chosen, strict=True))
        kinds = [self._kinds[place][log.entries["wording"][numbers]] for place, (log, numbers) in enumerate(pairs)]
        return Gathered(
            logs=self._logs,
            templates=self._templates,
            log=np.repeat(np.arange(len(chosen)), [len(numbers) for numbers in chosen]),
            number=np.concatenate(chosen),
            time=np.concatenate([log.times(zone)[numbers] for log, numbers in pairs]),
            kind=np.concatenate(kinds),
        )
