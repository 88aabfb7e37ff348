"""The stage that says which hits are only among the closest, and probably no answer."""

from collections.abc import Iterable

from .candidate import Candidate, weighted_sum
from .stage import SearchStage
from .weights import keyword_weights

_HAS_THE_CODE = 0.8  # A candidate with this much of the feature `exact` is never weak.


class MarkWeak(SearchStage):
    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Mark each weak candidate. If all that were read closely are weak, so are those that ranked below them."""
        candidates = list(candidates)
        for candidate in candidates:
            candidate.is_weak = self._is_weak(candidate)
        read_closely = [candidate for candidate in candidates if "close_tokens" in candidate.features]
        if read_closely and all(candidate.is_weak for candidate in read_closely):
            for candidate in candidates:
                candidate.is_weak = not self._is_surely_wanted(candidate)
        return candidates

    def _is_surely_wanted(self, candidate: Candidate) -> bool:
        """Say whether a candidate has the query's phrase or its code."""
        return bool(self.context.question.phrases) or candidate.features.get("exact", 0) >= _HAS_THE_CODE

    def _is_weak(self, candidate: Candidate) -> bool:
        """Say whether a candidate is probably no answer. A few rules come first, and a fitted sum decides the rest."""
        context = self.context
        features = candidate.features
        has_nothing_to_go_by = not context.uses_words and not context.model_can_read
        is_hopeless = context.question.is_gibberish or features.get("lacks_code") or has_nothing_to_go_by
        if is_hopeless and not context.question.phrases:
            return True
        if self._is_surely_wanted(candidate):
            return False
        lacks_meaning = candidate.cosine is None or (candidate.is_unencoded and features.get("found"))
        weights = keyword_weights() if context.uses_words and lacks_meaning else context.weights
        # This is how far above the threshold the candidate is, before any close reading.
        features["first_verdict"] = weighted_sum(weights.answering, features) - weights.least
        close_reading = weights.close_reading
        if close_reading and "close_tokens" in features:
            return weighted_sum(close_reading.answering, features) < close_reading.least
        return features["first_verdict"] < 0
