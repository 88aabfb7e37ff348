"""Finds the sections of Markdown, and of reStructuredText, whose underlined headings look the same."""

import re

from ..outline import LONGEST_FRONT_MATTER, LONGEST_LINE, Outline
from .notes import LONGEST_LABEL, add_aliases, add_tags, set_date, set_title, start_section
from .plain import lines

__all__ = ["heading_in", "lines", "step"]

_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([-=~^*+])\1{2,}")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_NOT_A_TITLE = re.compile(r"[\s>|<]|[-*+] |\d+[.)] ")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\{#[^{}]*\}|\]\([^()]*\)|!?\[|\]|[*`]|\\(?=\W)| #+\s*$")
_FRONT_LINE = re.compile(r"""[\s#\[\]{}-]|["']?\w[\w .-]*["']? ?[:=]""")
_FIELD = re.compile(r"^(title|alias(?:es)?|tags?|keywords) ?[:=](.*(?:\n[ \t-].*)*)", re.MULTILINE | re.IGNORECASE)
_DATE_FIELD = re.compile(
    r"^(?:date|created|date[-_ ]?created|published|pubdate) ?[:=](.*)", re.MULTILINE | re.IGNORECASE
)
_QUOTED = re.compile(r"""\A(["'])(.*)\1\Z""", re.DOTALL)


def heading_in(line: str) -> tuple[int, str] | None:
    """Return the level and the words of a heading that starts with #, or None for any other line."""
    found = _HEADING.match(line) if len(line) <= LONGEST_LINE else None
    return (len(found[1]), _MARKUP.sub("", found[2])) if found else None


def step(outline: Outline, line: str) -> int | None:
    """Update the outline for one line of Markdown. A heading, or the underline of one, starts a section.

    If a section starts, return how many characters before this line it does so, and otherwise None. Front matter, and a
    heading with no text under it, join the section that follows. `outline.lead` counts their characters.
    The outline holds the open headings and what earlier lines left: `fence` is the marker of an open code block,
    `candidate` a line that an underline would make a heading, and `follows_text` says that the line before was
    prose.
    """
    may_be_front_matter = not outline.lines or outline.front_matter is not None
    if may_be_front_matter and _take_front_matter(outline, line):
        lead = outline.lead
        outline.lead += len(line)
        return lead if outline.front_lines else None

    text = line.rstrip()
    line_above = outline.candidate  # It is a heading if this line underlines it.
    outline.candidate = ""
    if outline.fence:
        if text.lstrip().startswith(outline.fence) and not text.strip(" \t`~"):
            outline.fence = ""
        return None

    is_short = len(line) <= LONGEST_LINE
    is_rule = is_short and bool(_UNDERLINE.fullmatch(text))
    heading = _underlined(line_above, text) if line_above and is_rule else None
    if line_above and not heading:
        outline.lead = 0
    lead = outline.lead
    follows_text = outline.follows_text
    outline.follows_text = False
    heading = heading or heading_in(line)
    if heading:
        outline.enter(*heading)
        return start_section(outline, line)

    fence = _FENCE.match(text)
    if fence:
        outline.fence = fence[1]
        outline.lead = 0
    elif is_short and (is_rule or not text):
        if lead or is_rule:
            outline.lead += len(line)
    else:
        outline.follows_text = True
        if is_short and not follows_text and not _NOT_A_TITLE.match(text):
            outline.candidate = text
            outline.lead += len(line)
        else:
            outline.lead = 0
    return None


def _underlined(text: str, rule: str) -> tuple[int, str] | None:
    """Return the level and the words of the heading that a rule makes of the text above it, if it makes one."""
    # Markdown allows a short rule of = or -, but under the end of a sentence that is more likely a divider.
    if len(rule) >= len(text) or (rule[0] in "=-" and text[-1] not in ".!,;"):
        return {"=": 1, "-": 2}.get(rule[0], 3), _MARKUP.sub("", text)
    return None


def _take_front_matter(outline: Outline, line: str) -> bool:
    """Take in the line if it opens, continues or closes front matter, and return whether it does.

    Front matter is the block of fields between two "---" lines at the top of a file. `outline.front_matter` holds
    its text while it is open, and is otherwise None. `outline.lead` is its length so far. When it closes, its title
    and tags are recorded, and its number of lines.
    """
    outline.lines += 1
    text = line.rstrip()
    so_far = outline.front_matter
    outline.front_matter = None
    if so_far is None:
        if text in ("---", "+++") and len(line) <= LONGEST_LINE:
            outline.front_matter = ""
            return True
        return False
    if outline.lead + len(line) <= LONGEST_FRONT_MATTER:
        if text in ("---", "...", "+++") and re.search(r"(?m)^\S.*[:=]", so_far):
            _take_fields(outline, so_far)
            outline.front_lines = outline.lines
            return True
        if _FRONT_LINE.match(line) and (so_far or text):
            outline.front_matter = so_far + line
            return True
    # What looked like front matter has proved to be ordinary text.
    outline.lead = 0
    outline.follows_text = True
    return False


def _take_fields(outline: Outline, front_matter: str) -> None:
    """Set the outline's labels from the title, aliases and tags in front matter, and also its tags and its date.

    No parser is used, since people often write invalid YAML.
    """
    for name, value in _FIELD.findall(front_matter):
        if name.lower() == "title":
            set_title(outline, _QUOTED.sub(r"\2", value.strip().lstrip(">|").strip()))
        else:
            add = add_aliases if name.lower().startswith("alias") else add_tags
            add(outline, [label.strip(" \t\"'#-[]")[:LONGEST_LABEL] for label in re.split(r"[,\n]", value)])
    set_date(outline, " ".join(_DATE_FIELD.findall(front_matter)))
