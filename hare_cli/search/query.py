"""Answers a query by passing the retrieved candidates through the stages. A new stage is one line in a list here."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .candidate import Candidate
from .chats import KeepToMessages
from .check import MOST_MISSES
from .close_reading import ReadClosely
from .context import SearchContext
from .copies import FoldCopies
from .false_forms import DropFalseForms
from .features import AddWordFeatures
from .highlight import Highlight
from .logs.judged import JudgeLogs
from .logs.listing import ListRecords
from .logs.split import SplitLogs
from .logs.whole import CompleteRecords, NumberPassages
from .meaning import AddMeaningFeatures
from .rank import Rank, SortByDate
from .remembered.stages import LiftAttachments, Prefer
from .rerank import Rerank
from .retrieve import Retrieved, Retriever
from .stage import SearchStage, StageFindings
from .stale import DropStale
from .unranked import Lister
from .variety import KeepBest, KeepVaried
from .weak import DropPadding, MarkWeak, MarkWeakAfterReading
from .windows import AddWindowFeatures

# These run on all that a round of retrieval finds, and leave it best first.
SCORING: list[type[SearchStage]] = [
    DropFalseForms,
    AddWordFeatures,
    AddMeaningFeatures,
    AddWindowFeatures,
    Rank,
    Prefer,
    MarkWeak,
]
# These are generators, which work down each round's ranking only until enough candidates have passed them all.
CHOOSING: list[type[SearchStage]] = [
    DropStale,
    KeepToMessages,
    FoldCopies,
    SplitLogs,
    KeepVaried,
]
# These run once, on the candidates that were chosen.
FINISHING: list[type[SearchStage]] = [
    ReadClosely,
    Rerank,
    MarkWeakAfterReading,
    CompleteRecords,
    JudgeLogs,
    ListRecords,
    LiftAttachments,
    DropPadding,
    KeepBest,
    NumberPassages,
    Highlight,
    SortByDate,
]

DEPTH = 50  # rows that the first round takes from the vectors, and as many from the windows and from BM25


class Found(NamedTuple):
    """What one search has found."""

    context: SearchContext
    candidates: list[Candidate]  # those that become the hits, in their order
    behind: frozenset[str]  # files that have changed since they were indexed
    more: int  # At least this many more answer.


class Search:
    """One run of one query."""

    def __init__(self, context: SearchContext) -> None:
        """Set up one query's retriever, and the stages that score, choose and finish its candidates."""
        self.context = context
        self._retriever = Retriever(context) if context.is_ranked else Lister(context)
        self._scoring = [stage(context) for stage in (SCORING if context.is_ranked else [Prefer])]
        self._choosing = [stage(context) for stage in CHOOSING]
        self._finishing = [stage(context) for stage in FINISHING]

    def run(self) -> Found:
        candidates = self.finished()
        findings = self._findings()
        more = findings.kept_out
        if more and isinstance(self._retriever, Lister) and self.context.lists_items:
            more = max(more, len(self._retriever) - sum(1 + len(candidate.copies) for candidate in candidates))
        return Found(self.context, candidates, findings.behind, more)

    def finished(self) -> list[Candidate]:
        """Return the candidates that become the hits, in their order."""
        return list(_through(self._finishing, self._choose()))

    def first_round(self) -> list[Candidate]:
        """Return all of one round's candidates with their features. The first ranking is fitted on these."""
        return list(_through(self._scoring, self._retrieve(DEPTH).candidates))

    def _choose(self) -> list[Candidate]:
        """Retrieve in ever deeper rounds, until enough candidates are chosen or there are no more.

        Each round takes the best `depth` rows and ranks them. The choosing stages then drop those that are stale,
        copies or repeats, or that an earlier round met.
        """
        limit = self.context.request.limit
        depth = max(DEPTH, 2 * limit)
        showable = 0
        chosen: list[Candidate] = []
        while True:
            retrieved = self._retrieve(depth)
            ranked = list(_through(self._scoring, retrieved.candidates))
            if not retrieved.is_all:
                ranked = ranked[:depth]  # Further down, a passage that wasn't retrieved might deserve the place.
            for candidate in _through(self._choosing, ranked):
                chosen.append(candidate)
                if not candidate.is_spare:
                    showable += 1
                # One more than will be shown tells whether the limit keeps any out.
                if showable > limit and len(chosen) >= self.context.reranked:
                    return chosen
            if retrieved.is_all:
                return chosen
            depth = depth * 3 // 2
            if self._findings().behind:  # Some file has changed since it was indexed.
                depth += MOST_MISSES  # Each round reads a changed file again, so there should be few rounds.

    def _retrieve(self, depth: int) -> Retrieved:
        self.context.job.check()
        findings = self._findings()
        return self._retriever.retrieve(depth, findings.spent_files, findings.spent_contexts)

    def _findings(self) -> StageFindings:
        """Gather what all the stages have learnt, for the next round of retrieval and for the answer.

        A "spent" file, or digest of a log's passage, can give no more hits, and need not be retrieved again. `behind`
        has the files that have changed since they were indexed.
        """
        reports = [stage.findings() for stage in (*self._scoring, *self._choosing, *self._finishing)]
        return StageFindings(
            spent_files=frozenset(doc for report in reports for doc in report.spent_files),
            spent_contexts=frozenset(digest for report in reports for digest in report.spent_contexts),
            behind=frozenset(path for report in reports for path in report.behind),
            kept_out=sum(report.kept_out for report in reports),
        )


def _through(stages: Sequence[SearchStage], candidates: Iterable[Candidate]) -> Iterable[Candidate]:
    for stage in stages:
        candidates = stage.run(candidates)
    return candidates
