"""Token-level late interaction: each query token takes its best cosine with any token of the passage."""

from collections.abc import Sequence

import numpy as np

from hare_cli.engines.runner import Embedder
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Snapshot
from hare_cli.system.job import Job
from hare_cli.text.names import spoken
from hare_cli.types import Evidence

from .highlight import CheckedCandidate
from .rank import Ranker

CANDIDATES = 20


def rerank(
    snapshot: Snapshot,
    embedder: Embedder,
    text: str,
    all_checked: Sequence[CheckedCandidate],
    ranker: Ranker | None,
    job: Job,
) -> None:
    """Rescore the passages with the sum of those cosines; or, given a ranker, with their mean as their meaning."""
    engine, run = embedder.engine, embedder.runner.run
    query = run(engine.query_tokens, text).vectors
    previous = [Key(checked.candidate.key.doc, checked.candidate.key.number - 1) for checked in all_checked]
    earlier = snapshot.rows(key for key in previous if key.number >= 0)
    for checked, key in zip(all_checked, previous, strict=True):
        job.check()
        own = checked.passage.text or spoken(checked.record.name)
        tokens = run(engine.passage_tokens, own, earlier[key].passage.text if key in earlier else "")
        checked.candidate.score = 0.0
        if len(query) and tokens.starts:
            cosines = tokens.vectors @ query.T  # [passage token, query token]
            checked.candidate.score = float(cosines.max(0).sum())
            lines = np.array([own.count("\n", 0, start) for start in tokens.starts])
            best = max(np.unique(lines), key=lambda line: cosines[lines == line].max(0).sum())
            focus = tokens.starts[int(np.where(lines == best, cosines.max(1), -2).argmax())]
            checked.focus = focus if checked.passage.text else 0
        if not ranker:
            checked.why = (Evidence("tokens", round(checked.candidate.score, 6), round(checked.candidate.score, 6)),)
    if ranker:
        for candidate in (candidates := [checked.candidate for checked in all_checked]):
            candidate.cosine = candidate.score / max(len(query), 1)
        ranker.score(candidates)
