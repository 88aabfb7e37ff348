"""A candidate's score, kept as the points that each feature gives, so that an explanation always adds up."""

from collections.abc import Iterable, Mapping

from hare_cli.types import Evidence


class Points:
    """A weighted sum of features. It is made by the first ranking, and a close reading may weigh it again."""

    def __init__(
        self, weights: Mapping[str, float], values: Mapping[str, float], rules: Mapping[str, float] | None = None
    ) -> None:
        """Weigh the features' `values`. `rules` are further weights, whose points no close reading changes."""
        self.total = 0.0
        self._parts: dict[str, float] = {}
        self._values = dict(values)
        self._of_first_ranking = {name: weight * values[name] for name, weight in weights.items()}
        self._of_rules = {name: weight * values[name] for name, weight in (rules or {}).items()}
        self._add_up(self._of_first_ranking)

    @property
    def first_score(self) -> float:
        """Give the fitted part of the score, as it was before any close reading."""
        return sum(self._of_first_ranking.values())

    @property
    def unread_total(self) -> float:
        """Give the whole score as it would be with no close reading, which puts scores on a higher scale."""
        return self.first_score + sum(self._of_rules.values())

    def correct(self, changes: Iterable[tuple[str, float]]) -> None:
        """Add to the points of some of the features whose values were weighed."""
        for name, change in changes:
            self._of_first_ranking[name] = self._of_first_ranking.get(name, 0.0) + change
        self._add_up(self._of_first_ranking)

    def add(self, feature: str, points: float) -> None:
        """Add points under a feature of their own. A close reading leaves them as they are."""
        self._values = self._values | {feature: points}
        self._of_rules = self._of_rules | {feature: points}
        self._parts = self._parts | {feature: points}
        self.total += points

    def weigh_again(self, weights: Mapping[str, float], values: Mapping[str, float]) -> None:
        """Set the score from the first one, which has the weight `first_score`, and from some further features."""
        further = {name: values[name] for name in weights if name != "first_score"}
        self._values = self._values | further
        points = {name: weights["first_score"] * part for name, part in self._of_first_ranking.items()}
        self._add_up(points | {name: weights[name] * value for name, value in further.items()})

    def explain(self) -> tuple[Evidence, ...]:
        """Give the parts of the score, the largest first."""
        parts = [Evidence(name, round(self._values[name], 6), round(part, 6)) for name, part in self._parts.items()]
        return tuple(sorted((part for part in parts if part.points), key=lambda part: -part.points))

    def _add_up(self, fitted: dict[str, float]) -> None:
        self._parts = fitted | {name: fitted.get(name, 0.0) + part for name, part in self._of_rules.items()}
        self.total = sum(self._parts.values())
