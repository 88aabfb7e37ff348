"""The stage for `--rerank` in the semantic and keyword modes, where tokens alone give the score."""

from collections.abc import Iterable

from hare_cli.text.names import spoken

from .alignment import Alignment, TitledText, titled_text_of
from .candidate import Candidate, best_first
from .points import Points
from .stage import SearchStage


class Rerank(SearchStage):
    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Score each candidate by the sum, over the query's tokens, of the best cosine with any of its tokens."""
        context = self.context
        if not context.request.rerank or context.request.mode == "hybrid":
            return candidates
        candidates = list(candidates)
        embedder = context.embedder
        query = embedder.runner.run(embedder.engine.query_tokens, context.question.meaning).vectors
        texts = [_text_of(candidate) for candidate in candidates]
        tokens = embedder.tokens_of(embedder.engine, [text.whole for text in texts], context.job.check)
        for candidate, text, its_tokens in zip(candidates, texts, tokens, strict=True):
            alignment = Alignment(text, its_tokens, query)
            candidate.points = Points({"tokens": 1.0}, {"tokens": float(alignment.best_cosines.sum())})
            if len(query):
                candidate.find_sentence = alignment.best_sentence
        return sorted(candidates, key=best_first)


def _text_of(candidate: Candidate) -> TitledText:
    """Return a candidate's visible text with no title or, if it has no text, its file's name alone."""
    if not candidate.passage.text:
        return TitledText(spoken(candidate.record.name) + "\n", "")
    return titled_text_of(candidate)._replace(title="")
