"""Tables that are written as text: Markdown, pasted cells, aligned columns, and the rows that our readers write."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from hare_cli.types import Span

from .extents import field_at
from .labels import SURE, is_a_columns_name, is_a_secrets_name, is_an_accounts_name, secret_columns
from .prose import NO_VALUE, has_function_word, is_a_remark
from .shapes import is_a_strong_password, is_like_a_password, is_placeholder
from .values import MASK, Followed, State

_LABEL = (
    rf"(?i:{SURE}|\b(?:pwd?|mdp|psk|pass|secret|token|pin|clave|parola|totp|otpauth|cv[vc]|(?:backup"
    rf"|recovery)[ _]?codes?|seed phrase)\b)"
)
_REST_OF_NAME = r"""s?(?:[ _-]?\w+| ?\([^()]*\)| ?/ ?\w+| (?:for|or) [\w -]+)?[ "*`:]*"""
HEADER_HINT = (
    rf"{_LABEL}{_REST_OF_NAME}(?:[|│\t,;]|  )|(?:[|│\t,;]|  ).*{_LABEL}{_REST_OF_NAME}$|[A-Z]\w+ (?:Password|PASSWORD)"
)
CELL_HINT = rf"{_LABEL}.*[|\t]|\|.*{_LABEL}"

_ALIGNED = "  "  # stands for any run of spaces
_WORDS = " "
_SEPARATORS = ("|", "│", "\t", ",", ";", _ALIGNED, _WORDS)
_CELLS = {
    "|": re.compile(r"(?:\\\||[^|])*+"),
    _ALIGNED: re.compile(r"\S++(?: \S++)*+"),
    _WORDS: re.compile(r"\S++"),
    **{sign: re.compile(rf' ?"(?:[^"]|"")*+"(?={sign}|\Z)|[^{sign}]*+') for sign in "│\t,;"},
}
_RULER = re.compile(r"[\s>|:+=─│┼├┤-]*+")
_COLUMNS_NAME = re.compile(r"(?:[^\W\d]|#)[\w /#.'&?%-]{0,39}(?:\([^()]{1,20}\))?:?")
_LONGEST_HEADER = 4000
_LONGEST_NAME = 130
_NOTE_LINES = 20  # A quoted cell may run over this many lines.


def cells_of(line: str, separator: str) -> list[Span]:
    """Return the span of each cell of a row, including the empty ones outside a leading or a trailing separator."""
    pattern = _CELLS[separator]
    if separator in (_ALIGNED, _WORDS):
        return [found.span() for found in pattern.finditer(line)]
    spans: list[Span] = []
    at = 0
    while at <= len(line) and (found := pattern.match(line, at)):
        spans.append(found.span())
        at = found.end() + 1
    return spans


def opens(line: str) -> State | None:
    """Return the state for reading a table's rows if the line is a header with a column of secrets, or else None.

    The stage is "doubtful" if the line could as well be a row. A ruler under it must then confirm the header.
    A ruler is a line of dashes. The state also holds the number of columns, their separator and the positions of the
    secret ones, and allows one blank line under the header.
    """
    if len(line) > _LONGEST_HEADER:
        return None
    for separator in _SEPARATORS:
        if separator not in line:
            continue
        names = [line[start:end].strip(' "*>') for start, end in cells_of(line, separator)]
        if max(map(len, names), default=0) > _LONGEST_NAME:
            continue
        if separator == _WORDS and len(names) > 8:
            break
        if separator == "|" and all(": " in name for name in names):
            return _second_header(names)
        columns = secret_columns(names)
        if columns and _is_a_header(line, separator, [name for name in names if name]):
            has_known_names = sum(map(is_a_columns_name, names)) > len(columns)
            may_be_a_row = columns[0] == 0 or line.lstrip().startswith("|") or _holds_data(names, columns)
            is_doubtful = may_be_a_row and not has_known_names
            return State("doubtful" if is_doubtful else "header", 1, len(names), separator, columns)
    return None


def _holds_data(names: list[str], columns: tuple[int, ...]) -> bool:
    """Say whether the cells of a supposed header look more like a row of data.

    They do if one is a number, or if each of the `columns` that seemed to be named for a secret is only a phrase in
    lower case that ends in a short label, such as "qmail pw".
    """
    if any(re.fullmatch(r"\d[\d.:/-]*", name) for name in names):
        return True
    return all(re.fullmatch(r"[a-z]+(?: [a-z]+)* (?:pwd?|psk|mdp)", names[column]) for column in columns)


def _is_a_header(line: str, separator: str, names: list[str]) -> bool:
    """Say whether a line with these non-empty cells reads as a table's header, and not as a row, prose or code.

    `names` are the cells. `separator` is what parts them: a character, `_WORDS` for single spaces, or `_ALIGNED` for
    runs of spaces. The more common it is in other text, the more the cells must look like names of columns.
    """
    if len(names) < 2 and not line.lstrip().startswith("|"):
        return False
    if separator == _WORDS:
        return all(name[0].isupper() and is_a_columns_name(name) for name in names)
    if separator in ("|", "│") and line.lstrip().startswith(separator):
        # Words such as "none" or "required" fill a row's cells. A few of them can name a column too.
        only_in_rows = NO_VALUE - {"value", "number", "default", "changed", "updated"}
        return not any(name.lower() in only_in_rows for name in names)
    if separator == "|":
        return all(len(name) <= 60 and ": " not in name for name in names)
    if not all(map(_COLUMNS_NAME.fullmatch, names)):
        return False
    if separator == "\t":
        return True
    is_spaced = separator == _ALIGNED or f"{separator} " in line
    if not is_spaced:
        return not line[0].isspace()
    # Prose and lists of arguments have commas and spaces too.
    known = sum(map(is_a_columns_name, names))
    is_open = line.rstrip().endswith((",", ";", ".")) or (line[0].isspace() and separator != _ALIGNED)
    return known >= 2 and not is_open and not has_function_word(line.split())


def _second_header(cells: list[str]) -> State | None:
    """Return the state for a table's rows if these cells are a second header with a column of secrets, or else None.

    A sheet can hold another table further down. Its header is then written as a row of the first table, so each cell
    has a prefix: "A: Site | B: Password".
    """
    names = [cell.partition(": ")[2] for cell in cells]
    columns = secret_columns(names)
    if columns and any(map(is_an_accounts_name, names)) and all(map(_COLUMNS_NAME.fullmatch, names)):
        return State("named", 0, len(names), "|", columns)
    return None


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the spans of a row's cells in the secret columns, and the state, which is None after the table.

    `state` comes from the header of a table that has a column such as "Password". A ruler is a line of dashes. Just
    after the header, `state.left` allows one blank line. Among the rows, it is how many more lines a quoted cell
    that is still open may run over. In the stage "named", each cell starts with a name, as in "B: hunter22".
    """
    if not line.strip():  # Some readers leave a blank line under a header.
        return [], replace(state, left=0) if state.stage == "header" and state.left else None
    if _RULER.fullmatch(line):
        return [], replace(state, stage="rows")
    if state.stage == "doubtful":  # Without a ruler under it, that line was a row that speaks of a password.
        return [], None
    cells = cells_of(line, state.separator)
    is_in_quotes = state.separator in ",;\t" and state.left and state.stage == "rows"
    if not _is_a_row(line, cells, state, growing):
        return [], replace(state, left=state.left - 1) if is_in_quotes else None
    spans = [span for cell in _secret_cells(line, cells, state) for span in _value_in_cell(line, cell, state)]
    left = _NOTE_LINES if line.count('"') % 2 else 0
    return spans, replace(state, stage="named" if state.stage == "named" else "rows", left=left)


def _is_a_row(line: str, cells: list[Span], state: State, growing: bool) -> bool:
    """Say whether a line with these cells is another row of the table that `state` describes.

    `state.width` is the header's number of columns. The separator `_WORDS` means that only single spaces part them.
    """
    if state.separator == _WORDS:
        words = line.split()
        return state.width - 1 <= len(words) <= state.width + 3 and len(words) > 1 and not has_function_word(words)
    if state.separator in ",;" and len(cells) != state.width:
        is_prose = line.count(f"{state.separator} ") == len(cells) - 1
        if is_prose:
            return False
    if state.separator in ",;" and re.match(r"[^|,;]{1,60}: [^|]* \| ", line):  # Its reader has named the cells.
        return False
    return len(cells) > 1


def _secret_cells(line: str, cells: list[Span], state: State) -> Iterator[Span]:
    """Yield the span of the row's cell in each secret column.

    If the row has more or fewer cells than the header, the secret may have shifted, so the span covers each cell where
    it may be.
    `state.columns` are the positions of the secret columns, and `state.width` is the header's number of cells. The
    separators `_WORDS` and `_ALIGNED` stand for single spaces and for runs of spaces.
    """
    extra_cells = len(cells) - state.width
    # An earlier masking may have merged cells, so the columns can no longer be told apart.
    if extra_cells and MASK in line:
        return
    for column in state.columns:
        first = column
        last = column
        if extra_cells > 0 and state.separator in (
            _ALIGNED,
            _WORDS,
        ):  # A name has a space more often than a password does.
            first = column + extra_cells if column == state.width - 1 else column
            last = column + extra_cells
        elif extra_cells > 0:
            last = column + extra_cells
        elif extra_cells < 0 and state.separator in ("|", _ALIGNED, _WORDS) and not line.startswith("|"):
            first = max(1, column + extra_cells)  # Empty cells have left no trace.
        candidates = cells[first : last + 1]
        if candidates:
            yield candidates[0][0], candidates[-1][1]


def _value_in_cell(line: str, cell: Span, state: State) -> Iterator[Span]:
    """Yield the span of a secret cell's value without its quotes or column name, unless it is empty or no secret."""
    text = line[cell[0] : cell[1]]
    # In the stage "named", each cell is written as "name: value".
    value = text.partition(": ")[2].strip() if state.stage == "named" else text.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in '"`':
        value = value[1:-1]
    # Where only spaces part the cells, a capitalised or everyday word is more likely prose.
    if state.separator == _WORDS and value.isalpha() and (value.istitle() or is_a_remark(value)):
        return
    if value and not is_placeholder(value):
        start = cell[0] + text.rindex(value)
        yield start, start + len(value)


def find_in_named_cells(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each secret in a row that names its cells, as `Password: x | ...` and `| Password | x |` do."""
    separator = "|" if "|" in line else "\t"
    cells = [span for span in cells_of(line, separator) if line[span[0] : span[1]].strip()]
    texts = [line[start:end].strip() for start, end in cells]
    if len(cells) < 2:
        return
    secret_positions = secret_columns([text.partition(": ")[0] if ": " in text else "" for text in texts])
    for position, text in enumerate(texts):
        start = line.index(text, cells[position][0])
        name, _, value = text.partition(": ")
        if position in secret_positions and " | " in line and not is_placeholder(value) and not value.startswith(MASK):
            yield start + len(name) + 2, start + len(text)
        elif position > 0 and is_a_secrets_name(texts[position - 1].rpartition(": ")[2]):
            yield from _secret_after_name_cell(line, start, text, is_a_pair=len(cells) == 2 and ": " not in texts[0])


def _secret_after_name_cell(line: str, start: int, text: str, is_a_pair: bool) -> Iterator[Span]:
    """Yield the span of the secret, if any, in the cell after one that says "Password" or the like.

    The cell's `text` starts at offset `start` in the line. `is_a_pair` says that the row has only those two cells, and
    then an ordinary word counts too.
    """
    name, colon, value = text.partition(": ")
    if colon:
        # The cell has a name of its own. Only one such as "Value" makes it the partner of the cell before.
        is_a_pair = name.lower() in ("value", "wert", "valeur", "valor")
        start += len(name) + len(colon)
    else:
        value = text
    if value.startswith("`") and value.endswith("`"):
        start += 1
        value = value[1:-1]
    if is_a_strong_password(value) or (
        not colon and " " not in value and is_like_a_password(value) and not value.istitle()
    ):
        yield start, start + len(value)
    elif is_a_pair and not is_a_columns_name(value) and not is_a_remark(value) and value.strip(" -:"):
        span = field_at(value, 0)
        is_documentation = " " in value and has_function_word(value.split())
        if span and not is_documentation:
            yield start + span[0], start + span[1]
