"""The conditions on a log record's fields that a query can have: status>=500, 5xx, level>=error and user=ana."""

import operator
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from hare_cli.errors import HsearchError
from hare_cli.logs.grouping import Record
from hare_cli.logs.levels import LEVELS, level_named
from hare_cli.logs.quantities import bytes_in, number_in, seconds_in
from hare_cli.logs.values import values_of
from hare_cli.types import Span

from .syntax import Condition, conditions_in
from .tokens import Phrase, Token, squeezed

_ORDERS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_STATUS_CLASS = re.compile(r"[1-5]xx", re.IGNORECASE)
_CACHED_SHAPES = 20_000


def field_conditions_in(query: str) -> list[Condition]:
    """Return the words of a query that can be read as conditions on fields."""
    return [condition for condition in conditions_in(query) if _is_on_a_field(condition)]


def _is_on_a_field(condition: Condition) -> bool:
    if condition.operator not in _ORDERS:
        return condition.operator != ":"
    return number_in(condition.value) is not None or (_is_on_the_level(condition) and not _is_misspelt(condition))


def check_levels(query: str) -> None:
    """Raise HsearchError if a query compares with a level that doesn't exist, since it could never match."""
    for condition in conditions_in(query):
        if condition.operator in _ORDERS and _is_on_the_level(condition) and _is_misspelt(condition):
            raise HsearchError(f"level{condition.operator}{condition.value}: give one of {', '.join(LEVELS)}")


def _is_on_the_level(condition: Condition) -> bool:
    return condition.name.lower() == "level"


def _is_misspelt(condition: Condition) -> bool:
    return level_named(condition.value) is None


class FieldTest(Phrase):
    """Matches a record whose field meets a condition. As a phrase, it matches a text with the condition itself."""

    def __init__(self, condition: Condition, typed: str) -> None:
        typed = typed.rstrip(",;.")
        super().__init__(typed)
        self.name = condition.name.lower()
        self._operator = condition.operator
        self._wanted = condition.value
        self._as_text = Token(typed) if condition.operator == "=" else Phrase(typed)
        self.needle = self._as_text.needle
        self._by_shape: dict[str, bool] = {}
        # Every record that passes has this, once it is squeezed. It rules most of them out quickly.
        self.value_needle = ""
        is_one_plain_value = self._operator == "=" and not {"*", ","} & set(self._wanted)
        is_a_class_of_statuses = self.name == "status" and _STATUS_CLASS.fullmatch(self._wanted)
        if is_one_plain_value and self.name not in ("level", "duration") and not is_a_class_of_statuses:
            self.value_needle = squeezed(self._wanted)

    def spans(self, text: str) -> Iterator[Span]:
        return self._as_text.spans(text)

    def is_met(self, text: str, squeezed_text: str, record: Record | None) -> bool:
        """Say whether a record meets the condition. A sentence, which is no record, must have it word for word."""
        if self.value_needle not in squeezed_text:
            return False
        if record is None:
            return self.is_in(text, squeezed_text)
        known = self._by_shape.get(record.shape)
        if known is not None:
            return known
        values = values_of(record, only=self.name).get(self.name, [])
        is_met = self.passes(values)
        if not self.is_settled_by(record.shape, values):
            return is_met or self.is_in(text, squeezed_text)
        if len(self._by_shape) > _CACHED_SHAPES:
            self._by_shape.clear()
        self._by_shape[record.shape] = is_met
        return is_met

    def is_settled_by(self, likeness: str, values: list[str]) -> bool:
        """Say whether all the records with one shape or wording, the `likeness`, have these same values of the field.

        They have one level, and one status if it is among what they have in common.
        """
        if self.name == "level":
            return bool(level_named(self._wanted.partition(",")[0]))
        return self.name == "status" and bool(values) and all(value in likeness for value in values)

    def passes(self, values: list[str]) -> bool:
        """Say whether a field with these values meets the condition. A field that is absent meets none."""
        if self._operator == "!=":
            return bool(values) and not any(map(self._is_wanted, values))
        if self._operator == "=":
            return any(map(self._is_wanted, values))
        measure = self._measure_of(self._wanted)
        bound = measure(self._wanted)
        amounts = [amount for amount in map(measure, values) if amount is not None]
        return bound is not None and any(_ORDERS[self._operator](amount, bound) for amount in amounts)

    def _is_wanted(self, value: str) -> bool:
        """Say whether a value is the one asked for, or one of several that commas separate. Case is ignored."""
        value = value.casefold()
        for wanted in {self._wanted.casefold(), *self._wanted.casefold().split(",")}:
            if self.name == "level":
                wanted = level_named(wanted) or wanted
            elif self.name == "status" and _STATUS_CLASS.fullmatch(wanted):
                wanted = f"{wanted[0]}[0-9][0-9]"
                if fnmatchcase(value, wanted):
                    return True
            if value == wanted or ("*" in wanted and fnmatchcase(value, re.sub(r"([\[?])", r"[\1]", wanted))):
                return True
        return False

    def _measure_of(self, bound: str) -> Callable[[str], float | None]:
        """Choose how values are put in order, by the field or by the unit of the bound that they are compared with."""
        if self.name == "level":
            return _severity_of
        if bound[-1].isalpha() and seconds_in(bound) is not None:
            return seconds_in
        if bound[-1].isalpha() and bytes_in(bound) is not None:
            return bytes_in
        return number_in


def _severity_of(name: str) -> float | None:
    level = level_named(name)
    return LEVELS.index(level) if level else None


def field_tests_in(query: str) -> list[FieldTest]:
    conditions = field_conditions_in(query)
    return [FieldTest(condition, query[condition.start : condition.end]) for condition in conditions]
