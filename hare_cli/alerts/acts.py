"""Knows a task, a decision or a problem by how it is said, which a cosine with the word "decision" can't.

Each act has a logistic model over the cues of a sentence and of those before it. Tasks and decisions have a second
stage, in which the judge, an entailment model, confirms the likely sentences. benchmarks/fit_acts.py fits both stages.
"""

import json
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple

from .cues import cues_of, is_filler, tidied

__all__ = ["RANKING_POINTS", "Act", "Asked", "acts_asked", "is_filler", "judged_log_odds", "log_odds", "pairs_for"]

Act = Literal["action", "decision", "problem", "deadline", "question"]

# A ranked list adds these to what `log_odds` gives, since a doubtful sentence does no harm at its foot. Tasks and
# decisions get more, because their odds are fitted so that a watch prints few wrongly.
RANKING_POINTS: dict[Act, float] = {"action": 2.8, "decision": 2.8, "problem": 0.5, "deadline": 0.5, "question": 0.5}

# The judge is asked whether these follow from a sentence. After a change, fit the weights again.
HYPOTHESES: dict[Act, tuple[str, ...]] = {
    "action": (
        "Someone will work on, send, write up or look into something.",
        "Someone is asked to do some work, or promises to do it.",
    ),
    "decision": ("The group has settled on a choice.",),
}
CANDIDATE = -3.0  # A sentence's cues must give it higher log odds than this for it to be put to the judge.
EARLIER_ODDS = (-4.0, 1.0)  # The second stage clips the log odds of the likeliest earlier sentence to this range.

CONTEXT = 10  # sentences
MOST_FROM_CONTEXT = 1.0  # A run of tasks may tip a doubtful sentence, but must not make any remark a task.
_BIAS = ""  # the cue that every sentence has
_FILLER = -20.0  # the log odds of a sentence that says nothing

_NAMES: dict[Act, str] = {
    "action": r"action[- ](items?|points?|plans?)|actions|to-?dos?|to dos|to do list"
    r"|(^|(?<=an )|(?<=any )|(?<=or )|(?<=, ))action(?=$|,| (for|on|about|or|and|to)\b)"
    r"|^to do$|follow[- ]?ups?|next steps?|tasks?|tasked|assignments?|assign(s|ed)?|commitments?|promis(es?|ed)"
    r"|(agree|commit|volunteer|offer|ask|need|ha[sv])\w* to do|commits? to|volunteer(s|ed)? to"
    r"|(things?|work|something) to do|(will|should|must) do|needs? (to be done|doing)|who does what",
    "decision": r"decisions?|decid(es?|ed|ing)|agree(s|d|ments?)?|settle[sd]|conclusions?|consensus",
    "problem": r"problems?|issues?|risks?|blockers?|blocked|concerns?|concerned|worr(y|ies|ied)|obstacles?|troubles?"
    r"|difficult(y|ies)|impediments?|roadblocks?|setbacks?|(goes|went|going|gone|is) wrong|stuck",
    "deadline": r"deadlines?|due[- ]dates?|due(?! (to|diligence))|time limits?|(target|cut-?off|delivery) dates?",
    "question": r"questions?|ask(s|ed)?(?= *$| (about|something)\b)",
}
_NAME = re.compile("|".join(rf"\b(?P<{act}>{name})\b" for act, name in _NAMES.items()), re.IGNORECASE)
# These say nothing of a query's subject. Any other word after an act's name makes a compound: "decision tree".
_GENERAL = """
    about on regarding concerning around over for with to of in that by from re at related a an the any some all new
    open unresolved outstanding unanswered pending potential possible key important major big main final upcoming and
    or is are was were be been being has have had will what when whenever where who which there it i me my we us our
    you they someone somebody anyone anybody everyone people person group team something anything thing things make
    makes made making take takes taken took reach reaches reached give gives given get gets got set sets raise raises
    raised mention mentions mentioned discussed says said ask asks asked come comes came up do does did done tell show
    find alert if after during this meeting call later list item items upon still not yet needs need must should each
    every as such like other reports reported identified arises arose today please having facing occurs happens
    handed out found
"""
_GENERAL_WORDS = frozenset(_GENERAL.split())
# Beside "problem", this is another name for one, and doesn't ask for every question that is put.
_OPEN_QUESTION = re.compile(r"\b(open|unresolved|outstanding) questions?\b", re.IGNORECASE)
_WORD = re.compile(r"[^\s,;:/&?!()\"]+")


class Asked(NamedTuple):
    """What a query asks of speech: some acts, and perhaps their subject."""

    acts: tuple[Act, ...]
    topic: str  # what the acts must be about; empty if anything will do


def acts_asked(query: str) -> Asked:
    """Split a query into the acts that it names and their topic. A query that names no act is all topic.

    An act is a kind of thing that a speaker says: a task, a decision, a problem, a deadline or a question. So
    "decisions about the roof" asks for the act "decision" on the topic "the roof".
    """
    text = query.strip().rstrip(".?!")
    names = [name for name in _NAME.finditer(text) if not _starts_a_compound(name)]
    if not names:
        return Asked((), query)
    acts = dict.fromkeys(act for name in names for act in _NAMES if name[act])
    # In "issues and open questions", the second is another name for a problem, and doesn't ask for all questions.
    if "problem" in acts and _OPEN_QUESTION.search(text):
        acts.pop("question", None)
    between_names = []
    start = 0
    for name in names:
        between_names.append(text[start : name.start()])
        start = name.end()
    between_names.append(text[start:])
    topics = [_topic_in(piece) for piece in between_names]
    return Asked(tuple(acts), " ".join(filter(None, topics)))


