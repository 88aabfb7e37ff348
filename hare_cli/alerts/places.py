"""Remembers how far each watch has matched each file, so that its next run can go on from there."""

import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hare_cli.errors import HsearchError
from hare_cli.files.bookmarks import Bookmark
from hare_cli.system.disk import dumps, loads, write_atomically
from hare_cli.system.home import Home
from hare_cli.types import Matching

Bookmarks = Mapping[str, tuple[Bookmark, ...]]  # by each file's name, with those of its rotated files first

_RESUMED_SECONDS = 86400  # After a longer break, what was written meanwhile is no longer news.
_KEPT_SECONDS = 90 * 86400


class _SavedPlace(NamedTuple):
    bookmarks: tuple[Bookmark, ...]
    saved_at: float


class Places:
    """Saves how far a watch has got, for each query and file, so that adding a query loses nothing for the others."""

    def __init__(self, home: Home, matching: Matching) -> None:
        self._folder = home.path / "watches"
        self._queries = matching.queries or matching.like

    def starts(self, ends: Bookmarks, resume: bool, say: Callable[[str], None]) -> Bookmarks:
        """Choose where a watch starts in each file. That is the file's present end, from `ends`, unless it resumes.

        With `resume`, it is the earliest position that an earlier run saved for any of the queries within the last day.
        If a file has changed since a saved position, tell the user whether the lines since will be matched.
        """
        self._prune()
        starts = dict(ends)
        for name, end in ends.items():
            behind = [place for place in self._saved_for(name) if not place.bookmarks[-1].is_same_place(end[-1])]
            if not behind:
                continue
            recent = [place for place in behind if time.time() - place.saved_at < _RESUMED_SECONDS]
            earliest = min(recent or behind, key=lambda place: place.saved_at)
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(earliest.saved_at))
            if resume and recent:
                starts[name] = earliest.bookmarks
                say(f"{name}: first matching what was written since this watch stopped, at {when}")
            else:
                say(f"{name}: what was written since this watch stopped, at {when}, isn't matched; see --from-start")
        return starts

    def save(self, reached: Bookmarks) -> None:
        """Write down where each file has been matched to.

        A failure is passed over, since an alert must not depend on the disk. The next run then repeats some matches.
        """
        with suppress(OSError, HsearchError):
            self._folder.mkdir(exist_ok=True)
            for name, bookmarks in reached.items():
                for path in self._paths_for(name):
                    write_atomically(path, dumps(bookmarks).encode(), durable=False)

    def _saved_for(self, name: str) -> list[_SavedPlace]:
        """Return the place that each query had reached in a file, leaving out any that is missing or unreadable."""
        places = []
        for path in self._paths_for(name):
            with suppress(OSError, ValueError):
                places.append(_SavedPlace(loads(path.read_bytes(), tuple[Bookmark, ...]), path.stat().st_mtime))
        return [place for place in places if place.bookmarks]

    def _paths_for(self, name: str) -> list[Path]:
        """Return the path at which each query's place in this file is saved."""
        keys = (dumps([name, query]).encode() for query in self._queries)
        return [self._folder / hashlib.sha256(key).hexdigest()[:32] for key in keys]

    def _prune(self) -> None:
        """Delete the saved places that no watch has touched for a long time."""
        with suppress(OSError):
            for path in self._folder.iterdir():
                if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()
