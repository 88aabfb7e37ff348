"""Runs `index --watch`: the saved alerts, and beside them the index, whose failures don't end the alerts."""

import threading
import time
from collections.abc import Callable, Iterable

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError, explain
from hare_cli.screen.terminal import count, say
from hare_cli.types import Summary

from .raising import Raiser

_RETRY_SECONDS = 5.0, 120.0  # the first pause after indexing has failed, and the longest
_LOOK_SECONDS = 0.2


def keep_watching(
    hsearch: Hsearch,
    start: Callable[[], Iterable[Summary]],
    has_paths: bool,
    show: Callable[[Summary, bool], None],
    in_json: bool,
) -> None:
    """Watch until stopped. `start` begins to watch the index, and `show` prints a summary, the first one in full."""
    watch = _IndexWatch(hsearch, show)
    has_only_alerts = not has_paths and not hsearch.home.index_folders() and hsearch.home.has_alerts()
    changes = None if has_only_alerts else start()
    with hsearch.run_alerts(Raiser(in_json)) as alerts:
        threading.Thread(target=list, args=[alerts], daemon=True).start()  # Iterating passes on their notes.
        if hsearch.home.has_alerts():
            say(f"running {count(len(hsearch.alerts()), 'saved alert')}")
        watch.run(changes, start)


class _IndexWatch:
    def __init__(self, hsearch: Hsearch, show: Callable[[Summary, bool], None]) -> None:
        self._home = hsearch.home
        self._show = show
        self._last_stop = self._home.last_stop()  # A different time later on means that `hsearch stop` has run.
        self._has_failed = False
        self._has_indexed = False

    def run(self, changes: Iterable[Summary] | None, start: Callable[[], Iterable[Summary]]) -> None:
        """Show the index's changes. While there are alerts to run, start again after a failure, ever more seldom."""
        pause, longest_pause = _RETRY_SECONDS
        while True:
            try:
                if changes is None:
                    self._wait_for_an_index()
                    changes = start()
                self._follow(changes)
                return
            except BrokenPipeError:
                raise
            except Exception as error:
                if not self._home.has_alerts() or self._was_stopped():
                    raise
                if not self._has_failed:
                    say(f"indexing has stopped, and the alerts go on: {explain(error)}")
                self._has_failed = True
            self._sleep(pause)
            pause = min(2 * pause, longest_pause)
            changes = None

    def _follow(self, changes: Iterable[Summary]) -> None:
        for n, summary in enumerate(changes):
            self._show(summary, n == 0)
            if n == 0:
                say("indexing has resumed" if self._has_failed else "watching for changes; Ctrl-C stops")
                self._has_failed = False
                self._has_indexed = True

    def _wait_for_an_index(self) -> None:
        """Wait while there is no index. One that the user has deleted must not be made again by this watch."""
        if self._has_failed and not self._has_indexed:
            return
        if not self._home.index_folders() and not self._has_failed:
            say("there is no index, so only the alerts run; watching for changes; Ctrl-C stops")
        while not self._home.index_folders():
            self._sleep(_LOOK_SECONDS)

    def _sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)
            if self._was_stopped():
                raise HsearchError("it was stopped by `hsearch stop`")

    def _was_stopped(self) -> bool:
        return self._home.last_stop() not in (None, self._last_stop)
