"""Fits the ranker's weights, and scores each set with weights that were fitted on the others.

Ranking is a softmax over each query's candidates. Whether a hit is weak is a logistic fit that tells right first hits
from the first hits of questions with no answer. The sets give their tuning half, and are scored on the unseen half.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import beir
import common
import folders
import numpy as np
from labelled import Labelled, ndcg
from scipy.optimize import minimize

from hare_cli.search import rank

_WORDS = "words as_typed together together_in_long_file bm25 bm25_in_long_file file_bm25 support name folder heading"
_RANKING = [*_WORDS.split(), "exact", "definition", "long_file"]
RANKING = {"hybrid": ["meaning", "file_meaning", "name_meaning", *_RANKING], "keyword": _RANKING}
ANSWERING = {
    "hybrid": ["meaning", "name_meaning", "words", "found", "name", "exact", "long_file"],
    "keyword": ["found"],
    "semantic": ["meaning", "name_meaning"],
}
# No evidence may count against a passage, except that a long file has more chances to match by luck.
# The other bounds stand for what the labels seldom test.
_BOUNDS = {
    "long_file": (None, 0),
    "exact": (10, None),  # a code that is set against the rest of its query
    "bm25": (0.5, None),  # one word that many passages have
    "heading": (0.5, None),
    "name": (5, None),  # a person's own note, against those that mention them
    "name_meaning": (5, None),  # a name that is asked for in other words
    "folder": (0, 5),  # a folder with an everyday name, such as work or notes
}
_HOME_WEIGHT, _MADE_UP_WEIGHT, _DECAY = 2.0, 0.5, 2e-5
_SETS_WEIGHT = 0.03  # of their right hits, against those in the home folders
_MOST_HIDDEN = 0.022  # of right first hits
_LEAST_FOUND = 0.42  # With no model, a passage needs 38% of a query of two words, and less of a longer one.


@dataclass
class Asked:
    features: list[dict]
    right: list[list[int]]  # for each right passage or file, the candidates that stand for it
    score: object  # from the candidates' order to the query's score; None if it has no answer
    is_fitted: bool = True
    is_scored: bool = True

    def matrix(self, names):
        return np.array([[features[name] for name in names] for features in self.features])

    def order(self, weights):
        return np.argsort(-self.matrix(weights) @ list(weights.values()), kind="stable")


def ask_folder(folder, mode):
    for question in folder.questions:
        if found := folder.candidates(question["query"], mode=mode):
            right = [n for n, c in enumerate(found) if folder.is_right(question, c.record.path, c.row.passage.text)]
            score = (lambda order, right=right: 100.0 * (order[0] in right)) if question["files"] else None
            yield Asked([c.features for c in found], [right] * bool(right), score)


def ask_set(labelled, mode, most):
    """By passage where the set has spans, and otherwise by file."""
    for half in ("tuning", "unseen"):
        for query in list(labelled.set.half(half).queries)[:most]:
            if found := labelled.candidates(labelled.words(query), mode=mode):
                yield Asked(
                    [c.features for c in found], *_labels(labelled, query, found), half == "tuning", half == "unseen"
                )


def _labels(labelled, query, found):
    docs, grades = [labelled.doc_at[c.record.path] for c in found], labelled.set.grades[query]
    if query in labelled.set.spans:
        places = (labelled.locate(c.record.path, c.row.passage.line, c.row.passage.text) for c in found)
        gains, ideal = [bool(labelled.overlapping(query, *place)) for place in places], labelled.passage_gains(query)
        return [[n] for n, gain in enumerate(gains) if gain], lambda order: ndcg([gains[n] for n in order], ideal, 10)

    def score(order):
        return ndcg([grades.get(doc, 0) for doc in dict.fromkeys(docs[n] for n in order)], grades.values(), 10)

    return [[n for n, own in enumerate(docs) if own == doc] for doc in grades if doc in docs], score


def softmax_loss(queries, names):
    """A function from weights to the mean loss over these queries, and its gradient."""
    queries = [query for query in queries if query.right and query.is_fitted]
    features, sizes = np.concatenate([query.matrix(names) for query in queries]), [len(q.features) for q in queries]
    starts = np.cumsum([0, *sizes])[:-1]
    groups = [np.add(group, start) for query, start in zip(queries, starts, strict=True) for group in query.right]
    members, lengths = np.concatenate(groups), list(map(len, groups))
    shares = np.array([1 / len(query.right) / len(queries) for query in queries for _ in query.right])

    def loss(weights):
        scores = features @ weights
        chances = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances /= np.repeat(np.add.reduceat(chances, starts), sizes)
        right = np.add.reduceat(chances[members], np.cumsum([0, *lengths])[:-1]) + 1e-300
        slopes = chances / len(queries)
        slopes[members] -= chances[members] * np.repeat(shares / right, lengths)
        return -shares @ np.log(right), slopes @ features

    return loss


def fit_ranking(losses, names):
    """`losses` has each set's function, with how much it counts."""

    def total(weights):
        parts = [(share * value, share * slope) for loss, share in losses for value, slope in [loss(weights)]]
        value, slope = (sum(own) / sum(share for _, share in losses) for own in zip(*parts, strict=True))
        return value + _DECAY * weights @ weights, slope + 2 * _DECAY * weights

    bounds = [_BOUNDS.get(name, (0, None)) for name in names]
    return dict(zip(names, minimize(total, np.zeros(len(names)), jac=True, bounds=bounds).x, strict=True))


