"""Finds the entries of an Org file, and the title, tags and date that its first lines give it.

A heading is a headline without its state, priority, leading date and tags. Blocks have none.
"""

import re

from ..outline import LONGEST_LINE, Outline
from .notes import add_tags, pass_over, set_date, set_title, start_section
from .plain import lines

__all__ = ["lines", "step"]

_HEADLINE = re.compile(r"(\*+) +(\S.*)")
_STATE = re.compile(r"\A(?:[A-Z]+ +)?\[#\w+\] *|\A(?:TODO|DONE|NEXT|DOING|STRT|WAIT(?:ING)?|HOLD|CANCELL?ED|SOMEDAY) +")
_TAGS_AND_PROGRESS = re.compile(r"(?<=\s):[\w@#%:]+:\Z|\[\d*(?:%|/\d*)\]")
_STAMP = re.compile(r"\A[\[<]\d{4}-\d\d-\d\d[^\]>]{0,30}[\]>] +(?=\S)")  # It says when the entry was made.
_LINK = re.compile(r"\[\[(?:[^\[\]]*\]\[)?([^\[\]]*)\]\]")
_EMPHASIS = re.compile(r"(?<![^\s(])([*/=~_+])(\S(?:.*?\S)??)\1(?![^\s.,;:!?)])")
_BLOCK = re.compile(r"\s*#\+begin(_\S+)", re.IGNORECASE)
_KEYWORD = re.compile(r"\s*#\+(title|filetags|date):(.*)", re.IGNORECASE)
# These are a keyword, a comment, a line of a drawer, an entry's planning, and the mode line of Emacs.
_SAYS_NOTHING = re.compile(r"\s*(?:#\+\w+:|#(?: |$)|:[\w+-]+:|(?:SCHEDULED|DEADLINE|CLOSED|CLOCK):|.*-\*-$|$)")


def step(outline: Outline, line: str) -> int | None:
    """Update the outline for one line of Org. A headline starts a section, and so does a keyword of the whole file.

    If a section starts, return how many characters before this line it does so, and otherwise None. `outline.fence`
    is the line that ends the open block, and `outline.follows_text` says that the first headline has been passed.
    """
    text = line.rstrip()
    if outline.fence:
        if text.lstrip().lower() == outline.fence:
            outline.fence = ""
        return None
    if len(line) > LONGEST_LINE:
        outline.lead = 0
    elif headline := _HEADLINE.match(text):
        _enter(outline, len(headline[1]), headline[2])
        return start_section(outline, line)
    elif not outline.follows_text and (keyword := _KEYWORD.match(text)):
        _take_keyword(outline, keyword[1].lower(), keyword[2])
        return start_section(outline, line)
    elif block := _BLOCK.match(text):
        outline.fence = f"#+end{block[1].lower()}"
        outline.lead = 0
    elif not _SAYS_NOTHING.match(text):
        outline.lead = 0
    elif outline.follows_text:
        pass_over(outline, line)
    else:
        outline.lead += len(line)  # A title may yet follow, as it does the drawer with which org-roam starts a note.
    return None


def _enter(outline: Outline, level: int, headline: str) -> None:
    """Open an entry. A bare headline before it joins it only as its parent, since a task is often just a headline."""
    if outline.headings and outline.headings[-1][0] >= level:
        outline.lead = 0
    outline.enter(level, _without_markup(_TAGS_AND_PROGRESS.sub("", _STAMP.sub("", _STATE.sub("", headline)))))
    outline.follows_text = True


def _take_keyword(outline: Outline, name: str, value: str) -> None:
    if name == "title":
        earlier = [title for _, title in outline.headings]  # A long title is written as several keywords.
        set_title(outline, " ".join([*earlier, _without_markup(value)]))
    elif name == "filetags":
        add_tags(outline, re.split(r"[:,\s]", value))
    else:
        set_date(outline, value)


def _without_markup(text: str) -> str:
    return _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", text))
