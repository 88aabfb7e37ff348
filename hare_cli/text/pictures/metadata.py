"""Finds a picture's captions, keywords, date and camera, in its EXIF, IPTC and XMP. Its GPS position is never read."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from lxml import etree
from PIL import ExifTags, Image, IptcImagePlugin

_EXIF = ExifTags.Base
_LONGEST = 5000  # characters of one field
_FIRST_PHOTOGRAPH = 1826
# These are the numbers of IPTC's fields, in its second record.
_IPTC_CAPTIONS = (5, 105, 120)  # the title, the headline and the caption
_IPTC_KEYWORDS = 25
_IPTC_PLACES = (92, 90, 95, 101)  # from the spot to the country
_IPTC_DAY = 55
_IPTC_TIME = 60
# These are the names of XMP's properties, without their namespaces.
_XMP_CAPTIONS = ("title", "Headline", "description", "UserComment")
_XMP_KEYWORDS = ("subject", "PersonInImage", "PersonDisplayName")
_XMP_PLACES = ("Location", "City", "State", "Country")
_XMP_DATES = ("DateTimeOriginal", "DateCreated")
_XMP_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_DATE = re.compile(
    r"(\d{4})[:/-]?(\d\d)[:/-]?(\d\d)(?:[T ]+(\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)? ?(Z|[+-]\d\d:?\d\d)?)?"
)
# Cameras and programs fill the caption with such things when nobody has written one.
_NO_CAPTION = re.compile(
    r"(?i)(?:[\w-]+ ){0,3}(?:digital (?:still )?camera|dsc|camera phone)"
    r"|default|null|user comments?|untitled|screenshot|jpe?g|exif_\w+"
    r"|(?:created|processed|edited) with .*|[\w\\/.-]*\d{3}[\w\\/.-]*|.*\w[=:] ?-?[\d.]+;.*|[\W\d_]*",
    re.DOTALL,
)


@dataclass
class Metadata:
    captions: list[str] = field(default_factory=list)  # with its titles and comments
    keywords: list[str] = field(default_factory=list)  # with the names of the people in it
    places: list[str] = field(default_factory=list)
    camera: str = ""
    taken: datetime | None = None  # It has no zone unless the picture gives one.


def metadata_of(image: Image.Image) -> Metadata:
    """Read all three kinds of metadata. One that is damaged is passed over, since the picture may still be sound."""
    found = Metadata()
    for add in (_add_exif, _add_xmp, _add_iptc):
        with suppress(Exception):  # Pillow raises many kinds.
            add(found, image)
    makers_words = set(found.camera.lower().split())
    captions = [text for text in found.captions if not _NO_CAPTION.fullmatch(text)]
    found.captions = _distinct(text for text in captions if not makers_words.issuperset(text.lower().split()))
    found.keywords = _distinct(found.keywords)
    found.places = _distinct(found.places)
    return found


def _add_exif(found: Metadata, image: Image.Image) -> None:
    if image.format == "PNG" and "exif" not in image.info:  # Pillow would decode all of it, to look at its end.
        found.captions += [_text(image.info.get(name)) for name in ("Title", "Description")]
        return
    exif = image.getexif()
    make = _text(exif.get(_EXIF.Make))
    model = _text(exif.get(_EXIF.Model))
    names_its_maker = model.lower().startswith(make.lower().partition(" ")[0])
    found.camera = model if names_its_maker else f"{make} {model}".strip()
    found.captions += [_text(exif.get(tag), "utf-16-le") for tag in (_EXIF.XPTitle, _EXIF.XPSubject, _EXIF.XPComment)]
    found.captions.append(_text(exif.get(_EXIF.ImageDescription)))
    found.keywords += _text(exif.get(_EXIF.XPKeywords), "utf-16-le").split(";")
    details = exif.get_ifd(ExifTags.IFD.Exif)
    found.taken = _moment(_text(details.get(_EXIF.DateTimeOriginal)) + _text(details.get(_EXIF.OffsetTimeOriginal)))
    found.taken = found.taken or _moment(_text(details.get(_EXIF.DateTimeDigitized)))
    comment = details.get(_EXIF.UserComment)
    if isinstance(comment, bytes) and comment.startswith(b"UNICODE"):  # Its first 8 bytes name its encoding.
        is_big_endian = comment[8::2].count(0) > comment[9::2].count(0)
        found.captions.append(_text(comment[8:], "utf-16-be" if is_big_endian else "utf-16-le"))
    elif isinstance(comment, bytes) and comment.startswith((b"ASCII", b"\0" * 8)):
        found.captions.append(_text(comment[8:]))


def _add_iptc(found: Metadata, image: Image.Image) -> None:
    fields: dict[Any, Any] = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]

    def values(*numbers: int) -> list[str]:
        given = [fields.get((2, number), []) for number in numbers]
        return [_text(value) for each in given for value in (each if isinstance(each, list) else [each])]

    found.captions += values(*_IPTC_CAPTIONS)
    found.keywords += values(_IPTC_KEYWORDS)
    found.places += values(*_IPTC_PLACES)
    found.taken = found.taken or _moment(" ".join(values(_IPTC_DAY, _IPTC_TIME)))


def _add_xmp(found: Metadata, image: Image.Image) -> None:
    packet = image.info.get("xmp")
    if not packet:
        return
    root = etree.fromstring(packet.encode() if isinstance(packet, str) else packet.strip(b"\0"), _XMP_PARSER)

    def values(*names: str, within: str = ".") -> list[str]:
        """Return what these properties hold. Each can be an attribute, an element, or an element with a list."""
        texts = []
        for name in names:
            texts += root.xpath(f"{within}//@*[local-name() = '{name}']")
            for element in root.xpath(f"{within}//*[local-name() = '{name}']"):
                texts += [item.text for item in element.iter(f"{_RDF}li")] or [element.text]
        return [_text(text) for text in texts]

    found.captions += values(*_XMP_CAPTIONS)
    found.keywords += values(*_XMP_KEYWORDS)
    found.keywords += values("Name", within=".//*[local-name() = 'RegionList']")  # These are faces.
    found.places += values(*_XMP_PLACES)
    found.camera = found.camera or " ".join(_distinct(values("Make", "Model")))
    found.taken = found.taken or next(filter(None, map(_moment, values(*_XMP_DATES))), None)


def _text(value: object, codec: str = "") -> str:
    """Return a field as one line. Unless its `codec` is given, it is UTF-8 if it can be, and otherwise Windows's."""
    if isinstance(value, str) and not codec:
        with suppress(UnicodeEncodeError):
            value = value.encode("latin-1")  # That is how Pillow has decoded it.
    if isinstance(value, bytes):
        raw = value
        try:
            value = raw.decode(codec or "utf-8")
        except UnicodeDecodeError:
            value = raw.decode(codec or "cp1252", "replace")
    if not isinstance(value, str):
        return ""
    line = " ".join(value.strip("\0\ufeff").partition("\0")[0].split())[:_LONGEST]
    return "" if re.search(r"[\0-\x1f\x7f-\x9f]", line) else line


def _moment(text: str) -> datetime | None:
    """Parse a date as any of the three writes it. A camera whose clock was never set writes an impossible one."""
    found = _DATE.match(text)
    if not found or not _FIRST_PHOTOGRAPH <= int(found[1]) < 9000:
        return None
    year, month, day, hour, minute, second, zone = found.groups("")
    with suppress(ValueError):
        return datetime.fromisoformat(f"{year}-{month}-{day}T{hour or 12}:{minute or '00'}:{second or '00'}{zone}")
    return None


def _distinct(texts: Iterable[str]) -> list[str]:
    """Drop repeats. The three kinds often hold the same text, which IPTC may have cut short."""
    kept: dict[str, str] = {}
    for text in filter(None, map(str.strip, texts)):
        kept.setdefault(text.casefold(), text)
    long_ones = [other for other in kept if len(other) > 32]
    return [text for key, text in kept.items() if len(key) < 32 or not _starts_another(key, long_ones)]


def _starts_another(text: str, others: Iterable[str]) -> bool:
    return any(other != text and other.startswith(text) for other in others)
