"""What every stage of a search has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from .candidate import Candidate
from .context import SearchContext


class StageFindings(NamedTuple):
    """What a stage has learnt so far. The next round of retrieval leaves out what it would only drop."""

    spent_files: frozenset[int] = frozenset()  # it will pass no more of their candidates
    spent_contexts: frozenset[int] = frozenset()  # nor any log's passage whose templates have one of these digests
    behind: frozenset[str] = frozenset()  # paths of files that have changed since they were indexed
    kept_out: int = 0  # candidates that answer, and that the limits left no room for


class SearchStage(ABC):
    """A step from candidates to candidates. It is made anew for each query, and shares no state with the others."""

    def __init__(self, context: SearchContext) -> None:
        self.context = context

    @abstractmethod
    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Fill in, reorder or drop candidates."""

    def findings(self) -> StageFindings:
        return StageFindings()
