"""What every filter has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from hare_cli.queries.syntax import Condition
from hare_cli.store.catalogue import Catalogue
from hare_cli.store.items import IndexedItem
from hare_cli.store.record import FileRecord
from hare_cli.store.snapshot import Snapshot
from hare_cli.types import Request

ItemTest = Callable[[IndexedItem], bool]


@dataclass
class Choice:
    """The items among which a query's filters choose."""

    snapshot: Snapshot
    items: Sequence[IndexedItem]  # all those of the files that are within the search's paths and globs
    files: Catalogue  # those within its bounds
    is_for_a_list: bool = False  # In a list, a message's type is not that of its attachments too.
    unknown: list[str] = field(default_factory=list)  # a sentence for each thing asked for that the index lacks


class SearchFilter(ABC):
    """One way to narrow a search. Each subclass is a frozen dataclass, since the scopes that they give are cached."""

    @classmethod
    def accepts(cls, condition: Condition, files: Catalogue) -> bool:
        """Say whether a word such as `type:pdf` is meant for this filter and has a valid value."""
        return False

    @classmethod
    def advice_on(cls, condition: Condition) -> str | None:
        """Say what values this filter takes, if a condition that it didn't accept has its name."""
        return None

    @classmethod
    def asked_for(cls, request: Request, conditions: Sequence[Condition]) -> Self | None:
        """Build the filter from the request's options and the conditions that it accepted. Return None for neither."""
        return None

    @abstractmethod
    def test(self, choice: Choice) -> ItemTest:
        """Return the test that says which files, messages, attachments and members pass."""


class FileFilter(SearchFilter):
    """A filter that takes or leaves whole files, by their paths. No other filter gets to see those that it leaves."""

    @abstractmethod
    def kept(self, records: Sequence[FileRecord], unknown: list[str]) -> list[FileRecord]:
        """Return the files that pass, and add a sentence to `unknown` for each thing that the index lacks."""

    def test(self, choice: Choice) -> ItemTest:
        records = {item.record.doc: item.record for item in choice.items}
        docs = {record.doc for record in self.kept(list(records.values()), choice.unknown)}
        return lambda item: item.record.doc in docs


@dataclass(frozen=True)
class Negated(SearchFilter):
    """Keeps what another filter leaves out, as `-type:pdf` does."""

    other: SearchFilter

    def test(self, choice: Choice) -> ItemTest:
        passes = self.other.test(replace(choice, unknown=[]))
        return lambda item: not passes(item)


@dataclass(frozen=True)
class AnyOf(SearchFilter):
    """Keeps what any of several filters does, as `from:anna OR to:anna` does."""

    others: tuple[SearchFilter, ...]

    def test(self, choice: Choice) -> ItemTest:
        unknown_before = len(choice.unknown)
        tests = [other.test(choice) for other in self.others]
        if len(choice.unknown) - unknown_before < len(tests):  # One alternative that the index has is enough.
            del choice.unknown[unknown_before:]
        return lambda item: any(passes(item) for passes in tests)
