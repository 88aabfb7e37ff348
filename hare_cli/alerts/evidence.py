"""What speaks for and against a match in meaning, and how much. benchmarks/fit_alerts.py fits the weights."""

import json
import math
import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

from hare_cli.logs.jargon import (
    denies_a_failure,
    is_only_of_failure,
    kin_of,
    tells_of_failure,
    tells_of_success,
)
from hare_cli.logs.outcomes import SLOW, spelt_out
from hare_cli.queries.words import query_words
from hare_cli.types import Level
from hare_cli.words.analysis import stem, terms_in
from hare_cli.words.stop_words import STOP_WORDS

from .gauges import fullness, has_a_failing_code, has_a_passing_code

Kind = Literal["record", "sentence"]
WeightSet = Literal["record", "sentence", "any failure"]  # Each is fitted by itself.
Phase = Literal["judged", "unjudged"]  # whether the judge's entailment is among the features
Features = dict[str, float]  # The feature "" is always 1, and its weight is the bias.

CANDIDATE = -2.2  # Without the judge's word, a template must have these log odds to be put to it.
_TROUBLE: dict[Level | None, float] = {"warning": 0.6, "error": 1.0, "fatal": 1.0}
_ANY_FAILURE = {"fail", "failur", "error", "problem"}  # stems that every failure has in common
_ANY_FAILURE_HYPOTHESIS = "This log message indicates that something went wrong."
_BELOW_THE_SUREST = 3.0  # log odds
_HIGHEST_BAR = 2.0
# A failure can be told in any words, so every template goes to the judge. These log odds are too low for a match.
_LEAST_FOR_ANY_FAILURE = -1.0
_SMALL_WORDS_IN_PROSE = 0.25  # the share of words such as "the" and "was"
_DOUBT = -4.0  # Below these log odds the judge is sure, and each further step says more.
_REFERS_BACK = re.compile(r"\b(?:that|it|this|those|them|they|one)\b", re.IGNORECASE)
_LONGEST_REPLY = 12  # words


@dataclass(eq=False)
class Subject:
    """A template or a sentence, as the models get it."""

    kind: Kind
    text: str
    level: Level | None = None
    program: str = ""  # that wrote a record, if its format shows that
    before: str = ""  # the sentence to which it refers
    speaker: str | None = None
    earlier: tuple[str, ...] = ()  # the last few sentences
    cosines: list[float] = field(default_factory=list)  # with each meaning, and then each example
    odds: dict[int, float] = field(default_factory=dict)  # the log odds of a match, by the meaning's number
    odds_before: dict[int, float] = field(default_factory=dict)  # the same for the sentence to which it refers
    entailments: dict[str, list[float]] = field(default_factory=dict)  # by act, the judge's answers about a sentence
    bars: dict[str, float] = field(default_factory=dict)  # by query, the log odds that it and its repeats need

    @cached_property
    def encoded(self) -> str:
        """Return the text that the models read. A template's program is named, and its statuses are spelt out."""
        if self.kind != "record":
            return self.text
        return f"{self.program}: {spelt_out(self.text)}" if self.program else spelt_out(self.text)

    @cached_property
    def names_a_failure(self) -> bool:
        """Say whether its words name a failure. A status's name doesn't count, since "Not Modified" is none."""
        return tells_of_failure(self.text)

    @cached_property
    def failing_numbers(self) -> float:
        """Return from 0 to 1 for how much a log record's numbers speak of failure. A spoken sentence gets 0.

        A failing status or exit code gives 1. Otherwise a percentage counts by how nearly it shows something used up.
        """
        if self.kind != "record":
            return 0.0
        if has_a_failing_code(self.text):
            return 1.0
        return fullness(self.text) or 0.0

    @cached_property
    def fails(self) -> float:
        """Return from 0 to 1 for how much the words, the numbers or the level speak of failure."""
        return max(_indicator(self.names_a_failure), self.failing_numbers, _TROUBLE.get(self.level, 0.0))

    @property
    def is_routine(self) -> bool:
        """Say whether a record has a routine level, and nothing in it speaks of trouble. That is seldom a failure."""
        return self.level in ("debug", "info") and not self.fails and SLOW not in self.text

    @cached_property
    def succeeds(self) -> bool:
        """Say whether this log record or sentence tells of success.

        A word for success is enough, unless a number tells of failure. Without such a word, a log record succeeds if
        nothing in it tells of failure, and it has a passing status or exit code, or a percentage of use that is safe.
        """
        if tells_of_success(self.text):
            return not self.failing_numbers
        if self.kind != "record" or self.fails:
            return False
        return has_a_passing_code(self.text) or fullness(self.text) is not None

    @cached_property
    def terms(self) -> set[str]:
        """Return the stemmed words of the text and its speaker, among which a query's words are looked for.

        In a log record, a percentage that shows something filling up adds "full", and a passing status or exit code
        adds "success" if the record as a whole tells of success.
        """
        terms = set(terms_in(f"{self.speaker or ''} {self.encoded}"))
        if self.kind == "record" and fullness(self.text):
            terms.add(stem("full"))
        if self.kind == "record" and self.succeeds and has_a_passing_code(self.text):
            terms.add(stem("success"))
        return terms

    @property
    def premise(self) -> str:
        """Return the text that the judge is given as true, and from which a query's hypothesis may follow."""
        if self.kind == "record":
            return f"Log message: {self.encoded}"
        return " ".join(filter(None, (self.before, self.speaker and f"{self.speaker}:", self.text)))


