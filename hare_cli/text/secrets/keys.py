"""Private keys, which run over many lines."""

import base64
import re

from msgspec.structs import replace

from hare_cli.types import Span

from .values import Carry, is_random

_KEY_GAP_LINES = 6  # headers, a page's foot, or another writer's lines in a log
_ARMOUR = r"BEGIN [A-Za-z0-9 ]*(?:PRIVATE KEY(?: BLOCK)?|Static key V1) ?-{4,5}|Private-Lines: \d+"
_ENCODED_ARMOUR = "LS0tLS1CRUdJTi"  # -----BEGIN in base64, as in a kubeconfig or a mail's attachment
_KEY_START = re.compile(rf"{_ARMOUR}|(?P<encoded>{_ENCODED_ARMOUR}[A-Za-z0-9+/]{{34,}}+=*)")
_KEY_END = re.compile(r"-{4,5} ?END ")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]|\\/)++(?:=3D|=)*+")
_ONLY_BASE64 = re.compile(r"""[^\w+/]*+([A-Za-z0-9+/]++)(?:=3D|\\n|\W)*+""")

HINTS = [_ARMOUR, _ENCODED_ARMOUR]


def opened_by(line: str, growing: bool, spans: list[Span]) -> Carry | None:
    """Mask the private keys that start on this line."""
    carry = None
    starts = list(_KEY_START.finditer(line))
    for found, end in zip(starts, [*(later.start() for later in starts[1:]), len(line)], strict=False):
        if not found["encoded"]:
            carry = _body(line, found.end(), end, Carry("armour", _KEY_GAP_LINES), growing, spans)
        elif b"PRIVATE" in base64.b64decode(found[0][:48]):
            spans.append(found.span())
            carry = Carry("key", 0) if found.end() == len(line) and len(found[0]) <= 76 else None
    return carry


def next_line(line: str, carry: Carry, growing: bool, spans: list[Span]) -> Carry | None:
    return _body(line, 0, len(line), carry, growing, spans)


def _body(line: str, start: int, end: int, carry: Carry, growing: bool, spans: list[Span]) -> Carry | None:
    """A key's lines may be quoted, or follow a log's prefix. A manual may show the armour with no key after it."""
    closing = _KEY_END.search(line, start, end)
    end = closing.start() if closing else end
    runs = list(_BASE64.finditer(line, start, end))
    alone = _ONLY_BASE64.fullmatch(line, start, end)
    body = [run for run in runs if len(run[0]) >= 40 or (is_random(run[0]) and (alone or carry.inside == "key"))]
    if runs and (growing or carry.inside == "key" or body):  # The last line of a key is short.
        last = next((run for run in reversed(runs) if run[0] not in ("n", "+")), runs[-1])
        is_word = re.fullmatch(r"[A-Z]?[a-z]+|[\d+/]+", last[0])
        if growing and last.end() == len(line) and (alone or body or not is_word):
            body.append(last)
        elif not is_word and (carry.inside == "key" or body) and not line[last.end() : end].strip(" \"',;+\\n"):
            body += [last] if alone or body or len(last[0]) % 4 == 0 else []
    if body:
        spans.append((body[0].start(), body[-1].end()))
    if closing or not (body or carry.left):
        return None
    return Carry("key", carry.left and _KEY_GAP_LINES) if body else replace(carry, left=carry.left - 1)
