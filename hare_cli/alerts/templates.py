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
_VALUES = 8
_VALUES_SIDE_BY_SIDE = 64
_ALIKE = 0.6  # the share of its words that a record has in common with its family
_FAMILIES_OF_A_KIND = 8
_MOST_KINDS = 1000


class Template(NamedTuple):
    text: str
    level: Level | None


@dataclass
class _Family:
    """A family is the log records of one length that mostly have the same words."""

    first: list[str]  # the words of its first record
    others: dict[int, set[str]]  # what else each place has held

    def likeness(self, words: list[str]) -> int:
        """Counts the places that have the first record's word, or that are known to vary."""
        return len([n for n, word in enumerate(words) if word == self.first[n] or self._count(n) >= _VALUES])

    def learn(self, words: list[str], is_telling: Callable[[str], bool]) -> list[str]:
        """Notes where a record's words differ from the first's, and gives those of them that are not values."""
        for n, word in enumerate(words):
            if word != self.first[n] and self._count(n) < _VALUES_SIDE_BY_SIDE and not is_telling(word):
                self.others.setdefault(n, set()).add(word)
        return [word for n, word in enumerate(words) if not self._is_a_value(n) or is_telling(word)]

    def _is_a_value(self, n: int) -> bool:
        """Tells whether a place varies enough. Beside another that varies it needs more, as that may be a phrase."""
        varies_beside = max(self._count(n - 1), self._count(n + 1)) >= _VALUES // 2
        return self._count(n) >= (_VALUES_SIDE_BY_SIDE if varies_beside else _VALUES)

    def _count(self, n: int) -> int:
        """Counts the other words that a place has held."""
        return len(self.others.get(n, ()))


class Templates:
    def __init__(self, is_telling: Callable[[str], bool]) -> None:
        """A word for which `is_telling` holds is never taken for a value."""
        self._is_telling = is_telling
        self._kinds: OrderedDict[Hashable, list[_Family]] = OrderedDict()

    def of(self, fields: Fields, rest: list[str]) -> Template:
        """Learns from a log record, and gives its template. `rest` is its further lines."""
        words = wording_of(fields, rest).split() or re.findall(r"[^\W\d_]+", fields.message)[:LONGEST_WORDS]
        family = self._family_of(words, fields.level)
        return Template(" ".join(family.learn(words, self._is_telling)), fields.level)

    def _family_of(self, words: list[str], level: Level | None) -> _Family:
        """Finds the family that is most like a record, or starts one. The oldest are forgotten to make room."""
        kind = (level, len(words), *words[:2])
        families = self._kinds.setdefault(kind, [])
        self._kinds.move_to_end(kind)
        if len(self._kinds) > _MOST_KINDS:
            self._kinds.popitem(last=False)
        closest = max(families, key=lambda family: family.likeness(words), default=None)
        if closest and closest.likeness(words) >= _ALIKE * len(words):
            return closest
        families.append(_Family(words, {}))
        del families[:-_FAMILIES_OF_A_KIND]
        return families[-1]
