"""Finds the sections of AsciiDoc, and the title, keywords and date in its header."""

import re

from ..outline import LONGEST_LINE, Outline
from .notes import add_tags, pass_over, set_date, set_title, start_section
from .plain import lines

__all__ = ["lines", "step"]

_HEADING = re.compile(r"(={1,6}|#{1,6})[ \t]+(\S.*?)(?: +\1)?")
_UNDERLINE = re.compile(r"([-=~^+])\1+")
_UNDERLINES = "=-~^+"  # by level
_DELIMITER = re.compile(r"([-.+/=*_])\1{3,}$|[|,:!]={3,}$|```")
_ATTRIBUTE = re.compile(r":(keywords|tags|page-tags|revdate|date|page-date): +(.*)", re.IGNORECASE)
_LEADS_IN = re.compile(r"\[.*\]$|//(?!//)|:!?[\w-]+!?:(?: |$)|(?:ifn?def|ifeval|endif)::")
_MARKUP = re.compile(r"\[\[[^\[\]]*\]\]|\[[#.][^\[\]]*\]|[*`]|\b_|_\b")
_LINK = re.compile(r"\b(?:https?|link|xref):[^\s\[]+\[([^\[\]]*)\]")


def step(outline: Outline, line: str) -> int | None:
    """Update the outline for one line of AsciiDoc. A heading starts a section, and so does an attribute of the header.

    If a section starts, return how many characters before this line it does so, and otherwise None. `outline.fence`
    is the delimiter of the open block, `candidate` a line that an underline would make a heading, and `follows_text`
    says that the line before was prose.
    """
    text = line.rstrip()
    if outline.fence:
        if text == outline.fence:
            outline.fence = ""
        return None
    line_above = outline.candidate
    follows_text = outline.follows_text
    outline.candidate = ""
    outline.follows_text = False
    if len(line) > LONGEST_LINE:
        outline.follows_text = True
        outline.lead = 0
        return None

    # The older form of a heading is underlined to its own length, give or take a character.
    if line_above and _UNDERLINE.fullmatch(text) and abs(len(text) - len(line_above)) <= 1:
        return _start_heading(outline, _UNDERLINES.index(text[0]), line_above, line)
    is_in_the_header = all(level == 0 for level, _ in outline.headings)
    if is_in_the_header and (attribute := _ATTRIBUTE.fullmatch(text)):
        _take_attribute(outline, attribute[1].lower(), attribute[2])
        return start_section(outline, line)
    leads_in = bool(_LEADS_IN.match(text))
    if line_above and not (is_in_the_header and leads_in):  # In the header, the author's line comes before attributes.
        outline.lead = 0

    if heading := _HEADING.fullmatch(text):
        return _start_heading(outline, len(heading[1]) - 1, heading[2], line)
    if delimiter := _DELIMITER.match(text):
        outline.fence = delimiter[0]
        outline.lead = 0
    elif not text:
        pass_over(outline, line)
    elif leads_in:
        outline.lead += len(line)
    elif not follows_text and text[0].isalnum():
        outline.candidate = text
        outline.follows_text = True
        outline.lead += len(line)
    else:
        outline.follows_text = True
        outline.lead = 0
    return None


def _start_heading(outline: Outline, level: int, heading: str, line: str) -> int:
    """Open a section. The first heading is the title if it has level 0, and any later one of that level is a part."""
    words = _MARKUP.sub("", _LINK.sub(r"\1", heading))
    if level == 0 and not outline.headings:
        set_title(outline, words)
    else:
        outline.enter(level + 1, words)
    return start_section(outline, line)


def _take_attribute(outline: Outline, name: str, value: str) -> None:
    if name.endswith("date"):
        set_date(outline, value)
    else:
        add_tags(outline, value.strip("[]").split(","))
