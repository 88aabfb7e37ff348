"""Replaces each secret in a text with a mask. Lines keep their numbers, and the result is the same however it is cut.

Some secrets run over several lines, so a `Carry` says what the lines so far have opened.
"""

import re

import re2

from hare_cli.types import Span

from . import assignments, keys, nearby, phrases, tables, tokens
from .values import MASK, STRONG_SHAPE, Carry

FINDERS = [*tokens.FINDERS, *assignments.FINDERS, *phrases.FINDERS]

_REACH = 600  # characters; no more text than this after a secret's start decides whether it is one

_OPENERS = [*keys.HINTS, *tables.HINTS, *nearby.HINTS, nearby.MENTION]
_CONTINUED_BY = {"armour": keys, "key": keys, "table": tables, "value": nearby, "near": nearby, "list": nearby}
_PLAIN = {"\u00a0": " ", "\u202f": " ", "“": '"', "”": '"', "„": '"', "‘": "'"}  # what word processors put for these
# RE2 looks for all of these in one quick pass. Python's own patterns then see only the few lines that it picks.
_HINTS = [f"(?m:{hint})".encode() for hint in (*(finder.hint for finder in FINDERS), *_OPENERS)]
_OPTIONS = re2.Options()
_OPTIONS.max_mem, _OPTIONS.never_nl, _OPTIONS.never_capture = 64 << 20, True, True
_ANY_HINT = re2.compile(b"|".join(_HINTS), _OPTIONS)
_MORE_THAN_A_MENTION = re2.compile(b"|".join([*_HINTS[:-1], STRONG_SHAPE.encode(), re.escape(MASK).encode()]), _OPTIONS)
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
    return _ANY_HINT.search(_plain_bytes(text)) is not None


def _plain_bytes(text: str) -> bytes:
    """With as many characters as the text."""
    for typeset, plain in _PLAIN.items() if not text.isascii() else ():
        text = text.replace(typeset, plain)
    return text.encode(errors="surrogatepass")


def find_secrets(text: str, carry: Carry | None = None, growing: bool = False) -> tuple[list[Span], Carry | None]:
    data, spans = _plain_bytes(text), list[Span]()
    done = at = 0  # in bytes, and in characters
    while done < len(data):
        start = _past_mentions(data, done) if carry and carry.inside == "near" else done
        if carry is None or start > done:
            if (hint := _ANY_HINT.search(data, start)) is None:
                return spans, None
            start, carry = max(start, data.rfind(b"\n", start, hint.start()) + 1), None
        end = data.find(b"\n", start)
        raw = data[start:end] if end >= 0 else data[start:]
        at += len(data[done:start].decode(errors="surrogatepass"))
        found, carry = _in_line(line := raw.decode(errors="surrogatepass"), raw, carry, growing and end < 0)
        spans += [(at + a, at + b) for a, b in found]
        done, at = start + len(raw) + 1, at + len(line) + 1
    return spans, carry


def _past_mentions(data: bytes, done: int) -> int:
    """A log can say "password" on every line. Only the few lines before a possible secret, or the end, matter."""
    start = hint.start() if (hint := _MORE_THAN_A_MENTION.search(data, done)) else len(data)
    for _ in range(nearby.NEAR_LINES + 3):
        if (start := data.rfind(b"\n", done, start)) < 0:
            return done
    return start + 1


def settled_length(masked: str, carry: Carry | None) -> int:
    """How much of an unfinished line, already masked, no later text can mask in another way."""
    if carry and (carry.inside not in ("value", "near") or len(masked) < _REACH):
        return 0
    end = masked[-_REACH:]
    suspect = MASK in end or has_a_hint(end)
    length = max(0, len(masked) - _REACH) if suspect else len(masked)
    word = re.match(r"[!-~]*", masked[max(0, length - 4096) : length][::-1])
    return length - len(word[0] if word else "")


def _in_line(line: str, raw: bytes, carry: Carry | None, growing: bool) -> tuple[list[Span], Carry | None]:
    spans: list[Span] = []
    hints = _WHICH_HINTS.Match(raw) or ()
    if carry:
        carry = _CONTINUED_BY[carry.inside].next_line(line, carry, growing, spans)
    for hint in hints:
        if hint < len(FINDERS):
            spans += FINDERS[hint].find(line, growing)
    if any(hint >= len(FINDERS) for hint in hints):
        stronger = carry if carry and carry.inside not in ("value", "near") else None
        carry = (
            keys.opened_by(line, growing, spans)
            or stronger
            or tables.table_under(line)
            or nearby.opened_by(line)
            or carry
        )
    return spans, carry


def covered(text: str, spans: list[Span]) -> str:
    parts, done = list[str](), 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], MASK]
        done = max(done, end)
    return "".join(parts) + text[done:]
