"""Follows a growing file's sections line by line. Its state is saved with the point at which reading resumes."""

import copy
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from .formats.results import Place

LONGEST_LINE = 300  # characters; a longer line starts no section
LONGEST_LEAD = 1500
LONGEST_FRONT_MATTER = 8000
_LONGEST_HEADING = 120


class Outline(Struct, omit_defaults=True):
    """The headings above a point in a text, and what its format's reader needs in order to read on from there."""

    headings: tuple[tuple[int, str], ...] = ()  # each with its level; a title has 0
    labels: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    written: str | None = None
    front_lines: int = 0
    # A section that starts on the next line takes in this many characters before it: its comment, say.
    lead: int = 0
    lines: int = 0  # counted only until it is clear whether there is front matter
    front_matter: str | None = None  # so far, while it is open
    fence: str = ""  # what ends the block of code, or the string, that is open
    candidate: str = ""  # a line whose meaning the next one decides
    follows_text: bool = False
    is_mid_line: bool = False
    in_table: bool = False  # this and the next hold for the whole file
    generated: bool = False

    def enter(self, level: int, heading: str) -> None:
        """Record a heading: close the open sections at this level and deeper, and open a new one.

        No section is opened if the heading is empty or only repeats its parent's.
        """
        above = tuple((outer_level, text) for outer_level, text in self.headings if outer_level < level)
        heading = " ".join(heading.split())[:_LONGEST_HEADING]
        repeats_its_parent = bool(above) and heading.casefold() == above[-1][1].casefold()
        if heading and not repeats_its_parent:
            self.headings = (*above, (level, heading))
        else:
            self.headings = above

    @property
    def place(self) -> Place:
        """Return where text at this point lies: under which headings, and with what is known of the whole file."""
        headings = tuple(heading for _, heading in self.headings)
        return Place(
            headings=headings,
            labels=self.labels,
            tags=self.tags,
            written=self.written,
            front_lines=self.front_lines,
            in_table=self.in_table,
            generated=self.generated,
        )


class Section(NamedTuple):
    start: int  # in a block's text; below 0 if it is in an earlier block
    place: Place


# A step updates the outline for one line, which has its line end. If a section starts, it returns how many characters
# before that line it does so.
Step = Callable[[Outline, str], int | None]


def follow(step: Step, before: Outline, text: str) -> tuple[list[Section], Outline]:
    """Pass each line of the text to a format's `step`, starting from a copy of the outline `before`.

    Return the sections that start in the text, and the outline at its end.
    An outline is the stack of open headings. `step` updates it for one line, and returns None, or if a section
    starts, its lead: how many characters before the line belong to it, as a function's comment does.
    """
    outline = copy.copy(before)
    sections = []
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        lead = None if outline.is_mid_line else step(outline, text[start:end])
        if lead is not None:
            sections.append(Section(start - lead, outline.place))
        # Too much text is waiting to join a next section, so it stays in this one, and no line of it becomes a
        # heading.
        if outline.lead > LONGEST_LEAD and outline.front_matter is None:
            outline.lead = 0
            outline.candidate = ""
        outline.is_mid_line = text[end - 1] != "\n"
        start = end
    return sections, outline


def settled_by(outline: Outline, settled: int) -> int:
    """Return how much of an unfinished line is sure to stay in its section, given that `settled` of it won't change.

    A short line may yet prove to start a section, which would take in the `outline.lead` characters before the line.
    The result is then minus that many.
    """
    longest = LONGEST_LINE if outline.front_matter is None else LONGEST_FRONT_MATTER
    return settled if settled > longest or outline.is_mid_line else -outline.lead
