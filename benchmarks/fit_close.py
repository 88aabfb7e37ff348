"""Fits the weights of the close reading, and its weak verdicts. Run fit.py first, with the same arguments.

Each folder is asked with a first ranking that was fitted without it, since a user's folder will be as new to it. Each
then gets reading weights that were fitted without it too, and `--left-out` measures those.
"""

from functools import partial

import common
import msgspec
import numpy as np
from asked import LabelledQuery, ask
from fit import parser_with_sources, read_weights, shipped_path, sources_of, write_weights
from labelled import left_out_path
from learning import first_hits, fit_sum, fit_verdict, summed

from hare_cli.search.weights import FittedWeights
from hare_cli.types import Request

_OWN = ["first_score", "tokens", "near_tokens", "file_tokens"]
# For each reading: the feature that marks the candidates that it read, those that rank, and those of its verdict.
_READINGS = {
    "own_reading": ("tokens", _OWN, ["tokens", "first_verdict", "long_file", "index_size"]),
    "close_reading": (
        "close_tokens",
        [*_OWN, "close_tokens", "file_close_tokens"],
        ["close_tokens", "first_verdict", "long_file", "index_size"],
    ),
}
# A model-written folder's answers are all in short notes, unlike real ones.
_SHARES = {"notes": 2.0, "model-written": 0.4, "set": 0.4}
# The fit cares only for the first hit. More of the first score gets as many right, and orders the next ones better.
_TRUST_IN_THE_FIRST_SCORE = 1.6
_MOST_HIDDEN = 0.07  # of the right first hits that were read. Those that weren't are seldom weak.


def candidates_read(indexed, text):
    """Gives the candidates that a search reads token by token. There are none if it skips the reading."""
    finished = indexed.search(Request(text=text, limit=30, per_file=8)).finished()
    return [candidate for candidate in finished if "tokens" in candidate.features]


def only_with(feature, query):
    """Leaves a query with only the candidates that have a feature."""
    kept = [number for number, features in enumerate(query.features) if feature in features]
    right = [[kept.index(number) for number in group if number in kept] for group in query.right]
    return LabelledQuery([query.features[number] for number in kept], list(filter(None, right)), query.has_an_answer)


def fit_reading(asked, marker, ranking_names, verdict_names):
    """Fits one reading's weights. `asked` has a pair for each source: the source, and its queries."""
    read = [(source, [only_with(marker, query) for query in queries]) for source, queries in asked]
    read = [(source, [query for query in queries if query.features]) for source, queries in read]
    ranking = fit_sum([(queries, _SHARES[source.kind]) for source, queries in read], ranking_names)

    if marker == "close_tokens":
        ranking["first_score"] = round(ranking["first_score"] * _TRUST_IN_THE_FIRST_SCORE, 4)

    def hits_in(*kinds):
        queries = [query for source, queries in read if source.kind in kinds for query in queries]
        return first_hits(queries, partial(summed, weights=ranking), verdict_names)

    right, unanswered = hits_in("notes", "model-written")
    right_in_sets, _ = hits_in("set")
    answering = fit_verdict([(right, 1), (right_in_sets, 0.2)], unanswered, verdict_names)
    least = np.quantile(right @ list(answering.values()), _MOST_HIDDEN)
    return FittedWeights(ranking, answering, round(float(least), 4))


def add_readings(path, asked):
    readings = {field: fit_reading(asked, *names) for field, names in _READINGS.items()}
    write_weights(path, msgspec.structs.replace(read_weights(path), **readings))


def main():
    parser = parser_with_sources(__doc__)
    parser.add_argument("--queries", type=int, default=30, help="at most this many from each set")
    arguments = parser.parse_args()
    name = f"{arguments.engine}-hybrid"
    asked = []
    with common.work_folder(arguments.work) as work:
        for source in sources_of(arguments, work):
            if source.kind in _SHARES:
                with source.indexed.left_out():
                    queries = ask(source.indexed, partial(candidates_read, source.indexed), arguments.queries)
                common.report(source.indexed.name, f"{len(queries)} questions were read closely")
                asked.append((source, queries))
    for source, _ in asked:
        others = [(other, queries) for other, queries in asked if other is not source]
        add_readings(left_out_path(arguments.work, source.indexed.name, name), others)
    if arguments.write:
        add_readings(shipped_path(name), asked)


if __name__ == "__main__":
    main()
