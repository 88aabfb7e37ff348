"""The evidence for the two cosine thresholds: a standing query's, and that of "nothing matched well"."""

import itertools
import random
import string
from functools import cache

import beir
import common
import numpy as np
from common import report
from labelled import Labelled

from hare_cli.alerts.judge import Judge
from hare_cli.alerts.sentences import sentences
from hare_cli.engines.models import MODELS
from hare_cli.job import Job


@cache
def sets_in(data, work):
    return [Labelled(beir.read(data / name).half("tuning"), work) for name in ("xquad-en", "fairytaleqa", "qmsum")]


def standing(data, work):
    """Each query stands over its own document. Recall is the share of labelled spans in which something is printed."""
    thresholds = sorted({0.3, 0.4, 0.5, 0.6, MODELS["hare-mini"].calibration.line_match})
    for labelled in sets_in(data, work):
        printed, right, reached = np.zeros((3, len(thresholds)))
        spans, budget = 0, 600_000
        for doc, text in labelled.set.texts.items():
            queries = [query for query in labelled.set.queries if labelled.set.spans[query][0][0] == doc]
            if not queries or (budget := budget - len(text)) < 0:
                continue
            starts = itertools.accumulate((len(line) + 1 for line in text.split("\n")), initial=0)
            places = [
                (at + a, at + b) for at, line in zip(starts, text.split("\n"), strict=False) for a, b in sentences(line)
            ]
            scorer = Judge(labelled.embedder, [labelled.set.queries[query] for query in queries], None, Job())
            for query, scores in zip(queries, np.array(scorer.scores([text[a:b] for a, b in places])).T, strict=True):
                spans += len(labelled.set.spans[query])
                for n, threshold in enumerate(thresholds):
                    overlaps = [
                        labelled.overlapping(query, doc, *places[k]) for k in np.flatnonzero(scores >= threshold)
                    ]
                    printed[n] += len(overlaps)
                    right[n] += sum(map(bool, overlaps))
                    reached[n] += len(set().union(*overlaps))
        figures = (
            f"at {t}: {p:.2f} / {r:.2f}" for t, p, r in zip(thresholds, right / printed, reached / spans, strict=True)
        )
        report(f"{labelled.set.name}, {spans} spans, precision / recall", *figures)


def weak(data, work):
    """How often "nothing matched well" is said."""
    rng, sets = random.Random(0), sets_in(data, work)
    words = ("".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in itertools.count())
    gibberish = [" ".join(itertools.islice(words, rng.randint(1, 4))) for _ in range(100)]
    foreign = [query["text"] for query in common.json_lines(data / "scifact" / "queries.jsonl")][:100]
    for labelled in sets:
        kinds = {
            "its own queries": list(labelled.set.queries.values())[:100],
            "scifact's": foreign,
            "gibberish": gibberish,
        }
        shares = {kind: np.mean([labelled.ask(text).weak for text in texts]) for kind, texts in kinds.items()}
        report(f"{labelled.set.name}, called weak", *(f"{kind} {share:.0%}" for kind, share in shares.items()))


if __name__ == "__main__":
    common.main(__doc__, [standing, weak], "holds xquad-en, fairytaleqa, qmsum and scifact: see docs/quality.md")
