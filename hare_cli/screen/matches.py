"""Lays out a standing query's matches as they come."""

import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hare_cli.types import Location, Match, Neighbour

from .hits import location
from .passage import marked
from .terminal import Line, Span, nearby, safe, safe_text, write

# The counts of one event come ever more seldom: the wait doubles from the first of these to the last.
_FIRST_COUNT_SECONDS = 1.0
_LAST_COUNT_SECONDS = 60.0
_FORGOTTEN_SECONDS = 300.0  # After this long without it, an event is news again.
_FOLDED_EVENTS = 10_000


class MatchLayout:
    def __init__(self, with_query: bool, is_bare: bool) -> None:
        """Set the layout. `with_query` names each match's queries, and a bare match is its text alone, as in grep."""
        self._with_query = with_query
        self._is_bare = is_bare
        self._last: tuple[str, int] | None = None  # the path and number of the last line that was shown

    def afresh(self) -> "MatchLayout":
        """Return a layout like this one, which has shown nothing yet."""
        return MatchLayout(self._with_query, self._is_bare)

    def of_match(self, match: Match, with_after: bool) -> Iterator[Line]:
        """Yield the lines that show a match, with its context before it and, if `with_after`, after it."""
        at = match.location
        if match.before is not None:
            yield from self._lines_before(at, match.before)
        yield from self._lines_of(match)
        self._last = (at.path, at.end_line)  # the last line shown, so that context isn't shown twice
        if with_after and match.after:
            for number, text in enumerate(match.after, at.end_line + 1):
                yield self.of_neighbour(Neighbour(at.path, number, text))

    def _lines_before(self, at: Location, before: Sequence[str]) -> Iterator[Line]:
        """Yield the lines before a match that haven't been shown yet. As in grep, `--` marks a jump."""
        first = at.start_line - len(before)
        shown_through = None
        if self._last:
            last_path, last_number = self._last
            if last_path == at.path and last_number <= at.start_line:
                shown_through = last_number
            if shown_through is None or shown_through < first - 1:
                yield [Span("--", "dim")]
        for number, text in enumerate(before, first):
            if shown_through is None or number > shown_through:
                yield self.of_neighbour(Neighbour(at.path, number, text))

    def of_repeat(self, match: Match) -> Iterator[Line]:
        """Yield a line that says which further queries an earlier match also fits, if queries are named at all."""
        if self._with_query and not match.is_rest:
            yield [Span(f"  {safe(_where(match))} also matches", "dim"), _labels(match)]

    def of_neighbour(self, line: Neighbour) -> Line:
        """Return a dimmed line of context, and remember that it was the last line shown."""
        self._last = line.path, line.line
        place = "" if self._is_bare else f"{safe(nearby(line.path))}-{line.line}-       "
        return [Span(place + self._safe_text(line.text), "dim")]

    def _lines_of(self, match: Match) -> Iterator[Line]:
        """Yield the match's lines with its words marked.

        The first also has its location, score, speaker and queries.

        A bare layout, as for a filtered pipe, has no location or score.
        """
        at = match.location
        start = 0
        for text in match.text.split("\n"):
            indent = text[: len(text) - len(text.lstrip(" \t"))]
            line = [Span(indent), *marked(match, start + len(indent), start + len(text), self._safe_text)]
            if start > 0:  # This isn't the first line.
                line.insert(0, Span("" if self._is_bare else "    "))
            else:
                if match.speaker and match.speaker not in text:  # a later sentence of its line
                    line.insert(0, Span(f"{safe(match.speaker)}: ", "cyan"))
                if not self._is_bare:
                    line = [*location(at, at.end_line), Span(f"  {match.score:.2f}  ", "dim"), *line]
                if self._with_query:
                    line.append(_labels(match))
            yield line
            start += len(text) + 1

    def _safe_text(self, text: str) -> str:
        return safe_line(text) if self._is_bare else safe_text(text)


def safe_line(text: str) -> str:
    """Drop a line's colours and escape its other control characters, but keep its tabs."""
    return "\t".join(map(safe_text, text.split("\t")))


def _labels(match: Match) -> Span:
    return Span("  " + " ".join(f"[{safe(query)}]" for query in match.queries), "dim")


def _where(match: Match) -> str:
    at = match.location
    return f"line {at.line}" if at.path == "-" else f"{nearby(at.path)}:{at.line}"


@dataclass
class _CountedEvent:
    seen_at: float
    due_at: float
    wait: float = _FIRST_COUNT_SECONDS
    repeats: int = 0
    latest: Match | None = None


class RepeatCounter:
    """Lets the first match of each event be printed, and from then on prints how many more there were."""

    def __init__(self) -> None:
        self._events: dict[tuple[str, tuple[str, ...], str], _CountedEvent] = {}  # by path, queries and template
        self.writing = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_counting, daemon=True).start()

    def takes(self, match: Match) -> bool:
        """Count the match and return True if the same queries have matched its event before. If False, print it.

        An event is a kind of log entry, known by its template: its text without the values that vary. A match with no
        template, or one that `is_rest`, the later lines of an entry, is never counted.
        """
        if match.template is None or match.is_rest:
            return False
        key = (match.location.path, match.queries, match.template)
        now = time.monotonic()
        with self.writing:
            event = self._events.get(key)
            if event is None:
                if len(self._events) < _FOLDED_EVENTS:
                    self._events[key] = _CountedEvent(seen_at=now, due_at=now + _FIRST_COUNT_SECONDS)
                return False
            event.seen_at = now
            if not match.is_repeat:  # Otherwise the record has been counted under other queries.
                event.repeats += 1
                event.latest = match
            return True

    def close(self) -> None:
        self._closed.set()
        self._print_counts(everything=True)

    def _keep_counting(self) -> None:
        while not self._closed.wait(0.2):
            self._print_counts(everything=False)

    def _print_counts(self, everything: bool) -> None:
        """Print the counts of repeats that are due, or all of them, and forget the events that have long been quiet.

        An event is a kind of log entry that keeps matching. The wait between its counts doubles each time, up to a
        limit.
        """
        now = time.monotonic()
        with self.writing:
            for key, event in list(self._events.items()):
                if event.latest and (everything or now >= event.due_at):
                    write([_count_line(event.latest, event.repeats)])
                    event.wait = min(2 * event.wait, _LAST_COUNT_SECONDS)
                    event.due_at = now + event.wait
                    event.repeats = 0
                    event.latest = None
                elif now > event.seen_at + _FORGOTTEN_SECONDS:
                    del self._events[key]


def _count_line(latest: Match, repeats: int) -> Line:
    """Build the line that says how many more times an event came, with the place and the text of the latest."""
    opening = f"  ×{repeats:,} more, the last at {safe(_where(latest))}: "
    text = safe_text((latest.message or latest.text).partition("\n")[0])
    room = max(30, shutil.get_terminal_size().columns - len(opening))
    return [Span(opening, "yellow"), Span(text if len(text) <= room else text[: room - 1] + "…", "dim")]
