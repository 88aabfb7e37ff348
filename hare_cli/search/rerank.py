"""The stage for `--rerank` in the modes, and with the engines, for which no close reading has been fitted.

Each of the query's tokens takes its best cosine with any token of the passage.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from hare_cli.engines.protocol import Vectors
from hare_cli.store.rows import Key
from hare_cli.text.names import spoken

from .candidate import Candidate, best_first
from .meaning import add_best_in_file
from .stage import SearchStage

# The weights are fitted without reranking, so its features borrow those of the cosine.
_IN_PLACE_OF = {"meaning": "tokens", "file_meaning": "file_tokens"}


class Rerank(SearchStage):
    """Adds the features `tokens` and `file_tokens`, scores by them, and picks the line to show."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Score the candidates again, with the match of their tokens where the cosine was, if that was asked for."""
        context = self.context
        if not context.request.rerank or context.may_read_closely:
            return candidates
        candidates = list(candidates)
        query = context.embedder.runner.run(context.embedder.engine.query_tokens, context.question.meaning).vectors
        totals = []
        for candidate, text_before in zip(candidates, self._texts_before(candidates), strict=True):
            context.job.check()
            total, candidate.focus = self._compare(query, candidate, text_before)
            candidate.features["tokens"] = context.level(total / max(len(query), 1))
            totals.append(total)
        add_best_in_file(candidates, "tokens")

        weights = {_IN_PLACE_OF.get(name, name): weight for name, weight in context.weights.ranking.items()}
        for candidate, total in zip(candidates, totals, strict=True):
            if context.request.mode == "hybrid":
                candidate.weigh(weights, candidate.features)
            else:
                candidate.weigh({"tokens": 1.0}, {"tokens": total})
        return sorted(candidates, key=best_first)

    def _texts_before(self, candidates: Sequence[Candidate]) -> list[str]:
        """Give the text of the passage before each candidate, or "" if there is none."""
        keys = [Key(candidate.key.doc, candidate.key.number - 1) for candidate in candidates]
        rows = self.context.snapshot.rows(key for key in keys if key.number >= 0)
        return [rows[key].passage.text if key in rows else "" for key in keys]

    def _compare(self, query: Vectors, candidate: Candidate, text_before: str) -> tuple[float, int | None]:
        """Give the sum of the query tokens' best cosines, and the offset of the best token in the best line."""
        embedder = self.context.embedder
        text = candidate.passage.text or spoken(candidate.record.name)
        tokens = embedder.runner.run(embedder.engine.passage_tokens, text, text_before)
        if not len(query) or not tokens.starts:
            return 0.0, None
        cosines = tokens.vectors @ query.T  # [passage token, query token]
        total = float(cosines.max(0).sum())
        if not candidate.passage.text:
            return total, 0
        lines = np.array([text.count("\n", 0, start) for start in tokens.starts])  # [passage token]
        best_line = max(np.unique(lines), key=lambda line: cosines[lines == line].max(0).sum())
        best_token = np.where(lines == best_line, cosines.max(1), -np.inf).argmax()
        return total, tokens.starts[int(best_token)]
