"""What `tail` does with each match: prints it or counts it, and hands it to the user's command."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import TracebackType
from typing import Self

from msgspec.structs import replace

from hare_cli.errors import is_disk_full
from hare_cli.screen.as_json import as_json
from hare_cli.screen.matches import MatchLayout, RepeatCounter
from hare_cli.screen.terminal import Line, say, write
from hare_cli.types import Match, Neighbour

from .acting import Actor
from .common import ContextLines


class Alerting:
    def __init__(
        self,
        in_json: bool,
        layout: MatchLayout,
        around: ContextLines,
        folds: bool,
        limit: int | None,
        command: str | None,
    ) -> None:
        """Set how matches are shown, and start running `command` for them if one is given.

        If it `folds`, repeats of an event are counted, and not printed. It is done after `limit` matches.
        """
        self.count = 0  # of the records and sentences that have matched
        self.has_lost_output = False  # whether a full disk has kept something from being printed
        self._in_json = in_json
        self._layout = layout
        self._around = around  # how many lines of context to show
        self._limit = limit
        self._event_counter = RepeatCounter() if folds and not in_json else None
        self._actor = Actor(command, keeps_stdout=not in_json) if command else None
        self._lines_to_show: set[tuple[str, int]] = set()  # those after a match that haven't come yet, with their paths

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._event_counter:
            self._event_counter.close()
        if self._actor:
            self._actor.close()

    @property
    def is_done(self) -> bool:
        return self.count == self._limit

    def match(self, match: Match, is_live: bool = True) -> None:
        """Count and print a match, and queue the command for each query that it matched.

        If the match `is_live`, the lines of context after it are printed later, as they are written.
        """
        if self.is_done:  # The limit on matches has been reached.
            return
        # More text or more queries for a match do not count again.
        if not match.is_rest and not match.is_repeat:
            self.count += 1
        match = self._around.trimmed(match)
        with_after = self.is_done or not is_live
        with self._tolerating_a_full_disk():
            self._print(match, with_after)
        if self._actor:
            for query, score in zip(match.queries, match.scores, strict=True):
                for_query = replace(match, query=query, score=score)
                self._actor.add(for_query, self._formatted(for_query, with_after))

    def _print(self, match: Match, with_after: bool) -> None:
        """Print a match as JSON or as text.

        In text, a log entry of a kind that has matched before may be only counted. A match that `is_repeat` was shown
        already for another query, so at most a line says that it fits this one too.
        """
        if self._in_json:
            print(self._formatted(match, with_after), end="", flush=True)
        elif self._event_counter and self._event_counter.takes(match):
            return
        elif match.is_repeat:
            self._write(list(self._layout.of_repeat(match)))
        else:
            self._write(list(self._layout.of_match(match, with_after)))
            self._expect_lines_after(match)

    def neighbour(self, line: Neighbour) -> None:
        """Print a line if it is context that an earlier match was waiting for."""
        if (line.path, line.line) in self._lines_to_show and not self.is_done:
            self._lines_to_show.remove((line.path, line.line))
            with self._tolerating_a_full_disk():
                self._write([self._layout.of_neighbour(line)])

    @contextmanager
    def _tolerating_a_full_disk(self) -> Iterator[None]:
        """Ignore a full disk while printing, and tell the user once. The output is lost, but the watch goes on."""
        try:
            yield
        except OSError as error:
            if not is_disk_full(error):
                raise
            if not self.has_lost_output:
                say(f"can't print matches: {error.strerror}. Matching goes on")
            self.has_lost_output = True

    def _expect_lines_after(self, match: Match) -> None:
        """Note which lines after this match are to be printed as its context when they come."""
        at = match.location
        if self._around.after:
            self._lines_to_show -= {(at.path, number) for number in range(at.start_line, at.end_line + 1)}
            self._lines_to_show |= {(at.path, at.end_line + 1 + row) for row in range(self._around.after)}

    def _formatted(self, match: Match, with_after: bool) -> str:
        """Return the match as it would be printed by itself, with no colours."""
        if self._in_json:
            return json.dumps(as_json(match)) + "\n"
        lines = self._layout.afresh().of_match(replace(match, queries=(match.query,)), with_after)
        return "".join("".join(span.text for span in line) + "\n" for line in lines)

    def _write(self, lines: list[Line]) -> None:
        with self._event_counter.writing if self._event_counter else nullcontext():
            write(lines)
