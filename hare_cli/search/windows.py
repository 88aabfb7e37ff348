"""The stage that compares the query's tokens with each passage's windows.

- `window`, `window_mean`, `window_gain`: The query's cosine with its best window, the mean over its windows, and the
  difference. The mean counts against, which cancels the error that a passage's codes share.
- `window_tokens`, `file_window_tokens`: The mean of each query token's cosine with its own best window, where a word of
  the file's name counts as found; and the best in its file.
- `window_rest`: The same for only the tokens that aren't in the file's name. So when a question names a file, the rest
  of it picks the passage.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import fmean

import numpy as np

from hare_cli.engines.protocol import WINDOWS, TokenVectors
from hare_cli.engines.windows import estimated_cosines, mean_of
from hare_cli.queries.words import query_words

from .candidate import Candidate
from .features import name_terms
from .meaning import add_best_in_file
from .stage import SearchStage

_FEATURES = ("window", "window_mean", "window_tokens", "window_rest")
_FOUND_IN_NAME = 0.55  # A token whose word is in the file's name matches this well, as if a window had that word.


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
        is_in_name = np.array([self._tokens_in(candidate.record.name) for candidate in candidates])
        # The rest of the query is what picks a passage of a file that it names. If it is only the name, all of it does.
        is_in_rest = ~is_in_name | is_in_name.all(1, keepdims=True)
        columns = (
            best[:, 0],
            np.add.reduceat(cosines[:, 0], firsts) / counts,
            np.where(is_in_name, np.maximum(by_token, _FOUND_IN_NAME), by_token).mean(1),
            (by_token * is_in_rest).sum(1) / is_in_rest.sum(1),
        )
        for candidate, values in zip(candidates, np.transpose(columns).tolist(), strict=True):
            candidate.features.update(zip(_FEATURES, values, strict=True))

    def _tokens_in(self, name: str) -> list[bool]:
        """Say of each of the query's tokens whether its word is in a file's name or in its folders'."""
        in_name = name_terms(name).with_folders
        return [not forms.isdisjoint(in_name) for forms in self._forms_by_token]

    @cached_property
    def _forms_by_token(self) -> list[frozenset[str]]:
        """The terms that match the word of which each of the query's tokens is a piece. A stop word has none."""
        assert self.context.tokens
        words = query_words(self.context.question.meaning)
        return [
            frozenset(form for word in words if word.start <= start < word.end for form in word.forms)
            for start in self.context.tokens.starts
        ]


def _guess_the_missing(candidates: Sequence[Candidate]) -> None:
    """Give a candidate with no windows, such as a log's passage, the features that are usual for its `meaning`."""
    measured = [candidate.features for candidate in candidates if "window" in candidate.features]
    missing = [candidate.features for candidate in candidates if "window" not in candidate.features]
    for name in _FEATURES if missing else ():
        usual_lead = fmean(features[name] - features["meaning"] for features in measured) if measured else 0.0
        for features in missing:
            features[name] = features["meaning"] + usual_lead
