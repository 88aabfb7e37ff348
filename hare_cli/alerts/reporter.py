"""Turns one stream's verdicts into matches, once for each query, with the lines around them."""

import time
from collections import deque
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hare_cli.queries.tokens import squeezed
from hare_cli.text.formats.results import Place
from hare_cli.text.passages import Passage, location_of
from hare_cli.types import Location, Match, Neighbour
from hare_cli.words.analysis import spans_of

from .judge import Verdict
from .recent import RecentLines
from .units import LogRecord, Reported, Unit

_AFTER_SECONDS = 0.3  # how long a match waits for the lines after it


class Reporter:
    """Queues a stream's matches and their neighbouring lines. It must be given records or sentences in their order."""

    def __init__(self, recent: RecentLines, masked: bool) -> None:
        """Start with nothing queued. Context comes from the `recent` lines, and matches hide secrets if `masked`."""
        self._recent = recent
        self._masked = masked
        self._waiting: deque[tuple[float, Match | Neighbour]] = deque()  # each match with when it was queued
        self._shown = 0  # the last line that was queued, as a match or as context
        self._wanted = 0  # the last line that is to be shown as context after a match

    @property
    def waiting_from(self) -> int | None:
        """Return the first line that is still to be reported or shown as context, or None if there is none."""
        event = self._waiting[0][1] if self._waiting else None
        if isinstance(event, Match):
            return event.location.start_line
        # Lines up to `_shown` have been queued, and those up to `_wanted` are due as a match's context.
        return self._shown + 1 if self._shown < self._wanted else None

    def add(self, path: str, unit: Unit, verdicts: Sequence[Verdict]) -> None:
        """Queue the matches of a log record or a sentence, or queue it as context if it closely follows a match.

        `verdicts` has the queries that match it, the best first. A unit that has grown since it was last seen links to
        its `earlier` version. If that one matched, the new text is reported even with no verdicts.
        """
        if unit.earlier:
            _take_over(unit, unit.earlier)
        if verdicts or (unit.reported and self in unit.reported.matches):
            self._add_matches(path, unit, verdicts)
        elif self._shown < self._wanted:
            self._give_neighbours(path, unit.end_line)

    def ready(self, last_call: bool) -> Iterator[Match | Neighbour]:
        """Yield the queued matches and context lines in order, and give each match the lines before and after it.

        Stop at a match whose following lines haven't been written, unless it has waited `_AFTER_SECONDS` or this is the
        `last_call`.
        """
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
        """Queue a match for a log record or a sentence, and remember in `unit.reported` what has been shown of it.

        A record can grow after it was reported, as when its stack trace comes late. The queries that matched it then
        get only the lines that it has gained, and any other query gets all of it.
        """
        unit.reported = unit.reported or Reported()
        reported = unit.reported
        shown = unit.masked if unit.masked and self._masked else unit
        known = reported.matches.get(self)  # what this reporter has shown of an earlier version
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
        """Queue a match, after any context lines that are still due from the match before it.

        `version` counts how often its record has grown. If that version's text was shown already, for other queries,
        the match is marked as a repeat. Otherwise the lines after it become due as context.
        """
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
    """Make a record or a sentence that has grown the next version of its `earlier` self.

    The two then share one note of what has been reported, so that no text is shown twice.
    """
    earlier.reported = earlier.reported or Reported()
    unit.reported = earlier.reported
    unit.version = earlier.version + 1
    unit.earlier = None


def _match(path: str, unit: Unit, verdicts: Sequence[Verdict], place: Place | None) -> Match:
    """Build the match that reports a record or a sentence for these verdicts, of which the first is the best.

    A verdict is one query that matched, with its score. Text from a document has a `place`, such as a page.
    """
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
        fields, _ = unit.parts()
        return replace(
            match, timestamp=fields.time, level=fields.level, message=fields.message, template=verdicts[0].template
        )
    at = replace(at, time=unit.seconds)
    return replace(match, location=at, timestamp=unit.time, speaker=unit.speaker, message=unit.words)


def _rest_of(match: Match, record: LogRecord) -> Match:
    """Return a match of only the lines that a log record has gained since `match` reported it.

    It has all of the record if the start no longer reads the same, as when a secret there has since been masked.
    """
    start = len(match.text) if record.text.startswith(match.text) else 0
    if record.text.startswith("\n", start):
        start += 1
    first = record.line + record.text.count("\n", 0, start)
    at = replace(match.location, start_line=first, line=first, end_line=record.end_line)
    return replace(match, location=at, text=str(record.text[start:]), marks=(), is_rest=True)
