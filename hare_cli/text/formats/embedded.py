"""Finds the objects and pictures inside Office and OpenDocument files, which are then read as members.

A picture that only decorates is counted, and isn't opened: one in a header, a master slide or a theme, one that is
drawn very small, and the preview that stands for an object.

A member that can't be read is found by its name only if a person gave it one, so `image7.png` is never a hit by itself.
In `.doc`, `.xls` and `.ppt`, only a picture's own size in pixels tells an icon, so larger logos go to OCR. Equal
pictures are recognised once, in however many files.
"""

import base64
import io
import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial

from hare_cli.files.compression import THE_REST
from hare_cli.files.skip import Skip

from .ole_objects import OTHER_OBJECT, members_of_binary, object_in, opendocument_extension
from .package import Element, Package, attribute, resolved, tag_of, zip_of
from .results import OLE, Member, member_of, refused_member

_DECORATION = Skip("no text", "it is a logo, an icon or a preview")
_DRAWING = Skip("binary", "it is a drawing in a format that OCR can't read")
_DRAWINGS = (".emf", ".wmf", ".emz", ".wmz", ".svg", ".svm", ".pict", ".pct", ".pcz", ".eps", ".wdp")
_LEAST_POINTS = 108  # An inch and a half. A picture that is drawn with no side as long is an icon or a logo.
_POINTS = {"pt": 1, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "px": 0.75, "pc": 12}
_EMUS_IN_A_POINT = 12700
_LENGTH = re.compile(r"(\d{1,9}(?:\.\d{1,20})?)(pt|in|cm|mm|px|pc)")
# These are kinds of link, named after the part that they lead to.
_SHOWING = ("officeDocument", "slide", "notesSlide", "footnotes", "endnotes", "comments", "drawing", "diagramData")
_ONLY_DECORATING = ("header", "footer", "slideLayout", "slideMaster", "theme", "vmlDrawing", "numbering")
_HOLDING = (*_SHOWING, *_ONLY_DECORATING, "worksheet", "chartsheet", "chart", "chartEx")
_OBJECTS = ("oleObject", "package", "audio", "video", "media")
_IN_A_FRAME = re.compile(rb"<\w+:(?:image|object|plugin)\b")


def in_binary(data: bytes) -> Iterator[Member]:
    """Yield the objects and pictures of a .doc, an .xls or a .ppt."""
    return checked(members_of_binary(data)) if data.startswith(OLE) else iter(())


def in_package(package: Package, folders: dict[str, str] | None = None) -> Iterator[Member]:
    """Yield the objects and pictures of a zipped document, each once.

    `folders` maps some parts, such as slides, to the folder that their members are named under.
    """
    if "content.xml" in package:
        return checked(_in_zipped_opendocument(package))
    return checked(_in_office(package, folders or {}))


def in_flat_opendocument(root: Element) -> Iterator[Member]:
    """Yield the objects and pictures that an OpenDocument file of one piece has as base64."""
    return checked(_in_frames(root, None))


def checked(members: Iterable[Member]) -> Iterator[Member]:
    """Pass members on, and refuse the drawings that OCR can't read. Damage among them costs the document no text."""
    try:
        for member in members:
            is_a_drawing = member.role == "unnamed" and member.name.lower().endswith(_DRAWINGS)
            yield refused_member(member.name, _DRAWING) if is_a_drawing else member
    except MemoryError:
        raise
    except Exception as error:  # Each parser has errors of its own.
        skip = error if isinstance(error, Skip) else Skip("damaged", "its objects and pictures can't all be found")
        yield refused_member(THE_REST, skip)


def decoration(name: str) -> Member:
    return refused_member(name, _DECORATION)._replace(role="decoration")


def shown_pictures(root: Element) -> set[str]:
    """Return the id, or in Word 2003 the address, of each picture that a part of an Office file shows as content."""
    return {
        attribute(picture, "embed") or attribute(picture, "id") or picture.get("src", "")
        for picture in root.iter("{*}blip", "{*}imagedata")
        if not _is_a_decoration(picture)
    }


def _is_a_decoration(picture: Element) -> bool:
    if next(picture.iterancestors("{*}object", "{*}oleObj", "{*}buBlip", "{*}hdr", "{*}ftr"), None) is not None:
        return True
    if tag_of(picture) == "imagedata":
        shape = picture.getparent()
        is_a_preview = shape.getparent().find("{*}OLEObject") is not None
        return is_a_preview or is_small(re.findall(r"(?:\A|;)\s*(?:width|height):([^;]*)", shape.get("style", "")))
    for shape in picture.iterancestors("{*}pic", "{*}sp"):
        size = shape.find("{*}spPr/{*}xfrm/{*}ext")
        is_scaled = next(shape.iterancestors("{*}grpSp", "{*}wgp"), None) is not None  # A group has units of its own.
        if size is not None and not is_scaled:
            sides = [int(side) for side in (size.get("cx", ""), size.get("cy", "")) if side.isdecimal()]
            return 0 < max(sides, default=0) < _LEAST_POINTS * _EMUS_IN_A_POINT
    return False


def is_small(sides: Iterable[str]) -> bool:
    """Say whether a picture with sides such as "2.5cm" is too small to be content. One of unknown size is not."""
    lengths = [_LENGTH.fullmatch(side.strip()) for side in sides]
    return bool(lengths) and all(found and float(found[1]) * _POINTS[found[2]] < _LEAST_POINTS for found in lengths)


