"""The rows that SQL puts into a table with a column of secrets."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from hare_cli.types import Span

from . import tables
from .labels import secret_columns
from .shapes import is_placeholder
from .values import MASK, Followed, State

HINT = r"(?i:\b(?:into|copy) [^\s(]+ ?\()"
_COLUMNS = re.compile(
    r"(?i)\b(?:into|copy) [^\s(]{1,200}+ ?\((?P<names>[^()]{1,4000}+)\)"
    r"(?:(?P<copied> from stdin)|(?=\s*+(?:values|\Z)))"
)
_ROW_START = re.compile(r"(?i)[\s,]*+(?:values\s*+)?\(")
_BEFORE_ROWS = re.compile(r"(?i)[\s,]*+(?:values\s*+)?")
# A string may lack its closing quote, because its line is still being written.
_STRING = r"""'(?:[^'\\]|\\.|'')*+'?|"(?:[^"\\]|\\.|"")*+"?"""
_CELL = re.compile(rf"""(?:{_STRING}|\((?:{_STRING}|[^()'"])*+\)?|[^,()'"])*+""")
_LITERAL = re.compile(r"""'((?:[^'\\]|\\.|'')*+)|"((?:[^"\\]|\\.|"")*+)|\A\s*+(\d{4,}+)\s*\Z""")


def find(line: str, growing: bool) -> Iterator[Span]:
    """Yield the spans of the secrets in the rows that stand on the same line as their INSERT statement.

    The secrets are the values in columns with names such as "password". A COPY has its rows on later lines.
    """
    statements = list(_COLUMNS.finditer(line))
    ends = [*(later.start() for later in statements[1:]), len(line)]
    for found, end in zip(statements, ends, strict=False):
        state = _state_after(found)
        if state and state.stage == "values":
            spans, _ = _secrets_in_rows(line[found.end() : end], 0, state)
            yield from ((found.end() + first, found.end() + last) for first, last in spans)


def opens(line: str) -> State | None:
    """Return the state for the next line if this line's last INSERT or COPY has secret columns and goes on, or None.

    The state holds the positions of the columns with names such as "password", so that later rows can be masked. Its
    stage is "values" for an INSERT, whose rows may already end on this line.
    """
    statements = list(_COLUMNS.finditer(line))
    state = _state_after(statements[-1]) if statements else None
    if state and state.stage == "values":
        return _secrets_in_rows(line, statements[-1].end(), state)[1]
    return state


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the spans of the secrets on a later line of an INSERT or a COPY, and the state for the next line."""
    if state.stage == "values":
        return _secrets_in_rows(line, 0, state)
    return tables.follows(line, state, growing)


def _state_after(statement: re.Match[str]) -> State | None:
    """Return the state for reading a statement's rows, or None if none of the columns that it names holds secrets.

    `statement` matched the start of a COPY, whose rows are lines of cells parted by tabs, or of an INSERT, whose
    rows stand in brackets. Two lines with no row, counting the INSERT's own, may pass before its first.
    """
    names = [name.strip(" []") for name in statement["names"].split(",")]
    columns = secret_columns(names)
    if not columns:
        return None
    if statement["copied"]:
        return State("rows", 0, len(names), "\t", columns)
    return State("values", 2, columns=columns)


def _secrets_in_rows(line: str, at: int, state: State) -> Followed:
    """Return the spans of the secrets in an INSERT's rows, such as `(1, 'x'), (2, 'y')`, read from offset `at` on.

    `state.columns` are the positions of the columns that hold secrets, and `state.left` is how many more lines with
    no row may pass. Also return the state for the next line, which is None if no more rows can follow.
    """
    spans: list[Span] = []
    rowless_lines_left = state.left - 1
    while row := _ROW_START.match(line, at):
        # After a row, one line without any may come before the next.
        rowless_lines_left = 1
        at = row.end()
        column = 0
        while cell := _CELL.match(line, at):
            if column in state.columns:
                spans += _literal_span(cell)
            # Step over the comma, or over the bracket that closes the row.
            at = cell.end() + 1
            column += 1
            if not line.startswith(",", cell.end()):
                break
    # `at` is past the line's end if a row wasn't closed. Otherwise more rows can follow if only commas, spaces or
    # VALUES are left, and not a semicolon or other text.
    goes_on = rowless_lines_left >= 0 and at <= len(line) and _BEFORE_ROWS.fullmatch(line, at)
    return spans, replace(state, left=rowless_lines_left) if goes_on else None


def _literal_span(cell: re.Match[str]) -> list[Span]:
    """Return a list with the span of a cell's first string or of its number, or an empty list if it has no secret.

    The string may be the argument of a function such as `md5`.
    """
    literal = _LITERAL.search(cell[0])
    if not literal or not literal.lastindex:
        return []
    value = literal[literal.lastindex]
    if value == MASK or is_placeholder(value):
        return []
    start, end = literal.span(literal.lastindex)
    return [(cell.start() + start, cell.start() + end)]
