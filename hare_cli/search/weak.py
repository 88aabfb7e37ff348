"""The stage that says which hits are only among the closest, and probably no answer."""

from collections.abc import Iterable, Iterator

from .candidate import Candidate, weighted_sum
from .stage import SearchStage
from .weights import keyword_weights

_HAS_THE_CODE = 0.8  # A candidate with this much of the feature `exact` is never weak.


class MarkWeak(SearchStage):
    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        for candidate in candidates:
            candidate.is_weak = self._is_weak(candidate)
            yield candidate

    def _is_weak(self, candidate: Candidate) -> bool:
        """Say whether a candidate is probably no answer. A few rules come first, and a fitted sum decides the rest."""
        context = self.context
        features = candidate.features
        if context.question.phrases:
            return False
        has_nothing_to_go_by = not context.uses_words and not context.model_can_read
        if context.question.is_gibberish or features.get("lacks_code") or has_nothing_to_go_by:
            return True
        if features.get("exact", 0) >= _HAS_THE_CODE:
            return False
        lacks_meaning = candidate.cosine is None or (candidate.is_unencoded and features.get("found"))
        weights = keyword_weights() if context.uses_words and lacks_meaning else context.weights
        return weighted_sum(weights.answering, features) < weights.least
