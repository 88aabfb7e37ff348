"""Remembers what the walk leaves out, so that a watch can pass over it without asking the rules at every event."""

import os
import threading
from collections.abc import Collection, Mapping

from hare_cli.system.home import Home

from .paths import inside, upwards
from .selection import Selection
from .skip import Skip
from .walk import survey

_BY_RULE = ("excluded", "forgotten", "hidden", "ignored")  # No write to a file changes these.
_OUT_OF_REACH = ("unreadable", "in the cloud", "link")  # These end with no change to any rule.


class LeftOutPaths:
    """The paths that walks have left out. Until it is given a selection it holds none. Any thread may use it."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._selection: Selection | None = None
        self._paths: set[str] = set()
        self._lock = threading.Lock()

    def obey(self, selection: Selection) -> bool:
        """Take up the latest selection, and return whether its rules differ from the last one's."""
        earlier = self._selection
        self._selection = selection
        return earlier is not None and earlier is not selection and _rules_of(earlier) != _rules_of(selection)

    def holds(self, path: str) -> bool:
        """Say whether the path, or a folder above it, is known to be left out of the index.

        A path that the user named for indexing is in, whatever is left out above it. Until a selection of such paths
        has been given, nothing is left out.
        """
        selection = self._selection
        if selection is None:
            return False
        for above in upwards(path):
            if above in selection.files or above in selection.folders:
                return False
            if above in self._paths:
                return True
        return False

    def look_through(self, folder: str) -> None:
        """Walk a folder that no walk has seen yet, to learn what is left out of it."""
        if self._selection is None:
            return
        found = _lastingly_skipped(survey(self._selection, [folder], self._home).skipped)
        with self._lock:
            self._paths |= found

    def learn(self, scopes: Collection[str], skipped: Mapping[str, Skip]) -> tuple[set[str], set[str]]:
        """Replace what is known under the walked paths, `scopes`, with what that walk skipped.

        Return the paths that are newly left out, and those that are newly let in. Only paths that stay out whatever is
        written to them are remembered.
        """
        found = _lastingly_skipped(skipped)
        folders = tuple(inside(scope) for scope in scopes if os.path.isdir(scope))
        with self._lock:
            earlier = self._paths.intersection(scopes)
            if folders:
                earlier |= {path for path in self._paths if path.startswith(folders)}
            shut_out = found - self._paths
            let_in = earlier - found
            self._paths |= shut_out
            self._paths -= let_in
        return shut_out, let_in


def _lastingly_skipped(skipped: Mapping[str, Skip]) -> set[str]:
    """Choose the paths that stay out whatever is written to them, or inside them.

    Those are the paths that a rule keeps out, and any skipped folder that isn't merely out of reach.
    """
    lasting = set()
    for path, skip in skipped.items():
        if skip.reason in _BY_RULE or (skip.reason not in _OUT_OF_REACH and os.path.isdir(path)):
            lasting.add(path)
    return lasting


def _rules_of(selection: Selection) -> object:
    """Return the parts of a selection that decide what is left out, in a form that can be compared."""
    hidden = {path: folder.hidden for path, folder in selection.folders.items() if folder.hidden is not None}
    return selection.forgotten, selection.excludes, selection.general, hidden
