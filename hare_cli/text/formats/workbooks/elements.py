"""Streams a sheet's XML, which as one tree would take many times its size."""

import io
from collections.abc import Iterator

import lxml.etree

from ..package import Element


def each_element(data: bytes, *tags: str) -> Iterator[Element]:
    """Yield the XML's elements of these tags, each at its end, and forget each after its turn."""
    options = {"resolve_entities": False, "huge_tree": True, "remove_comments": True, "remove_pis": True}
    for _, element in lxml.etree.iterparse(io.BytesIO(data), tag=[f"{{*}}{tag}" for tag in tags], **options):
        yield element
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]
