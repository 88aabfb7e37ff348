"""The stages that put candidates in order."""

from collections.abc import Iterable

from .candidate import Candidate, best_first
from .stage import SearchStage

_SEMANTIC_WEIGHTS = {"meaning": 1.0, "name_meaning": 1.0}


class Rank(SearchStage):
    """Weighs each candidate's features into a score, and puts the best first. A semantic score is a cosine."""

    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Score the candidates, and return them best first.

        The score is a weighted sum of their features. In semantic mode it is the cosine, plus what the file's name
        adds.
        """
        candidates = list(candidates)
        for candidate in candidates:
            if self.context.uses_words:
                candidate.weigh(self.context.weights.ranking, candidate.features)
            else:
                # The gain is on a scale where unrelated texts get 0, and this puts it back on that of cosines.
                gain = candidate.name_gain * (1 - self.context.unrelated)
                candidate.weigh(_SEMANTIC_WEIGHTS, {"meaning": candidate.cosine or 0.0, "name_meaning": gain})
        return sorted(candidates, key=best_first)


class SortByDate(SearchStage):
    """Puts the newest first, if that was asked for. Weak candidates stay last."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        if self.context.request.sort != "date":
            return candidates
        return sorted(candidates, key=lambda candidate: (candidate.is_weak, -candidate.modified))
