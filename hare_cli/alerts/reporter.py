"""Turns one stream's verdicts into matches, once for each query, with the lines around them."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hare_cli.text.formats.results import Place
from hare_cli.text.passages import Passage, location_of
from hare_cli.types import Location, Match, Neighbour
from hare_cli.words.analysis import spans_of

from .judge import Verdict
from .recent import RecentLines
from .subjects import parts_of
from .tokens import squeezed
from .units import LogRecord, Reported, Unit

_AFTER_SECONDS = 0.3  # how long a match waits for the lines after it


class Reporter:
    """Queues a stream's matches and their neighbouring lines. It must be given records or sentences in their order."""

    def __init__(self, recent: RecentLines, masked: bool) -> None:
        self._recent = recent
        self._masked = masked
        self._waiting: deque[tuple[float, Match | Neighbour]] = deque()
        self._shown = 0  # the last line that was given
        self._wanted = 0  # the last line that follows a match closely

    @property
    def waiting_from(self) -> int | None:
        """Return the first line that is still to be reported or shown as context, or None if there is none."""
        event = self._waiting[0][1] if self._waiting else None
        if isinstance(event, Match):
            return event.location.start_line
        return self._shown + 1 if self._shown < self._wanted else None

    def add(self, path: str, unit: Unit, verdicts: Sequence[Verdict]) -> None:
        """Queue a unit's matches, or queue it as context if it closely follows one. `verdicts` has the best first."""
        if unit.earlier:
            _take_over(unit, unit.earlier)
        if verdicts or (unit.reported and self in unit.reported.matches):
            self._add_matches(path, unit, verdicts)
        elif self._shown < self._wanted:
            self._give_neighbours(path, unit.end_line)

    def ready(self, last_call: bool) -> Iterator[Match | Neighbour]:
        """Yield the queued matches and neighbours in order. Stop at a match that still waits for the lines after it."""
        recent = self._recent
        while self._waiting:
            since, event = self._waiting[0]
            if recent.context and isinstance(event, Match):
                at = event.location
                lacks_lines = at.end_line + recent.context > recent.last_line
                if lacks_lines and time.monotonic() < since + _AFTER_SECONDS and not last_call:
                    return
                before = recent.between(at.start_line - recent.context, at.start_line)
                after = recent.between(at.end_line + 1, at.end_line + 1 + recent.context)
                event = replace(event, before=before, after=after)
            self._waiting.popleft()
            yield event

    def _add_matches(self, path: str, unit: Unit, verdicts: Sequence[Verdict]) -> None:
        """Report a unit's matches. A query that matched an earlier version gets only what the record has gained."""
        unit.reported = unit.reported or Reported()
        reported = unit.reported
        shown = unit.masked if unit.masked and self._masked else unit
        known = reported.matches.get(self)
        if known:
            rest = _rest_of(known, shown) if isinstance(shown, LogRecord) else None
            if rest and rest.text.strip():
                self._report(rest, unit.version, reported)
            verdicts = [verdict for verdict in verdicts if verdict.query not in known.queries]
            known = replace(known, text=shown.text)
        if verdicts:
            match = _match(path, shown, verdicts, self._recent.place_of(unit.line))
            self._report(match, unit.version, reported)
            if known:
                known = replace(known, queries=known.queries + match.queries, scores=known.scores + match.scores)
            else:
                known = match
        if known:
            reported.matches[self] = known

    def _report(self, match: Match, version: int, reported: Reported) -> None:
        """Queue a match, marked as a repeat if this version of its text has been given already."""
        at = match.location
        self._give_neighbours(at.path, at.start_line - 1)
        self._shown = at.end_line
        if version <= reported.version:
            match = replace(match, is_repeat=True)
        else:
            reported.version = version
            self._wanted = at.end_line + self._recent.context
        self._waiting.append((time.monotonic(), match))

    def _give_neighbours(self, path: str, last: int) -> None:
        """Queue the lines that follow the last match closely, up to line `last`."""
        for number in range(self._shown + 1, min(last, self._wanted) + 1):
            self._waiting.append((0, Neighbour(path, number, self._recent.at(number))))
            self._shown = number


def _take_over(unit: Unit, earlier: Unit) -> None:
    """Make a unit the next version of an earlier one, so that both share the record of what has been reported."""
    earlier.reported = earlier.reported or Reported()
    unit.reported = earlier.reported
    unit.version = earlier.version + 1
    unit.earlier = None


def _match(path: str, unit: Unit, verdicts: Sequence[Verdict], place: Place | None) -> Match:
    """Build the match that reports a record or a sentence for these verdicts, of which the first is the best."""
    if place:
        at = location_of(path, Passage(unit.text, unit.line, 0, place))
    else:
        at = Location(path=path, start_line=unit.line, end_line=unit.end_line, line=unit.line)
    text = str(unit.text)  # A line with secrets is more than a string, and that must not be passed on.
    squeezed_text = squeezed(text)
    literals = [verdict.literal for verdict in verdicts if verdict.literal]
    match = Match(
        location=at,
        text=text,
        score=verdicts[0].score,
        query=verdicts[0].query,
        queries=tuple(verdict.query for verdict in verdicts),
        scores=tuple(verdict.score for verdict in verdicts),
        marks=spans_of(span for literal in literals for span in literal.marks(text, squeezed_text)),
    )
    if isinstance(unit, LogRecord):
        fields, _ = parts_of(unit)
        return replace(
            match, timestamp=fields.time, level=fields.level, message=fields.message, template=verdicts[0].template
        )
    at = replace(at, time=unit.seconds)
    return replace(match, location=at, timestamp=unit.time, speaker=unit.speaker, message=unit.words)


def _rest_of(match: Match, record: LogRecord) -> Match:
    """Return a match of only the lines that the record has gained, or of all of it if a mask has changed its start."""
    start = len(match.text) if record.text.startswith(match.text) else 0
    if record.text.startswith("\n", start):
        start += 1
    first = record.line + record.text.count("\n", 0, start)
    at = replace(match.location, start_line=first, line=first, end_line=record.end_line)
    return replace(match, location=at, text=str(record.text[start:]), marks=(), is_rest=True)
