"""The two questions by which a folder's markers are looked for, on a disk or in an archive."""

import os
from typing import Protocol

from .opened import open_without_links
from .skip import Skip

START_BYTES = 64


class Tree(Protocol):
    def has(self, path: str) -> bool:
        """Say whether there is a file, a folder or a link at this path."""

    def start_of(self, path: str) -> bytes:
        """Return the first bytes of a file, or none if it can't be read."""


class _Disk:
    def has(self, path: str) -> bool:
        return os.path.lexists(path)

    def start_of(self, path: str) -> bytes:
        try:
            with open_without_links(path) as file:
                return file.read(START_BYTES)
        except (OSError, Skip):
            return b""


DISK: Tree = _Disk()
