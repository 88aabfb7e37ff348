"""Interprets Excel's format codes, such as `#,##0.00;[Red](#,##0.00)`, which say how a cell's value is shown."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from .cells import Figure, figure, plain_number
from .date_codes import DateCode, is_a_date_token
from .number_codes import number_writer

_LONGEST_CODE = 255  # as in Excel
_REMEMBERED = 4096  # values of each format
_TOKEN = re.compile(r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|e+|g+|b+|a{3,}|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d*)?)\]").fullmatch
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
# A file needn't spell these out. Where the user's country decides, a date is as in ISO 8601 and money has no sign.
_BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, *range(27, 32), 34, 35, 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((20, 32), "h:mm"),
    **dict.fromkeys((21, 33), "h:mm:ss"),
}


class _Section(NamedTuple):
    """One of the parts of a code between semicolons, each of which is for some of the values."""

    write: Callable[[float], str] | DateCode
    comparison: Callable[[float, float], bool] | None
    bound: float
    shows_minus: bool = True


class CellFormat:
    """A format code that has been parsed once, to write many cells."""

    def __init__(self, code: str = "", is_from_1904: bool = False) -> None:
        sections = _split(code if len(code) <= _LONGEST_CODE else "")
        self._around_text: list[str] = []  # A text goes between these.
        if "@" in sections[-1]:
            self._around_text = "".join("\0" if token == "@" else _literal(token) for token in sections.pop()).split(
                "\0"
            )
        is_general = not sections or not code or code.lower() == "general" or len(code) > _LONGEST_CODE
        self._sections = [] if is_general else _with_conditions([_parse(part, is_from_1904) for part in sections[:3]])
        # Most columns repeat their values, which then take neither time nor memory.
        self.number = lru_cache(maxsize=_REMEMBERED)(self._number)

    def _number(self, value: float) -> Figure:
        """Write a cell that holds a number, which may stand for a date or a time."""
        for write, comparison, bound, shows_minus in self._sections:
            if (comparison and not comparison(value, bound)) or not math.isfinite(value):
                continue
            if isinstance(write, DateCode):
                return write.figure(value)
            shown = write(abs(value))
            # A number that is rounded to nothing loses its sign.
            if value < 0 and shows_minus and shown != write(0):
                shown = f"-{shown.lstrip()}"
            return figure(shown, plain_number(value))
        return Figure(plain_number(value))

    def text(self, value: str) -> str:
        """Write a cell that holds text. It is empty if the text is blank."""
        value = value.strip()
        return value.join(self._around_text).strip() if value and self._around_text else value


def formats_of(numbers: list[int], codes: Mapping[int, str], is_from_1904: bool) -> dict[int, CellFormat]:
    """Return the format of each style. `numbers` has the number of each one's code, and `codes` the file's own."""
    formats = {
        number: CellFormat(codes.get(number, _BUILT_IN.get(number, "")), is_from_1904) for number in set(numbers)
    }
    return {style: formats[number] for style, number in enumerate(numbers)}


def _split(code: str) -> list[list[str]]:
    """Return the tokens of each of a code's sections."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _literal(token: str) -> str:
    """Return what a token shows if it stands for no part of the value. Colours and padding show nothing."""
    if token.startswith("[$"):  # This is a currency, and then its country.
        return token[2:-1].partition("-")[0]
    if token[0] == '"':
        return token.strip('"')
    if len(token) == 1 or token[0] not in "\\_*[":
        return token
    if token[0] == "\\":
        return token[1]
    return "" if token[0] == "[" else " "


def _parse(tokens: list[str], is_from_1904: bool) -> _Section:
    pieces = [(token.lower(), _literal(token)) for token in tokens]
    is_a_date = any(is_a_date_token(token) for token, _ in pieces)
    write = DateCode(pieces, is_from_1904) if is_a_date else number_writer(pieces)
    condition = next(filter(None, map(_CONDITION, tokens)), None)
    if not condition:
        return _Section(write, None, 0)
    comparison = _COMPARISONS[condition[1]]
    bound = float(condition[2])
    is_for_negatives = condition[1] in ("<", "<=") and bound == 0
    return _Section(write, comparison, bound, shows_minus=not is_for_negatives)


def _with_conditions(sections: list[_Section]) -> list[_Section]:
    """Give sections the conditions that their order implies: positive numbers, negative ones, and then zero."""
    first, *rest = sections
    if not rest:
        return sections
    if not first.comparison:
        first = first._replace(comparison=operator.gt if len(rest) > 1 else operator.ge)
        if not rest[0].comparison:
            rest[0] = rest[0]._replace(shows_minus=False)
    if len(rest) > 1 and not rest[0].comparison:
        rest[0] = rest[0]._replace(comparison=operator.lt, shows_minus=False)
    return [first, *rest]


GENERAL = CellFormat()
