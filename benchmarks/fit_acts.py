"""Fits the weights that tell actions, decisions, problems, deadlines and questions from other talk.

The first stage weighs a sentence's cues. It is fitted on AMI's minutes, speech/ami-labels.txt and speech/fitted
together. For actions and decisions, a second stage weighs the first one's odds with the judge's answers.

Each series of AMI is scored with both stages fitted on the others. Nothing is fitted on speech/held-out or on
speech/qmsum-labels.txt.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

import common
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from hare_cli.alerts import acts
from hare_cli.alerts.cues import cues_of, is_filler, tidied
from hare_cli.alerts.phrases import KINDS
from hare_cli.engines.runner import Runner
from hare_cli.logs import speech as spoken_text

ACTS = get_args(acts.Act)
SPEECH = Path(__file__).with_name("speech")
_LETTERS = dict(zip(ACTS, "ADPTQ", strict=True))
_BEST = 20  # lines a meeting
_PRINTED = 10  # lines a meeting score above 0, for an act that only the minutes label
_LEAST_SEEN = 16  # sentences, for a word or a pair to get a weight
# How hard weights are held to zero. Kinds and patterns were written to mean something; a pair can fit by luck.
_DECAY = {"kind": 0.5, "word": 8.0, "pair": 8.0, "earlier": 1.0}
_SMALLEST = 0.04  # Smaller weights are dropped, to keep the file short.
_LABEL_WEIGHT = 2.0  # A sentence that was labelled for its act counts for this many lines of AMI's minutes.
_JUDGED_DECAY = 1.0
_MARGIN = 0.25  # These log odds come off the second stage's bias, since a wrong alert is worse than a missed one.
_PAIRS_AT_ONCE = 16
_LABEL = re.compile(r"(\d+(?::\d+)?)([ADad]+|-)")


@dataclass(eq=False)
class Meeting:
    name: str
    sentences: list[str]
    items: dict[str, list[list[int]]]  # for each act that is labelled, the sentences of each of its items
    letters: dict[int, str] = field(default_factory=dict)  # the labels of each sentence that was read and labelled

    def __post_init__(self):
        self.cues = [[] if is_filler(sentence) else ["", *cues_of(sentence)] for sentence in self.sentences]
        self.spoken = np.array([bool(cues) for cues in self.cues])

    def labels(self, act):
        return np.isin(np.arange(len(self.sentences)), [n for item in self.items[act] for n in item])

    def marked(self, letter):
        """Says of each sentence whether its labels have this letter."""
        return np.array([letter in self.letters.get(n, "") for n in range(len(self.sentences))])

    def sure(self, act):
        """Says of each sentence whether it was labelled, with no doubt about this act."""
        was_read = np.isin(np.arange(len(self.sentences)), list(self.letters))
        return was_read & ~self.marked(_LETTERS[act].lower())

    def unpunctuated(self):
        sentences = [re.sub(r"[^\w' ]", " ", text.lower()) for text in self.sentences]
        return Meeting(self.name, sentences, self.items, self.letters)


def read_labels(name):
    """Returns for each meeting the letters at each labelled place, which is "LINE" or "LINE:OFFSET"."""
    labels = {}
    for line in (SPEECH / name).read_text("utf-8").splitlines():
        meeting, _, places = line.partition(" ")
        labels.setdefault(meeting, {}).update(_LABEL.findall(places))
    return labels


def read_ami(folder):
    items = {}
    for query in common.json_lines(folder / "queries.jsonl"):
        lines = [[line - 1 for line in item["lines"]] for item in query["items"]]
        items.setdefault(query["system"], {})[query["kind"].removesuffix("s")] = lines
    labels = read_labels("ami-labels.txt")
    for name, by_act in sorted(items.items()):
        lines = (folder / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        letters = {int(line) - 1: letters for line, letters in labels[name].items()}
        yield Meeting(name, [line.partition(": ")[2] for line in lines], by_act, letters)


def read_qmsum(folder):
    labels = read_labels("qmsum-labels.txt")
    for document in common.json_lines(folder / "corpus.jsonl.xz"):
        name = document["_id"]
        if name not in labels:
            continue
        by_place = {}
        for number, line in enumerate(document["text"].splitlines(), 1):
            words = line.partition(": ")[2]
            for start, end in spoken_text.sentences(words):
                by_place[f"{number}:{start}"] = words[start:end].strip()
        places = list(by_place)
        letters = {places.index(place): letters for place, letters in labels[name].items()}
        yield Meeting(name, list(by_place.values()), {}, letters)


def read_speech(part):
    for path in sorted((SPEECH / part).glob("*.txt")):
        labels, sentences = zip(*(line.split(maxsplit=1) for line in path.read_text("utf-8").splitlines()), strict=True)
        items = {
            act: [[n] for n, letters in enumerate(labels) if letter in letters] for act, letter in _LETTERS.items()
        }
        yield Meeting(path.stem, list(sentences), items, dict(enumerate(labels)))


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

    def scores(self, meeting, weights, context=True):
        """Scores each sentence as `acts.log_odds` does."""
        alone = self.of(meeting, context=False) @ weights
        scores = np.minimum(self.of(meeting, context) @ weights, alone + acts.MOST_FROM_CONTEXT)
        return np.where(meeting.spoken, scores, -np.inf)


class Judge:
    """Gives the entailment model's log odds, and keeps them in a file if one is named."""

    def __init__(self, path):
        self._path = path
        self._known = json.loads(path.read_bytes()) if path and path.exists() else {}
        self._model = Runner().judge.now(print)

    def entailments(self, hypothesis, sentences):
        known = self._known.setdefault(hypothesis, {})
        premises = [tidied(sentence) for sentence in sentences]
        new = sorted(set(premises) - known.keys())
        for start in range(0, len(new), _PAIRS_AT_ONCE):
            batch = new[start : start + _PAIRS_AT_ONCE]
            known.update(zip(batch, self._model.log_odds([(premise, hypothesis) for premise in batch]), strict=True))
        return [known[premise] for premise in premises]

    def save(self):
        if self._path:
            self._path.write_text(json.dumps(self._known))


