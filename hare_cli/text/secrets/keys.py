"""Private keys, which run over many lines."""

import base64
import re
from collections.abc import Iterator

from hare_cli.types import Span

from .shapes import is_random
from .values import Followed, State

_GAP_LINES = 6  # headers, a page's foot, or another writer's lines in a log
_ARMOUR = r"BEGIN [A-Za-z0-9 ]{0,40}(?:PRIVATE KEY(?: BLOCK)?|Static key V1) ?-{4,5}|Private-Lines: \d+"
_ENCODED_ARMOUR = "LS0tLS1CRUdJTi"  # -----BEGIN in base64, as in a kubeconfig or a mail's attachment
HINT = rf"PRIVATE KEY|Static key V1|Private-Lines: |{_ENCODED_ARMOUR}"

_START = re.compile(rf"{_ARMOUR}|(?P<encoded>{_ENCODED_ARMOUR}[A-Za-z0-9+/]{{34,}}+=*)")
_END = re.compile(r"-{4,5} ?END ")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]|\\/)++(?:=3D|=)*+")
_ONLY_BASE64 = re.compile(r"""[^\w+/]*+([A-Za-z0-9+/]++)(?:=3D|\\n|\W)*+""")


def find(line: str, growing: bool) -> Iterator[Span]:
    """Yield the span of each private key that starts on this line, as far as the key lies on this line."""
    for spans, _ in _keys_starting_on(line, growing):
        yield from spans


def opens(line: str) -> State | None:
    """Return the state for the next line if the last key that starts on this line goes on there, and otherwise None."""
    states = [state for _, state in _keys_starting_on(line, growing=False)]
    return states[-1] if states else None


def follows(line: str, state: State, growing: bool) -> Followed:
    """Return the span of an open private key's text on this line, and the state for the next line."""
    return _key_body(line, 0, len(line), state, growing)


def _keys_starting_on(line: str, growing: bool) -> Iterator[Followed]:
    """Yield, for each private key that starts on the line, its spans there and the state after them.

    A key starts with a BEGIN marker, which may itself be encoded in base64. The state is None if the key has ended,
    and otherwise lets the next line be read as more of it. Its stage is "armour" after the marker, and "body" once
    the key's own text has begun. `growing` says that the line is still being written.
    """
    starts = list(_START.finditer(line))
    ends = [*(later.start() for later in starts[1:]), len(line)]
    for found, end in zip(starts, ends, strict=False):
        if not found["encoded"]:
            yield _key_body(line, found.end(), end, State("armour", _GAP_LINES), growing)
        elif b"PRIVATE" in base64.b64decode(found[0][:48]):
            # Base64 is wrapped at 76 characters at most, so such a line may have more after it.
            is_wrapped = found.end() == len(line) and len(found[0]) <= 76
            yield [found.span()], State("body") if is_wrapped else None


def _key_body(line: str, start: int, end: int, state: State, growing: bool) -> Followed:
    """Return the span of a private key's base64 text within `line[start:end]`, and the state for the next line.

    The state is None after the END marker, or after too many lines with no key text. A key's lines may be quoted, or
    follow a log's prefix. A manual may show the BEGIN marker with no key after it.
    `state.stage` is "body" once some of the key's text has been seen, and `state.left` is how many more lines
    without any may pass. `growing` says that the line is still being written.
    """
    closing = _END.search(line, start, end)
    if closing:
        end = closing.start()
    has_begun = state.stage == "body"
    runs = list(_BASE64.finditer(line, start, end))
    is_only_base64 = bool(_ONLY_BASE64.fullmatch(line, start, end))
    key_runs = [run for run in runs if len(run[0]) >= 40 or ((is_only_base64 or has_begun) and is_random(run[0]))]
    if runs and (growing or has_begun or key_runs):  # The last line of a key is short.
        # The "n" of an escaped line end, and a "+" that joins strings, are no part of the key.
        last_run = next((run for run in reversed(runs) if run[0] not in ("n", "+")), runs[-1])
        is_a_word = bool(re.fullmatch(r"[A-Z]?[a-z]+|[\d+/]+", last_run[0]))
        is_cut_short = growing and last_run.end() == len(line) and (is_only_base64 or key_runs or not is_a_word)
        ends_text = not is_a_word and (has_begun or key_runs) and not line[last_run.end() : end].strip(" \"',;+\\n")
        if is_cut_short or (ends_text and (is_only_base64 or key_runs or len(last_run[0]) % 4 == 0)):
            key_runs.append(last_run)
    spans = [(key_runs[0].start(), key_runs[-1].end())] if key_runs else []
    if closing or not (key_runs or state.left):
        return spans, None
    if key_runs:
        return spans, State("body", _GAP_LINES if state.left else 0)
    return spans, State(state.stage, state.left - 1)
