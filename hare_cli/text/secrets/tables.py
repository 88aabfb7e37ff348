"""Tables of accounts, whose header says which columns hold secrets."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from hare_cli.types import Span

from .assignments import PASSWORD
from .phrases import strong_words
from .values import Carry, is_placeholder

_SECRET_COLUMN = rf"(?i:(?:\w+[ _])?(?:{PASSWORD}|pwd|secret|totp|otpauth|token|api[ _]?key|secret access key))"
_HEADER = rf"""(?:^|[|\t,;])[ "*]*{_SECRET_COLUMN}[ "*]*(?:[|\t,;]|$)"""
_ACCOUNT_COLUMN = re.compile(
    r"(?i)(\w+[ _])?(user ?(name|id)?|login|e-?mail|account|(web ?)?site|ur[li]|host|server|service|system|title|name"
    r"|benutzer(name)?|env(ironment)?|key id)"
)

HINTS = [_HEADER]


def _cells(line: str, separator: str) -> Iterator[Span]:
    cell = rf'"(?:[^"]|"")*+"(?={re.escape(separator)}|\Z)|[^{re.escape(separator)}]*+'
    for found in re.finditer(rf"(?:\A|(?<={re.escape(separator)}))(?:{cell})(?={re.escape(separator)}|\Z)", line):
        yield found.span()


def table_under(line: str) -> Carry | None:
    """If this is the header of a table of accounts, which of its columns hold their secrets."""
    for separator in "|\t,;" if len(line) < 1000 else ():
        if separator in ",;" and (line[:1].isspace() or f"{separator} " in line):
            continue  # a list of arguments
        names = [line[start:end].strip(' "*') for start, end in _cells(line, separator)]
        if (columns := secret_columns(names)) and max(map(len, names)) < 40:
            return Carry("table", 20 * (separator != "|"), separator, columns)
    return None


def secret_columns(names: Sequence[str]) -> tuple[int, ...]:
    columns = tuple(n for n, name in enumerate(names) if re.fullmatch(_SECRET_COLUMN, name))
    return columns if any(map(_ACCOUNT_COLUMN.fullmatch, names)) else ()


def next_line(line: str, carry: Carry, growing: bool, spans: list[Span]) -> Carry | None:
    spans += strong_words(line)  # for a row that is out of step, after a note of several lines
    if carry.separator not in line and not growing:
        return replace(carry, left=carry.left - 1) if carry.left and line.strip() else None
    for n, (start, end) in enumerate(_cells(line, carry.separator)):
        if n in carry.columns and not is_placeholder(value := line[start:end].strip(' "`')):
            spans.append((at := line.index(value, start), at + len(value)))
    return replace(carry, left=20 * (carry.separator != "|"))
