"""Fits the weights that tell actions, decisions, problems, deadlines and questions from other talk.

It fits on AMI's meetings and on speech/fitted together. Each series of AMI is scored with weights that were fitted on
the others, and speech/held-out is never fitted on.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import common
import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from hare_cli.alerts import acts
from hare_cli.alerts.cues import cues_of, is_filler
from hare_cli.alerts.judge import RANKING_POINTS
from hare_cli.alerts.phrases import KINDS

ACTS = get_args(acts.Act)
SPEECH = Path(__file__).with_name("speech")
_LETTERS = dict(zip(ACTS, "ADPTQ", strict=True))
_BEST = 20  # lines a meeting
_PRINTED = 10  # lines a meeting score above 0, for each act that AMI labels
_LEAST_SEEN = 16  # sentences, for a word or a pair to get a weight
# How hard weights are held to zero. Kinds and patterns were written to mean something; a pair can fit by luck.
_DECAY = {"kind": 0.5, "word": 8.0, "pair": 8.0, "earlier": 1.0}
_SMALLEST = 0.04  # Smaller weights are dropped, to keep the file short.


@dataclass(eq=False)
class Meeting:
    name: str
    sentences: list[str]
    items: dict[str, list[list[int]]]  # for each act that is labelled, the sentences of each of its items

    def __post_init__(self):
        self.cues = [[] if is_filler(sentence) else ["", *cues_of(sentence)] for sentence in self.sentences]
        self.spoken = np.array([bool(cues) for cues in self.cues])

    def labels(self, act):
        return np.isin(np.arange(len(self.sentences)), [n for item in self.items[act] for n in item])

    def unpunctuated(self):
        return Meeting(self.name, [re.sub(r"[^\w' ]", " ", text.lower()) for text in self.sentences], self.items)


def read_ami(folder):
    items = {}
    for query in common.json_lines(folder / "queries.jsonl"):
        lines = [[line - 1 for line in item["lines"]] for item in query["items"]]
        items.setdefault(query["system"], {})[query["kind"].removesuffix("s")] = lines
    for name, by_act in sorted(items.items()):
        lines = (folder / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        yield Meeting(name, [line.partition(": ")[2] for line in lines], by_act)


def read_speech(part):
    for path in sorted((SPEECH / part).glob("*.txt")):
        labels, sentences = zip(*(line.split(maxsplit=1) for line in path.read_text("utf-8").splitlines()), strict=True)
        items = {
            act: [[n] for n, letters in enumerate(labels) if letter in letters] for act, letter in _LETTERS.items()
        }
        yield Meeting(path.stem, list(sentences), items)


def sort_of(cue):
    if cue.startswith(("~", "#")) or cue in KINDS.keys() - {"_"}:
        return "kind"
    return "pair" if " " in cue else "word"


class Features:
    """A column for each cue of the sentence, then one for each kind's share of the sentences before it."""

    def __init__(self, meetings):
        seen = Counter(cue for meeting in meetings for cues in meeting.cues for cue in cues)
        self.cues = sorted(cue for cue, count in seen.items() if count >= _LEAST_SEEN or sort_of(cue) == "kind")
        self.earlier = [cue for cue in self.cues if sort_of(cue) == "kind"]
        self.decay = np.array(
            [_DECAY[sort_of(cue)] if cue else 0.0 for cue in self.cues] + [_DECAY["earlier"]] * len(self.earlier)
        )
        self._column = {cue: n for n, cue in enumerate(self.cues)}
        self._known = {}

    def of(self, meeting, context=True):
        key = (meeting, context)
        if key not in self._known:
            size = len(meeting.cues)
            places = [(n, self._column[c]) for n, cues in enumerate(meeting.cues) for c in cues if c in self._column]
            present = sparse.csr_array((np.ones(len(places)), tuple(zip(*places, strict=True))), (size, len(self.cues)))
            window = sum(sparse.eye_array(size, k=-n) for n in range(1, acts.CONTEXT + 1))
            window = window * (1 if context else 0) / acts.CONTEXT
            earlier = window @ present[:, [self._column[cue] for cue in self.earlier]]
            self._known[key] = sparse.hstack([present, earlier], format="csr")
        return self._known[key]

    def scores(self, meeting, weights):
        """Scores each sentence as `acts.log_odds` does."""
        alone = self.of(meeting, context=False) @ weights
        scores = np.minimum(self.of(meeting) @ weights, alone + acts.MOST_FROM_CONTEXT)
        return np.where(meeting.spoken, scores, -np.inf)