def logistic(rows, labels, counts, decay):
    """Fits a logistic model, in which each row has the weight of `counts` rows."""

    def loss(weights):
        scores = rows @ weights
        value = counts @ (np.logaddexp(0, scores) - labels * scores) + decay @ weights**2 / 2
        return value, (counts * (expit(scores) - labels)) @ rows + decay * weights

    return minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6).x


def fit(act, features, ami, speech):
    """Fits the first stage. The minutes cite few of the lines that are acts, so they have a bias of their own."""
    letter = _LETTERS[act]
    has_labels = act in acts.HYPOTHESES
    parts = []  # Each has the rows, their labels, and whether those are from the minutes.
    for meeting in ami:
        if act in meeting.items:
            cited = meeting.labels(act)
            # A line that may well be the act is no example of other talk, even if the minutes don't cite it.
            kept = meeting.spoken & (cited | ~(meeting.marked(letter) | meeting.marked(letter.lower())))
            parts.append((features.of(meeting)[kept], cited[kept], True))
        if has_labels:
            kept = meeting.spoken & meeting.sure(act)
            parts.append((features.of(meeting)[kept], meeting.marked(letter)[kept], False))
    # Ours are also seen without what came before, since a plain case must stand alone.
    for meeting in speech:
        for context in (True, False):
            parts.append((features.of(meeting, context)[meeting.spoken], meeting.labels(act)[meeting.spoken], False))

    labels = np.concatenate([labels for _, labels, _ in parts])
    in_minutes = np.concatenate([np.full(len(labels), float(is_minutes)) for _, labels, is_minutes in parts])
    rows = sparse.hstack([sparse.vstack([rows for rows, *_ in parts]), in_minutes[:, None]], "csr")
    counts = np.where(in_minutes, 1.0, _LABEL_WEIGHT if has_labels else 1.0)
    weights = logistic(rows, labels, counts, np.append(features.decay, 0))[:-1]
    weights[abs(weights) < _SMALLEST] = 0
    if in_minutes.any() and not has_labels:
        scores = np.sort(np.concatenate([features.scores(meeting, weights) for meeting in ami]))
        weights[features.cues.index("")] -= scores[-_PRINTED * len(ami)]
    return weights.round(2)


def series_of(meeting):
    return meeting.name[:-1]


