"""Scores each line or sentence alone, since in a whole chunk one sentence drowns."""

from collections.abc import Sequence

import numpy as np

from hare_cli.engines.protocol import Run, Vectors
from hare_cli.engines.runner import Embedder
from hare_cli.job import Job
from hare_cli.text.asked import forms_of, query_words
from hare_cli.text.chunks import Chunk, location_of
from hare_cli.text.words import find_terms, spans_of
from hare_cli.types import Match

from .sentences import Sentence, words_of

_CACHED_SENTENCES = 5000  # Logs repeat themselves.


class Judge:
    def __init__(self, embedder: Embedder, queries: Sequence[str], threshold: float | None, job: Job) -> None:
        self._engine, self._run, self._job = embedder.engine, embedder.runner.run, job
        self.queries, self._vectors = queries, self._run(self._engine.encode_queries, queries)
        self._terms = [forms_of(query_words(query)) for query in queries]
        self._threshold = embedder.cosine_at(embedder.calibration.line_match) if threshold is None else threshold
        self._known: dict[str, Vectors] = {}
        self.batch_characters = 4 * self._engine.batch_tokens

    def matches(self, found: Sequence[Sentence]) -> list[Match | None]:
        """For each sentence, its match with the query that fits it best."""
        answers: list[Match | None] = [None] * len(found)
        for n, scores in enumerate(self.scores([sentence.text for sentence in found])):
            (path, line, text), best = found[n], int(scores.argmax())
            if (score := round(float(scores[best]), 6)) >= self._threshold:
                location = location_of(path, Chunk(text, line, 0, None))
                marks = spans_of((term.start, term.end) for term in find_terms(text, self._terms[best]))
                answers[n] = Match(location=location, text=text, score=score, query=self.queries[best], marks=marks)
        return answers

    def scores(self, texts: Sequence[str]) -> list[Vectors]:
        """For each text, its cosine with each query."""
        if len(self._known) > _CACHED_SENTENCES:
            self._known.clear()
        self._known[""] = np.full(len(self.queries), -np.inf, np.float32)
        words = [words_of(text) for text in texts]
        new, step = list(set(words).difference(self._known)), max(1, self._engine.batch_tokens // 24)
        for start in range(0, len(new), step):
            self._job.check()
            part = new[start : start + step]
            for text, encoded in zip(part, self._run(self._engine.encode, [Run([t]) for t in part]), strict=True):
                self._known[text] = self._vectors @ encoded.vectors[0]
        return [self._known[text] for text in words]