def fit(act, features, ami, speech):
    """AMI labels few of the lines that are acts, so it has a bias of its own, and only orders them."""
    labelled = [meeting for meeting in ami if act in meeting.items]
    parts = [(meeting, True, True) for meeting in labelled]
    # Ours are also seen without what came before, since a plain case must stand alone.
    parts += [(meeting, context, False) for meeting in speech for context in (True, False)]
    rows = sparse.vstack([features.of(meeting, context)[meeting.spoken] for meeting, context, _ in parts], "csr")
    labels = np.concatenate([meeting.labels(act)[meeting.spoken] for meeting, *_ in parts])
    in_ami = np.concatenate([np.full(meeting.spoken.sum(), float(is_ami)) for meeting, _, is_ami in parts])

    def loss(x):
        weights = x[:-1]
        scores = rows @ x[:-1] + x[-1] * in_ami
        slopes = expit(scores) - labels
        value = (np.logaddexp(0, scores) - labels * scores).sum() + features.decay @ weights**2 / 2
        return value, np.append(slopes @ rows + features.decay * weights, slopes @ in_ami)

    weights = minimize(loss, np.zeros(rows.shape[1] + 1), jac=True, method="L-BFGS-B", tol=1e-6).x[:-1]
    weights[abs(weights) < _SMALLEST] = 0
    if labelled:
        scores = np.sort(np.concatenate([features.scores(meeting, weights) for meeting in ami]))
        weights[features.cues.index("")] -= scores[-_PRINTED * len(ami)]
    return weights.round(2)


def found(meeting, act, scores, bar):
    best = {n for n in np.argsort(-scores, kind="stable")[:_BEST] if scores[n] > bar}
    return [not best.isdisjoint(item) for item in meeting.items[act]]


def report_ami(features, ami, speech, way, bar):
    recalls = {act: [] for act in ACTS if any(act in meeting.items for meeting in ami)}
    for act, by_query in recalls.items():
        for series in sorted({meeting.name[:-1] for meeting in ami}):
            weights = fit(act, features, [meeting for meeting in ami if meeting.name[:-1] != series], speech)
            left_out = (meeting for meeting in ami if meeting.name[:-1] == series and act in meeting.items)
            by_query += [found(meeting, act, features.scores(meeting, weights), bar) for meeting in left_out]
    recalls["all"] = [query for by_query in recalls.values() for query in by_query]
    for act, by_query in recalls.items():
        common.report(
            f"AMI, {act}, {way}, recall in the lines printed, {_BEST} at most",
            f"{np.concatenate(by_query).mean():.3f} of {sum(map(len, by_query))} items",
            f"{np.mean([np.mean(query) for query in by_query]):.3f} as the mean of {len(by_query)} queries",
        )


def report_printed(act, features, weights, ami, held_out):
    figures = [
        f"{np.mean([(features.scores(meeting, weights) > 0).sum() for meeting in ami]):.0f} lines a meeting of AMI"
    ]
    for name, meetings in held_out.items():
        printed = np.concatenate([features.scores(meeting, weights) > 0 for meeting in meetings])
        labels = np.concatenate([meeting.labels(act) for meeting in meetings])
        right = (printed & labels).sum()
        figures.append(f"{name}, precision {right}/{printed.sum()}, recall {right}/{labels.sum()}")
    common.report(act, *figures)


def as_json(features, weights):
    """Writes one cue a line, without the zeros at its end."""
    table = np.array([weights[act] for act in ACTS]).T
    lines = []
    earlier = dict(zip(features.earlier, table[len(features.cues) :], strict=True))
    for cue, for_itself in zip(features.cues, table, strict=False):
        row = np.trim_zeros(np.array([*for_itself, *earlier.get(cue, ())]), "b")
        if len(row):
            lines.append(f"{json.dumps(cue)}: [{','.join(f'{weight + 0:g}' for weight in row)}]")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("meetings", type=Path, help='holds queries.jsonl, and MEETING.txt with "SPEAKER: words" lines')
    parser.add_argument("--write", action="store_true", help="replace hare_cli/alerts/acts.json")
    arguments = parser.parse_args()
    ami = list(read_ami(arguments.meetings))
    speech = [*read_speech("fitted")]
    held_out = [*read_speech("held-out")]
    speech += [meeting.unpunctuated() for meeting in speech]
    features = Features(ami + speech)
    report_ami(features, ami, speech, "watched", 0)
    report_ami(features, ami, speech, "ranked", -RANKING_POINTS)
    weights = {act: fit(act, features, ami, speech) for act in ACTS}
    held_out = {"held out": held_out, "unpunctuated": [meeting.unpunctuated() for meeting in held_out]}
    for act in ACTS:
        report_printed(act, features, weights[act], ami, held_out)
    if arguments.write:
        Path(acts.__file__).with_name("acts.json").write_text(as_json(features, weights))


if __name__ == "__main__":
    main()
