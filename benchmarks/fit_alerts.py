"""Fits the weights with which standing queries judge a log's templates and a transcript's sentences.

It fits on logs/ and talks/ beside this script, which are model-written and model-labelled. Each stream is also scored
with weights that were fitted on the others. Further folders, laid out alike, are scored but never fitted on.
"""

import argparse
import itertools
import json
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import common
import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize
from scipy.special import expit

from hare_cli.alerts import evidence
from hare_cli.alerts.feed import Feed
from hare_cli.alerts.judge import Judge
from hare_cli.alerts.models import Models
from hare_cli.engines.spec import EngineChoice
from hare_cli.operations.library import Library
from hare_cli.operations.perform import perform
from hare_cli.operations.standing import ServiceByCalls
from hare_cli.system.home import Home
from hare_cli.system.job import Job
from hare_cli.system.settings import Settings
from hare_cli.types import Matching

FITTED_ON = [Path(__file__).with_name("logs"), Path(__file__).with_name("talks")]
# The labels seldom set "login ok" beside "login failed", or "0 failed" beside "3 failed", in the very words of a
# query, where it matters most. So these weights are held down.
_MOST = {"opposite": -2.0, "failure denied": -2.0, "passing code": -2.0}
# Nor do they often set a routine line beside a failure of the same thing, which the judge is apt to confuse.
_MOST_WITH_THE_JUDGE = _MOST | {"routine level": -2.5}
_DECAY = 0.002
_FOLDS = 4
# Below this cosine and this share of words, no weights would put a pair to the judge.
_LEAST_COSINE = 0.05
_LEAST_WORDS = 0.3
# The chance of being right at which a match is printed. A missed alert costs more than an extra one.
_PRINTED = {
    "record": {"judged": 0.17, "unjudged": 0.12},
    "sentence": {"judged": 0.22, "unjudged": 0.15},
    "any failure": {"judged": 0.17, "unjudged": 0.25},
}
_MATCHES_WEIGH = 2  # A query's matches weigh as this many at most, so that no query decides the weights.


@dataclass
class Case:
    """One query over one stream."""

    stream: str
    task: evidence.WeightSet
    has_a_match: bool
    events: list[tuple]  # for each record or sentence
    labels: np.ndarray
    literal: np.ndarray
    subjects: list[evidence.Subject]
    features: dict[evidence.Subject, evidence.Features]  # of the subjects that could be put to the judge
    meaning: evidence.Meaning
    models: Models
    entailments: dict[evidence.Subject, float] = field(default_factory=dict)

    def candidates(self, unjudged):
        """Gives the evidence for the subjects that these weights put to the judge, which is asked once about each."""
        put = [
            subject
            for subject, features in self.features.items()
            if evidence.weighed(unjudged, self.task, "unjudged", features) > evidence.CANDIDATE
        ]
        new = [subject for subject in put if subject not in self.entailments]
        if new:
            answers = self.models.entailment([(subject, self.meaning) for subject in new])
            self.entailments.update(zip(new, answers, strict=True))
        return {subject: evidence.with_the_judge(self.features[subject], self.entailments[subject]) for subject in put}


def units_in(path):
    """Gives the records or sentences with their events. An event counts once, so only its first two are kept."""
    feed = Feed(path.name, 0, True)
    feed.add(1, path.read_text("utf-8", "replace"))
    feed.pause(last_call=True)
    seen = Counter()
    for unit in feed.units:
        event = common.event_of(unit.text.partition("\n")[0])
        seen[event] += 1
        if seen[event] <= 2:
            yield unit, event


def could_be_put(features):
    if "cosine" not in features:  # The query asks for any failure.
        return True
    return features["cosine"] > _LEAST_COSINE or features["words"] > _LEAST_WORDS


def cases_in(folder, ask):
    queries = [query for path in sorted(folder.glob("*.jsonl")) for query in common.json_lines(path)]
    for query in queries:
        [path] = [path for path in folder.glob(f"{query['system']}.*") if path.suffix != ".jsonl"]
        true = set(query["lines"])
        units = list(units_in(path))
        models = Models(ServiceByCalls(ask), "local", None, print)
        judge = Judge(Matching(queries=(query["query"],)), models, print)
        rows = [
            (event, not true.isdisjoint(range(unit.line, unit.end_line + 1)), *found)
            for (unit, event), found in zip(units, judge.evidence([unit for unit, _ in units]), strict=True)
        ]
        arguable = set(query.get("ignore_lines", ()))
        rows = [row for row, (unit, _) in zip(rows, units, strict=True) if row[1] or unit.line not in arguable]
        events, labels, literal, subjects, features = zip(*rows, strict=True)
        put = {
            subject: found for subject, found in zip(subjects, features, strict=True) if found and could_be_put(found)
        }
        [(kind, _)] = Counter(subject.kind for subject in subjects).most_common(1)
        yield Case(
            stream=query["system"],
            task=evidence.weight_set_for(kind, next(iter(put.values()), {})),
            has_a_match=bool(true),
            events=events,
            labels=np.array(labels),
            literal=np.array(literal),
            subjects=subjects,
            features=put,
            meaning=judge.meanings[-1],
            models=models,
        )


