"""Fits the weights of the close reading, and scores each folder with weights that were fitted on the others.

Ranking is a softmax over the candidates that the close reader has read. Whether a hit is weak is a logistic fit that
tells right first hits from the first hits of questions with no answer. Run fit.py first, since both build on its sums.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import common
import folders
import numpy as np
from fit import LabelledQuery, first_hits, fit_ranking, softmax_loss
from scipy.optimize import minimize

import hare_cli.search
from hare_cli.search.close_reading import is_settled
from hare_cli.types import Request

RANKING = ["first_score", "tokens", "close_tokens"]
ANSWERING = ["close_tokens", "first_verdict", "long_file"]
_MOST_HIDDEN = 0.06  # of the right first hits that were read closely
_MODEL_WRITTEN_WEIGHT = 0.2  # in the ranking. Such a folder's answers are all in short notes, unlike real ones.


class Asked(NamedTuple):
    """One question, as the first ranking answers it and as the close reading sees it."""

    has_an_answer: bool
    was_right: bool  # by the first ranking
    was_weak: bool  # by the first ranking: its first hit or, if the question has no answer, all its hits
    is_read: bool  # by default
    read: LabelledQuery  # the candidates that the close reader has read, if it was made to


def ask(folder, question):
    def search(rerank):
        return folder.search(Request(text=question["query"], limit=20, per_file=6, rerank=rerank))

    def is_right(candidate):
        return folder.is_right(question, candidate.record.path, candidate.passage.text)

    first = search(rerank=False).finished()
    first_scores = {candidate.key: candidate.score for candidate in first}
    is_read = bool(first) and search(rerank=None).context.may_read_closely and not is_settled(first)
    read = [candidate for candidate in search(rerank=True).finished() if "close_tokens" in candidate.features]
    # A rule, and not the fitted verdict, decides whether a candidate with no `first_verdict` is weak.
    features = [
        {"first_score": first_scores[candidate.key], "first_verdict": -1 if candidate.is_weak else 1}
        | candidate.features
        for candidate in read
    ]
    right = [number for number, candidate in enumerate(read) if is_right(candidate)]
    has_an_answer = bool(question["files"])
    return Asked(
        has_an_answer=has_an_answer,
        was_right=any(map(is_right, first[:1])),
        was_weak=all(candidate.is_weak for candidate in (first[:1] if has_an_answer else first)),
        is_read=is_read and bool(read),
        read=LabelledQuery(features, [right] if right else [], score=has_an_answer or None),
    )


def fit(by_name, model_written):
    """Gives the weights of the ranking, those of the verdict, and its threshold."""
    read_in = {name: [asked.read for asked in questions if asked.is_read] for name, questions in by_name.items()}
    losses = [
        (softmax_loss(queries, RANKING), _MODEL_WRITTEN_WEIGHT if name in model_written else 1.0)
        for name, queries in read_in.items()
    ]
    ranking = fit_ranking(losses, RANKING)
    ranking = {name: weight / sum(ranking.values()) for name, weight in ranking.items()}

    read = [query for queries in read_in.values() for query in queries]
    right, unanswered = first_hits(read, ranking, ANSWERING)

    def loss(parameters):
        *weights, bias = parameters
        return np.logaddexp(0, bias - right @ weights).mean() + np.logaddexp(0, unanswered @ weights - bias).mean()

    weights = minimize(loss, np.zeros(len(ANSWERING) + 1)).x[:-1]
    weights /= weights[0]
    return ranking, dict(zip(ANSWERING, weights, strict=True)), np.quantile(right @ weights, _MOST_HIDDEN)


def outcome(asked, ranking, answering, least):
    """Says whether the first hit is right, and whether it is weak or, with no answer, whether all hits are."""
    if not asked.is_read:
        return asked.was_right, asked.was_weak
    first = asked.read.order(ranking)[0]
    are_weak = asked.read.matrix(ANSWERING) @ list(answering.values()) < least
    return any(first in group for group in asked.read.right), are_weak[first] if asked.has_an_answer else all(are_weak)


def report_left_out(name, questions, weights):
    answerable = [outcome(asked, *weights) for asked in questions if asked.has_an_answer]
    refusals = [outcome(asked, *weights)[1] for asked in questions if not asked.has_an_answer]
    before = sum(asked.was_right for asked in questions)
    refused_before = sum(asked.was_weak for asked in questions if not asked.has_an_answer)
    common.report(
        f"{name} left out",
        f"first {sum(is_right for is_right, _ in answerable)}/{len(answerable)}, against {before} unread",
        f"right but weak {sum(is_right and is_weak for is_right, is_weak in answerable)}",
        f"no answer {sum(refusals)}/{len(refusals)}, against {refused_before}",
        f"read closely {sum(asked.is_read for asked in questions)}/{len(questions)}",
    )


def fit_and_report(by_name, model_written):
    """Gives the entry for weights.json, after reporting on each folder with it left out of the fit."""
    for name, questions in by_name.items():
        others = {other: by_name[other] for other in by_name if other != name}
        report_left_out(name, questions, fit(others, model_written))
    ranking, answering, least = fit(by_name, model_written)
    return {
        "ranking": {name: round(weight, 4) for name, weight in ranking.items()},
        "answering": {name: round(weight, 4) for name, weight in answering.items()},
        "least": round(least, 4),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="as for folders.py")
    parser.add_argument("folders", nargs="*", type=Path, help="real people's notes, laid out as for folders.py")
    parser.add_argument("--model-written", nargs="*", type=Path, default=[], help="besides those in benchmarks/homes")
    parser.add_argument("--work", type=Path, help="keep the indexes here between runs")
    parser.add_argument("--write", action="store_true", help="replace those in hare_cli/search/weights.json")
    arguments = parser.parse_args()
    model_written = [*folders.OWN, *arguments.model_written]
    with common.work_folder(arguments.work) as work:
        homes = [folders.home(folder, arguments.corpus, work) for folder in (*arguments.folders, *model_written)]
        by_name = {home.name: [ask(home, question) for question in home.questions] for home in homes}
    entry = fit_and_report(by_name, {folder.name for folder in model_written})
    print(json.dumps(entry))
    if arguments.write:
        path = Path(hare_cli.search.__file__).with_name("weights.json")
        stored = json.loads(path.read_text())
        stored["hare-mini hybrid"]["close_reading"] = entry
        path.write_text(json.dumps(stored, indent=2) + "\n")


if __name__ == "__main__":
    main()
