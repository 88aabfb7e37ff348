"""What `index --watch` does when a saved alert fires: prints it, runs its command, and shows its notification."""

import os
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

from hare_cli.screen import alerts as screen
from hare_cli.screen.matches import MatchLayout, safe_line
from hare_cli.screen.terminal import is_logging, say, write
from hare_cli.system.notifications import notify
from hare_cli.types import Firing, SavedAlert

from .acting import Alert, run_command

_COMMAND_SECONDS = 60  # A command that hangs would hold up every later match of its alert.
_NOTIFY_SECONDS = 5.0  # An alert shows at most one notification in this time, and then says how many it held back.


class Raiser:
    """Acts on firings. Each alert calls it from a thread of its own, and waits until it is done."""

    def __init__(self, in_json: bool) -> None:
        self._in_json = in_json
        self._printing = threading.Lock()
        self._notifying = threading.Lock()
        self._notified_at: dict[str, float] = {}  # by alert, as is the next
        self._held_back: Counter[str] = Counter()
        self._failures: set[tuple[str, str]] = set()  # those that the user has been told of

    def __call__(self, alert: SavedAlert, firing: Firing) -> str | None:
        """Act on a firing. Return what went wrong, or None if nothing did."""
        with self._printing, suppress(OSError):  # A full disk or a closed pipe must not keep the command from running.
            self._print(firing)
        failures = [
            self._notify(alert, firing) if alert.notify else None,
            self._run(alert, firing) if alert.command else None,
        ]
        failure = "; ".join(filter(None, failures)) or None
        if failure and (alert.name, failure) not in self._failures:
            self._failures.add((alert.name, failure))
            with suppress(OSError):
                say(f"alert {alert.name}: {failure}; it will be tried again for later matches")
        return failure

    def _print(self, firing: Firing) -> None:
        """Print a firing. A log gets only its id, since `forget` couldn't erase its text there."""
        if is_logging() or self._in_json:
            say(f"alert {firing.alert} fired: {firing.id}")
        else:
            write(screen.firing(firing))

    def _run(self, alert: SavedAlert, firing: Firing) -> str | None:
        assert alert.command
        if firing.match:
            lines = MatchLayout(with_query=False, is_bare=False).of_match(firing.match, with_after=True)
            given = Alert.of(firing.match, "".join("".join(span.text for span in line) + "\n" for line in lines))
        else:
            text = safe_line(firing.text)
            query = next(iter(alert.matching.queries), "")
            given = Alert(query, alert.paths[0], level="", line=0, score=0.0, text=text, printed=f"{text}\n")
        failure = run_command(
            alert.command,
            [given],
            stdout=sys.stderr.fileno() if self._in_json else None,
            more_variables={"HSEARCH_ALERT": alert.name, "HSEARCH_ID": firing.id, "HSEARCH_COUNT": str(firing.count)},
            folder=alert.folder if os.path.isdir(alert.folder) else None,
            seconds=_COMMAND_SECONDS,
        )
        return f"the command {failure}" if failure else None

    def _notify(self, alert: SavedAlert, firing: Firing) -> str | None:
        name = alert.name
        with self._notifying:
            wait = self._notified_at.get(name, -_NOTIFY_SECONDS) + _NOTIFY_SECONDS - time.monotonic()
            if wait > 0:
                self._held_back[name] += 1
                if self._held_back[name] == 1:
                    timer = threading.Timer(wait, self._tell_of_those_held_back, [name])
                    timer.daemon = True
                    timer.start()
                return None
            self._notified_at[name] = time.monotonic()
        return notify(f"hsearch: {name}", safe_line(firing.text.partition("\n")[0]))

    def _tell_of_those_held_back(self, name: str) -> None:
        with self._notifying:
            held_back = self._held_back.pop(name, 0)
            self._notified_at[name] = time.monotonic()
        notify(f"hsearch: {name}", f"{held_back:,} more: see hsearch alert history {name}")
