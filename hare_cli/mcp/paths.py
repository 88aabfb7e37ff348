"""Finds what the paths that an assistant gives stand for.

A path stands only for something that the assistant may know of. Whatever else it leads to, by `..` or by a link too,
reads just as a path that doesn't exist.
"""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hare_cli.api import Hsearch
from hare_cli.errors import HsearchError, Missing
from hare_cli.types import PathStatus

from .discretion import Discretion, not_indexed

_ADVICE = "`status` lists the indexed folders, and `list` their files"
_ROOTS_SECONDS = 30  # The indexed folders are remembered this long, since asking for them walks them.
_READABLE = ("indexed", "encoding", "behind")


class PathFinder:
    def __init__(self, hsearch: Hsearch, discretion: Discretion, bounds: Sequence[str]) -> None:
        self._hsearch = hsearch
        self._discretion = discretion
        self._bounds = bounds
        self._folders: Sequence[str] = ()
        self._named_files: Sequence[str] = ()
        self._roots_expire = -math.inf

    def scopes(self, paths: Sequence[str] | None, problem: str = "nothing of {} is in the index") -> list[str]:
        """Return the real paths of files and folders to look in. Raise HsearchError if the index has none of one."""
        return [self._required(path, self._has_items, problem) for path in paths or ()]

    def file(self, path: str) -> str:
        """Return the real path of an indexed file, or raise HsearchError."""
        return self._required(path, self._is_readable, "{} is not an indexed file")

    def status_of(self, path: str) -> PathStatus:
        """Return what the assistant may know of a path's status."""
        found = self._find(path, lambda real: self._status_of(real).state != "not indexed")
        return self._status_of(found) if found else not_indexed(os.path.expanduser(path))

    def _required(self, path: str, is_known: Callable[[str], bool], problem: str) -> str:
        found = self._find(path, is_known)
        if found is None:
            # The path is repeated as it was given, since where a link leads may be none of the assistant's business.
            raise HsearchError(f"{problem.format(path)}: {_ADVICE}")
        return found

    def _find(self, path: str, is_known: Callable[[str], bool]) -> str | None:
        """Return the one real path that this could mean and that `is_known`, if any. Raise HsearchError for several."""
        self._hsearch.home.require_index()
        if not path or "\0" in path:
            raise HsearchError("a path can't be empty, or have a NUL in it")
        path = os.path.expanduser(path)
        absolute = path if os.path.isabs(path) else self._kept_pipe(path)

        def known_among(spellings: Iterable[str]) -> list[str]:
            return [real for real in self._existing(spellings) if self._discretion.allows(real) and is_known(real)]

        if absolute:
            choices = known_among([absolute])
        else:
            is_recent = time.monotonic() < self._roots_expire
            choices = known_among(self._spellings(path)) if is_recent else []
            if not choices:  # A folder may have been indexed just now.
                self._learn_roots()
                choices = known_among(self._spellings(path))
        if len(choices) > 1:
            raise HsearchError(f"{path} could be any of these, so give its whole path: {', '.join(choices)}")
        return choices[0] if choices else None

    def _learn_roots(self) -> None:
        status = self._hsearch.status()
        self._folders = status.folders
        self._named_files = status.named_files
        self._roots_expire = time.monotonic() + _ROOTS_SECONDS

    def _kept_pipe(self, name: str) -> str | None:
        with suppress(Missing):
            if not os.path.lexists(name):
                return self._hsearch.locate(name)
        return None

    def _spellings(self, path: str) -> Iterator[str]:
        """Yield the absolute paths that a relative one could mean. It may also start with an indexed folder's name."""
        first_name, _, rest = path.partition("/")
        for folder in self._folders:
            yield os.path.join(folder, path)
        roots = (*self._folders, *self._named_files)
        for root in roots:
            if os.path.basename(root) == first_name:
                yield f"{root}/{rest}" if rest else root
        # The server may have been started in a project's folder, somewhere inside an indexed one.
        with suppress(OSError):
            nearby = Path(os.path.realpath(path))
            if any(nearby.is_relative_to(root) for root in roots):
                yield path

    def _existing(self, spellings: Iterable[str]) -> list[str]:
        """Return the real paths of those that exist. Whether a folder before a `..` exists makes no difference."""
        found = set()
        for spelling in spellings:
            with suppress(Missing):
                found.add(self._hsearch.locate(os.path.abspath(spelling)))
        return sorted(found)

    def _has_items(self, real: str) -> bool:
        """Say whether the index has anything within the bounds at a path, once it has taken in any new files."""
        try:
            return bool(self._hsearch.items(real, limit=1, bounds=self._bounds).items)
        except HsearchError:
            # A path outside the indexed folders is refused. If it is the index that fails, this raises that again.
            self._hsearch.pulse()
            return False

    def _is_readable(self, real: str) -> bool:
        return os.path.isfile(real) and self._status_of(real).state in _READABLE

    def _status_of(self, real: str) -> PathStatus:
        return self._discretion.of_path(self._hsearch.status_of(real))
