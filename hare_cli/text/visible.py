"""Finds the part of a text that a reader sees, as against its addresses, tags and other markup.

Models read only that part. The markup is still stored, and found by keyword.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class _Markup(NamedTuple):
    """One kind of markup. Its pattern is tried only on a text that has its hint, which is far quicker to look for."""

    hint: str
    pattern: re.Pattern[str]


def _markup(hint: str, pattern: str) -> _Markup:
    return _Markup(hint, re.compile(pattern, re.MULTILINE))


# Only HTML's own elements count as tags. Other words in angle brackets are types, placeholders or data.
_ELEMENTS = (
    "a abbr article aside audio b blockquote br button caption center cite code dd del details div dl dt em "
    "figcaption figure font h1 h2 h3 h4 h5 h6 hr i iframe img ins kbd li mark ol p picture pre s script section small "
    "source span strong style sub summary sup svg table tbody td th thead tr u ul video"
)
_KINDS = [
    _markup("](", r"\]\([^()\s]{0,2000}\)"),  # the target of a Markdown link
    _markup("<", rf"</?(?:{_ELEMENTS.replace(' ', '|')})(?:\s[^<>]{{0,600}})?/?>"),  # an HTML tag
    _markup("://", r"""\b[a-z]{2,8}://[^\s\]>)"']+"""),  # an address
    _markup("id:", r"\bid:[0-9a-fA-F-]{36}"),  # the target of a link between Org notes
    _markup("{%", r"\{%[^{}]{0,400}%\}"),  # a tag of a site's template
    _markup("{{<", r"\{\{<[^{}]{0,400}>\}\}"),  # a shortcode of Hugo
    _markup("&", r"&(?:nbsp|quot|amp|lt|gt|#\d{2,5});"),  # an HTML entity
    _markup(":", r"^[ \t]*:[A-Z_]{2,30}:.*"),  # a line of a property drawer in Org
    _markup("#+", r"^[ \t]*\#\+[a-zA-Z_]{2,30}:?"),  # a keyword of Org
    _markup("::", r"^[ \t]*(?:id|collapsed)::.*"),  # a property that Logseq keeps for itself
    _markup("", r"^[ \t]*[\#>*+-]+(?=[ \t])"),  # the mark of a heading, a quotation or a list's item
    _markup("", r"[\[\]*`|=~_-](?:(?<=[\[\]*`|])|[-=~_]{2,})"),  # brackets, emphasis, a table's borders and rules
]
_FRONT_MATTER_KEY = re.compile(r"^[ \t-]*[\w-]{1,40}[ \t]*[:=]", re.MULTILINE)
_NOT_A_NEWLINE = re.compile(r".")
_LETTER = re.compile(r"[^\W\d_]")


def visible_text(text: str, front_matter_end: int = 0) -> str:
    """Turn markup into spaces, so that every word keeps its offset. The text may start with some front matter."""
    return _replace_markup(text, front_matter_end, _as_spaces)


def without_markup(text: str, front_matter_end: int = 0) -> str:
    """Take the markup out of a text. One that has no other words, such as a list of addresses, stays as it is."""
    visible = _replace_markup(text, front_matter_end, " ")
    return visible if _LETTER.search(visible) else text


def _replace_markup(text: str, front_matter_end: int, replacement: str | Callable[[re.Match[str]], str]) -> str:
    if front_matter_end:
        text = _FRONT_MATTER_KEY.sub(replacement, text[:front_matter_end]) + text[front_matter_end:]
    for hint, pattern in _KINDS:
        if hint in text:
            text = pattern.sub(replacement, text)
    return text


def _as_spaces(match: re.Match[str]) -> str:
    return _NOT_A_NEWLINE.sub(" ", match[0])
