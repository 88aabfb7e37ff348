"""Decides which log records tell of the same event: those whose wordings differ only in values, such as users' names.

`may_be_a_value` is the one rule for which words can differ. A stream has many records to learn from, and `Templates`
takes a word for a value once its position has varied a lot. A search sees only a few, and `are_one_event` compares two.

Records that differ only in their values share a template, which is encoded and judged once. Numbers, addresses and ids
are values from the start. A word, such as a user's name, becomes a value once eight others have stood in its place.
Your queries' words never do, nor do words such as "failed" or "queued". Nor do the values that tell an outcome: an HTTP
status, an exit code, `success=false`, a zero as in `0 errors`, and whether something took a second or more. Of a
record's percentages the highest is kept, as its range: "quota used 83%" has the template "quota used 80-90%". A
template has no word that its record lacks.
"""

import re
from collections import OrderedDict, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from hare_cli.types import Level
from hare_cli.words.analysis import terms_in

from .jargon import is_telling
from .records import Fields
from .wording import LONGEST_WORDS, wording_of

# Taking a word for a value saves work, and taking it wrongly loses an alert. So a position must vary a lot.
_VALUES = 8
_VALUES_SIDE_BY_SIDE = 64
_ALIKE = 0.6  # the share of its words that a record has in common with its family
_FAMILIES_OF_A_KIND = 8
_MOST_KINDS = 1000
_VALUES_IN_A_WHOLE_LOG = 4  # for the one word by which wordings differ
_SHORT_WORDING = 4  # words. In so few, each one says what happened.


class Template(NamedTuple):
    """A log record's wording without the words that have proved to be values, and its level."""

    text: str
    level: Level | None
    program: str = ""  # that its format shows to have written it


@lru_cache(maxsize=50_000)
def may_be_a_value(word: str, asked_terms: frozenset[str]) -> bool:
    """Say whether a word can differ between records of one event.

    It can't if it says what happened, or if it is one that the user asked about.
    """
    return not is_telling(word) and asked_terms.isdisjoint(terms_in(word))


def are_one_event(words: Sequence[str], others: Sequence[str], asked_terms: frozenset[str]) -> bool:
    """Say whether two log messages, given as their words without numbers, tell of the same event.

    They do if they are the same, or are long and differ only in one word that may be a value, such as a user's name. A
    word with one of the query's `asked_terms` is never taken for a value.
    """
    if len(words) != len(others):
        return False
    differences = [(word, other) for word, other in zip(words, others, strict=True) if word != other]
    if not differences:
        return True
    if len(differences) > 1 or len(words) <= _SHORT_WORDING:
        return False
    return all(may_be_a_value(word, asked_terms) for word in differences[0])


@dataclass
class _Family:
    """The log records of one length that mostly have the same words."""

    first: list[str]  # the words of its first record
    others: dict[int, set[str]] = field(default_factory=dict)  # what else each position has held

    def likeness(self, words: list[str]) -> int:
        """Count the positions that have the first record's word, or that are known to vary."""
        return len([n for n, word in enumerate(words) if word == self.first[n] or self._variety(n) >= _VALUES])

    def learn(self, words: list[str], asked_terms: frozenset[str]) -> list[str]:
        """Note where a record's words differ from the first record's, and return its words without the values.

        A family is a group of similar log records. A word counts as a value, such as a user's name, once its position
        has held many different words, unless it tells what happened or has one of the queries' `asked_terms`.
        """
        for n, word in enumerate(words):
            if word != self.first[n] and self._variety(n) < _VALUES_SIDE_BY_SIDE and may_be_a_value(word, asked_terms):
                self.others.setdefault(n, set()).add(word)
        return [word for n, word in enumerate(words) if not (self._varies(n) and may_be_a_value(word, asked_terms))]

    def _varies(self, position: int) -> bool:
        """Say whether a position has held enough different words to be a value's.

        It needs many more if a neighbour varies too, since the two may be a phrase.
        """
        neighbour_varies = max(self._variety(position - 1), self._variety(position + 1)) >= _VALUES // 2
        return self._variety(position) >= (_VALUES_SIDE_BY_SIDE if neighbour_varies else _VALUES)

    def _variety(self, position: int) -> int:
        """Count the words that a position has held besides the first record's."""
        return len(self.others.get(position, ()))


class Templates:
    """Learns a stream's templates from its records, so that each event is judged once."""

    def __init__(self, asked_terms: frozenset[str] = frozenset()) -> None:
        """Start with no templates. A word with one of the `asked_terms` will never be taken for a value."""
        self._asked_terms = asked_terms
        self._kinds: OrderedDict[Hashable, list[_Family]] = OrderedDict()

    def of(self, fields: Fields, rest: Sequence[str]) -> Template:
        """Learn from a log record, and return its template. `rest` is its further lines."""
        words = wording_of(fields, rest).split() or re.findall(r"[^\W\d_]+", fields.message)[:LONGEST_WORDS]
        return self.of_words(words, fields.level, fields.program)

    def of_words(self, words: list[str], level: Level | None, program: str) -> Template:
        """Learn from the words of a record's wording, and return its template."""
        family = self._family_of(words, level)
        return Template(" ".join(family.learn(words, self._asked_terms)), level, program)

    def _family_of(self, words: list[str], level: Level | None) -> _Family:
        """Find the family, or group of similar log records, that shares most of a record's words, or else start one.

        Only families with the same level, length and first two words are compared. The oldest are forgotten to make
        room.
        """
        kind = (level, len(words), *words[:2])
        families = self._kinds.setdefault(kind, [])
        self._kinds.move_to_end(kind)
        if len(self._kinds) > _MOST_KINDS:
            self._kinds.popitem(last=False)
        closest = max(families, key=lambda family: family.likeness(words), default=None)
        if closest and closest.likeness(words) >= _ALIKE * len(words):
            return closest
        families.append(_Family(words))
        del families[:-_FAMILIES_OF_A_KIND]
        return families[-1]


def kinds_of(wordings: Sequence[Template], asked_terms: frozenset[str] = frozenset()) -> list[Template]:
    """Return the template of each of a whole log's wordings. Those with one template are one kind of event.

    Unlike a stream's, the first wordings gain from what the later ones show.
    """
    templates = Templates(asked_terms)
    split = [(text.split(), level, program) for text, level, program in wordings]
    for parts in split:
        templates.of_words(*parts)
    learnt = [templates.of_words(*parts) for parts in split]

    alike: dict[tuple[Level | None, str, str], list[Template]] = defaultdict(list)  # by what is around one word
    for template in dict.fromkeys(learnt):
        words = template.text.split()
        for n in range(1, len(words) if len(words) >= _SHORT_WORDING else 0):
            if may_be_a_value(words[n], asked_terms):
                alike[template.level, " ".join(words[:n]), " ".join(words[n + 1 :])].append(template)
    merged: dict[Template, Template] = {}
    for (_, before, after), group in sorted(alike.items(), key=lambda item: -len(item[1])):
        if len(group) >= _VALUES_IN_A_WHOLE_LOG or (len(group) > 1 and before.lower().endswith("user")):
            for template in group:
                merged.setdefault(template, template._replace(text=f"{before} {after}".strip()))
    return [merged.get(template, template) for template in learnt]
