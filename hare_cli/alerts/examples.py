"""What --like and --unlike say of a template or a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from hare_cli.logs.records import fields_of
from hare_cli.logs.speech import said_in, speech_in
from hare_cli.logs.wording import wording_of

from .evidence import Subject

_UNRELATED = 0.45  # Up to this likeness, an example says nothing.
_THE_SAME = 0.85  # From this likeness on, an example settles the matter.
_POINTS = 10.0  # log odds for each unit of likeness between those


class Lesson(NamedTuple):
    """What the examples say of one subject."""

    points: float = 0.0  # log odds to add
    verdict: bool | None = None  # whether it matches, if an example is near enough to settle that


class Examples:
    """The texts that the user gave with --like and --unlike."""

    def __init__(self, like: Sequence[str], unlike: Sequence[str]) -> None:
        self.subjects = [subject_of(example) for example in [*like, *unlike]]
        self._liked_count = len(like)

    def lesson(self, subject: Subject, cosines: Sequence[float]) -> Lesson:
        """Weigh a record's or a sentence's nearest --like example against its nearest --unlike one.

        Return the log odds to add to its score. If some example is nearly the same as it, also return a verdict that
        settles the match: True if a --like example is the nearer. `cosines` has the subject's cosine with each example,
        the --like ones first, scaled so that unrelated texts have 0.
        """
        likenesses = [
            _likeness(example, subject, cosine) for example, cosine in zip(self.subjects, cosines, strict=True)
        ]
        liked = max([*likenesses[: self._liked_count], _UNRELATED])
        disliked = max([*likenesses[self._liked_count :], _UNRELATED])
        points = _POINTS * (liked - disliked)
        if max(liked, disliked) >= _THE_SAME:
            return Lesson(points, verdict=liked > disliked)
        return Lesson(points)


def _likeness(example: Subject, subject: Subject, cosine: float) -> float:
    """Return how alike a --like or --unlike example is to the `subject`, a log record or a sentence being matched.

    Identical texts get 1. Others get their `cosine`, which is halved if only one of the two tells of failure.
    """
    if example.text == subject.text:
        return 1.0
    # To the encoder, "payment accepted" is close to "payment declined".
    if (example.fails > 0) != (subject.fails > 0):
        return cosine / 2
    return cosine


def subject_of(example: str) -> Subject:
    """Turn a --like or --unlike example into the form in which the models compare it.

    It is often a whole pasted line. If it looks like speech, it loses its time and speaker. Otherwise it is read as a
    log record, and loses its time and the values that vary, unless that would leave nothing.
    """
    first, *rest = example.split("\n")
    fields = fields_of(first)
    if speech_in(first, fields) > 0:
        return Subject("sentence", said_in(" ".join(example.split()), fields).words)
    return Subject("record", wording_of(fields, rest) or example, fields.level, fields.program)
