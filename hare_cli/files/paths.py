"""Paths as strings, and the one spelling under which a file is known."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress


def inside(folder: str) -> str:
    """Return the prefix that every path in the folder has."""
    return folder.rstrip("/") + "/"


def is_under(path: str, scope: str) -> bool:
    return path == scope or path.startswith(inside(scope))


def upwards(path: str) -> Iterator[str]:
    """Yield the path, and then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        path = parent
        yield path


def outermost(paths: Iterable[str]) -> list[str]:
    """Drop each path that lies under another of them, and sort the rest."""
    wanted = set(paths)
    return sorted(path for path in wanted if path == "/" or wanted.isdisjoint(upwards(os.path.dirname(path))))


def moved(path: str, old: str, new: str) -> str:
    """Return where `path` is once `old`, which is it or holds it, has been renamed to `new`."""
    return new if path == old else inside(new) + path[len(inside(old)) :]


def real(path: str) -> str:
    """Resolve a path's links, and spell each name as it is on disk, since macOS accepts any case and normal form."""
    found = "/"
    for name in filter(None, os.path.realpath(path).split("/")):
        found = inside(found) + _as_on_disk(found, name)
    return found


def real_but_last(path: str) -> str:
    """Resolve a path's links and spell each name as it is on disk, but don't follow a link at its end."""
    folder, name = os.path.split(path.rstrip("/") or "/")
    if name in ("", ".", ".."):
        return real(path)
    folder = real(folder)
    return inside(folder) + _as_on_disk(folder, name)


def _as_on_disk(folder: str, name: str) -> str:
    """Spell a name as its folder does. Listing is slow, so that is done only if another spelling finds a file too."""
    others = {name.swapcase(), unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)} - {name}
    if any(os.path.lexists(inside(folder) + other) for other in others) and os.path.lexists(inside(folder) + name):
        with suppress(OSError):
            names = os.listdir(folder)
            if name not in names:
                return next((other for other in names if _folded(other) == _folded(name)), name)
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
