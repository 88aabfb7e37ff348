"""Token-level late interaction: each query token takes its best cosine with any token of the passage."""

from collections.abc import Callable, Sequence

import numpy as np

from hare_cli.index.index import Index
from hare_cli.index.rows import number_of
from hare_cli.job import Job

from .hits import Hit
from .retrieve import lean_on_files

CANDIDATES = 20


def rerank(
    index: Index, text: str, hits: Sequence[Hit], fuse: Callable[[float, float], float] | None, job: Job
) -> None:
    """Rescore the hits with the sum of those cosines, or with their mean and BM25 if `fuse` is given."""
    engine, run = index.engine(job), index.models.run
    query = run(engine.query_tokens, text).vectors
    earlier = index.store.rows(hit.candidate.key - 1 for hit in hits if number_of(hit.candidate.key))
    for hit in hits:
        job.check()
        before = earlier.get(hit.candidate.key - 1)
        tokens = run(engine.passage_tokens, hit.chunk.text, before.chunk.text if before else "")
        total = 0.0
        if len(query) and tokens.starts:
            cosines = tokens.vectors @ query.T  # [passage token, query token]
            total = float(cosines.max(0).sum())
            lines = np.array([hit.chunk.text.count("\n", 0, start) for start in tokens.starts])
            best = max(np.unique(lines), key=lambda line: cosines[lines == line].max(0).sum())
            hit.focus = tokens.starts[int(np.where(lines == best, cosines.max(1), -2).argmax())]
        hit.candidate.score = fuse(total / max(len(query), 1), hit.candidate.keyword) if fuse else total
    if fuse:
        lean_on_files([hit.candidate for hit in hits])
