"""Markdown, and reStructuredText, whose underlined headings look the same. It is searched as it is, by section."""

import re

from ..outline import LONGEST_FRONT_MATTER, LONGEST_LINE, Outline
from .plain import lines

__all__ = ["heading_in", "lines", "step"]

_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([-=~^*+])\1{2,}")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_NOT_A_TITLE = re.compile(r"[\s>|<]|[-*+] |\d+[.)] ")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\{#[^{}]*\}|\]\([^()]*\)|!?\[|\]|[*`]|\\(?=\W)| #+\s*$")
_FRONT_LINE = re.compile(r"""[\s#\[\]{}-]|["']?\w[\w .-]*["']? ?[:=]""")
_FIELD = re.compile(r"^(title|alias(?:es)?|tags?|keywords) ?[:=](.*(?:\n[ \t-].*)*)", re.MULTILINE | re.IGNORECASE)
_MOST_LABELS = 30


def heading_in(line: str) -> tuple[int, str] | None:
    """Its level, and its words."""
    found = _HEADING.match(line) if len(line) <= LONGEST_LINE else None
    return (len(found[1]), _MARKUP.sub("", found[2])) if found else None


def step(outline: Outline, line: str) -> int | None:
    """A heading with nothing under it, and front matter, join the section that follows."""
    if (not outline.lines or outline.front_matter is not None) and _is_front_matter(outline, line):
        outline.lead += len(line)
        return outline.lead - len(line) if outline.front_lines else None
    text, candidate, lead = line.rstrip(), outline.candidate, outline.lead
    is_short, heading, outline.candidate = len(line) <= LONGEST_LINE, None, ""
    if outline.fence:
        if text.lstrip().startswith(outline.fence) and not text.strip(" \t`~"):
            outline.fence = ""
        return None
    is_rule = is_short and bool(_UNDERLINE.fullmatch(text))
    if candidate and is_rule and (len(text) >= len(candidate) or (text[0] in "=-" and candidate[-1] not in ".!,;")):
        heading = {"=": 1, "-": 2}.get(text[0], 3), _MARKUP.sub("", candidate)
    elif candidate:
        outline.lead = lead = 0
    follows_text, outline.follows_text = outline.follows_text, False
    if heading := heading or heading_in(line):
        outline.enter(*heading)
        outline.lead += len(line)
        return lead
    if fence := _FENCE.match(text):
        outline.fence, outline.lead = fence[1], 0
    elif is_short and (is_rule or not text):
        outline.lead += len(line) if lead or is_rule else 0
    else:
        outline.follows_text = True
        outline.candidate = text if is_short and not follows_text and not _NOT_A_TITLE.match(text) else ""
        outline.lead = lead + len(line) if outline.candidate else 0
    return None


def _is_front_matter(outline: Outline, line: str) -> bool:
    outline.lines += 1
    text, so_far, outline.front_matter = line.rstrip(), outline.front_matter, None
    if so_far is None:
        outline.front_matter = "" if text in ("---", "+++") and len(line) <= LONGEST_LINE else None
        return outline.front_matter is not None
    if outline.lead + len(line) <= LONGEST_FRONT_MATTER:
        if text in ("---", "...", "+++") and re.search(r"(?m)^\S.*[:=]", so_far):
            _take_fields(outline, so_far)
            outline.front_lines = outline.lines
            return True
        if _FRONT_LINE.match(line) and (so_far or text):
            outline.front_matter = so_far + line
            return True
    outline.lead, outline.follows_text = 0, True
    return False


def _take_fields(outline: Outline, front_matter: str) -> None:
    """Only their words matter, so YAML that no parser accepts, as people often write it, does as well."""
    labels = []
    for name, value in _FIELD.findall(front_matter):
        if name.lower() == "title":
            outline.enter(0, value.strip().lstrip(">|").strip().strip("\"'"))
            labels += [heading for _, heading in outline.headings]
        else:
            labels += [label.strip(" \t\"'#-[]")[:80] for label in re.split(r"[,\n]", value)]
    outline.labels = tuple(filter(None, dict.fromkeys(labels)))[:_MOST_LABELS]
