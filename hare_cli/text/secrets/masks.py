"""Replaces each secret in a text with a mask. Lines keep their numbers, and the result is the same however it is cut.

Some secrets run over several lines, so a `Carry` says what the lines so far have opened.
"""

import base64
import re
from collections.abc import Iterator
from typing import Literal

import re2
from msgspec import Struct
from msgspec.structs import replace

from hare_cli.types import Span

from .lines import FINDERS, PASSWORD, STRONG
from .values import MASK, is_like_a_password, is_placeholder, is_random


class Carry(Struct, frozen=True):
    inside: Literal["armour", "key", "value", "table"]  # a key's heading or its body; after a bare name; under a header
    left: int = 0  # how many other lines may come before it is given up
    separator: str = ""  # of a table
    columns: tuple[int, ...] = ()  # that hold secrets


_KEY_GAP_LINES = 6  # headers, a page's foot, or another writer's lines in a log
_REACH = 600  # characters; no more text than this after a secret's start decides whether it is one

_ARMOUR = r"BEGIN [A-Za-z0-9 ]*(?:PRIVATE KEY(?: BLOCK)?|Static key V1) ?-{4,5}|Private-Lines: \d+"
_ENCODED_ARMOUR = "LS0tLS1CRUdJTi"  # -----BEGIN in base64, as in a kubeconfig or a mail's attachment
_KEY_START = re.compile(rf"{_ARMOUR}|(?P<encoded>{_ENCODED_ARMOUR}[A-Za-z0-9+/]{{34,}}+=*)")
_KEY_END = re.compile(r"-{4,5} ?END ")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]|\\/)++(?:=3D|=)*+")
_ONLY_BASE64 = re.compile(r"""[^\w+/]*+([A-Za-z0-9+/]++)(?:=3D|\\n|\W)*+""")

_NAME = rf"(?i:{STRONG}|token)"
_BARE_NAME = rf"""{_NAME}(?:["'*]*:[ *]*(?:[|>][+-]?)?|</[Kk]ey>)[ \t]*$|name"?: *"?[\w.-]*{_NAME}"?,?[ \t]*$"""
_BARE_NAME_LINE = re.compile(_BARE_NAME)
_LONE_VALUE = re.compile(
    r"""\s*+(?:(?P<labelled>"?value"?: *|<(?:string|Value)\b[^<>]*>)|[-*>] )?["'`]?(?P<value>[^\s"'`<]++)"""
)

_SECRET_COLUMN = rf"(?i:(?:\w+[ _])?(?:{PASSWORD}|pwd|secret|totp|otpauth|token|api[ _]?key|secret access key))"
_HEADER = rf"""(?:^|[|\t,;])[ "*]*{_SECRET_COLUMN}[ "*]*(?:[|\t,;]|$)"""
_ACCOUNT_COLUMN = re.compile(
    r"(?i)(\w+[ _])?(user ?(name|id)?|login|e-?mail|account|(web ?)?site|ur[li]|host|server|service|system|title|name"
    r"|benutzer(name)?|env(ironment)?|key id)"
)

_OPENERS = [_ARMOUR, _ENCODED_ARMOUR, _BARE_NAME, _HEADER]
# RE2 looks for all of these in one quick pass. Python's own patterns then see only the few lines that it picks.
_HINTS = [f"(?m:{hint})".encode() for hint in (*(finder.hint for finder in FINDERS), *_OPENERS)]
_OPTIONS = re2.Options()
_OPTIONS.max_mem, _OPTIONS.never_nl, _OPTIONS.never_capture = 64 << 20, True, True
_ANY_HINT = re2.compile(b"|".join(_HINTS), _OPTIONS)
_WHICH_HINTS = re2.Set.SearchSet(_OPTIONS)
for _hint in _HINTS:
    _WHICH_HINTS.Add(_hint)
_WHICH_HINTS.Compile()


def mask(text: str, carry: Carry | None = None, growing: bool = False) -> tuple[str, Carry | None]:
    """`text` starts on a line. If it is `growing`, its last line may be cut short, and half a secret is masked too."""
    spans, carry = find_secrets(text, carry, growing)
    return covered(text, spans), carry


def mask_field(name: str, value: str) -> str:
    """A value whose name stands apart from it, as in parsed JSON."""
    line = f'"{name}": "' + value.replace('"', "'").replace("\\", "/") + '"'
    start = len(line) - len(value) - 1
    spans = [(max(0, a - start), b - start) for a, b in find_secrets(line)[0] if b > start]
    return covered(value, spans)


def has_a_hint(text: str) -> bool:
    """False means that the text holds no secret, nor the start of one."""
    return _ANY_HINT.search(text.encode(errors="surrogatepass")) is not None


