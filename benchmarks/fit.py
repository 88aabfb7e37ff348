"""Fits the ranker's weights, and scores each set with weights that were fitted on the others.

Ranking is a softmax over each query's candidates. Whether a hit is weak is a logistic fit that tells right first hits
from the first hits of questions with no answer. The sets give their tuning half, and are scored on the unseen half.
The candidates have been through every stage of a search, so a new stage's feature needs only its name in a table here.
"""

import argparse
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import beir
import common
import folders
import numpy as np
from labelled import Labelled, ndcg
from scipy.optimize import minimize

import hare_cli.search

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
_HOME_WEIGHT = 2.0
_MADE_UP_WEIGHT = 0.5
_DECAY = 2e-5
_SETS_WEIGHT = 0.03  # of their right hits, against those in the home folders
_MOST_HIDDEN = 0.022  # of right first hits
_LEAST_FOUND = 0.42  # With no model, a passage needs 38% of a query of two words, and less of a longer one.


@dataclass
class LabelledQuery:
    features: list[dict]  # of each candidate
    right: list[list[int]]  # for each right passage or file, the candidates that stand for it
    score: object  # from the candidates' order to the query's score; None if it has no answer
    is_fitted: bool = True
    is_scored: bool = True

    def matrix(self, names):
        return np.array([[features[name] for name in names] for features in self.features])

    def order(self, weights):
        """Gives the candidates' numbers, best first by these weights."""
        return np.argsort(-self.matrix(weights) @ list(weights.values()), kind="stable")


def ask_folder(folder, mode):
    for question in folder.questions:
        candidates = folder.candidates(question["query"], mode=mode)
        if not candidates:
            continue
        right = [
            n
            for n, candidate in enumerate(candidates)
            if folder.is_right(question, candidate.record.path, candidate.passage.text)
        ]
        score = partial(_score_of_first, right) if question["files"] else None
        yield LabelledQuery([candidate.features for candidate in candidates], [right] if right else [], score)


def _score_of_first(right, order):
    return 100.0 if order[0] in right else 0.0


def ask_set(labelled, mode, most):
    """Asks a set's queries. They are labelled by passage where the set has spans, and otherwise by file."""
    for half in ("tuning", "unseen"):
        for query in list(labelled.set.half(half).queries)[:most]:
            candidates = labelled.candidates(labelled.words(query), mode=mode)
            if not candidates:
                continue
            label = _labels_by_passage if query in labelled.set.spans else _labels_by_file
            right, score = label(labelled, query, candidates)
            features = [candidate.features for candidate in candidates]
            yield LabelledQuery(features, right, score, is_fitted=half == "tuning", is_scored=half == "unseen")


def _labels_by_passage(labelled, query, candidates):
    gains = []
    for candidate in candidates:
        place = labelled.locate(candidate.record.path, candidate.passage.line, candidate.passage.text)
        gains.append(labelled.gain(query, place))
    ideal = labelled.passage_gains(query)

    def score(order):
        return ndcg([gains[n] for n in order], ideal, 10)

    return [[n] for n, gain in enumerate(gains) if gain], score


def _labels_by_file(labelled, query, candidates):
    docs = [labelled.doc_at[candidate.record.path] for candidate in candidates]
    grades = labelled.set.grades[query]

    def score(order):
        return ndcg([grades.get(doc, 0) for doc in dict.fromkeys(docs[n] for n in order)], grades.values(), 10)

    return [[n for n, doc in enumerate(docs) if doc == right] for right in grades if right in docs], score


def softmax_loss(queries, names):
    """Gives a function from weights to the mean loss over these queries, and its gradient."""
    queries = [query for query in queries if query.right and query.is_fitted]
    features = np.concatenate([query.matrix(names) for query in queries])  # [candidate, feature]
    sizes = [len(query.features) for query in queries]
    starts = np.cumsum([0, *sizes])[:-1]
    # A group is the candidates that stand for one right answer, and its chance is the sum of theirs.
    groups = [np.add(group, start) for query, start in zip(queries, starts, strict=True) for group in query.right]
    members = np.concatenate(groups)
    lengths = [len(group) for group in groups]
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
    """Minimises the weighted mean of the losses. Each comes as a function and how much it counts."""
    shares = [share for _, share in losses]

    def total(weights):
        values, slopes = zip(*(loss(weights) for loss, _ in losses), strict=True)
        value = np.average(values, weights=shares)
        slope = np.average(slopes, axis=0, weights=shares)
        return value + _DECAY * weights @ weights, slope + 2 * _DECAY * weights

    bounds = [_BOUNDS.get(name, (0, None)) for name in names]
    return dict(zip(names, minimize(total, np.zeros(len(names)), jac=True, bounds=bounds).x, strict=True))


