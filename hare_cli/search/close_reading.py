"""The stage that reads the best candidates token by token. docs/ranking.md describes it.

The index's own engine reads twenty. A larger model, the close reader, then reads an excerpt of each of the best few.
"""

from collections.abc import Iterable, Sequence

from hare_cli.engines.protocol import TokenReader

from .alignment import Alignment, TitledText, titled_text_of
from .candidate import Candidate, best_first
from .context import RERANKED
from .stage import SearchStage

_READ_CLOSELY = 6  # candidates
_CLEAR_LEAD = 0.2  # A candidate whose score is this far ahead of the next is the answer.
# So is a first candidate with this much of one of these features. It has the query's code, is named or
# defined by the query, or has all of the query's words side by side.
_SETTLING_FEATURES = {"exact": 0.8, "name": 0.8, "definition": 0.8, "together": 0.9}


class ReadClosely(SearchStage):
    """Adds the features `tokens` and `close_tokens` to the score, and finds the sentence that answers."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Return the candidates with new scores, or as they are if reading them would not change the answer."""
        context = self.context
        if not context.may_read_closely:
            return candidates
        ranked = sorted(candidates, key=best_first)
        if not ranked or (is_settled(ranked) and not context.request.rerank):
            return ranked
        close_reader = context.embedder.close_reader(must_wait=bool(context.request.rerank))
        if close_reader is None:
            return ranked

        best = ranked[:RERANKED]
        alignments = self._align(context.embedder.engine, [titled_text_of(candidate) for candidate in best])
        if not alignments:
            return ranked
        for candidate in ranked:
            candidate.scale_score(self._weight_of("first_score"))
        self._add_to_scores("tokens", best, alignments, unread=ranked[RERANKED:])

        pairs = sorted(zip(best, alignments, strict=True), key=lambda pair: best_first(pair[0]))
        ranked[:RERANKED] = [candidate for candidate, _ in pairs]
        excerpts = [alignment.best_excerpt() for _, alignment in pairs[:_READ_CLOSELY]]
        alignments = self._align(close_reader, excerpts)
        if alignments:
            self._add_to_scores("close_tokens", ranked[:_READ_CLOSELY], alignments, unread=ranked[_READ_CLOSELY:])
        return sorted(ranked, key=best_first)

    def _weight_of(self, feature: str) -> float:
        assert self.context.weights.close_reading
        return self.context.weights.close_reading.ranking[feature]

    def _align(self, reader: TokenReader, texts: Sequence[TitledText]) -> list[Alignment]:
        """Line each text up with the query by one model's tokens. The list is empty if the query has no tokens."""
        context = self.context
        all_texts = [context.question.meaning, *(text.whole for text in texts)]
        query, *tokens = context.embedder.tokens_of(reader, all_texts, context.job.check)
        if not query.starts:
            return []
        return [Alignment(text, its_tokens, query.vectors) for text, its_tokens in zip(texts, tokens, strict=True)]

    def _add_to_scores(
        self, feature: str, read: Sequence[Candidate], alignments: Sequence[Alignment], unread: Sequence[Candidate]
    ) -> None:
        """Give each candidate that was read its match as a feature, and point it to its best sentence.

        The `unread` ones get the points of the worst match, so that they stay behind and keep their order.
        """
        weight = self._weight_of(feature)
        worst = min(alignment.match for alignment in alignments)
        for candidate in unread:
            candidate.add_points(feature, weight, worst)
        for candidate, alignment in zip(read, alignments, strict=True):
            candidate.features[feature] = alignment.match
            candidate.add_points(feature, weight, alignment.match)
            found = alignment.best_sentence()
            # A log's event and a definition already say which line to show.
            if found and not candidate.event and not candidate.features.get("definition"):
                candidate.sentence, candidate.focus = found


def is_settled(ranked: Sequence[Candidate]) -> bool:
    """Say whether the first ranking can stand: its best candidate is a clear winner, or a passage of a log."""
    first = ranked[0]
    if first.passage.templates or first.features.get("lacks_code"):
        return True
    if any(first.features.get(feature, 0) >= least for feature, least in _SETTLING_FEATURES.items()):
        return True
    return len(ranked) > 1 and first.score - ranked[1].score >= _CLEAR_LEAD
