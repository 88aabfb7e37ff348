"""Runs the user's command for matches. Their text goes on its stdin and into its environment, and nowhere else.

Only one run goes on at a time, and no match is dropped. After 100 runs in quick succession, the matches of each second
are gathered. So are those that wait, once one has waited 10 s for a slow command. A gathered run is for one query, file
and level. It gets all its matches on stdin and in `HSEARCH_TEXT`, one after another, with the line and score of the
first. Past 30,000 characters they are split among several runs. If 100 MB of matches wait, matching waits too, and says
so.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hare_cli.screen.matches import safe_line
from hare_cli.screen.terminal import safe, say
from hare_cli.types import Match

_BURST = 100  # runs in quick succession. After these there is one a second, for all that has come meanwhile.
_LATE_SECONDS = 10.0  # Once a match has waited this long for a slow command, those that wait are gathered too.
_WAITING_BYTES = 100 * 10**6  # Past this, matching waits for the command.
_ALERT_BYTES = 400  # about what an alert takes in memory beside its text
_LONGEST_TEXT = 8000  # characters of one match in a variable
_LONGEST_VARIABLE = 30_000  # characters. Linux takes 128 KB in one, and a character has up to four bytes.


class Alert(NamedTuple):
    """One query's match, as the command gets it."""

    query: str
    path: str
    level: str
    line: int
    score: float
    text: str
    printed: str
    added_at: float = 0.0

    @classmethod
    def of(cls, match: Match, printed: str) -> "Alert":
        return cls(
            query=safe(match.query, keep_bytes=True)[:_LONGEST_TEXT],
            path=safe(match.location.path, keep_bytes=True),
            level=match.level or "",
            line=match.location.line,
            score=match.score,
            text="\n".join(map(safe_line, match.text.split("\n")))[:_LONGEST_TEXT],
            printed=printed,
            added_at=time.monotonic(),
        )

    @property
    def size(self) -> int:
        return _ALERT_BYTES + len(self.text) + len(self.printed)


class Actor:
    """Runs the --exec command for matches, one run at a time, on a separate thread, so that printing never waits."""

    def __init__(self, command: str, keeps_stdout: bool) -> None:
        """Start the thread that runs the shell command. Unless it `keeps_stdout`, what it prints goes to stderr."""
        self._command = command
        self._stdout = None if keeps_stdout else sys.stderr.fileno()
        self._waiting: deque[Alert] = deque()  # the matches that the command has yet to get
        self._bytes = 0  # of the alerts that wait, and of those that are being run
        self._is_closed = False
        self._changed = threading.Condition()
        self._runs_left = float(_BURST)  # the rate limit's allowance, which grows by one a second
        self._counted_at = time.monotonic()  # when that was last topped up
        self._failures: set[str] = set()  # those that the user has been told of
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, match: Match, printed: str) -> None:
        """Queue a run of the command for this match, with `printed` on its stdin.

        Wait first if the queue is too large.
        """
        alert = Alert.of(match, printed)
        with self._changed:
            if self._bytes > _WAITING_BYTES:
                say("the --exec command is far behind, so matching waits for it; nothing is dropped")
                self._changed.wait_for(lambda: self._bytes <= _WAITING_BYTES / 2)
            self._waiting.append(alert)
            self._bytes += alert.size
            self._changed.notify_all()

    def close(self) -> None:
        """Wait until the command has been run for every match."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _work(self) -> None:
        """Run the user's command for the queued matches, batch by batch, until the queue is closed and empty."""
        while alerts := self._next_alerts():
            for batch in _batches(alerts):
                self._run(batch)
                with self._changed:
                    self._bytes -= sum(alert.size for alert in batch)
                    self._changed.notify_all()  # `add` may be waiting for room.

    def _next_alerts(self) -> list[Alert]:
        """Wait for an alert and for the rate limit, and return the alerts to run the command for next.

        That is one alert, or all that wait if they come too fast or have waited too long. It is none once closed and
        drained.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if not self._waiting:
                return []
            self._earn_runs()
            is_a_flood = self._runs_left < 1
            if is_a_flood:
                self._changed.wait_for(lambda: self._is_closed, 1 - self._runs_left)
                self._earn_runs()
            self._runs_left -= 1
            if not is_a_flood and time.monotonic() < self._waiting[0].added_at + _LATE_SECONDS:
                return [self._waiting.popleft()]
            alerts = list(self._waiting)
            self._waiting.clear()
            return alerts

    def _earn_runs(self) -> None:
        """Allow one more run for each second that has passed, up to the size of a burst."""
        now = time.monotonic()
        self._runs_left = min(_BURST, self._runs_left + now - self._counted_at)
        self._counted_at = now

    def _run(self, batch: Sequence[Alert]) -> None:
        """Run the command once for a batch of alerts. Report each distinct failure only the first time."""
        failure = run_command(self._command, batch, self._stdout)
        if failure and failure not in self._failures:
            self._failures.add(failure)
            say(f"the --exec command {failure}; it will be run again for later matches")


def run_command(
    command: str,
    batch: Sequence[Alert],
    stdout: int | None,
    more_variables: Mapping[str, str] | None = None,
    folder: str | None = None,
    seconds: float | None = None,
) -> str | None:
    """Run a shell command once for some alerts. Return how it failed, or None if it didn't.

    If it may take only so many `seconds`, it is ended after those, with whatever it has started.
    """
    first = batch[0]
    variables = {
        "HSEARCH_COUNT": str(len(batch)),
        "HSEARCH_TEXT": "\n".join(alert.text for alert in batch),
        "HSEARCH_QUERY": first.query,
        "HSEARCH_PATH": first.path,
        "HSEARCH_LEVEL": first.level,
        "HSEARCH_LINE": str(first.line),
        "HSEARCH_SCORE": str(first.score),
        **(more_variables or {}),
    }
    text = "".join(alert.printed for alert in batch).encode(errors="surrogateescape")
    try:
        process = subprocess.Popen(
            command,
            shell=True,
            stdin=subprocess.PIPE,
            stdout=stdout,
            env=os.environ | variables,
            cwd=folder,
            start_new_session=seconds is not None,
        )
    except (OSError, ValueError) as error:
        return f"could not be run: {error}"
    try:
        process.communicate(text, seconds)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return f"was ended after {seconds:g} s"
    return f"exited with status {process.returncode}" if process.returncode else None


def _batches(alerts: Sequence[Alert]) -> Iterator[list[Alert]]:
    """Group the alerts by query, file and level, and split each group so that its text fits in one variable."""
    groups: dict[tuple[str, str, str], list[Alert]] = {}
    for alert in alerts:
        groups.setdefault((alert.query, alert.path, alert.level), []).append(alert)
    for group in groups.values():
        batch: list[Alert] = []
        characters = 0
        for alert in group:
            if characters + len(alert.text) > _LONGEST_VARIABLE:
                yield batch
                batch = []
                characters = 0
            batch.append(alert)
            characters += len(alert.text) + 1
        yield batch
