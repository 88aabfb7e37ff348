"""Reads a page that Safari has saved. It is a property list of the page, its frames, and what they load."""

import mimetypes
import plistlib
from collections.abc import Iterator
from typing import Any

from hare_cli.files.encoding import decode
from hare_cli.files.skip import Skip

from .headings import Divider
from .results import Given, Member, Part, member_of
from .webpage import text_of, without_title

_XHTML = "application/xhtml+xml"


def parts(data: bytes, given: Given) -> Iterator[Part | Member]:
    """Yield the sections of the page and then of each frame. One that is no text, such as a PDF, is a member."""
    divider = Divider()
    for number, resource in enumerate(_documents(_loaded(data))):
        content = resource["WebResourceData"]
        kind = str(resource.get("WebResourceMIMEType", "text/html")).lower()
        charset = str(resource.get("WebResourceTextEncodingName", "")) or None
        if kind in ("text/html", _XHTML):
            page = text_of(decode(content, charset), kind == _XHTML, given.masked)
            yield from divider.parts(*(without_title(*page) if number else page))
        elif kind.startswith("text/"):
            yield from divider.parts(decode(content, charset))
        elif content:
            name = f"frame {number}" if number else "page"
            yield member_of(name + (mimetypes.guess_extension(kind) or ""), content, "unnamed")


def _loaded(data: bytes) -> Any:
    try:
        archive = plistlib.loads(data)
    except plistlib.InvalidFileException as error:
        why = "it is cut short" if data.startswith(b"bplist") else "it is not what its name says"
        raise Skip("damaged", why) from error
    if not isinstance(archive, dict) or "WebMainResource" not in archive:
        raise Skip("damaged", "it has no main part")
    return archive


def _documents(archive: Any) -> Iterator[dict[str, Any]]:
    """Yield the main resource of a page and of each frame in it, each content once. A list can refer to itself."""
    pending = [[archive]]
    seen_lists = set()
    seen_contents = set()
    while pending:
        if not pending[-1]:
            pending.pop()
            continue
        frame = pending[-1].pop()
        resource = frame.get("WebMainResource", {})
        if resource.get("WebResourceData") and resource["WebResourceData"] not in seen_contents:
            seen_contents.add(resource["WebResourceData"])
            yield resource
        inner = frame.get("WebSubframeArchives")
        if inner and id(inner) not in seen_lists:
            seen_lists.add(id(inner))
            pending.append(inner[::-1])