class Stages:
    """Fits and applies both stages of one act, with any series of AMI left out."""

    def __init__(self, act, features, judge, ami, speech):
        self.act = act
        self._features = features
        self._judge = judge
        self._ami = ami
        self._speech = speech
        self._first = {}
        self._second = {}

    def first(self, left_out=frozenset()):
        if left_out not in self._first:
            kept = [meeting for meeting in self._ami if series_of(meeting) not in left_out]
            self._first[left_out] = fit(self.act, self._features, kept, self._speech)
        return self._first[left_out]

    def second(self, left_out=frozenset()):
        """Fits the second stage. A meeting's odds come from a first stage that never saw its series, as in use."""
        if left_out not in self._second:
            parts = [
                (meeting, self.first(left_out | {series_of(meeting)}), True)
                for meeting in self._ami
                if series_of(meeting) not in left_out
            ]
            # The second half of these is the first half without its punctuation.
            made_up = self._speech[: len(self._speech) // 2]
            parts += [(meeting, self.first(left_out), context) for meeting in made_up for context in (True, False)]
            rows = []
            labels = []
            for meeting, weights, context in parts:
                candidates, evidence = self._evidence(meeting, weights, meeting.sure(self.act), context)
                rows.append(evidence)
                labels.append(meeting.marked(_LETTERS[self.act])[candidates])
            rows = np.concatenate(rows)
            decay = np.array([0.0] + [_JUDGED_DECAY] * (rows.shape[1] - 1))
            weights = logistic(rows, np.concatenate(labels), np.ones(len(rows)), decay)
            weights[0] -= _MARGIN
            self._second[left_out] = weights.round(2)
        return self._second[left_out]

    def scores(self, meeting, judged):
        """Scores as `acts.judged_log_odds` does, or else as `acts.log_odds`. The meeting's own series is left out."""
        left_out = frozenset([series_of(meeting)] if meeting in self._ami else [])
        scores = self._features.scores(meeting, self.first(left_out))
        if judged:
            candidates, evidence = self._evidence(meeting, self.first(left_out), meeting.spoken)
            scores[candidates] = evidence @ self.second(left_out)
        return scores

    def _evidence(self, meeting, weights, wanted, context=True):
        """Returns the candidates among the wanted sentences, and a row of the second stage's inputs for each."""
        scores = self._features.scores(meeting, weights, context)
        candidates = np.flatnonzero(wanted & (scores > acts.CANDIDATE))
        earlier = np.full(len(scores), -np.inf)
        if context:
            alone = self._features.scores(meeting, weights, context=False)
            padded = np.concatenate([np.full(acts.CONTEXT, -np.inf), alone[:-1]])
            earlier = sliding_window_view(padded, acts.CONTEXT).max(axis=1)
        sentences = [meeting.sentences[n] for n in candidates]
        columns = [np.ones(len(candidates)), scores[candidates], earlier[candidates].clip(*acts.EARLIER_ODDS)]
        columns += [self._judge.entailments(hypothesis, sentences) for hypothesis in acts.HYPOTHESES[self.act]]
        return candidates, np.column_stack(columns)


def found(meeting, act, scores, bar):
    best = {n for n in np.argsort(-scores, kind="stable")[:_BEST] if scores[n] > bar}
    return [not best.isdisjoint(item) for item in meeting.items[act]]


def report_recall(what, stages, ami, judged):
    """Reports how many of the items in AMI's minutes are found, by a watch and in a ranked list."""
    act = stages.act
    scored = [(meeting, stages.scores(meeting, judged)) for meeting in ami if act in meeting.items]
    if not scored:
        return
    figures = []
    for way, bar in (("watched", 0), ("ranked", -acts.RANKING_POINTS[act])):
        items = np.concatenate([found(meeting, act, scores, bar) for meeting, scores in scored])
        lines = np.mean([min((scores > bar).sum(), _BEST) for _, scores in scored])
        figures.append(f"{way} {items.mean():.3f} in {lines:.1f} lines a meeting")
    common.report(f"{what}, recall of {len(items)} items in AMI's minutes", *figures)


def report_precision(what, stages, meetings, judged):
    """Reports on what a watch prints. Sentences with a doubtful label or none are counted apart."""
    letter = _LETTERS[stages.act]
    printed = np.concatenate([stages.scores(meeting, judged) > 0 for meeting in meetings])
    labels = np.concatenate([meeting.marked(letter) for meeting in meetings])
    sure = np.concatenate([meeting.sure(stages.act) for meeting in meetings])
    doubtful = np.concatenate([meeting.marked(letter.lower()) for meeting in meetings])
    right = (printed & labels).sum()
    common.report(
        what,
        f"precision {right}/{(printed & sure).sum()}",
        f"recall {right}/{labels.sum()}",
        f"also printed {(printed & doubtful).sum()} doubtful and {(printed & ~sure & ~doubtful).sum()} unlabelled",
    )


def report(stages, ami, qmsum, held_out):
    tests = {"held out": held_out, "unpunctuated": [meeting.unpunctuated() for meeting in held_out]}
    ways = {"cues alone": False}
    if stages.act in acts.HYPOTHESES:
        tests["AMI"] = ami
        if qmsum:
            tests["QMSum"] = qmsum
        ways["with the judge"] = True
    for way, judged in ways.items():
        for name, meetings in tests.items():
            report_precision(f"{stages.act}, {way}, {name}", stages, meetings, judged)
        report_recall(f"{stages.act}, {way}", stages, ami, judged)


def judged_as_json(stages):
    by_act = {}
    for act in acts.HYPOTHESES:
        bias, cues, earlier, *entailments = stages[act].second().tolist()
        by_act[act] = {"bias": bias, "cues": cues, "earlier": earlier, "entailments": entailments}
    return json.dumps(by_act, indent=2) + "\n"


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
    parser.add_argument("--qmsum", type=Path, help="holds QMSum's corpus.jsonl.xz, for a test on other meetings")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the judge's answers between runs")
    parser.add_argument("--write", action="store_true", help="replace acts.json and acts-judged.json")
    arguments = parser.parse_args()
    ami = list(read_ami(arguments.meetings))
    speech = [*read_speech("fitted")]
    held_out = [*read_speech("held-out")]
    speech += [meeting.unpunctuated() for meeting in speech]
    features = Features(ami + speech)
    qmsum = list(read_qmsum(arguments.qmsum)) if arguments.qmsum else []
    judge = Judge(arguments.cache)
    stages = {act: Stages(act, features, judge, ami, speech) for act in ACTS}
    for act in ACTS:
        report(stages[act], ami, qmsum, held_out)
        judge.save()
    if arguments.write:
        folder = Path(acts.__file__).parent
        (folder / "acts.json").write_text(as_json(features, {act: stages[act].first() for act in ACTS}))
        (folder / "acts-judged.json").write_text(judged_as_json(stages))


if __name__ == "__main__":
    main()
