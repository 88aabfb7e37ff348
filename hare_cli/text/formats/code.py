"""Source code. It is searched as it is, and each definition at the margin starts a section."""

import re

from ..definitions import block_defined
from ..outline import LONGEST_LINE, Outline
from .plain import lines

__all__ = ["lines", "step"]

_LEADS_IN = ("#", "//", "/*", " *", "--", "@", "[", "template")  # comments, decorators and attributes
_LONG_STRING = re.compile("\"\"\"|'''")


def step(outline: Outline, line: str) -> int | None:
    was_quoted, is_short = bool(outline.fence), len(line) <= LONGEST_LINE
    for quotes in _LONG_STRING.findall(line):
        outline.fence = "" if quotes == outline.fence else outline.fence or quotes
    is_inner = line[0] in " \t\n)]{}" or line.rstrip() == "end"
    if (
        is_short
        and not was_quoted
        and (line.startswith(_LEADS_IN) or (outline.candidate and is_inner and line.strip()))
    ):
        outline.lead += len(line)
        outline.candidate = "@" if line[0] == "@" else outline.candidate  # A decorator can run over several lines.
        return None
    lead, follows_text = outline.lead, outline.follows_text
    outline.lead, outline.candidate, outline.follows_text = 0, "", not is_inner
    if is_inner or was_quoted or not is_short:
        return None
    name = block_defined(line.rstrip())
    # A run of one-line definitions stays together. Any other statement ends the definition above it.
    if (outline.headings and not follows_text) or (name and not outline.headings):
        outline.enter(1, name or "")
        return lead
    return None
