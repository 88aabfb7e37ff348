"""Fits the weights with which standing queries judge a log's templates and a transcript's sentences.

It fits on logs/ and talks/ beside this script, which are model-written and model-labelled. Each stream is also scored
with weights that were fitted on the others. Further folders, laid out alike, are scored but never fitted on.
"""

import argparse
import json
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import common
import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit

from hare_cli.alerts import evidence
from hare_cli.alerts.feed import Feed
from hare_cli.alerts.judge import CANDIDATE, Judge
from hare_cli.alerts.models import Models
from hare_cli.calls import Choice
from hare_cli.home import Home
from hare_cli.job import Job
from hare_cli.operations.library import Library
from hare_cli.operations.perform import perform
from hare_cli.settings import Settings
from hare_cli.types import Matching

OWN = {"record": Path(__file__).with_name("logs"), "sentence": Path(__file__).with_name("talks")}
# The labels seldom set "login ok" beside "login failed" in the very words of a query, where it matters most.
_MOST = {"opposite": -2.0}
_DECAY, _FOLDS = 0.002, 4
_LEAST_PUT = 0.1, 0.3  # Below this cosine and this share of words, no weights would put a pair to the judge.
# The chance of being right at which a match is printed. A missed alert costs more than an extra one.
_PRINTED = {"record": {"judged": 0.085, "unjudged": 0.12}, "sentence": {"judged": 0.22, "unjudged": 0.15}}


@dataclass
class Case:
    """One query over one stream."""

    stream: str
    has_a_match: bool
    events: list[tuple]  # for each record or sentence
    labels: np.ndarray
    literal: np.ndarray
    features: list[dict | None]  # None for filler, and where a value is missing
    subjects: list


def cases_in(folder, ask):
    queries = [query for path in sorted(folder.glob("*.jsonl")) for query in common.json_lines(path)]
    for query in queries:
        [path] = [own for own in folder.glob(f"{query['system']}.*") if own.suffix != ".jsonl"]
        feed, true, ignored = Feed(path.name, 0, True), set(query["lines"]), set(query.get("ignore_lines", ()))
        feed.add(1, path.read_text("utf-8", "replace"))
        feed.pause(last_call=True)
        seen, units = Counter(), []
        for unit in feed.units:  # An event counts once, however often it is repeated.
            seen[event := common.event_of(unit.text.partition("\n")[0])] += 1
            units += [(unit, event)] * (seen[event] <= 2)
        models = Models(ask, "local", None, print)
        judge = Judge(Matching(queries=(query["query"],)), models, print)
        rows = [
            (event, not true.isdisjoint(range(unit.line, unit.end_line + 1)), *found)
            for (unit, event), found in zip(units, judge.evidence([unit for unit, _ in units]), strict=True)
            if unit.line not in ignored
        ]
        events, labels, literal, subjects, features = zip(*rows, strict=True)
        put = {
            s: f
            for s, f in zip(subjects, features, strict=True)
            if f and (f["cosine"] > _LEAST_PUT[0] or f["words"] > _LEAST_PUT[1])
        }
        odds = models.entailment([(subject, judge.meanings[-1]) for subject in put]) if put else []
        judged = {subject: evidence.with_the_judge(put[subject], own) for subject, own in zip(put, odds, strict=True)}
        yield Case(
            query["system"],
            bool(true),
            events,
            np.array(labels),
            np.array(literal),
            list(map(judged.get, subjects)),
            subjects,
        )


def dot(weights, features):
    return sum(weight * features[name] for name, weight in weights.items())


