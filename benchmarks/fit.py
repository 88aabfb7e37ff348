"""Fits the first ranking and its weak verdict.

The folders and the labelled sets are dealt into three parts. Beside the weights that are fitted on everything, each
part gets weights that were fitted without it. Those stay in the work folder, for fit_close.py and for `--left-out`.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import NamedTuple

import beir
import common
import folders
import msgspec
import numpy as np
from asked import ask
from labelled import Labelled, left_out_path
from learning import first_hits, fit_sum, fit_trees, fit_verdict, summed

import hare_cli.search
from hare_cli.search.weights import FittedWeights

_WORDS = (
    "words found in_text as_typed together together_in_long_file bm25 bm25_in_long_file file_bm25 support "
    "name name_asked in_name folder heading definition long_file passage_length"
)
_MEANING = "meaning file_meaning name_meaning window window_mean window_tokens window_rest file_window_tokens"
RANKING = {"hybrid": [*_MEANING.split(), *_WORDS.split()], "keyword": _WORDS.split()}
_ONLY_FOR_TREES = {"hybrid": ["query_length", "window_gain"], "keyword": ["query_length"]}
_RELATIVE = ["meaning", "file_meaning", "window", "window_tokens", "window_rest", "words", "together", "found"]
ANSWERING = {
    "hybrid": ["meaning", "name_meaning", "window_tokens", "words", "found", "name", "exact", "long_file"],
    "semantic": ["meaning", "name_meaning"],
}
_PARTS = 3
# These say how much one source of each kind counts.
SHARES = {"notes": 2.0, "model-written": 1.0, "set": 1.0, "made-up": 0.4}
_SETS_IN_THE_VERDICT = 0.03  # The sets only show that a long file can hold an answer.
_MOST_HIDDEN = 0.022  # of right first hits
_LEAST_FOUND = 0.42  # With no model, a passage needs 38% of a query of two words, and less of a longer one.


class Source(NamedTuple):
    """An indexed folder with labelled questions."""

    indexed: object
    kind: str  # as in SHARES
    part: int | None  # in which it is left out; None if it never is


def sources_of(arguments, work):
    """Indexes the folders and the sets that the command line names, and makes up questions about them."""
    options = {"engine": arguments.engine}
    by_kind = {
        "notes": [folders.home(path, arguments.corpus, work, **options) for path in arguments.notes],
        "model-written": [
            folders.home(path, arguments.corpus, work, **options) for path in (*folders.OWN, *arguments.model_written)
        ],
        "set": [Labelled(beir.read(path).of_a_usable_size(), work, **options) for path in arguments.sets],
    }
    sources = [
        Source(indexed, kind, number % _PARTS)
        for kind, of_that_kind in by_kind.items()
        for number, indexed in enumerate(of_that_kind)
    ]
    made_up = [
        Source(make(source.indexed), "made-up", source.part)
        for source in sources
        if source.kind != "set"
        for make in (folders.rare_words, folders.file_names)
    ]
    return [*sources, *made_up, Source(folders.definitions(work, **options), "made-up", None)]


def scores_by(weights, query):
    scores = summed(query, weights.ranking)
    if weights.forest:
        values = query.matrix(weights.forest.features)
        scores += weights.forest.points(values, values.max(0)).sum(1)
    return scores


def fit(mode, asked):
    """Fits one mode's weights. `asked` has a pair for each source: the source, and its queries."""
    if mode == "semantic":  # Its score is a cosine, and has no weights.
        weights = FittedWeights({}, {}, 0.0)

        def scores_of(query):
            return query.matrix(ANSWERING[mode]).sum(1)
    else:
        sources = [(queries, SHARES[source.kind]) for source, queries in asked]
        ranking = {name: weight for name, weight in fit_sum(sources, RANKING[mode]).items() if weight}
        names = [*RANKING[mode], *_ONLY_FOR_TREES[mode]]
        trees = fit_trees(sources, ranking, names, [name for name in _RELATIVE if name in names])
        weights = FittedWeights(ranking, {"found": 1.0}, _LEAST_FOUND, trees=trees)
        scores_of = partial(scores_by, weights)
    if mode == "keyword":
        return weights

    def hits_in(*kinds):
        queries = [query for source, queries in asked if source.kind in kinds for query in queries]
        return first_hits(queries, scores_of, ANSWERING[mode])

    right, unanswered = hits_in("notes", "model-written")
    right_in_sets, _ = hits_in("set")
    answering = fit_verdict([(right, 1), (right_in_sets, _SETS_IN_THE_VERDICT)], unanswered, ANSWERING[mode])
    least = round(float(np.quantile(right @ list(answering.values()), _MOST_HIDDEN)), 4)
    return msgspec.structs.replace(weights, answering=answering, least=least)


def shipped_path(name):
    return Path(hare_cli.search.__file__).with_name("fitted") / f"{name}.json"


def read_weights(path):
    return msgspec.json.decode(path.read_bytes(), type=FittedWeights)


def write_weights(path, weights):
    """Writes one field to a line, so that the sums can be read apart from the trees."""
    fields = msgspec.to_builtins(weights).items()
    lines = [f'  "{name}": {msgspec.json.encode(value).decode()}' for name, value in fields]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def fit_and_save(mode, sources, arguments):
    name = mode if mode == "keyword" else f"{arguments.engine}-{mode}"
    asked = [
        (source, ask(source.indexed, partial(source.indexed.candidates, mode=mode), arguments.queries))
        for source in sources
    ]
    shipped = read_weights(shipped_path(name))
    # These stay as they are, for fit_close.py to fit again.
    readings = {"own_reading": shipped.own_reading, "close_reading": shipped.close_reading}
    for part in range(_PARTS):
        weights = fit(mode, [(source, queries) for source, queries in asked if source.part != part])
        for source, queries in asked:
            if source.part == part:
                path = left_out_path(arguments.work, source.indexed.name, name)
                write_weights(path, msgspec.structs.replace(weights, **readings))
                if mode != "semantic":
                    right, _ = first_hits(queries, partial(scores_by, weights), ["found"])
                    answerable = sum(query.has_an_answer for query in queries)
                    common.report(f"{mode}, {source.indexed.name} left out", f"first {len(right)}/{answerable}")
    if arguments.write:
        write_weights(shipped_path(name), msgspec.structs.replace(fit(mode, asked), **readings))


def parser_with_sources(description):
    """Makes the command line that this script shares with fit_close.py."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("corpus", type=Path, help="as for folders.py")
    add("--notes", nargs="+", type=Path, required=True, help="real people's, laid out as for folders.py")
    add("--model-written", nargs="*", type=Path, default=[], help="folders besides those in benchmarks/homes")
    add("--sets", nargs="+", type=Path, required=True, help="as for quality.py")
    add("--work", type=Path, required=True, help="keeps the indexes, and the weights with each part left out")
    add("--engine", choices=["hare-mini", "hare-small"], default="hare-mini")
    add("--write", action="store_true", help="replace the weights in hare_cli/search/fitted")
    return parser


def main():
    parser = parser_with_sources(__doc__)
    parser.add_argument("--queries", type=int, default=150, help="at most this many from each set")
    modes = ["hybrid", "semantic", "keyword"]
    parser.add_argument("--modes", nargs="+", choices=modes, default=modes[:2], help="all engines share keyword's")
    arguments = parser.parse_args()
    with common.work_folder(arguments.work) as work:
        sources = sources_of(arguments, work)
        for mode in arguments.modes:
            fit_and_save(mode, sources, arguments)


if __name__ == "__main__":
    main()
