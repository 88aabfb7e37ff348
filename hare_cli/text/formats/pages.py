"""Reads Apple's Pages. A table, a text box or a comment comes after the paragraph that it belongs to."""

from collections.abc import Iterator

from .headings import Divider
from .iwork import canvases
from .iwork_content import flow_of, unread_tables
from .results import Given, Member, Part


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield a document's sections. Pages doesn't record where its pages end."""
    whole = canvases(data)
    flow = flow_of((item for canvas in whole for item in canvas.items), given.masked)
    yield from Divider().parts(flow.text, flow.headings)
    yield from unread_tables(whole)
