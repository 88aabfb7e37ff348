"""Decides when a saved alert fires: for each match, for a rate of matches, or for a silence."""

import time
from datetime import datetime

from hare_cli.types import Match, SavedAlert

from ..examples import subject_of
from .folder import AlertProgress


class Triggers:
    """Counts an alert's matches. All that it must remember is in `progress`, which it changes."""

    def __init__(self, alert: SavedAlert, progress: AlertProgress) -> None:
        self._alert = alert
        self._progress = progress
        self._wrong = {subject_of(example.text).text for example in alert.wrong}
        # From here on, the monotonic clock counts a silence. It stands still while a laptop sleeps, as its logs do.
        self._heard_at = time.monotonic() - max(0.0, time.time() - progress.heard_at)

    def is_wrong(self, match: Match) -> bool:
        """Say whether the user has called this very event a wrong match."""
        return bool(self._wrong) and subject_of(match.text).text in self._wrong

    def hear(self) -> None:
        """Note that any silence has ended."""
        self._heard_at = time.monotonic()
        self._progress.heard_at = time.time()
        self._progress.is_silent = False

    def count(self, match: Match) -> int:
        """Take a match, and return how many matches the alert now fires for. That is 0 if it doesn't fire."""
        self.hear()
        if self._alert.at_least:
            return self._count_for_a_rate(match)
        return 0 if self._alert.silent else 1

    def _count_for_a_rate(self, match: Match) -> int:
        """Count by the records' own times, so that a backlog is no burst. A rate fires once in each span at most."""
        assert self._alert.at_least
        needed, seconds = self._alert.at_least.count, self._alert.at_least.seconds
        progress = self._progress
        moment = datetime.fromisoformat(match.location.date).timestamp() if match.location.date else time.time()
        recent = [*(earlier for earlier in progress.match_times if abs(moment - earlier) <= seconds), moment]
        progress.match_times = tuple(recent[-needed:])
        has_just_fired = progress.rate_fired_at is not None and abs(moment - progress.rate_fired_at) < seconds
        if len(recent) < needed or has_just_fired:
            return 0
        progress.match_times = ()
        progress.rate_fired_at = moment
        return needed

    def has_fallen_silent(self) -> bool:
        """Say, once for each silence, whether the alert should fire for it."""
        silent = self._alert.silent
        if not silent or self._progress.is_silent or time.monotonic() - self._heard_at < silent:
            return False
        self._progress.is_silent = True
        return True
