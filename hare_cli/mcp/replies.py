"""Builds the tools' replies, and keeps each of them small enough for an assistant's context."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import Any

from mcp.types import CallToolResult, TextContent

from .tokens import tokens_in

Fields = dict[str, Any]

# A reply is to stay within 20,000 tokens. It has its result twice, as text and as data, and each has room for:
PAGE_TOKENS = 8000  # its hits, items, lines or text
NOTES_TOKENS = 1500  # all else that it says
_ENTRY_TOKENS = 2500  # one hit, item or event
_LONGEST_FIELD = 20_000  # characters. No longer one could fit, so it needn't be measured.
_SHORTEST_CUT = 40  # characters


def reply(page: Mapping[str, Any], notes: Mapping[str, Any]) -> CallToolResult:
    """Join a page that is known to fit with the other fields of its result, which are cut short if they must be."""
    result = _encodable({**page, **shortened(notes, NOTES_TOKENS)})
    return CallToolResult(content=[TextContent(type="text", text=_as_text(result))], structured_content=result)


def in_schema(fields: Mapping[str, Any], schema: type) -> Fields:
    """Keep the fields that a result's schema has. The others are for a screen, or for hsearch itself."""
    return {name: value for name, value in fields.items() if name in schema.__annotations__}


def entries_that_fit(entries: Iterable[Mapping[str, Any]]) -> list[Fields]:
    """Return as many of the first entries as fit on a page. One that is huge is cut short, and marked `truncated`."""
    page = []
    room = PAGE_TOKENS
    for entry in entries:
        fields = shortened(entry, _ENTRY_TOKENS)
        if fields != entry:
            fields["truncated"] = True
        room -= cost_of(fields)
        if room < 0:
            break
        page.append(fields)
    return page


def paging(offset: int, count: int, more: int, what: str, is_exact: bool = True) -> Fields:
    """Say how many entries follow a page of `count` at `offset`, and how to get them."""
    if more <= 0:
        return {"more": 0}
    number = f"{more:,}" if is_exact else f"At least {more:,}"
    advice = f"{number} more {what}: call again with offset={offset + count}."
    return {"more": more, "next_offset": offset + count, "to_continue": advice}


def start_that_fits(text: str, most_tokens: int) -> str:
    """Return as much of a text's start as costs no more than so many tokens."""
    if cost_of(text) <= most_tokens:
        return text
    lengths = range(1, len(text))
    return text[: bisect_right(lengths, most_tokens, key=lambda length: cost_of(text[:length]))]


def error_text(message: str) -> str:
    """Make an error fit to send. It may repeat an argument of any size."""
    return str(_encodable(shortened({"message": message}, _ENTRY_TOKENS)["message"]))


def shortened(fields: Mapping[str, Any], most_tokens: int) -> Fields:
    """Cut the longest texts and lists among some fields, until all of them together cost no more than this."""
    cut = {name: _cut(value, _LONGEST_FIELD) if isinstance(value, str) else value for name, value in fields.items()}
    while cost_of(cut) > most_tokens:
        # A path is of no use unless it is whole, and the system keeps it short enough for a page.
        names = [name for name, value in cut.items() if name != "path" and _can_be_cut(value)]
        if not names:
            break
        longest = max(names, key=lambda name: cost_of(cut[name]))
        cut[longest] = _cut(cut[longest], len(cut[longest]) * 3 // 4)
    return cut


def cost_of(value: Any) -> int:
    """Estimate the tokens of a value in a reply, where line ends, quotes and control characters are escaped."""
    return tokens_in(_as_text(value))


def _can_be_cut(value: Any) -> bool:
    return len(value) > _SHORTEST_CUT if isinstance(value, str) else isinstance(value, list) and bool(value)


def _cut(value: str | list[Any], length: int) -> str | list[Any]:
    if isinstance(value, str) and len(value) > length:
        return value[:length] + "…"
    return value[:length]


def _as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _encodable(value: Any) -> Any:
    """Escape, in every string, the bytes that aren't Unicode. A file's name can have them, and the protocol can't."""
    if isinstance(value, dict):
        return {_encodable(key): _encodable(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(member) for member in value]
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
