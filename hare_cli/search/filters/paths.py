"""The filter for the paths that follow a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from hare_cli.files.paths import inside, is_under
from hare_cli.queries.syntax import Condition
from hare_cli.store.record import FileRecord
from hare_cli.types import Request

from .base import FileFilter


@dataclass(frozen=True)
class PathFilter(FileFilter):
    """Keeps the files that are at or under some absolute paths."""

    paths: tuple[str, ...]

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        return cls(request.paths) if request.paths else None

    def kept(self, records: Sequence[FileRecord], unknown: list[str]) -> list[FileRecord]:
        prefixes = tuple(map(inside, self.paths))
        kept = [record for record in records if record.path.startswith(prefixes) or record.path in self.paths]
        for path in self.paths:
            if not any(is_under(record.path, path) for record in kept):
                unknown.append(f"nothing of {path} is in the index")
        return kept
