"""The folders and files that the user named, and the paths that they told hsearch to forget."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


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


@dataclass
class Folder:
    hidden: bool = False
    exclude: list[str] = field(default_factory=list)
    identity: list[int] | None = None  # device and inode when it last held something: a bare mount point differs


@dataclass
class Selection:
    """All paths are absolute, with links resolved. The nearest named folder governs a file."""

    folders: dict[str, Folder] = field(default_factory=dict)
    files: set[str] = field(default_factory=set)
    forgotten: set[str] = field(default_factory=set)

    @classmethod
    def from_json(cls, data: Any) -> "Selection":
        folders = {path: Folder(**options) for path, options in data["folders"].items()}
        return cls(folders, set(data["files"]), set(data["forgotten"]))

    def to_json(self) -> Any:
        folders = {path: vars(folder) for path, folder in self.folders.items()}
        return {"folders": folders, "files": sorted(self.files), "forgotten": sorted(self.forgotten)}

    def paths(self) -> list[str]:
        return sorted({*self.folders, *self.files})

    def add(self, path: str) -> None:
        self.forgotten.discard(path)
        if os.path.isdir(path):
            self.files.discard(path)
            self.folders.setdefault(path, Folder())
        else:
            self.folders.pop(path, None)
            self.files.add(path)

    def forget(self, scope: str) -> None:
        self.folders = {path: folder for path, folder in self.folders.items() if not is_under(path, scope)}
        self.files = {path for path in self.files if not is_under(path, scope)}
        self.forgotten.add(scope)

    def root_of(self, path: str) -> str | None:
        return next((folder for folder in upwards(path) if folder in self.folders), None)

    def is_forgotten(self, path: str) -> bool:
        for above in upwards(path) if self.forgotten else ():
            if above in self.forgotten or above in self.folders or above in self.files:
                return above in self.forgotten
        return False
