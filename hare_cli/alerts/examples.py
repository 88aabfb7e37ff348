"""What --like and --unlike say of a template or a sentence."""

from collections.abc import Sequence
from typing import NamedTuple

from hare_cli.logs.records import fields_of
from hare_cli.logs.speech import said_in, speech_in
from hare_cli.logs.wording import wording_of

from .evidence import Subject

_UNRELATED, _THE_SAME = 0.45, 0.85  # likeness up to which an example says nothing, and from which it settles the matter
_POINTS = 10.0  # log odds for each unit of likeness between those


class Lesson(NamedTuple):
    points: float = 0.0
    verdict: bool | None = None


class Examples:
    def __init__(self, like: Sequence[str], unlike: Sequence[str]) -> None:
        self.subjects, self._liked = [*map(subject_of, like), *map(subject_of, unlike)], len(like)

    def lesson(self, subject: Subject, cosines: Sequence[float]) -> Lesson:
        """The nearer example wins. `cosines` run from 0 for unrelated texts."""
        likeness = [
            # To the encoder, "payment accepted" is close to "payment declined".
            1.0 if example.text == subject.text else cosine / (1 + ((example.fails > 0) != (subject.fails > 0)))
            for example, cosine in zip(self.subjects, cosines, strict=True)
        ]
        liked, disliked = (max([*own, _UNRELATED]) for own in (likeness[: self._liked], likeness[self._liked :]))
        return Lesson(_POINTS * (liked - disliked), liked > disliked if max(liked, disliked) >= _THE_SAME else None)


def subject_of(example: str) -> Subject:
    """An example is often a line that was pasted whole, with its time and its values."""
    first, *rest = example.split("\n")
    fields = fields_of(first)
    if speech_in(first, fields) > 0:
        return Subject("sentence", said_in(" ".join(example.split()), fields).words)
    return Subject("record", wording_of(fields, rest) or example, fields.level)
