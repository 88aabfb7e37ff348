"""Remembers how far each watch has matched each file, so that its next run can go on from there."""

import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from hare_cli.disk import dumps, loads, write_atomically
from hare_cli.errors import HsearchError
from hare_cli.files.bookmarks import Bookmark
from hare_cli.home import Home
from hare_cli.types import Matching

Bookmarks = Mapping[str, tuple[Bookmark, ...]]  # by each file's name, with those of its rotated files first

_RESUMED_SECONDS = 86400  # After a longer break, what was written meanwhile is no longer news.
_KEPT_SECONDS = 90 * 86400


class Places:
    """For one watch. Two runs are the same watch of a file if they have the same queries and examples."""

    def __init__(self, home: Home, matching: Matching) -> None:
        self._folder = home.path / "watches"
        self._queries = [sorted(matching.queries), sorted(matching.like), sorted(matching.unlike), matching.mode]

    def starts(self, ends: Bookmarks, resume: bool, say: Callable[[str], None]) -> Bookmarks:
        """Choose where to start in each file, given where each ends now, and say what that means for older lines."""
        self._prune()
        starts = dict(ends)
        for name, end in ends.items():
            try:
                path = self._folder / self._name_for(name)
                last_ran = path.stat().st_mtime
                reached = loads(path.read_bytes(), tuple[Bookmark, ...])
            except (OSError, ValueError):
                continue
            if not reached or reached[-1].is_same_place(end[-1]):
                continue
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(last_ran))
            if resume and time.time() - last_ran < _RESUMED_SECONDS:
                starts[name] = reached
                say(f"{name}: first matching what was written since this watch stopped, at {when}")
            else:
                say(f"{name}: what was written since this watch stopped, at {when}, isn't matched; --from-start does")
        return starts

    def save(self, reached: Bookmarks) -> None:
        """A failure is passed over, since an alert must not depend on the disk. The next run then repeats some."""
        with suppress(OSError, HsearchError):
            self._folder.mkdir(exist_ok=True)
            for name, bookmarks in reached.items():
                write_atomically(self._folder / self._name_for(name), dumps(bookmarks).encode(), durable=False)

    def _name_for(self, name: str) -> str:
        return hashlib.sha256(dumps([name, self._queries]).encode()).hexdigest()[:32]

    def _prune(self) -> None:
        with suppress(OSError):
            for path in self._folder.iterdir():
                if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()
