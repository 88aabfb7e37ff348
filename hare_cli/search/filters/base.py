"""What every filter has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from hare_cli.queries.syntax import Condition
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Row
from hare_cli.store.snapshot import MemberFilter
from hare_cli.types import Request

RowTest = Callable[[Row], bool]


@dataclass
class ScopeDraft:
    """What a search may draw on, while one filter after another narrows it.

    A filter that chooses files takes the others out of `records`. One that chooses members, messages or passages adds
    to `row_tests`, and the search retrieves deeper until enough rows have passed.
    """

    files: Catalogue  # all of the index's
    records: list[FileRecord]  # the files that are left
    row_tests: list[RowTest] = field(default_factory=list)
    members: MemberFilter = field(default_factory=MemberFilter)  # lets the store skip rows that would fail those tests
    unknown: list[str] = field(default_factory=list)  # a sentence for each thing asked for that the index lacks


class SearchFilter(ABC):
    """One way to narrow a search. Each subclass is a frozen dataclass, since the scopes that they give are cached."""

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        """Say whether a word such as `type:pdf` is meant for this filter and has a valid value."""
        return False

    @classmethod
    @abstractmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        """Build the filter from the request's options and the conditions that it accepted. Return None for neither."""

    @abstractmethod
    def narrow(self, scope: ScopeDraft) -> None:
        """Take out of the scope whatever doesn't pass this filter."""
