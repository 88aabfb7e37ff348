"""Learns which words of a log's records are values, such as users' names, so that each event is judged once."""

import re
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from hare_cli.logs.records import Fields
from hare_cli.logs.wording import LONGEST_WORDS, wording_of
from hare_cli.types import Level

# Taking a word for a value saves work, and taking it wrongly loses an alert. So a place must vary a lot.
_VALUES, _VALUES_SIDE_BY_SIDE = 8, 64
_ALIKE = 0.6  # the share of its words that a record has in common with its family
_FAMILIES_OF_A_KIND, _KINDS = 8, 1000


class Template(NamedTuple):
    text: str
    level: Level | None


@dataclass
class _Family:
    """Records of one length that mostly have the same words."""

    first: list[str]
    others: dict[int, set[str]]  # what else each place has held

    def likeness(self, words: list[str]) -> int:
        return sum(
            word == own or self._count(n) >= _VALUES
            for n, (word, own) in enumerate(zip(words, self.first, strict=True))
        )

    def learn(self, words: list[str], is_telling: Callable[[str], bool]) -> list[str]:
        """Gives those that are no values."""
        for n, word in enumerate(words):
            if word != self.first[n] and self._count(n) < _VALUES_SIDE_BY_SIDE and not is_telling(word):
                self.others.setdefault(n, set()).add(word)
        return [word for n, word in enumerate(words) if not self._is_a_value(n) or is_telling(word)]

    def _is_a_value(self, n: int) -> bool:
        """Two places side by side that vary are more often a phrase."""
        varies_beside = max(self._count(n - 1), self._count(n + 1)) >= _VALUES // 2
        return self._count(n) >= (_VALUES_SIDE_BY_SIDE if varies_beside else _VALUES)

    def _count(self, n: int) -> int:
        return len(self.others.get(n, ()))


class Templates:
    def __init__(self, is_telling: Callable[[str], bool]) -> None:
        """A telling word is never taken for a value."""
        self._is_telling = is_telling
        self._kinds: OrderedDict[Hashable, list[_Family]] = OrderedDict()

    def of(self, fields: Fields, rest: list[str]) -> Template:
        words = wording_of(fields, rest).split() or re.findall(r"[^\W\d_]+", fields.message)[:LONGEST_WORDS]
        kind = (fields.level, len(words), *words[:2])
        families = self._kinds.setdefault(kind, [])
        self._kinds.move_to_end(kind)
        if len(self._kinds) > _KINDS:
            self._kinds.popitem(last=False)
        family = max(families, key=lambda own: own.likeness(words), default=None)
        if family is None or family.likeness(words) < _ALIKE * len(words):
            families[:] = [*families[1 - _FAMILIES_OF_A_KIND :], family := _Family(words, {})]
        return Template(" ".join(family.learn(words, self._is_telling)), fields.level)