def refers_back(sentence: str) -> bool:
    """Say whether a sentence is a short reply that points to an earlier one, as "we'll go with that" does."""
    return len(sentence.split()) <= _LONGEST_REPLY and bool(_REFERS_BACK.search(sentence))


class Meaning:
    """What a query asks for, without its values and what it leaves out."""

    def __init__(self, text: str) -> None:
        """Note whether a query's text asks for failure or success, and which stems can stand for its words."""
        self.text = text
        self.fails = tells_of_failure(text)
        self._succeeds = tells_of_success(text)
        self.is_any_failure = is_only_of_failure(text)  # It names no topic, as in "something went wrong".
        words = [set(word.strict_forms if word.is_a_name else word.forms) for word in query_words(text)]
        # Words such as "error" fit every failure, so they count only if the query has no others.
        specific_words = [forms for forms in words if forms.isdisjoint(_ANY_FAILURE)]
        # For each word, these are the stems that can stand for it.
        self._kin = [{kin for form in forms for kin in kin_of(form)} for forms in specific_words or words]

    def hypothesis(self, kind: Kind) -> str:
        """Word the query as a statement, for an entailment model to test against a sentence or a log record.

        All the ways of asking a log for any failure give the same statement.
        """
        text = self.text.rstrip(".?!")
        if kind == "sentence":
            return f"This is about {text}."
        return _ANY_FAILURE_HYPOTHESIS if self.is_any_failure else f"This log message indicates that {text}."

    def features(self, subject: Subject, cosine: float) -> Features:
        """Return the named values that are weighed to decide whether a log record or a sentence matches this query.

        These are the ones that need no entailment model. `cosine` is scaled so that unrelated texts have 0. A query for
        any failure at all gets another set of features for a log record. The feature "" carries the bias.
        """
        if self.is_any_failure and subject.kind == "record":
            return _signs_of_failure(subject)
        opposite = 0.0  # how far the subject tells of success when failure is asked for, or the reverse
        if self.fails and subject.succeeds:
            opposite = 1.0
        elif self._succeeds:
            opposite = subject.fails
        # Each entry of `_kin` has the stems that can stand for one word of the query.
        shared = [kin for kin in self._kin if not subject.terms.isdisjoint(kin)]
        return {
            "cosine": cosine,
            "words": len(shared) / max(1, len(self._kin)),
            "asks for failure": _indicator(self.fails),
            "failure asked for": subject.fails if self.fails else 0.0,
            "failure not asked for": 0.0 if self.fails else subject.fails,
            "opposite": opposite,
            # To the encoder, "0 failed" is close to a query about failure.
            "failure denied": _indicator(self.fails and subject.succeeds and denies_a_failure(subject.text)),
            "routine level": _indicator(self.fails and subject.is_routine),
            "length": math.log(1 + len(subject.text.split())) / 2,
            "refers back": _indicator(bool(subject.before)),
            "": 1.0,
        }


