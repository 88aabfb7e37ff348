"""Reads each slide of Apple's Keynote, with its tables, charts' labels, comments and speaker's notes."""

from collections.abc import Iterator

from .flow import LINE
from .headings import Divider, Heading
from .iwork import canvases, is_one_file
from .iwork_content import flow_of, unread_tables
from .results import Given, Member, Part, Place


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield one part for each slide in order, with its title as the heading."""
    slides = canvases(data)
    for number, slide in enumerate(slides, 1):
        text = flow_of(slide.items, given.masked, LINE).text
        place = Place() if is_one_file(data) else Place(page=number)
        yield from Divider().parts(text, [Heading(0, 0, 1, slide.name)], place)
    yield from unread_tables(slides)
