"""The stages that say which hits are only among the closest, and probably no answer."""

import math
from collections.abc import Iterable

from .candidate import Candidate, weighted_sum
from .context import SearchContext
from .stage import SearchStage
from .weights import keyword_weights

_HAS_THE_CODE = 0.8  # A candidate with this much of the feature `exact` is never weak.
# The verdicts were fitted on indexes of these sizes.
_FEWEST_PASSAGES = 500
_MOST_PASSAGES = 8000


class MarkWeak(SearchStage):
    """Gives each candidate its first verdict, from what is known before any close reading."""

    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Mark each weak candidate. Its feature `first_verdict` says how far above the threshold it is."""
        context = self.context
        candidates = list(candidates)
        # The more passages there are, the better one of them matches by luck.
        index_size = math.log(min(max(context.snapshot.files.passages, _FEWEST_PASSAGES), _MOST_PASSAGES))
        for candidate in candidates:
            features = candidate.features
            lacks_meaning = candidate.cosine is None or (candidate.is_unencoded and features.get("found"))
            weights = keyword_weights() if context.uses_words and lacks_meaning else context.weights
            features["first_verdict"] = weighted_sum(weights.answering, features) - weights.least
            features["index_size"] = index_size
            by_rule = _verdict_by_rule(candidate, context)
            candidate.is_weak = features["first_verdict"] < 0 if by_rule is None else by_rule
        return candidates


class MarkWeakAfterReading(SearchStage):
    """Revises the verdicts by the last model that read the best candidates token by token."""

    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Mark again those that were read. If all of those are weak, so are the rest, unless a rule says otherwise."""
        context = self.context
        candidates = list(candidates)
        weights = context.weights.close_reading
        read = [candidate for candidate in candidates if "close_tokens" in candidate.features]
        if not read and context.reads_with_own_engine:
            weights = context.weights.own_reading
            read = [candidate for candidate in candidates if "tokens" in candidate.features]
        if not read or not weights:
            return candidates
        for candidate in read:
            if _verdict_by_rule(candidate, context) is None:
                candidate.is_weak = weighted_sum(weights.answering, candidate.features) < weights.least
        if all(candidate.is_weak for candidate in read):
            for candidate in candidates:
                candidate.is_weak = _verdict_by_rule(candidate, context) is not False
        return candidates


class DropPadding(SearchStage):
    """Drops the candidates that lack the code which a query asks for. They would only be the closest."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        question = self.context.question
        candidates = list(candidates)
        with_the_code = [candidate for candidate in candidates if not candidate.features.get("lacks_code")]
        is_found = any(candidate.features.get("exact") for candidate in with_the_code)
        return with_the_code if (question.is_only_codes or is_found) and not question.is_exact else candidates


def _verdict_by_rule(candidate: Candidate, context: SearchContext) -> bool | None:
    """Say whether a candidate is weak, or return None if no rule decides and a fitted sum must."""
    if context.question.is_exact:
        return False
    has_nothing_to_go_by = not context.uses_words and not context.model_can_read
    if context.question.is_gibberish or candidate.features.get("lacks_code") or has_nothing_to_go_by:
        return True
    if candidate.features.get("exact", 0) >= _HAS_THE_CODE:
        return False
    return None