def find_secrets(text: str, carry: Carry | None = None, growing: bool = False) -> tuple[list[Span], Carry | None]:
    data, spans = text.encode(errors="surrogatepass"), list[Span]()
    done = at = 0  # in bytes, and in characters
    while done < len(data):
        start = done
        if carry is None:
            if (hint := _ANY_HINT.search(data, done)) is None:
                break
            start = max(done, data.rfind(b"\n", done, hint.start()) + 1)
        end = data.find(b"\n", start)
        raw = data[start:end] if end >= 0 else data[start:]
        at += len(data[done:start].decode(errors="surrogatepass"))
        found, carry = _in_line(line := raw.decode(errors="surrogatepass"), raw, carry, growing and end < 0)
        spans += [(at + a, at + b) for a, b in found]
        done, at = start + len(raw) + 1, at + len(line) + 1
    return spans, carry


def settled_length(masked: str, carry: Carry | None) -> int:
    """How much of an unfinished line, already masked, no later text can mask in another way."""
    if carry:
        return 0
    end = masked[-_REACH:]
    suspect = MASK in end or has_a_hint(end)
    length = max(0, len(masked) - _REACH) if suspect else len(masked)
    word = re.match(r"[!-~]*", masked[max(0, length - 4096) : length][::-1])
    return length - len(word[0] if word else "")


def _in_line(line: str, raw: bytes, carry: Carry | None, growing: bool) -> tuple[list[Span], Carry | None]:
    spans: list[Span] = []
    hints = _WHICH_HINTS.Match(raw) or ()
    if carry and carry.inside in ("armour", "key"):
        carry = _key_body(line, 0, len(line), carry, growing, spans)
    elif carry and carry.inside == "table":
        carry = _row(line, carry, growing, spans)
    elif carry:
        carry = _value(line, carry, growing, spans)
    for hint in hints:
        if hint < len(FINDERS):
            spans += FINDERS[hint].find(line, growing)
    if any(hint >= len(FINDERS) for hint in hints):
        carry = _keys(line, growing, spans) or carry or table_under(line)
        if not carry and _BARE_NAME_LINE.search(line[-200:]):
            carry = Carry("value", 2)
    return spans, carry


def covered(text: str, spans: list[Span]) -> str:
    parts, done = list[str](), 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]


def _keys(line: str, growing: bool, spans: list[Span]) -> Carry | None:
    """Mask the private keys that start on this line."""
    carry = None
    starts = list(_KEY_START.finditer(line))
    for found, end in zip(starts, [*(later.start() for later in starts[1:]), len(line)], strict=False):
        if not found["encoded"]:
            carry = _key_body(line, found.end(), end, Carry("armour", _KEY_GAP_LINES), growing, spans)
        elif b"PRIVATE" in base64.b64decode(found[0][:48]):
            spans.append(found.span())
            carry = Carry("key", 0) if found.end() == len(line) and len(found[0]) <= 76 else None
    return carry


def _key_body(line: str, start: int, end: int, carry: Carry, growing: bool, spans: list[Span]) -> Carry | None:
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


def _value(line: str, carry: Carry, growing: bool, spans: list[Span]) -> Carry | None:
    """The line after one that ends in a name such as `Password:`."""
    if not line.strip(" \t`"):
        return replace(carry, left=carry.left - 1) if carry.left else None
    if (found := _LONE_VALUE.match(line)) and re.fullmatch(r"""["'`,]*(</\w*>?)?\s*""", line[found.end() :]):
        value = found["value"]
        if not is_placeholder(value) and (found["labelled"] or (is_like_a_password(value) and "=" not in value[:-2])):
            spans.append(found.span("value"))
    return None


def cells_of(line: str, separator: str) -> Iterator[Span]:
    cell = rf'"(?:[^"]|"")*+"(?={re.escape(separator)}|\Z)|[^{re.escape(separator)}]*+'
    for found in re.finditer(rf"(?:\A|(?<={re.escape(separator)}))(?:{cell})(?={re.escape(separator)}|\Z)", line):
        yield found.span()


def table_under(line: str) -> Carry | None:
    """If this is the header of a table of accounts, which of its columns hold their secrets."""
    for separator in "|\t,;" if len(line) < 1000 else ():
        if separator in ",;" and (line[:1].isspace() or f"{separator} " in line):
            continue  # a list of arguments
        names = [line[start:end].strip(' "*') for start, end in cells_of(line, separator)]
        columns = tuple(n for n, name in enumerate(names) if re.fullmatch(_SECRET_COLUMN, name))
        if columns and any(map(_ACCOUNT_COLUMN.fullmatch, names)) and max(map(len, names)) < 40:
            return Carry("table", 20 * (separator != "|"), separator, columns)
    return None


def _row(line: str, carry: Carry, growing: bool, spans: list[Span]) -> Carry | None:
    if carry.separator not in line and not growing:  # In a CSV file, a note can run over several lines.
        return replace(carry, left=carry.left - 1) if carry.left and line.strip() else None
    for n, (start, end) in enumerate(cells_of(line, carry.separator)):
        if n in carry.columns and not is_placeholder(value := line[start:end].strip(' "`')):
            spans.append((at := line.index(value, start), at + len(value)))
    return replace(carry, left=20 * (carry.separator != "|"))
