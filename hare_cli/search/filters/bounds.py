"""The filter for the globs that bound a search, such as those that `hsearch mcp` was started with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from hare_cli.queries.syntax import Condition
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.types import Request

from .base import FileFilter
from .globs import GlobFilter


@dataclass(frozen=True)
class BoundsFilter(FileFilter):
    """Keeps the files that pass a second list of globs. It accepts no condition, so no query can widen it."""

    globs: tuple[str, ...]

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        return cls(request.bounds) if request.bounds else None

    def kept(self, records: Sequence[FileRecord], unknown: list[str]) -> list[FileRecord]:
        return GlobFilter(self.globs).kept(records, unknown)


@lru_cache(maxsize=2)
def within_bounds(files: Catalogue, bounds: tuple[str, ...]) -> Catalogue:
    """Return the files of which an asker may learn anything, even just their types."""
    return Catalogue(BoundsFilter(bounds).kept(files.all(), [])) if bounds else files
