"""Finds the part of a text that a reader sees, as against its addresses, tags and other markup."""

import re

_MARKUP = re.compile(
    r"""
      \]\([^()\s]{0,2000}\)                     # the target of a Markdown link
    | \b[a-z]{2,8}://[^\s\]>)"']+               # an address
    | \bid:[0-9a-fA-F-]{36}                     # the target of a link between Org notes
    | </?[a-zA-Z][\w-]{0,30}(?:\s[^<>]{0,400})?/?>  # an HTML tag
    | ^[ \t]*:[A-Z_]{2,30}:.*                   # a line of a property drawer in Org
    | ^[ \t]*\#\+[a-zA-Z_]{2,30}:?              # a keyword of Org
    | ^[ \t]*(?:id|collapsed)::.*               # a property that Logseq keeps for itself
    | ^[ \t]*[\#>*+-]+(?=[ \t])                 # the mark of a heading, a quotation or a list's item
    | [\[\]*`|] | [-=~_]{3,}                    # brackets, emphasis, a table's borders and rules
    """,
    re.VERBOSE | re.MULTILINE,
)
_FRONT_MATTER_KEY = re.compile(r"^[ \t-]*[\w-]{1,40}[ \t]*[:=]", re.MULTILINE)
_NOT_A_NEWLINE = re.compile(r".")


def visible_text(text: str, body_start: int = 0) -> str:
    """Turn markup into spaces, so that every word keeps its offset. Before `body_start` the text is front matter."""
    front_matter = _FRONT_MATTER_KEY.sub(_as_spaces, text[:body_start])
    return _MARKUP.sub(_as_spaces, front_matter + text[body_start:])


def _as_spaces(match: re.Match[str]) -> str:
    return _NOT_A_NEWLINE.sub(" ", match[0])