def _indicator(is_so: bool) -> float:
    """Return the value of a feature that is either present or absent."""
    return 1.0 if is_so else 0.0


def _signs_of_failure(subject: Subject) -> Features:
    """Return the named values that are weighed to decide whether a log record reports some failure.

    A query for any failure names no topic, so its words and its cosine would say little. The feature "" carries the
    bias.
    """
    words = subject.text.lower().split()
    small_words = [word for word in words if word in STOP_WORDS]
    return {
        "names a failure": _indicator(subject.names_a_failure),
        "failing code": _indicator(has_a_failing_code(subject.text)),
        "passing code": _indicator(subject.succeeds and has_a_passing_code(subject.text)),
        "fullness": fullness(subject.text) or 0.0,
        "failure denied": _indicator(subject.succeeds and denies_a_failure(subject.text)),
        "succeeds": _indicator(subject.succeeds),
        # Programs tend to note routine as names and values, and to explain trouble in a sentence.
        "prose": min(1.0, len(small_words) / max(1, len(words)) / _SMALL_WORDS_IN_PROSE),
        "error level": _indicator(subject.level in ("error", "fatal")),
        "warning level": _indicator(subject.level == "warning"),
        "routine level": _indicator(subject.level in ("debug", "info")),
        "": 1.0,
    }


def weight_set_for(kind: Kind, features: Features) -> WeightSet:
    """Return the name of the weights that were fitted for these features."""
    return "any failure" if "names a failure" in features else kind


def with_the_judge(features: Features, entailment: float) -> Features:
    """Add the judge's log odds of entailment to the features."""
    return features | {"entailment": entailment / 5, "doubt": min(entailment, _DOUBT) / 5}


def log_odds(engine: str, kind: Kind, features: Features) -> float:
    """Return the log odds of a match. They must be above 0, or for a template, above `bar_after`."""
    weight_set = weight_set_for(kind, features)
    phase: Phase = "judged" if "entailment" in features else "unjudged"
    return weighed(weights()[engine][weight_set][phase], weight_set, phase, features)


def weighed(fitted: Features, weight_set: WeightSet, phase: Phase, features: Features) -> float:
    """Return the sum of the features times their `fitted` weights, which is the log odds of a match.

    For a query that asks for any failure, the first, "unjudged" estimate has a floor. A failure can be told in any
    words, and the floor makes sure that each record goes on to the entailment model.
    """
    odds = sum(weight * features[name] for name, weight in fitted.items())
    if weight_set == "any failure" and phase == "unjudged":
        return max(odds, _LEAST_FOR_ANY_FAILURE)
    return odds


def bar_after(surest: float) -> float:
    """Return the log odds that a query's next template needs, given the highest that it has caught so far.

    A query gives a log the benefit of the doubt at first. Once it has seen how that log puts what it asks for, a far
    less likely template is probably something else.
    """
    return max(0.0, min(surest - _BELOW_THE_SUREST, _HIGHEST_BAR))


@cache
def weights() -> dict[str, dict[WeightSet, dict[Phase, Features]]]:
    """Load the weights that turn features into the log odds of a match.

    They are keyed by the encoder, by the kind of text or query, and by whether the entailment model was asked.
    """
    fitted: dict[str, dict[WeightSet, dict[Phase, Features]]] = json.loads(
        (files(__package__) / "weights.json").read_bytes()
    )
    return fitted
