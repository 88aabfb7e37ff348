"""The three kinds of fit: a weighted sum that ranks, trees that correct it, and a sum that says when a hit is weak.

Each learns from `sources`, which is a list of pairs: a folder's or a set's queries, and how much they count in all.
"""

import lightgbm
import numpy as np
from scipy.optimize import minimize

from hare_cli.search.forest import StoredForest, with_relative_columns
from hare_cli.search.rank import RULES

SCALE = 16  # A fit's log odds are this many times a score, so that a good hit scores about 1.
# Evidence may not count against a passage. These are not evidence, and may have either sign.
_UNSIGNED = {"long_file", "passage_length", "window_mean", "index_size"}
_DECAY = 2e-5
_TREES = 300
_TREE_SETTINGS = {
    "objective": "lambdarank",
    "num_leaves": 8,
    "learning_rate": 0.05,
    "min_data_in_leaf": 50,
    "feature_fraction": 0.5,
    "lambda_l2": 10,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def rule_points(query):
    return query.matrix(RULES) @ list(RULES.values())


def summed(query, weights):
    """Gives each candidate's score by a weighted sum and the rules."""
    return query.matrix(weights) @ list(weights.values()) + rule_points(query)


def _answerable(sources):
    """Gives the queries that have a right candidate, and how much each counts. Those shares add up to 1."""
    answerable = [([query for query in queries if query.right], share) for queries, share in sources]
    shares = np.array([share / len(queries) for queries, share in answerable for _ in queries])
    return [query for queries, _ in answerable for query in queries], shares / shares.sum()


def fit_sum(sources, names):
    """Fits the weights of these features, by a softmax over each query's candidates."""
    queries, shares = _answerable(sources)
    features = np.concatenate([query.matrix(names) for query in queries])  # [candidate, feature]
    by_rules = SCALE * np.concatenate([rule_points(query) for query in queries])
    # The first score is small beside the other features, and would be held back more by the decay.
    units = np.array([SCALE if name == "first_score" else 1 for name in names])
    features *= units
    sizes = [len(query.features) for query in queries]
    starts = np.cumsum([0, *sizes])[:-1]
    # A group is the candidates that stand for one right answer, and its chance is the sum of theirs.
    groups = [np.add(group, start) for query, start in zip(queries, starts, strict=True) for group in query.right]
    members = np.concatenate(groups)
    lengths = [len(group) for group in groups]
    group_starts = np.cumsum([0, *lengths])[:-1]
    answers = [len(query.right) for query in queries]
    group_shares = np.repeat(shares / answers, answers)

    def loss(weights):
        scores = features @ weights + by_rules
        chances = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        chances /= np.repeat(np.add.reduceat(chances, starts), sizes)
        right = np.add.reduceat(chances[members], group_starts) + 1e-300
        slopes = chances * np.repeat(shares, sizes)
        slopes[members] -= chances[members] * np.repeat(group_shares / right, lengths)
        return -group_shares @ np.log(right) + _DECAY * weights @ weights, slopes @ features + 2 * _DECAY * weights

    bounds = [(None, None) if name in _UNSIGNED else (0, None) for name in names]
    weights = minimize(loss, np.zeros(len(names)), jac=True, bounds=bounds).x * units / SCALE
    return _rounded(names, weights)


def fit_trees(sources, weights, names, relative):
    """Fits trees that correct the sum with these `weights`. They see the features in `names`."""
    queries, shares = _answerable(sources)
    places = [names.index(name) for name in relative]
    matrices = [query.matrix(names) for query in queries]
    sizes = list(map(len, matrices))
    examples = lightgbm.Dataset(
        np.concatenate([with_relative_columns(values, values.max(0), places) for values in matrices]),
        label=[query.is_right(number) for query in queries for number in range(len(query.features))],
        group=sizes,
        weight=np.repeat(shares / shares.mean(), sizes),
        init_score=SCALE * np.concatenate([summed(query, weights) for query in queries]),
    )
    model = lightgbm.train(_TREE_SETTINGS, examples, _TREES).dump_model()
    return _as_stored([tree["tree_structure"] for tree in model["tree_info"]], names, relative)


def _as_stored(trees, names, relative):
    """Turns LightGBM's nested trees into the flat lists that the product reads."""
    nodes = []  # each as its column, threshold, left child, right child and value

    def add(tree):
        """Adds a tree's nodes, its children first. Gives its root's number, its depth and its number of examples."""
        if "leaf_value" in tree:
            nodes.append((0, 0.0, len(nodes), len(nodes), round(tree["leaf_value"] / SCALE, 6)))
            return len(nodes) - 1, 0, tree.get("leaf_count", 1)
        numbers, depths, counts = zip(add(tree["left_child"]), add(tree["right_child"]), strict=True)
        mean = float(np.average([nodes[number][-1] for number in numbers], weights=counts))
        nodes.append((tree["split_feature"], round(tree["threshold"], 5), *numbers, round(mean, 6)))
        return len(nodes) - 1, 1 + max(depths), sum(counts)

    roots, depths, _ = zip(*map(add, trees), strict=True)
    return StoredForest(list(names), list(relative), max(depths), list(roots), *map(list, zip(*nodes, strict=True)))


def fit_verdict(right, unanswered, names):
    """Fits a sum that is high for right first hits, and low for the first hits of questions with no answer.

    `right` lists pairs: the features of some right first hits, and how much they count. The largest weight is 1.
    """
    shares = [share for _, share in right]

    def loss(parameters):
        weights = parameters[:-1]
        bias = parameters[-1]
        hiding = [np.logaddexp(0, bias - hits @ weights).mean() for hits, _ in right]
        showing = np.logaddexp(0, unanswered @ weights - bias).mean()
        return np.average(hiding, weights=shares) + showing + 2e-4 * weights @ weights

    bounds = [(None, None) if name in _UNSIGNED else (0, None) for name in names]
    weights = minimize(loss, np.zeros(len(names) + 1), bounds=[*bounds, (None, None)]).x[:-1]
    return _rounded(names, weights / weights.max())


def first_hits(queries, scores_of, names):
    """Gives the features of the first hits that are right, and those of the first hits of queries with no answer."""
    firsts = [(query, int(np.argmax(scores_of(query)))) for query in queries]
    right = [query.matrix(names)[first] for query, first in firsts if query.is_right(first)]
    unanswered = [query.matrix(names)[first] for query, first in firsts if not query.has_an_answer]
    return np.reshape(right, (-1, len(names))), np.reshape(unanswered, (-1, len(names)))


def _rounded(names, weights):
    return {name: round(float(weight), 4) for name, weight in zip(names, weights, strict=True)}
