"""Reads the pages that an EPUB's spine lists, in their order."""

from collections.abc import Iterator

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from .headings import Divider
from .package import Package, resolved
from .results import Given, Part
from .webpage import text_of, without_title

_CONTAINER = "meta-inf/container.xml"


def parts(data: bytes, given: Given) -> Iterator[Part]:
    """Yield the sections of an EPUB's pages in reading order. Raise Skip if the book is under DRM."""
    package = Package(data)
    # A book that was zipped again can have its folder above everything.
    container = min((name for name in package.names() if name.endswith(_CONTAINER)), key=len, default=_CONTAINER)
    top = container.removesuffix(_CONTAINER)
    main = top + package.xml(container).find(".//{*}rootfile").get("full-path")
    book = package.xml(main)
    page_by_id = {item.get("id"): resolved(main, item.get("href", "")) for item in book.iter("{*}item")}
    spine = [page_by_id.get(reference.get("idref"), "") for reference in book.iter("{*}itemref")]
    pages = [page for page in spine if page in package]
    _refuse_if_under_drm(package, top, pages)
    divider = Divider(book.findtext("{*}metadata//{*}title"))
    for page in dict.fromkeys(pages):
        text, headings = text_of(decode(package.read(page)), is_xml=True, masked=given.masked)
        yield from divider.parts(*without_title(text, headings))


def _refuse_if_under_drm(package: Package, top: str, pages: list[str]) -> None:
    """Raise Skip if any page is encrypted. Many books encrypt only their fonts."""
    listing = f"{top}META-INF/encryption.xml"
    if listing not in package:
        return
    references = package.xml(listing).iter("{*}CipherReference")
    encrypted = {resolved(top, reference.get("URI", "")).lower() for reference in references}
    if any(page.lower() in encrypted for page in pages):
        raise Skip("encrypted", "it is under DRM")
