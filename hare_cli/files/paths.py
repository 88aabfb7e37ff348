"""Paths as strings, and the one spelling under which a file is known."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress


def inside(folder: str) -> str:
    """What the paths in a folder start with."""
    return folder.rstrip("/") + "/"


def is_under(path: str, scope: str) -> bool:
    return path == scope or path.startswith(inside(scope))


def upwards(path: str) -> Iterator[str]:
    """The path, then each folder above it."""
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def outermost(paths: Iterable[str]) -> list[str]:
    wanted = set(paths)
    return sorted(path for path in wanted if path == "/" or wanted.isdisjoint(upwards(os.path.dirname(path))))


def moved(path: str, old: str, new: str) -> str:
    """Where `path` is once `old`, which holds it, is called `new`."""
    return new if path == old else inside(new) + path[len(inside(old)) :]


def real(path: str) -> str:
    """With links resolved, and each name spelled as it is on disk: macOS accepts any case and normal form."""
    found = "/"
    for name in filter(None, os.path.realpath(path).split("/")):
        found = inside(found) + _as_on_disk(found, name)
    return found


def real_but_last(path: str) -> str:
    """The same, except that a link at the end is itself meant."""
    folder, name = os.path.split(path.rstrip("/") or "/")
    return real(path) if name in ("", ".", "..") else inside(folder := real(folder)) + _as_on_disk(folder, name)


def _as_on_disk(folder: str, name: str) -> str:
    """Listing a folder is slow, so first see whether it answers to any other spelling of this name."""
    others = {name.swapcase(), unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)} - {name}
    if any(os.path.lexists(inside(folder) + other) for other in others) and os.path.lexists(inside(folder) + name):
        with suppress(OSError):
            if name not in (names := os.listdir(folder)):
                return next((other for other in names if _folded(other) == _folded(name)), name)
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
