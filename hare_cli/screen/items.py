"""Lays out a list of files, messages and attachments, one to a line."""

import time
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from hare_cli.types import Item

from .hits import location
from .links import Links
from .terminal import Line, Span, safe_text


def render(items: Iterable[Item], links: Links) -> Iterator[Line]:
    """Yield each item's date and place and, for mail, its sender and subject."""
    for item in items:
        at = item.location
        path, *rest = location(replace(at, member_line=None), links=links)
        line = [Span(time.strftime("%Y-%m-%d %H:%M  ", time.localtime(item.modified)), "dim"), path]
        if at.member:
            line += rest[-1:]
        envelope = "  ·  ".join(filter(None, (at.sender, at.subject)))
        if envelope:
            line.append(Span(f"  {safe_text(envelope)}"))
        yield line