def first_hits(queries, ranking, names):
    """The features of those that are right, and of those that have no answer."""
    firsts = [(query, query.order(ranking)[0]) for query in queries]
    right = [query.matrix(names)[first] for query, first in firsts if any(first in group for group in query.right)]
    return np.array(right), np.array([query.matrix(names)[first] for query, first in firsts if not query.score])


def fit_answering(queries, others, ranking, names):
    """Of `others`, from the sets, only the right hits are of use. They show that a long file can hold an answer."""
    (right, none), more = first_hits(queries, ranking, names), first_hits(others, ranking, names)[0]

    def loss(x):
        weights, bias = x[:-1], x[-1]
        hidden = np.average(
            [np.logaddexp(0, bias - own @ weights).mean() for own in (right, more)], weights=[1, _SETS_WEIGHT]
        )
        return hidden + np.logaddexp(0, none @ weights - bias).mean() + 2e-4 * weights @ weights

    bounds = [(None, 0) if name == "long_file" else (0, None) for name in names]
    weights = minimize(loss, np.zeros(len(names) + 1), bounds=[*bounds, (None, None)]).x[:-1]
    weights /= weights[0]
    return dict(zip(names, weights, strict=True)), np.quantile(right @ weights, _MOST_HIDDEN)


def fit(mode, homes, made_up, sets, most):
    asked = {folder.name: list(ask_folder(folder, mode)) for folder in (*homes, *made_up)}
    asked |= {labelled.set.name: list(ask_set(labelled, mode, most)) for labelled in sets}
    ranking = {"meaning": 1.0, "name_meaning": 1.0}
    if names := RANKING.get(mode):
        shares = {home.name: _HOME_WEIGHT for home in homes} | {folder.name: _MADE_UP_WEIGHT for folder in made_up}
        losses = {name: (softmax_loss(queries, names), shares.get(name, 1.0)) for name, queries in asked.items()}
        for name, queries in asked.items():
            without = fit_ranking([loss for other, loss in losses.items() if other != name], names)
            scores = [query.score(query.order(without)) for query in queries if query.score and query.is_scored]
            common.report(f"{mode}, {name} left out", f"{np.mean(scores):.1f} on {len(scores)} queries")
        ranking = fit_ranking(list(losses.values()), names)

    answering, least, judged = {"found": 1.0}, _LEAST_FOUND, ANSWERING[mode]
    others = [query for labelled in sets for query in asked[labelled.set.name] if query.is_fitted]
    for left_out in (*homes, None) if mode != "keyword" else ():
        queries = [query for home in homes if home is not left_out for query in asked[home.name]]
        answering, least = fit_answering(queries, others, ranking, judged)
        if left_out:
            right, none = (
                own @ list(answering.values()) < least for own in first_hits(asked[left_out.name], ranking, judged)
            )
            figures = f"no answer {none.sum()}/{len(none)}", f"right but weak {right.sum()}/{len(right)}"
            common.report(f"{mode}, {left_out.name} left out", *figures)
    for name in (labelled.set.name for labelled in sets):
        right = first_hits([query for query in asked[name] if query.is_scored], ranking, judged)[0]
        common.report(
            f"{mode}, {name}", f"right but weak {(right @ list(answering.values()) < least).sum()}/{len(right)}"
        )

    scale = sum(abs(weight) for weight in ranking.values()) / 4  # so that a good hit scores about 1
    return {
        "ranking": {name: round(weight / scale, 4) for name, weight in ranking.items() if names and round(weight, 2)},
        "answering": {name: round(weight, 4) for name, weight in answering.items() if round(weight, 4)},
        "least": round(least, 4),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="as for folders.py")
    parser.add_argument("sets", nargs="+", type=Path, help="as for quality.py")
    parser.add_argument("--queries", type=int, default=200, help="at most this many from each half of each set")
    parser.add_argument("--work", type=Path, help="keep the indexes here between runs")
    parser.add_argument("--engine", choices=["hare-mini", "hare-small"], default="hare-mini")
    parser.add_argument(
        "--modes", nargs="+", choices=ANSWERING, default=["hybrid", "semantic"], help="keyword is shared"
    )
    parser.add_argument("--write", action="store_true", help="replace those in hare_cli/search/weights.json")
    arguments = parser.parse_args()
    engine = arguments.engine
    with common.work_folder(arguments.work) as work:
        homes = [folders.home(folder, arguments.corpus, work, engine=engine) for folder in folders.OWN]
        made_up = [*map(folders.rare_words, homes), folders.definitions(work, engine=engine)]
        sets = [Labelled(beir.read(folder).of_a_usable_size(), work, engine=engine) for folder in arguments.sets]
        modes = {
            mode if mode == "keyword" else f"{engine} {mode}": fit(mode, homes, made_up, sets, arguments.queries)
            for mode in arguments.modes
        }
    print(json.dumps(modes))
    if arguments.write:
        path = Path(rank.__file__).with_name("weights.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | modes, indent=2) + "\n")


if __name__ == "__main__":
    main()
