"""Search quality on labelled spans, and the evidence for the two cosine thresholds."""

import itertools
import random
import string
import time

import common
import numpy as np
from common import report
from labelled import sets_in

from hare_cli.job import Job
from hare_cli.search import levels
from hare_cli.search.sentences import sentences
from hare_cli.search.standing import Standing


def _ndcg(labelled, query, hits):
    """A passage counts if it overlaps a labelled span."""
    found = [labelled.overlapping(query, *labelled.locate(hit["path"], hit["start_line"], hit["text"])) for hit in hits]
    docs = {doc for doc, _, _ in labelled.spans[query]}
    relevant = sum(bool(labelled.overlapping(query, *passage)) for doc in docs for passage in labelled.passages[doc])
    discounts = 1 / np.log2(np.arange(10) + 2)
    return 100 * sum(discounts[n] for n, spans in enumerate(found) if spans) / discounts[: max(relevant, 1)].sum()


def _scores(labelled, count, **options):
    queries = itertools.islice(labelled.queries.items(), count)
    return np.array(
        [_ndcg(labelled, query, labelled.ask(text, per_file=10, **options)["hits"]) for query, text in queries]
    )


def _gain(differences):
    """With a 95% bootstrap interval."""
    low, high = np.percentile(
        np.random.default_rng(0).choice(differences, (2000, len(differences))).mean(1), [2.5, 97.5]
    )
    return f"{differences.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def modes(data, work):
    for labelled in sets_in(data, work):
        scores = {mode: _scores(labelled, 500, mode=mode) for mode in ("keyword", "semantic", "hybrid")}
        figures = (f"{mode} {values.mean():.1f}" for mode, values in scores.items())
        gain = _gain(scores["hybrid"] - scores["keyword"])
        report(f"{labelled.name}, {len(scores['hybrid'])} queries", *figures, f"hybrid over keyword {gain}")


def rerank(data, work):
    gains = []
    for labelled in sets_in(data, work):
        start = time.perf_counter()
        plain, middle = _scores(labelled, 60), time.perf_counter()
        reranked = _scores(labelled, 60, rerank=True)
        slower = (time.perf_counter() - middle) / (middle - start)
        gains.append(reranked - plain)
        report(f"{labelled.name}, --rerank", f"{plain.mean():.1f} to {reranked.mean():.1f}", f"{slower:.0f} x the time")
    report("--rerank over all", _gain(np.concatenate(gains)))


def standing(data, work):
    """Each query stands over its own document. Recall is the share of labelled spans in which something is printed."""
    thresholds = sorted({0.3, 0.4, 0.5, 0.6, levels.LINE_MATCH})
    for labelled in sets_in(data, work):
        printed, right, reached = np.zeros((3, len(thresholds)))
        spans, budget = 0, 600_000
        for doc, text in labelled.texts.items():
            queries = [query for query in labelled.queries if labelled.spans[query][0][0] == doc]
            if not queries or (budget := budget - len(text)) < 0:
                continue
            starts = itertools.accumulate((len(line) + 1 for line in text.split("\n")), initial=0)
            places = [
                (at + a, at + b) for at, line in zip(starts, text.split("\n"), strict=False) for a, b in sentences(line)
            ]
            scorer = Standing(labelled.index, [labelled.queries[query] for query in queries], None, Job())
            for query, scores in zip(queries, np.array(scorer.scores([text[a:b] for a, b in places])).T, strict=True):
                spans += len(labelled.spans[query])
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
        report(f"{labelled.name}, {spans} spans, precision / recall", *figures)


def weak(data, work):
    """How often "nothing matched well" is said."""
    rng, sets = random.Random(0), sets_in(data, work)
    words = ("".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in itertools.count())
    gibberish = [" ".join(itertools.islice(words, rng.randint(1, 4))) for _ in range(100)]
    foreign = [query["text"] for query in common.json_lines(data / "scifact" / "queries.jsonl")][:100]
    for labelled in sets:
        kinds = {"its own queries": list(labelled.queries.values())[:100], "scifact's": foreign, "gibberish": gibberish}
        shares = {kind: np.mean([labelled.ask(text)["weak"] for text in texts]) for kind, texts in kinds.items()}
        report(f"{labelled.name}, called weak", *(f"{kind} {share:.0%}" for kind, share in shares.items()))


if __name__ == "__main__":
    common.main(
        __doc__, [modes, rerank, standing, weak], "holds xquad-en, fairytaleqa, qmsum and scifact: see docs/quality.md"
    )
