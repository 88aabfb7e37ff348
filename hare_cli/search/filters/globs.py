"""The filter for `--glob` and `glob:`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from hare_cli.errors import HsearchError
from hare_cli.files.globs import Globs
from hare_cli.queries.syntax import Condition
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.types import Request

from .base import FileFilter


@dataclass(frozen=True)
class GlobFilter(FileFilter):
    """Keeps the files whose paths pass a list of globs."""

    globs: tuple[str, ...]

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        if not condition.is_named("glob"):
            return False
        try:
            Globs([condition.value])
        except HsearchError:
            return False
        return True

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        globs = (*request.globs, *(condition.value for condition in conditions))
        return cls(globs) if globs else None

    def kept(self, records: Sequence[FileRecord], unknown: list[str]) -> list[FileRecord]:
        passes = Globs(self.globs).passes
        return [record for record in records if passes(record.path)]
