"""Turns one stream's verdicts into matches, each once, with the lines around them."""

import time
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hare_cli.text.chunks import Chunk, location_of
from hare_cli.text.formats.results import Place
from hare_cli.types import Location, Match, Neighbour

from .judge import Verdict, parts_of
from .units import Record, Unit

_AFTER_SECONDS = 0.3  # how long a match waits for the lines after it


class Reporter:
    def __init__(self, context: int) -> None:
        self._context = context
        self._lines: dict[int, str] = {}  # those that may yet be shown
        self._last_line = 0
        self._waiting: deque[tuple[float, Match | Neighbour]] = deque()
        self._shown = self._wanted = 0  # the last line that was given, and the last that follows a match closely
        self._last: Match | None = None
        self.places: list[tuple[int, Place]] = []  # of a document's parts, each with its first line

    @property
    def wants_neighbours(self) -> bool:
        return self._shown < self._wanted

    def see(self, first: int, lines: Sequence[str]) -> None:
        if self._context:
            self._lines.update(enumerate(lines, first))
            self._last_line = first + len(lines) - 1

    def add(self, path: str, unit: Unit, verdict: Verdict | None) -> None:
        earlier, unit.earlier = unit.earlier, None
        if earlier and earlier.printed_for and not (verdict and verdict.query != earlier.printed_for):
            unit.printed_for = earlier.printed_for
            if isinstance(unit, Record) and self._last and (rest := _rest_of(self._last, unit, earlier)).text.strip():
                self._report(rest)
        elif verdict:
            unit.printed_for = verdict.query
            part = bisect_right(self.places, unit.line, key=lambda own: own[0])
            self._report(_match(path, unit, verdict, self.places[part - 1][1] if part else None))
        else:
            self._give_neighbours(path, unit.end_line)

    def ready(self, needed_from: int | None, last_call: bool) -> Iterator[Match | Neighbour]:
        """`needed_from` is the first line that is yet to be judged, if any is."""
        context, now = self._context, time.monotonic()
        while self._waiting:
            since, event = self._waiting[0]
            if context and isinstance(event, Match):
                at = event.location
                if at.end_line + context > self._last_line and now < since + _AFTER_SECONDS and not last_call:
                    needed_from = at.start_line
                    break
                before, after = (
                    self._between(at.start_line - context, at.start_line),
                    self._between(at.end_line + 1, at.end_line + 1 + context),
                )
                event = replace(event, before=before, after=after)
            self._waiting.popleft()
            yield event
        if len(self._lines) > 2 * context + 100:
            first = min(needed_from or self._last_line, self._last_line) - context
            self._lines = {number: line for number, line in self._lines.items() if number >= first}

    def _report(self, match: Match) -> None:
        self._give_neighbours(match.location.path, match.location.start_line - 1)
        self._waiting.append((time.monotonic(), match))
        self._last, self._shown = match, match.location.end_line
        self._wanted = self._shown + self._context

    def _give_neighbours(self, path: str, last: int) -> None:
        for number in range(self._shown + 1, min(last, self._wanted) + 1):
            self._waiting.append((0, Neighbour(path, number, self._lines.get(number, ""))))
            self._shown = number

    def _between(self, start: int, end: int) -> tuple[str, ...]:
        return tuple(self._lines[number] for number in range(start, end) if number in self._lines)


def _match(path: str, unit: Unit, verdict: Verdict, place: Place | None) -> Match:
    at = Location(path=path, start_line=unit.line, end_line=unit.end_line, line=unit.line)
    at = location_of(path, Chunk(unit.text, unit.line, 0, place)) if place else at
    match = Match(location=at, text=unit.text, score=verdict.score, query=verdict.query, marks=verdict.marks)
    if isinstance(unit, Record):
        fields, _ = parts_of(unit)
        return replace(
            match, timestamp=fields.time, level=fields.level, message=fields.message, template=verdict.template
        )
    at = replace(at, time=unit.seconds)
    return replace(match, location=at, timestamp=unit.time, speaker=unit.speaker, message=unit.words)


def _rest_of(match: Match, record: Record, earlier: Unit) -> Match:
    """What the record has gained: further lines, or the end of its first. A mask can have changed where that starts."""
    start = len(earlier.text) if record.text.startswith(earlier.text) else 0
    start += record.text.startswith("\n", start)
    first = record.line + record.text.count("\n", 0, start)
    at = replace(match.location, start_line=first, line=first, end_line=record.end_line)
    return replace(match, location=at, text=record.text[start:], marks=(), is_rest=True)
