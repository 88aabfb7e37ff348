"""Follows a growing file's sections line by line. Its state is saved with the point at which reading resumes."""

import copy
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from .formats.results import Place

LONGEST_LINE = 300  # characters; a longer line starts no section
LONGEST_LEAD, LONGEST_FRONT_MATTER = 1500, 8000
_LONGEST_HEADING = 120


class Outline(Struct, omit_defaults=True):
    headings: tuple[tuple[int, str], ...] = ()  # each with its level; a title has 0
    labels: tuple[str, ...] = ()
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
        above = tuple(own for own in self.headings if own[0] < level)
        heading = " ".join(heading.split())[:_LONGEST_HEADING]
        is_new = heading and all(heading.casefold() != own.casefold() for _, own in above[-1:])
        self.headings = (*above, (level, heading)) if is_new else above

    @property
    def place(self) -> Place:
        headings = tuple(heading for _, heading in self.headings)
        return Place(
            headings=headings,
            labels=self.labels,
            front_lines=self.front_lines,
            in_table=self.in_table,
            generated=self.generated,
        )


class Section(NamedTuple):
    start: int  # in a block's text; below 0 if it is in an earlier block
    place: Place


# Takes in a line, with its line end. If a section starts, gives how many characters before that line.
Step = Callable[[Outline, str], int | None]


def follow(step: Step, before: Outline, text: str) -> tuple[list[Section], Outline]:
    outline, sections, at = copy.copy(before), [], 0
    while at < len(text):
        end = text.find("\n", at) + 1 or len(text)
        if not outline.is_mid_line and (back := step(outline, text[at:end])) is not None:
            sections.append(Section(at - back, outline.place))
        if outline.lead > LONGEST_LEAD and outline.front_matter is None:
            outline.lead, outline.candidate = 0, ""
        outline.is_mid_line, at = text[end - 1] != "\n", end
    return sections, outline


def settled_by(outline: Outline, settled: int) -> int:
    """How much of an unfinished line that follows `outline` is sure to stay in its section. It can be below 0."""
    longest = LONGEST_LINE if outline.front_matter is None else LONGEST_FRONT_MATTER
    return settled if settled > longest or outline.is_mid_line else -outline.lead
