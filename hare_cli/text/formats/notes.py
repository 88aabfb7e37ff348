"""What the readers of Markdown, Org, LaTeX and AsciiDoc share: a note's title, tags and date, and its headings."""

from collections.abc import Iterable

from ..dated import date_in
from ..outline import Outline

_MOST_LABELS = 30
LONGEST_LABEL = 80


def set_title(outline: Outline, title: str) -> None:
    """Put a title above all later headings, and let it count as the file's name does."""
    outline.enter(0, title)
    add_aliases(outline, [heading for _, heading in outline.headings])


def add_aliases(outline: Outline, aliases: Iterable[str]) -> None:
    outline.labels = _joined(outline.labels, aliases)


def add_tags(outline: Outline, tags: Iterable[str]) -> None:
    shortened = [tag.strip()[:LONGEST_LABEL] for tag in tags]
    outline.tags = _joined(outline.tags, shortened)
    add_aliases(outline, shortened)


def set_date(outline: Outline, text: str) -> None:
    """Date the note by the first date in a text, if it has one."""
    dated = date_in(text)
    if dated:
        outline.written = dated.day.isoformat()


def start_section(outline: Outline, line: str) -> int:
    """Start a section with this line, and return how many characters before it the section takes in.

    The line itself then waits to join the next section, in case no text comes between the two.
    """
    lead = outline.lead
    outline.lead += len(line)
    return lead


def pass_over(outline: Outline, line: str) -> None:
    """Take in a line that says nothing, such as a blank one. Whatever waits to join the next section still does."""
    if outline.lead:
        outline.lead += len(line)


def _joined(known: tuple[str, ...], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys((*known, *more))))[:_MOST_LABELS]
