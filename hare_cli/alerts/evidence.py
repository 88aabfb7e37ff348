"""What speaks for and against a match in meaning, and how much. benchmarks/fit_alerts.py fits the weights."""

import json
import math
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Literal

from hare_cli.text.asked import query_words
from hare_cli.text.words import terms_in
from hare_cli.types import Level

from .jargon import explained, is_only_of_failure, kin_of, reports_a_failure, tells_of_failure, tells_of_success

Kind = Literal["record", "sentence"]
Stage = Literal["judged", "unjudged"]
Features = dict[str, float]

_TROUBLE: dict[Level | None, float] = {"warning": 0.6, "error": 1.0, "fatal": 1.0}
_ANY_FAILURE = {"fail", "failur", "error", "problem"}  # stems that every failure has in common
_RISE, _HIGHEST_BAR = 0.5, 1.1  # log odds
_DOUBT = -4.0  # Below these log odds the judge is sure, and each further step says more.
_REFERS_BACK = re.compile(r"\b(?:that|it|this|those|them|they|one)\b", re.IGNORECASE)
_LONGEST_REPLY = 12  # words


@dataclass(eq=False)
class Subject:
    """A template or a sentence, as the models get it."""

    kind: Kind
    text: str
    level: Level | None = None
    before: str = ""  # the sentence to which it refers
    speaker: str | None = None
    earlier: tuple[str, ...] = ()  # the last few sentences
    cosines: list[float] = field(default_factory=list)  # with each meaning, and then each example
    odds: dict[int, float] = field(default_factory=dict)  # by meaning
    odds_before: dict[int, float] = field(default_factory=dict)
    bars: dict[str, float] = field(default_factory=dict)  # by query. Its repeats are held to the same.

    def __post_init__(self) -> None:
        self.encoded = explained(self.text) if self.kind == "record" else self.text
        self.fails = max(float(tells_of_failure(self.encoded)), _TROUBLE.get(self.level, 0.0))

    @property
    def premise(self) -> str:
        if self.kind == "record":
            return f"Log message: {self.encoded}"
        return " ".join(filter(None, (self.before, self.speaker and f"{self.speaker}:", self.text)))


def refers_back(sentence: str) -> bool:
    """As "we'll go with that" does."""
    return len(sentence.split()) <= _LONGEST_REPLY and bool(_REFERS_BACK.search(sentence))


class Meaning:
    """What a query asks for, without its values and what it leaves out."""

    def __init__(self, text: str) -> None:
        self.text, self.fails, self._succeeds = text, tells_of_failure(text), tells_of_success(text)
        self.is_any_failure = is_only_of_failure(text)
        words = [set(word.forms) for word in query_words(text)]
        words = [forms for forms in words if forms.isdisjoint(_ANY_FAILURE)] or words or [set()]
        self._kin = [set().union(*map(kin_of, forms)) for forms in words]

    def hypothesis(self, kind: Kind) -> str:
        text = self.text.rstrip(".?!")
        return f"This log message indicates that {text}." if kind == "record" else f"This is about {text}."

    def settled_odds(self, subject: Subject) -> float | None:
        """The log odds of a match, where no model need be asked. Otherwise None."""
        if self.is_any_failure and subject.kind == "record":
            return 5.0 if reports_a_failure(subject.text, subject.level) else -20.0
        return None

    def features(self, subject: Subject, cosine: float) -> Features:
        """`cosine` runs from 0 for unrelated texts."""
        terms = set(terms_in(f"{subject.speaker or ''} {subject.encoded}"))
        return {
            "cosine": cosine,
            "words": sum(not terms.isdisjoint(kin) for kin in self._kin) / len(self._kin),
            "asks for failure": self.fails,
            "failure asked for": self.fails * subject.fails,
            "failure not asked for": (not self.fails) * subject.fails,
            "opposite": self.fails * tells_of_success(subject.text) + self._succeeds * subject.fails,
            "length": math.log(1 + len(subject.text.split())) / 2,
            "refers back": bool(subject.before),
            "": 1.0,
        }


def with_the_judge(features: Features, entailment: float) -> Features:
    return features | {"entailment": entailment / 5, "doubt": min(entailment, _DOUBT) / 5}


def log_odds(engine: str, kind: Kind, features: Features) -> float:
    """Above 0 for a match, or for a template, above `bar_after`."""
    own = weights()[engine][kind]["judged" if "entailment" in features else "unjudged"]
    return sum(own[name] * value for name, value in features.items())


def bar_after(templates: int) -> float:
    """A query gives a log the benefit of the doubt at first, and asks for more with each template that it catches."""
    return min(_RISE * math.log1p(templates), _HIGHEST_BAR)


@cache
def weights() -> dict[str, dict[Kind, dict[Stage, Features]]]:
    """By engine."""
    fitted: dict[str, dict[Kind, dict[Stage, Features]]] = json.loads(
        (files(__package__) / "weights.json").read_bytes()
    )
    return fitted
