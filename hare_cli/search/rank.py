"""The stages that put candidates in order."""

from collections.abc import Iterable, Sequence

import numpy as np

from .candidate import Candidate, best_first
from .context import SearchContext
from .forest import Forest, Matrix
from .points import Points
from .stage import SearchStage

_SEMANTIC_WEIGHTS = {"meaning": 1.0, "name_meaning": 1.0}
# What must hold is not left to the fit. These features have fixed weights, on a scale where a good hit scores about 1.
RULES = {
    "exact": 0.6,  # A passage that has the query's rare code, amount or date comes before those that lack it.
    "named": 0.2,  # A question that names a file, as in "what did Smith find", is about that file.
    "test_code": -0.3,  # A test comes after the code that it tests, unless the query asks for tests.
}


class Rank(SearchStage):
    """Turns each candidate's features into points, and puts the best first. A semantic score is a cosine."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._best: Matrix | None = None  # each feature's best value, in this round of retrieval or an earlier one

    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Score the candidates, and return them best first.

        The score is a weighted sum of their features, which the trees correct. In semantic mode it is the cosine, plus
        what the file's name adds.
        """
        context = self.context
        candidates = list(candidates)
        for candidate in candidates:
            if context.uses_words:
                candidate.points = Points(context.weights.ranking, candidate.features, RULES)
            else:
                # The gain is on a scale where unrelated texts get 0, and this puts it back on that of cosines.
                gain = candidate.name_gain * (1 - context.unrelated)
                candidate.points = Points(_SEMANTIC_WEIGHTS, {"meaning": candidate.cosine or 0.0, "name_meaning": gain})
        forest = context.weights.forest
        if forest and candidates:
            self._correct(candidates, forest)
        return sorted(candidates, key=best_first)

    def _correct(self, candidates: Sequence[Candidate], forest: Forest) -> None:
        values = np.array([[candidate.features[name] for name in forest.features] for candidate in candidates])
        best = values.max(0)
        self._best = best if self._best is None else np.maximum(best, self._best)
        for candidate, points in zip(candidates, forest.points(values, self._best).tolist(), strict=True):
            candidate.points.correct(zip(forest.features, points, strict=True))


class SortByDate(SearchStage):
    """Puts the newest first, if that was asked for. Weak candidates stay last."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        if self.context.request.sort != "date":
            return candidates
        return sorted(candidates, key=lambda candidate: (candidate.is_weak, -candidate.modified))
