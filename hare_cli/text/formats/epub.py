"""EPUB: the pages that its spine lists, in their order."""

from collections.abc import Iterator

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from .headings import Divider
from .package import Package, resolved
from .results import Given, Part
from .webpage import text_of

_CONTAINER = "meta-inf/container.xml"


def parts(data: bytes, given: Given) -> Iterator[Part]:
    package = Package(data)
    # A book that was zipped again can have its folder above everything.
    container = min((name for name in package.names() if name.endswith(_CONTAINER)), key=len, default=_CONTAINER)
    top = container.removesuffix(_CONTAINER)
    main = top + package.xml(container).find(".//{*}rootfile").get("full-path")
    book = package.xml(main)
    items = {item.get("id"): resolved(main, item.get("href", "")) for item in book.iter("{*}item")}
    pages = [page for listed in book.iter("{*}itemref") if (page := items.get(listed.get("idref"), "")) in package]
    if (listing := f"{top}META-INF/encryption.xml") in package:  # It may list only fonts.
        locked = {resolved(top, own.get("URI", "")) for own in package.xml(listing).iter("{*}CipherReference")}
        if any(page.lower() in map(str.lower, locked) for page in pages):
            raise Skip("encrypted", "it is under DRM")
    divider = Divider(book.findtext("{*}metadata//{*}title"))
    for page in dict.fromkeys(pages):
        text, headings = text_of(decode(package.read(page)), is_xml=True, masked=given.masked)
        title = headings.pop(0).end if headings and headings[0].level == 0 else 0  # It is no part of the page.
        shifted = [heading._replace(start=heading.start - title, end=heading.end - title) for heading in headings]
        yield from divider.parts(text[title:], shifted)