def log_odds(act: Act, sentence: str, before: Sequence[str]) -> float:
    """Return the log odds that a spoken sentence is this kind of `act`, such as a task or a decision.

    `before` has the sentences before it, oldest first, and what they add is capped. Filler, such as "yeah, right", gets
    odds too low for any match.
    """
    scores = _scores_of(sentence)
    if not scores:
        return _FILLER
    from_context = sum(earlier[act].for_later for earlier in map(_scores_of, before[-CONTEXT:]) if earlier)
    return scores[act].for_itself + min(from_context / CONTEXT, MOST_FROM_CONTEXT)


def pairs_for(act: Act, sentence: str, before: Sequence[str]) -> list[tuple[str, str]]:
    """Return the premises and hypotheses with which the judge can confirm that a sentence is this kind of `act`.

    The list is empty if the act has no second stage, or if the sentence's cues make it too unlikely to ask about.
    """
    if act not in HYPOTHESES or log_odds(act, sentence, before) <= CANDIDATE:
        return []
    premise = tidied(sentence)
    return [(premise, hypothesis) for hypothesis in HYPOTHESES[act]]


def judged_log_odds(act: Act, sentence: str, before: Sequence[str], entailments: Sequence[float]) -> float:
    """Return the log odds that a sentence is this kind of `act`, by its cues and the judge's answers together.

    `entailments` has the judge's log odds for each pair from `pairs_for`, in order. If it is empty, because there was
    nothing to ask or no judge to answer, the result is that of `log_odds`.
    """
    odds = log_odds(act, sentence, before)
    if not entailments:
        return odds
    weights = _judged_weights()[act]
    from_judge = sum(weight * entailment for weight, entailment in zip(weights.entailments, entailments, strict=True))
    return weights.bias + weights.cues * odds + weights.earlier * _likeliest_earlier(act, before) + from_judge


def _likeliest_earlier(act: Act, before: Sequence[str]) -> float:
    """Return the highest log odds that one of the last sentences has for the act, clipped to `EARLIER_ODDS`.

    A task for after the meeting tends to come with others, and a request such as "can you pass the mouse" comes alone.
    """
    lowest, highest = EARLIER_ODDS
    odds = [scores[act].for_itself for scores in map(_scores_of, before[-CONTEXT:]) if scores]
    return min(max([lowest, *odds]), highest)


def _starts_a_compound(name: re.Match[str]) -> bool:
    """Say whether a query's word such as "decision" only starts the name of something else, as in "decision tree".

    Such a query asks about that thing, and not for the decisions that people make. A verb such as "agreed" starts no
    compound, and nor does a word that is followed by a general word or by another such name.
    """
    following = _WORD.match(name.string[name.end() :].lstrip(" -"))
    if not following or name[0].lower().endswith((" to", "ed")):
        return False
    return following[0].lower() not in _GENERAL_WORDS and not _NAME.match(following[0])


def _topic_in(piece: str) -> str:
    """Strip the general words from both ends of a piece of a query, but keep a "the" before what is left.

    General words, such as "about" and "any", name no subject. Return "" if the piece has no others.
    """
    words = list(_WORD.finditer(piece))
    specific = [number for number, word in enumerate(words) if word[0].lower() not in _GENERAL_WORDS]
    if not specific:
        return ""
    first = specific[0]
    if first > 0 and words[first - 1][0].lower() == "the":
        first -= 1
    return piece[words[first].start() : words[specific[-1]].end()]


class _ActScores(NamedTuple):
    """The log odds that a sentence's cues add for one act: to the sentence itself, and to those after it."""

    for_itself: float
    for_later: float  # Tasks are handed out in runs, and problems are argued over.


@lru_cache(maxsize=256)  # A sentence is read again as the context of the next ten.
def _scores_of(sentence: str) -> dict[Act, _ActScores] | None:
    """Score a sentence for each act, or kind of utterance, such as a task. Return None for filler, such as "yeah".

    A score is the sum of the fitted weights of the sentence's cues, which are features of its phrasing. Each act gets
    two: one for this sentence, and one that it adds to the sentences after it.
    """
    if is_filler(sentence):
        return None
    weights = _weights()
    zeros = [0.0] * 2 * len(_NAMES)
    rows = [weights.get(cue, zeros) for cue in [_BIAS, *cues_of(sentence)]]
    sums = [sum(column) for column in zip(*rows, strict=True)]
    return {act: _ActScores(sums[number], sums[len(_NAMES) + number]) for number, act in enumerate(_NAMES)}


@cache
def _weights() -> dict[str, list[float]]:
    """Read the fitted weights of each cue, which is a feature of a sentence's phrasing.

    A row has a weight for each act (a task, a decision and so on), and then the same for a cue in an earlier sentence.
    The file leaves out the zeros at the end of a row.
    """
    rows: dict[str, list[float]] = json.loads((files(__package__) / "acts.json").read_bytes())
    return {cue: row + [0.0] * (2 * len(_NAMES) - len(row)) for cue, row in rows.items()}


class _JudgedWeights(NamedTuple):
    """The weights of an act's second stage. Each but the bias multiplies some log odds."""

    bias: float
    cues: float  # for what `log_odds` gives
    earlier: float  # for the likeliest of the sentences before
    entailments: list[float]  # for the judge's answer to each hypothesis


@cache
def _judged_weights() -> dict[str, _JudgedWeights]:
    """Read the fitted weights of each act that has a second stage."""
    by_act = json.loads((files(__package__) / "acts-judged.json").read_bytes())
    return {act: _JudgedWeights(**weights) for act, weights in by_act.items()}
