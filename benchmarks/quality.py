"""nDCG for files and for passages, on any set in BEIR's layout, through hsearch's own indexer and search."""

import argparse
import time
from contextlib import nullcontext
from pathlib import Path

import beir
import common
import needles
import numpy as np
from labelled import Labelled

# What each row is indexed with, and how it is searched.
SEMANTIC = {"mode": "semantic"}
ROWS = {
    "keyword": ({}, {"mode": "keyword"}),
    "unread": ({}, {"rerank": False}),
    "default": ({}, {}),
    "rerank": ({}, {"rerank": True}),
    "semantic": ({}, SEMANTIC),
    "zeroed": ({"zeroed": True}, SEMANTIC),
    "float32": ({"floats": True}, SEMANTIC),
    "minilm": ({"engine": "transformer", "model": common.MINILM}, SEMANTIC),
    "e5": ({"engine": "transformer", "model": "intfloat/e5-small-v2"}, SEMANTIC),
    "rival": ({}, SEMANTIC),
}
DIFFERENCES = [
    ("default", "keyword"),
    ("default", "unread"),
    ("rerank", "default"),
    *(("semantic", other) for other in ("zeroed", "float32", "minilm", "e5", "rival")),
]
MEASURES = ("Passages, nDCG@10", "Files, nDCG@10", "Files, nDCG@1")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("sets", nargs="*", type=Path, help="folders with corpus.jsonl[.xz], queries.jsonl and qrels/test.tsv")
    add("--needles", type=Path, metavar="TEXTS", help="add needle and passkey sets, with this JSON Lines as haystack")
    add("--rows", nargs="+", choices=ROWS, default=list(ROWS)[:-1], help="those to measure")
    add("--half", choices=["tuning", "unseen", "both"], default="tuning", help="which of each set's queries")
    add("--queries", type=int, default=500, help="at most this many from each set")
    add("--reranked", type=int, default=20, help="of which this many for the slow rerank row")
    add("--sample", type=float, default=2, metavar="MB", help=f"to keep of one over {beir.WHOLE_UP_TO_MEGABYTES} MB")
    add("--engine", choices=["hare-mini", "hare-small"], default="hare-mini", help="for the rows that name no other")
    add("--model", type=Path, help="weights for it, in place of the shipped ones")
    add("--rival", type=Path, help="other weights for it, to compare with")
    add("--work", type=Path, help="keep the indexes, and so their vectors, here between runs")
    add("--left-out", action="store_true", help="rank each set as fit.py did without it")
    arguments = parser.parse_args()
    if not arguments.sets and not arguments.needles:
        parser.error("name a set, or give --needles")
    if arguments.rival:
        arguments.rows = list(dict.fromkeys([*arguments.rows, "rival"]))
    return arguments


def collections(arguments):
    for collection in map(beir.read, arguments.sets):
        yield collection.of_a_usable_size(arguments.sample)
    if arguments.needles:
        yield needles.needle("\n".join(document["text"] for document in common.json_lines(arguments.needles))[:200_000])
        yield needles.passkey()


def measure(collection, row, arguments, work):
    """For each of MEASURES, the score of each query that has such a label."""
    indexing, options = ROWS[row]
    weights = arguments.rival if row == "rival" else arguments.model
    labelled = Labelled(
        collection, work, **{"engine": arguments.engine, "model": weights and str(weights.resolve()), **indexing}
    )
    queries = list(collection.queries)[: arguments.reranked if row == "rerank" else arguments.queries]
    start = time.perf_counter()
    passages, files = {}, {}
    with labelled.left_out() if arguments.left_out else nullcontext():
        for query in queries:  # A query's second search finds what the first has read closely still remembered.
            files[query] = labelled.file_ndcg(query, **options)
            if query in collection.spans:
                passages[query] = labelled.passage_ndcg(query, **options)
    each = (time.perf_counter() - start) / max(len(passages) + len(files), 1)
    sizes = f"{len(collection.texts)} files", f"{len(files)} queries, {len(passages)} with spans"
    common.report(f"{collection.name}, {row}", *sizes, f"{each * 1000:.0f} ms a search")
    return passages, *({query: both[n] for query, both in files.items()} for n in range(2))


def interval(sets):
    """The mean over sets of each one's mean difference, with a 95% interval from resampling the queries."""
    rng = np.random.default_rng(0)
    means = np.mean([rng.choice(differences, (2000, len(differences))).mean(1) for differences in sets], 0)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{np.mean(list(map(np.mean, sets))):+.1f} ({low:+.1f} to {high:+.1f})"


def table(title, scores):
    """`scores` is by set, row and query. A difference is over the queries that both its rows ran."""

    def line(*cells):
        print("|", " | ".join(cells), "|")

    if not (scores := {name: rows for name, rows in scores.items() if all(rows.values())}):
        return
    print()
    line(title, *scores, "Mean")
    line("---", *["--:"] * (len(scores) + 1))
    measured = next(iter(scores.values()))
    for row in measured:
        means = [np.mean(list(rows[row].values())) for rows in scores.values()]
        line(row, *(f"{mean:.1f}" for mean in (*means, np.mean(means))))
    for one, other in DIFFERENCES:
        if one in measured and other in measured:
            sets = [[rows[one][query] - rows[other][query] for query in rows[one]] for rows in scores.values()]
            line(f"{one} - {other}", *(interval([differences]) for differences in sets), interval(sets))


def main():
    arguments, results = parse_arguments(), {}
    with common.work_folder(arguments.work) as work:
        for collection in collections(arguments):
            half = collection.half(arguments.half)
            results[half.name] = {row: measure(half, row, arguments, work) for row in arguments.rows}
    for n, title in enumerate(MEASURES):
        table(title, {name: {row: found[n] for row, found in rows.items()} for name, rows in results.items()})


if __name__ == "__main__":
    main()
