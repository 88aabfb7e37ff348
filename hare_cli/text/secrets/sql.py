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
NAMES_CUE = r"(?i:\binto [^\s(]+ ?\([^()]*$)"  # The name of a secret may come only on a later line.
_MOST_LINES = 100  # of one row, or of one list of names
_UNCLOSED_NAMES = re.compile(r"(?i)\binsert\b[a-z ]{1,20}\binto [^\s(]{1,200}+ ?\((?=[^()]{0,4000}+\Z)")
_NAMES = re.compile(r"""[\w\s,`"\[\]]*+""")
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
    stage is "values" for an INSERT, whose rows may already end on this line. It is "names" if the line
    ends before the list of columns does.
    """
    unclosed = _UNCLOSED_NAMES.search(line)
    if unclosed:
        return _read_names(line, unclosed.end(), State("names", _MOST_LINES))[1]
    statements = list(_COLUMNS.finditer(line))
    state = _state_after(statements[-1]) if statements else None
    if state and state.stage == "values":
        return _secrets_in_rows(line, statements[-1].end(), state)[1]
    return state


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the spans of the secrets on a later line of an INSERT or a COPY, and the state for the next line."""
    if state.stage == "values":
        return _secrets_in_rows(line, 0, state)
    if state.stage == "names":
        return _read_names(line, 0, state)
    return tables.follows(line, state, growing)


def _read_names(line: str, at: int, state: State) -> Followed:
    """Read on, from offset `at`, in an INSERT's list of columns that takes several lines.

    If the list closes on this line and names a secret, the rest of the line is read as rows.
    """
    listed = _NAMES.match(line, at)
    assert listed  # The pattern also matches the empty string.
    new_names = [name.strip(" \t\r[]") for name in listed[0].split(",")]
    names = (*state.names, *filter(None, new_names))
    if listed.end() == len(line) and state.left:
        return [], replace(state, left=state.left - 1, names=names)
    columns = secret_columns(names)
    if not columns or not line.startswith(")", listed.end()):
        return [], None
    return _secrets_in_rows(line, listed.end() + 1, State("values", 2, columns=columns))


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

    `state.columns` are the positions of the columns that hold secrets. `state.left` is how many more lines may pass
    before a row ends. Also return the state for the next line, which is None if no more rows can follow.
    """
    spans: list[Span] = []
    lines_left = state.left - 1
    column = state.open_column  # None between two rows
    while True:
        if column is None:
            row = _ROW_START.match(line, at)
            if not row:
                break
            at = row.end()
            column = 0
            lines_left = _MOST_LINES
        cell = _CELL.match(line, at)
        assert cell  # The pattern also matches the empty string.
        if column in state.columns:
            spans += _literal_span(cell)
        if cell.end() == len(line):
            # The row goes on in the next line. If a string is still open, that line's cells can't be counted.
            can_follow = lines_left >= 0 and not _ends_inside_a_string(cell[0])
            return spans, replace(state, left=lines_left, open_column=column) if can_follow else None
        at = cell.end() + 1
        if line.startswith(",", cell.end()):
            column += 1
        else:  # A bracket has closed the row. One line may lie between this row and the next.
            column = None
            lines_left = 1
    # More rows can follow if only commas, spaces or VALUES are left, and not a semicolon or other text.
    goes_on = lines_left >= 0 and _BEFORE_ROWS.fullmatch(line, at)
    return spans, replace(state, left=lines_left, open_column=None) if goes_on else None


def _ends_inside_a_string(cell: str) -> bool:
    strings = re.findall(_STRING, cell)
    return bool(strings) and (len(strings[-1]) == 1 or strings[-1][0] != strings[-1][-1])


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
