"""Runs the user's command for matches. Their text goes on its stdin and into its environment, and nowhere else."""

import os
import subprocess
import sys
import threading
import time
from collections import deque

from hare_cli.screen.terminal import say
from hare_cli.types import Match

_BURST, _RUNS_A_SECOND = 10, 1.0
_WAITING_CHARACTERS = 50 * 10**6  # Past this, matching waits for the command.
_LONGEST_VALUE = 8000  # characters of a variable


class Actor:
    """One run at a time, on a thread of its own, so that a slow command holds up no printing."""

    def __init__(self, command: str, keeps_stdout: bool) -> None:
        """Unless it `keeps_stdout`, what the command prints goes to stderr."""
        self._command, self._stdout = command, None if keeps_stdout else sys.stderr.fileno()
        self._waiting: deque[tuple[Match, str]] = deque()
        self._characters, self._is_closed = 0, False
        self._changed = threading.Condition()
        self._failures: set[str] = set()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def add(self, match: Match, printed: str) -> None:
        with self._changed:
            if self._characters > _WAITING_CHARACTERS:
                say(f"{len(self._waiting):,} matches wait for the --exec command, and matching waits too")
                self._changed.wait_for(lambda: not self._characters)
            self._waiting.append((match, printed))
            self._characters += len(printed)
            self._changed.notify_all()

    def close(self) -> None:
        """Returns once the command has had every match."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _work(self) -> None:
        allowed, since = float(_BURST), time.monotonic()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if not self._waiting:
                    return
                if allowed < 1:
                    self._changed.wait_for(
                        lambda: self._is_closed, since + (1 - allowed) / _RUNS_A_SECOND - time.monotonic()
                    )
                now = time.monotonic()
                allowed, since = min(_BURST, allowed + (now - since) * _RUNS_A_SECOND) - 1, now
                # A slow command would never use up its runs, and would fall ever further behind.
                gathers = allowed < 1 or len(self._waiting) > 2 * _BURST
                batch = [self._waiting.popleft() for _ in range(len(self._waiting) if gathers else 1)]
                self._characters -= sum(len(printed) for _, printed in batch)
                self._changed.notify_all()
            self._run(batch)

    def _run(self, batch: list[tuple[Match, str]]) -> None:
        first = batch[0][0]
        values = {
            "COUNT": len(batch),
            "TEXT": first.text,
            "QUERY": first.query,
            "PATH": first.location.path,
            "LINE": first.location.line,
            "SCORE": first.score,
            "LEVEL": first.level or "",
        }
        own = {f"HSEARCH_{name}": str(value)[:_LONGEST_VALUE].replace("\0", "") for name, value in values.items()}
        text = "".join(printed for _, printed in batch).encode(errors="surrogateescape")
        try:
            status = subprocess.run(
                self._command, shell=True, input=text, env=os.environ | own, stdout=self._stdout
            ).returncode
            failure = f"exited with status {status}" if status else None
        except (OSError, ValueError) as error:
            failure = f"could not be run: {error}"
        if failure and failure not in self._failures:
            self._failures.add(failure)
            say(f"the --exec command {failure}; it will be run again for later matches")
