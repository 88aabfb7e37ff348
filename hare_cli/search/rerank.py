"""Token-level late interaction: each query token takes its best cosine with any token of the passage."""

from collections.abc import Sequence

import numpy as np

from hare_cli.engines.runner import Embedder
from hare_cli.job import Job
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.names import spoken
from hare_cli.types import Evidence

from .highlight import Passage
from .rank import Ranker

CANDIDATES = 20


def rerank(
    snapshot: Snapshot, embedder: Embedder, text: str, passages: Sequence[Passage], ranker: Ranker | None, job: Job
) -> None:
    """Rescore the passages with the sum of those cosines; or, given a ranker, with their mean as their meaning."""
    engine, run = embedder.engine, embedder.runner.run
    query = run(engine.query_tokens, text).vectors
    previous = [Key(passage.candidate.key.doc, passage.candidate.key.number - 1) for passage in passages]
    earlier = snapshot.rows(key for key in previous if key.number >= 0)
    for passage, key in zip(passages, previous, strict=True):
        job.check()
        own = passage.chunk.text or spoken(passage.record.name)
        tokens = run(engine.passage_tokens, own, earlier[key].chunk.text if key in earlier else "")
        passage.candidate.score = 0.0
        if len(query) and tokens.starts:
            cosines = tokens.vectors @ query.T  # [passage token, query token]
            passage.candidate.score = float(cosines.max(0).sum())
            lines = np.array([own.count("\n", 0, start) for start in tokens.starts])
            best = max(np.unique(lines), key=lambda line: cosines[lines == line].max(0).sum())
            focus = tokens.starts[int(np.where(lines == best, cosines.max(1), -2).argmax())]
            passage.focus = focus if passage.chunk.text else 0
        if not ranker:
            passage.why = (Evidence("tokens", round(passage.candidate.score, 6), round(passage.candidate.score, 6)),)
    if ranker:
        for candidate in (candidates := [passage.candidate for passage in passages]):
            candidate.cosine = candidate.score / max(len(query), 1)
        ranker.score(candidates)
