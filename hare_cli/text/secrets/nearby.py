"""Secrets on the lines after the one that announces them."""

import re

from hare_cli.types import Span

from .assignments import PASSWORD, STRONG
from .phrases import strong_words
from .values import MASK, Carry, is_like_a_password, is_placeholder

NEAR_LINES = 4
_NAME = rf"(?i:{STRONG}|token)"
_BARE_NAME = rf"""{_NAME}(?:["'*]*:[ *]*(?:[|>][+-]?)?|</[Kk]ey>)[ \t]*$|name"?: *"?[\w.-]*{_NAME}"?,?[ \t]*$"""
_BARE_NAME_LINE = re.compile(_BARE_NAME)
_LONE_VALUE = re.compile(
    r"""\s*+(?:(?P<labelled>"?value"?: *|<(?:string|Value)\b[^<>]*>)|[-*>] )?["'`]?(?P<value>[^\s"'`<]++)"""
)

_LIST_HEADING = r"(?i:(?:seed|recovery|mnemonic|backup) (?:phrase|words|codes)[^.\w]*$)"
_LIST_ITEM = re.compile(
    r"\s*+(?:\d{1,2}[.)] +|[-*] +|(?=\S*\d))((?:[a-z]{3,8}|[\w-]{4,}(?: \d{3,})*)(?: +\d+[.)] +[\w -]+)*)\s*"
)

HINTS = [_BARE_NAME, _LIST_HEADING]
MENTION = f"(?i:{PASSWORD})"


def opened_by(line: str) -> Carry | None:
    end = line[-200:]
    if re.search(_LIST_HEADING, end):
        return Carry("list", 2)
    if _BARE_NAME_LINE.search(end):
        return Carry("value", NEAR_LINES)
    return Carry("near", NEAR_LINES) if re.search(MENTION, end) else None


def next_line(line: str, carry: Carry, growing: bool, spans: list[Span]) -> Carry | None:
    return (_item if carry.inside == "list" else _value)(line, carry, spans)


def _value(line: str, carry: Carry, spans: list[Span]) -> Carry | None:
    """A line soon after one that speaks of a password, as in a table of any layout."""
    spans += strong_words(line, 0, 200)
    found = _LONE_VALUE.match(line) if carry.inside == "value" else None
    if found and re.fullmatch(r"""["'`,]*(</\w*>?)?\s*""", line[found.end() :]):
        value = found["value"]
        is_a_setting = "=" in value[:-2] or value.endswith(":")
        if not is_placeholder(value) and (found["labelled"] or (is_like_a_password(value) and not is_a_setting)):
            spans.append(found.span("value"))
    if spans or MASK in line[:200]:
        return Carry("near", NEAR_LINES)
    return Carry("near" if line.strip(" \t`") else carry.inside, carry.left - 1) if carry.left else None


def _item(line: str, carry: Carry, spans: list[Span]) -> Carry | None:
    """A word of a recovery phrase, or a backup code."""
    if found := _LIST_ITEM.fullmatch(line[:200]):
        spans.append(found.span(1))
        return Carry("list", 1)
    return Carry("list", carry.left - 1) if carry.left and not line.strip() else None