def fit_stage(cases, names, printed, keeps):
    """A query's matches weigh as two at most, so that none decides the weights."""
    rows, labels, shares = [], [], []
    for case in cases:
        own = {
            s.text: (f, label)
            for s, f, label in zip(case.subjects, case.features, case.labels, strict=True)
            if f and keeps(f)
        }
        right = sum(label for _, label in own.values())
        rows += [[features[name] for name in names] for features, _ in own.values()]
        labels += [label for _, label in own.values()]
        shares += [min(1, 2 / right) if label else 1 for _, label in own.values()]
    rows, labels, shares = np.array(rows, float), np.array(labels, float), np.array(shares) / len(cases)
    decay = _DECAY * np.array([bool(name) for name in names])

    def loss(weights):
        scores = rows @ weights
        value = shares @ (np.logaddexp(0, scores) - labels * scores) + decay @ weights**2
        return value, (shares * (expit(scores) - labels)) @ rows + 2 * decay * weights

    bounds = [(None, _MOST.get(name)) for name in names]
    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = dict(zip(names, found, strict=True))
    weights[""] -= np.log(printed / (1 - printed))
    return {name: round(float(weight), 2) for name, weight in weights.items()}


def fit(kind, cases):
    names = list(next(features for case in cases for features in case.features if features))
    unjudged = fit_stage(
        cases, [n for n in names if n not in ("entailment", "doubt")], _PRINTED[kind]["unjudged"], bool
    )
    judged = fit_stage(cases, names, _PRINTED[kind]["judged"], lambda features: dot(unjudged, features) > CANDIDATE)
    return {"unjudged": unjudged, "judged": judged}


def printed(case, weights, stage, shift):
    """As the judge decides it."""
    decided = {}
    for subject, features in zip(case.subjects, case.features, strict=True):
        if features and subject not in decided:
            bar = shift + (evidence.bar_after(sum(decided.values())) if subject.kind == "record" else 0)
            is_put = stage == "unjudged" or dot(weights["unjudged"], features) > CANDIDATE
            decided[subject] = is_put and dot(weights[stage], features) >= bar
    return case.literal | np.array([decided.get(subject, False) for subject in case.subjects])


def report(name, pairs, bars):
    """`pairs` has each case with the weights to score it by."""
    for stage, bar in ((stage, bar) for stage in ("judged", "unjudged") for bar in bars):
        scores, alarms = [], []
        for case, weights in pairs:
            wanted, got = (
                {case.events[n] for n in np.flatnonzero(own)}
                for own in (case.labels, printed(case, weights, stage, bar))
            )
            if wanted:
                scores.append(2 * len(wanted & got) / (len(wanted) + len(got)))
            elif not case.has_a_match:
                alarms.append(bool(got))
        common.report(
            f"{name}, {stage}" + f", above {bar}" * (len(bars) > 1),
            f"F1 {np.mean(scores):.2f}",
            f"caught {np.count_nonzero(scores)}/{len(scores)}",
            f"false alarms {sum(alarms)}/{len(alarms)}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "logs", type=Path, nargs="*", help="holds queries.jsonl, and SYSTEM.log for each of its systems"
    )
    parser.add_argument("--engine", choices=["hare-mini", "hare-small"], default="hare-mini")
    parser.add_argument("--write", action="store_true", help="replace its weights in hare_cli/alerts/weights.json")
    parser.add_argument("--bars", type=float, nargs="+", default=[0], help="log odds by which to shift the bar")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        library = Library(Home(home), Settings())

        def ask(call, returns):
            return perform(library, replace(call, choice=Choice(arguments.engine)), Job())

        fitted = {}
        for kind, folder in OWN.items():
            cases, left_out = list(cases_in(folder, ask)), []
            streams = sorted({case.stream for case in cases})
            for fold in (streams[n::_FOLDS] for n in range(_FOLDS)):
                weights = fit(kind, [case for case in cases if case.stream not in fold])
                left_out += [(case, weights) for case in cases if case.stream in fold]
            report(f"{folder.name}, left out", left_out, arguments.bars)
            fitted[kind] = fit(kind, cases)
        for folder in arguments.logs:
            report(folder.name, [(case, fitted["record"]) for case in cases_in(folder, ask)], arguments.bars)
    if arguments.write:
        path = Path(evidence.__file__).with_name("weights.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | {arguments.engine: fitted}, indent=1) + "\n")


if __name__ == "__main__":
    main()