def _in_office(package: Package, folders: dict[str, str]) -> Iterator[Member]:
    found: dict[str, Member] = {}  # by their parts
    for part, kind, folder in _holders(package, folders):
        for target in package.related(part, *_OBJECTS).values():
            if target not in found:
                found[target] = _object_at(package, target, folder)
        pictures = package.related(part, "image")
        shown = shown_pictures(package.xml(part)) if pictures and kind in _SHOWING else set()
        for key, target in pictures.items():
            name = folder + posixpath.basename(target)
            if target not in found or found[target].role == "decoration":
                found[target] = _member_at(package, target, name) if key in shown else decoration(name)
    yield from found.values()


def _holders(package: Package, folders: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    """Yield each part that can link to objects and pictures, with its kind and the folder for its members' names."""
    pending = deque((part, "slide", f"{folder}/") for part, folder in folders.items())
    pending.append((package.main_part(), "officeDocument", ""))
    seen = {part for part, _, _ in pending}
    while pending:
        part, kind, folder = pending.popleft()
        yield part, kind, "" if kind in _ONLY_DECORATING else folder
        for _, inner_kind, target in package.links(part):
            if inner_kind in _HOLDING and target not in seen:
                seen.add(target)
                pending.append((target, inner_kind, folder))


def _member_at(package: Package, part: str, name: str) -> Member:
    return Member(name, package.size_of(part), lambda: io.BytesIO(package.read(part)), role="unnamed")


def _object_at(package: Package, part: str, folder: str = "") -> Member:
    """Return the file that a part is, or that it wraps if it is an OLE object."""
    stem, extension = posixpath.splitext(posixpath.basename(part))
    if extension.lower() in ("", ".bin"):
        member = object_in(stem, package.read(part))
        return member._replace(name=folder + member.name)
    return _member_at(package, part, folder + stem + extension)


def _in_zipped_opendocument(package: Package) -> Iterator[Member]:
    names = set()
    for part in ("content.xml", "styles.xml"):
        if part in package and _IN_A_FRAME.search(package.read(part)):
            for member in sorted(_in_frames(package.xml(part), package), key=lambda found: found.role == "decoration"):
                if member.role == "file" or member.name not in names:
                    names.add(member.name)
                    yield member


def _in_frames(root: Element, package: Package | None) -> Iterator[Member]:
    """Yield what OpenDocument's frames hold. The first thing in a frame is shown, and the rest stand for it."""
    seen = set()
    for number, element in enumerate(root.iter("{*}image", "{*}object", "{*}object-ole", "{*}plugin"), 1):
        part = resolved("", attribute(element, "href"))
        data = base64.b64decode(element.findtext("{*}binary-data", ""))
        is_a_picture = tag_of(element) == "image"
        if is_a_picture and _decorates_opendocument(element):
            if data or (package and part in package):
                yield decoration(f"image{number}" if data else posixpath.basename(part))
        elif (data or part) not in seen:
            seen.add(data or part)
            if data:
                yield unnamed_picture(f"image{number}", data) if is_a_picture else object_in(f"object{number}", data)
            elif package and part in package:
                yield _object_at(package, part)
            elif package and f"{part}/content.xml" in package:
                yield _document_in_folder(package, part)


def unnamed_picture(stem: str, data: bytes) -> Member:
    """Return a picture that has no extension, under the one that its first bytes suggest."""
    starts = {b"\x89PNG": "png", b"\xff\xd8": "jpg", b"GIF8": "gif", b"BM": "bmp", b"II*": "tif", b"MM\0": "tif"}
    extension = next((extension for start, extension in starts.items() if data.startswith(start)), None)
    return member_of(f"{stem}.{extension}", data, "unnamed") if extension else refused_member(stem, _DRAWING)


def _decorates_opendocument(picture: Element) -> bool:
    frame = picture.getparent()
    before = picture.getprevious()
    if before is not None and attribute(before, "href").lower().endswith(_DRAWINGS):
        before = None  # This is the copy of a drawing that OCR can read.
    is_in_a_master = next(picture.iterancestors("{*}master-styles"), None) is not None
    return before is not None or is_in_a_master or is_small(attribute(frame, side) for side in ("width", "height"))


def _document_in_folder(package: Package, folder: str) -> Member:
    """Return an embedded OpenDocument file, whose parts lie in a folder of the outer one."""
    name = posixpath.basename(folder)
    kind = re.search(rb"<\w+:body>\s*<\w+:(\w+)", package.read(f"{folder}/content.xml"))
    media_type = "application/vnd.oasis.opendocument." + (
        kind[1].decode().replace("drawing", "graphics") if kind else ""
    )
    extension = opendocument_extension(media_type)
    if not extension:
        return refused_member(name, OTHER_OBJECT)
    parts = package.inside(folder)
    size = sum(package.size_of(f"{folder}/{part}") for part in parts)
    opener = partial(_zipped_folder, package, folder, media_type)
    return Member(f"{name}.{extension}", size, opener, role="unnamed")


def _zipped_folder(package: Package, folder: str, media_type: str) -> io.BytesIO:
    parts = {part: package.read(f"{folder}/{part}") for part in package.inside(folder)}
    entry = '<manifest:file-entry manifest:full-path="{}" manifest:media-type="{}"/>'.format
    entries = [
        entry("/", media_type),
        *(entry(part, "text/xml") for part in ("content.xml", "styles.xml") if part in parts),
    ]
    space = 'xmlns:manifest="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"'
    manifest = f"<manifest:manifest {space}>{''.join(entries)}</manifest:manifest>"
    return io.BytesIO(zip_of({"mimetype": media_type.encode(), **parts, "META-INF/manifest.xml": manifest.encode()}))
