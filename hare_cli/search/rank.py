"""Weighs a candidate's features into a score, and says whether it is any good. benchmarks/fit.py fits the weights."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import msgspec

from hare_cli.types import Evidence

from .candidate import Candidate
from .features import WordFeatures, add_meaning

_HAS_THE_CODE = 0.8
_MEANING_LAST = {"no_words": -1.0, "meaning": 0.01}  # for a query that the model can't read


class Weights(msgspec.Struct, frozen=True):
    ranking: dict[str, float]
    answering: dict[str, float]  # A hit is weak if these give less than `least`.
    least: float


class Ranker:
    """For one query. Without `words` it is semantic search, and without `unrelated`, a cosine, keyword search."""

    def __init__(self, words: WordFeatures | None, unrelated: float | None, trusts_meaning: bool, engine: str) -> None:
        self._words, self._unrelated, self._trusts_meaning = words, unrelated, trusts_meaning
        by_keyword = unrelated is None or not trusts_meaning
        self._weights = fitted()[f"{engine} semantic" if not words else "keyword" if by_keyword else f"{engine} hybrid"]
        self._ranking = self._weights.ranking | ({} if trusts_meaning or unrelated is None else _MEANING_LAST)

    def rank(self, candidates: list[Candidate]) -> list[Candidate]:
        """Score them, and give them best first."""
        if self._words:
            self._words.add_to(candidates)
        self.score(candidates)
        return sorted(candidates, key=order)

    def score(self, candidates: Sequence[Candidate]) -> None:
        """Again, if their cosines have changed."""
        if self._unrelated is not None:
            add_meaning(candidates, self._unrelated)
        for candidate in candidates:
            if self._words:
                candidate.score = _sum(candidate, self._ranking)
            else:
                candidate.score = (candidate.cosine or 0) + candidate.name_gain * (1 - (self._unrelated or 0))

    def is_weak(self, candidate: Candidate) -> bool:
        if candidate.features.get("lacks_code") or not (self._words or self._trusts_meaning):
            return True
        if candidate.features.get("exact", 0) >= _HAS_THE_CODE:
            return False
        lacks_meaning = candidate.cosine is None or (candidate.is_unencoded and candidate.features.get("found"))
        weights = fitted()["keyword"] if self._words and lacks_meaning else self._weights
        return _sum(candidate, weights.answering) < weights.least

    def explain(self, candidate: Candidate) -> tuple[Evidence, ...]:
        """Their points add up to the score."""
        if self._words:
            values = candidate.features
            parts = [(name, values[name], weight * values[name]) for name, weight in self._ranking.items()]
        else:
            own = candidate.cosine or 0.0
            parts = [("meaning", own, own), ("name_meaning", candidate.score - own, candidate.score - own)]
        parts.sort(key=lambda part: -part[2])
        return tuple(Evidence(name, round(value, 6), round(points, 6)) for name, value, points in parts if points)


def order(candidate: Candidate) -> tuple[float, int, str, int]:
    """Of equals, the shortest path comes first: a copy is usually the one with more to its name."""
    return -round(candidate.score, 4), len(candidate.record.path), candidate.record.path, candidate.key.number


@cache
def fitted() -> dict[str, Weights]:
    """By mode; and for those that use a model, by engine."""
    return msgspec.json.decode((files(__package__) / "weights.json").read_bytes(), type=dict[str, Weights])


def _sum(candidate: Candidate, weights: dict[str, float]) -> float:
    return sum(weight * candidate.features[name] for name, weight in weights.items())
