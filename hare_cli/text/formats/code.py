"""Reads source code. It is searched as it is, and each definition at the margin starts a section."""

import re

from ..definitions import block_defined
from ..outline import LONGEST_LINE, Outline
from .plain import lines

__all__ = ["lines", "step"]

_LEADS_IN = ("#", "//", "/*", " *", "--", "@", "[", "template")  # comments, decorators and attributes
_LONG_STRING = re.compile("\"\"\"|'''")


def step(outline: Outline, line: str) -> int | None:
    """Update the outline for one line of code. A definition at the margin starts a section.

    If a section starts, return how many characters before this line it does so, since the comments and decorators above
    a definition join its section. Otherwise return None.
    The outline holds the current definition's name and what earlier lines left: `fence` is the quotes of an open
    multi-line string, `lead` the length of the comments and decorators just above, `candidate` is "@" after a
    decorator, and `follows_text` says that the line before those was a statement at the margin.
    """
    was_in_a_string = bool(outline.fence)
    for quotes in _LONG_STRING.findall(line):
        if not outline.fence:
            outline.fence = quotes
        elif quotes == outline.fence:
            outline.fence = ""
    is_code = len(line) <= LONGEST_LINE and not was_in_a_string
    is_inner = line[0] in " \t\n)]{}" or line.rstrip() == "end"
    continues_a_decorator = outline.candidate and is_inner and line.strip()
    if is_code and (line.startswith(_LEADS_IN) or continues_a_decorator):
        outline.lead += len(line)
        if line[0] == "@":
            outline.candidate = "@"
        return None

    lead = outline.lead
    follows_a_statement = outline.follows_text
    outline.lead = 0
    outline.candidate = ""
    outline.follows_text = not is_inner
    if is_inner or not is_code:
        return None
    name = block_defined(line.rstrip())
    # A run of one-line definitions stays together. Any other statement ends the definition above it.
    starts_a_section = not follows_a_statement if outline.headings else bool(name)
    if not starts_a_section:
        return None
    outline.enter(1, name or "")
    return lead