def fit_stage(cases, features_of, printed):
    """Fits a logistic model. `features_of` gives a case's evidence, by subject."""
    rows = []
    labels = []
    shares = []
    for case in cases:
        features = features_of(case)
        by_text = {
            subject.text: (features[subject], label)
            for subject, label in zip(case.subjects, case.labels, strict=True)
            if subject in features
        }
        matches = np.count_nonzero([label for _, label in by_text.values()])
        for row, label in by_text.values():
            rows.append(row)
            labels.append(label)
            # Every log has many failures of one kind or another, so those queries weigh alike as they are.
            is_capped = label and case.task != "any failure"
            shares.append(min(1, _MATCHES_WEIGH / matches) if is_capped else 1)
    names = list(rows[0])
    rows = np.array([[row[name] for name in names] for row in rows], float)
    labels = np.array(labels, float)
    shares = np.array(shares) / len(cases)
    decay = np.array([_DECAY if name else 0 for name in names])

    def loss(weights):
        scores = rows @ weights
        value = shares @ (np.logaddexp(0, scores) - labels * scores) + decay @ weights**2
        return value, (shares * (expit(scores) - labels)) @ rows + 2 * decay * weights

    most = _MOST_WITH_THE_JUDGE if "entailment" in names and cases[0].task == "record" else _MOST
    bounds = [(None, most.get(name)) for name in names]
    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = dict(zip(names, found, strict=True))
    weights[""] -= np.log(printed / (1 - printed))
    return {name: round(float(weight), 2) for name, weight in weights.items()}


def fit(task, cases):
    unjudged = fit_stage(cases, lambda case: case.features, _PRINTED[task]["unjudged"])
    judged = fit_stage(cases, lambda case: case.candidates(unjudged), _PRINTED[task]["judged"])
    return {"unjudged": unjudged, "judged": judged}


def printed(case, weights, stage, shift):
    """Tells for each record or sentence whether it is printed, as the judge decides it."""
    features = case.candidates(weights["unjudged"]) if stage == "judged" else case.features
    caught = set()
    surest = 0.0
    for subject, found in features.items():
        odds = evidence.weighed(weights[stage], case.task, stage, found) - shift
        if odds >= (evidence.bar_after(surest) if subject.kind == "record" else 0):
            caught.add(subject)
            surest = max(surest, odds)
    return case.literal | np.array([subject in caught for subject in case.subjects])


def report(name, pairs, bars):
    """Prints the quality of the cases in `pairs`, each of which comes with the weights to score it by."""
    for stage, bar in itertools.product(("judged", "unjudged"), bars):
        scores = []
        alarms = []
        for case, weights in pairs:
            wanted = {case.events[n] for n in np.flatnonzero(case.labels)}
            got = {case.events[n] for n in np.flatnonzero(printed(case, weights, stage, bar))}
            if wanted:
                scores.append(2 * len(wanted & got) / (len(wanted) + len(got)))
            elif not case.has_a_match:
                alarms.append(bool(got))
        common.report(
            f"{name}, {stage}, above {bar}" if len(bars) > 1 else f"{name}, {stage}",
            f"F1 {np.mean(scores):.2f}",
            f"caught {np.count_nonzero(scores)}/{len(scores)}",
            f"false alarms {np.count_nonzero(alarms)}/{len(alarms)}",
        )


def left_out(task, cases):
    """Gives each case with weights that were fitted without its stream."""
    streams = sorted({case.stream for case in cases})
    pairs = []
    for fold in (streams[n::_FOLDS] for n in range(_FOLDS)):
        weights = fit(task, [case for case in cases if case.stream not in fold])
        pairs += [(case, weights) for case in cases if case.stream in fold]
    return pairs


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
            return perform(library, replace(call, choice=EngineChoice(arguments.engine)), Job())

        labelled = [case for folder in FITTED_ON for case in cases_in(folder, ask)]
        fitted = {}
        for task in _PRINTED:
            cases = [case for case in labelled if case.task == task]
            report(f"{task}, left out", left_out(task, cases), arguments.bars)
            fitted[task] = fit(task, cases)
        for folder in arguments.logs:
            report(folder.name, [(case, fitted[case.task]) for case in cases_in(folder, ask)], arguments.bars)
    if arguments.write:
        path = Path(evidence.__file__).with_name("weights.json")
        path.write_text(json.dumps(json.loads(path.read_text()) | {arguments.engine: fitted}, indent=1) + "\n")


if __name__ == "__main__":
    main()
