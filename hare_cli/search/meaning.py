"""The stage that turns cosines into features.

- `meaning`: The cosine with the passage's nearer view, on a scale from that of unrelated texts to 1. That scale is
  measured for each engine.
- `file_meaning`: The best of those in its file.
- `name_meaning`: How much closer it comes when 0.6 of the vector of its file's name is added to its own.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean

from .candidate import Candidate, Document
from .stage import SearchStage


class AddMeaningFeatures(SearchStage):
    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Add to each candidate's `features` how close it is to the query in meaning. Keyword mode adds nothing.

        `meaning` is its cosine, scaled so that unrelated texts get 0, and guessed if it has no vector yet.
        `name_meaning` is what its file's name adds, and `file_meaning` is the best `meaning` in its file.
        """
        if not self.context.uses_meaning:
            return candidates
        candidates = list(candidates)
        stand_in = self._stand_in_cosine(candidates)
        for candidate in candidates:
            cosine = stand_in if candidate.cosine is None else candidate.cosine
            candidate.features["meaning"] = self.context.level(cosine)
            candidate.features["name_meaning"] = candidate.name_gain
        add_best_in_file(candidates, "meaning")
        return candidates

    def _stand_in_cosine(self, candidates: Sequence[Candidate]) -> float:
        """Guess a cosine for candidates that have no vector yet: the mean of those that match some of the words.

        If none of those has a cosine, take the best of any candidate, counting a missing one as that of unrelated
        texts.
        """
        with_words = [candidate for candidate in candidates if candidate.features.get("found")]
        known = [candidate.cosine for candidate in with_words if candidate.cosine is not None]
        if known:
            return fmean(known)
        unrelated = self.context.unrelated
        return max((candidate.cosine or unrelated for candidate in candidates), default=unrelated)


def add_best_in_file(candidates: Sequence[Candidate], feature: str) -> None:
    """Give each candidate `file_<feature>`, which is that feature's best value among the candidates of its file."""
    best: dict[Document, float] = {}
    for candidate in candidates:
        value = candidate.features[feature]
        best[candidate.document] = max(value, best.get(candidate.document, value))
    for candidate in candidates:
        candidate.features[f"file_{feature}"] = best[candidate.document]