def first_hits(queries, ranking, names):
    """Gives the features of the first hits that are right, and those of the first hits of queries with no answer."""
    firsts = [(query, query.order(ranking)[0]) for query in queries]
    right = [query.matrix(names)[first] for query, first in firsts if any(first in group for group in query.right)]
    unanswered = [query.matrix(names)[first] for query, first in firsts if not query.score]
    return np.array(right), np.array(unanswered)


def fit_answering(home_queries, set_queries, ranking, names):
    """Fits the weak verdict's weights and threshold. The sets only show that a long file can hold an answer."""
    right, unanswered = first_hits(home_queries, ranking, names)
    right_in_sets, _ = first_hits(set_queries, ranking, names)

    def loss(parameters):
        weights = parameters[:-1]
        bias = parameters[-1]
        hiding = [np.logaddexp(0, bias - hits @ weights).mean() for hits in (right, right_in_sets)]
        showing = np.logaddexp(0, unanswered @ weights - bias).mean()
        return np.average(hiding, weights=[1, _SETS_WEIGHT]) + showing + 2e-4 * weights @ weights

    bounds = [(None, 0) if name == "long_file" else (0, None) for name in names]
    weights = minimize(loss, np.zeros(len(names) + 1), bounds=[*bounds, (None, None)]).x[:-1]
    weights /= weights[0]
    return dict(zip(names, weights, strict=True)), np.quantile(right @ weights, _MOST_HIDDEN)


def _weak_among(hits, answering, least):
    """Says how many of these hits are weak, as "3/115"."""
    is_weak = hits @ list(answering.values()) < least
    return f"{np.count_nonzero(is_weak)}/{len(hits)}"


def _ranking_for(mode, asked, shares):
    """Fits a mode's ranking on everything, after reporting on each folder and set with it left out of the fit."""
    names = RANKING[mode]
    losses = {name: (softmax_loss(queries, names), shares.get(name, 1.0)) for name, queries in asked.items()}
    for name, queries in asked.items():
        without = fit_ranking([loss for other, loss in losses.items() if other != name], names)
        scores = [query.score(query.order(without)) for query in queries if query.score and query.is_scored]
        common.report(f"{mode}, {name} left out", f"{np.mean(scores):.1f} on {len(scores)} queries")
    return fit_ranking(list(losses.values()), names)


def _answering_for(mode, by_home, set_queries, ranking):
    """Fits a mode's weak verdict on all the homes, after reporting on each one with it left out of the fit."""
    names = ANSWERING[mode]
    for left_out, its_queries in by_home.items():
        queries = [query for name in by_home if name != left_out for query in by_home[name]]
        answering, least = fit_answering(queries, set_queries, ranking, names)
        right, unanswered = first_hits(its_queries, ranking, names)
        common.report(
            f"{mode}, {left_out} left out",
            f"no answer {_weak_among(unanswered, answering, least)}",
            f"right but weak {_weak_among(right, answering, least)}",
        )
    return fit_answering([query for queries in by_home.values() for query in queries], set_queries, ranking, names)


def fit(mode, homes, made_up, sets, most):
    """Gives one mode's entry for weights.json."""
    by_home = {home.name: list(ask_folder(home, mode)) for home in homes}
    by_made_up = {folder.name: list(ask_folder(folder, mode)) for folder in made_up}
    by_set = {labelled.set.name: list(ask_set(labelled, mode, most)) for labelled in sets}

    if mode == "semantic":  # Its score is a cosine, and has no weights to store.
        ranking = {"meaning": 1.0, "name_meaning": 1.0}
        stored_ranking = {}
    else:
        shares = dict.fromkeys(by_home, _HOME_WEIGHT) | dict.fromkeys(by_made_up, _MADE_UP_WEIGHT)
        ranking = _ranking_for(mode, by_home | by_made_up | by_set, shares)
        scale = sum(abs(weight) for weight in ranking.values()) / 4  # A good hit then scores about 1.
        stored_ranking = {name: round(weight / scale, 4) for name, weight in ranking.items() if round(weight, 2)}

    if mode == "keyword":
        answering = {"found": 1.0}
        least = _LEAST_FOUND
    else:
        set_queries = [query for queries in by_set.values() for query in queries if query.is_fitted]
        answering, least = _answering_for(mode, by_home, set_queries, ranking)
    for name, queries in by_set.items():
        right, _ = first_hits([query for query in queries if query.is_scored], ranking, ANSWERING[mode])
        common.report(f"{mode}, {name}", f"right but weak {_weak_among(right, answering, least)}")

    return {
        "ranking": stored_ranking,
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
        path = Path(hare_cli.search.__file__).with_name("weights.json")
        stored = json.loads(path.read_text())
        for name, weights in modes.items():  # An entry's `close_reading` stays, for fit_close.py to fit again.
            stored[name] = stored.get(name, {}) | weights
        path.write_text(json.dumps(stored, indent=2) + "\n")


if __name__ == "__main__":
    main()
