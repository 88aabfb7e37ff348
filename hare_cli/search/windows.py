"""The stage that compares the query's tokens with each passage's windows. docs/ranking.md describes its features."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from hare_cli.engines.protocol import WINDOWS, TokenVectors
from hare_cli.engines.windows import estimated_cosines, mean_of
from hare_cli.words.analysis import analyse

from .candidate import Candidate
from .features import name_terms
from .meaning import add_best_in_file
from .stage import SearchStage

_FEATURES = ("window", "window_mean", "window_tokens", "window_rest")


class AddWindowFeatures(SearchStage):
    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Add the features that come from windows. Only a hybrid search has them."""
        if self.context.request.mode != "hybrid":
            return candidates
        candidates = list(candidates)
        query = self.context.tokens
        with_windows = [candidate for candidate in candidates if WINDOWS in candidate.row.vectors]
        if query and with_windows:
            self._measure(with_windows, query)
        _guess_the_missing(candidates)
        add_best_in_file(candidates, "window_tokens")
        for candidate in candidates:
            candidate.features["window_gain"] = candidate.features["window"] - candidate.features["window_mean"]
        return candidates

    def _measure(self, candidates: Sequence[Candidate], query: TokenVectors) -> None:
        codes = [candidate.row.vectors[WINDOWS] for candidate in candidates]
        counts = np.array([len(its_codes) for its_codes in codes])
        firsts = counts.cumsum() - counts
        vectors = np.concatenate([mean_of(query.vectors), query.vectors])  # the whole query, and then each token
        cosines = estimated_cosines(np.concatenate(codes), vectors, self.context.embedder.engine.width)
        cosines = self.context.token_level(cosines)  # [window, vector]
        best = np.maximum.reduceat(cosines, firsts)  # [candidate, vector]
        by_token = best[:, 1:]
        is_in_rest = np.array([self._tokens_beyond(candidate.record.name) for candidate in candidates])
        columns = (
            best[:, 0],
            np.add.reduceat(cosines[:, 0], firsts) / counts,
            by_token.mean(1),
            (by_token * is_in_rest).sum(1) / is_in_rest.sum(1),
        )
        for candidate, values in zip(candidates, np.transpose(columns).tolist(), strict=True):
            candidate.features.update(zip(_FEATURES, values, strict=True))

    def _tokens_beyond(self, name: str) -> NDArray[np.bool_]:
        """Say of each of the query's tokens whether it goes beyond a file's name. If none does, all count."""
        in_name = name_terms(name).without_folders
        is_beyond = [terms.isdisjoint(in_name) for terms in self._terms_by_token]
        return np.array(is_beyond) if any(is_beyond) else np.ones(len(is_beyond), bool)

    @cached_property
    def _terms_by_token(self) -> list[frozenset[str]]:
        """The terms of the word that each of the query's tokens is a piece of."""
        assert self.context.tokens
        text = self.context.question.meaning
        terms = list(analyse(text))
        # Some tokenizers start a token at the space before its word.
        starts = [start + 1 if text[start].isspace() else start for start in self.context.tokens.starts]
        return [frozenset(term.text for term in terms if term.start <= start < term.end) for start in starts]


def _guess_the_missing(candidates: Sequence[Candidate]) -> None:
    """Give a candidate with no windows, such as a log's passage, the features that are usual for its `meaning`."""
    measured = [candidate.features for candidate in candidates if "window" in candidate.features]
    missing = [candidate.features for candidate in candidates if "window" not in candidate.features]
    for name in _FEATURES if missing else ():
        usual_lead = fmean(features[name] - features["meaning"] for features in measured) if measured else 0.0
        for features in missing:
            features[name] = features["meaning"] + usual_lead
