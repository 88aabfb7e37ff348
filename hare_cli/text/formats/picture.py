"""Reads scans, screenshots and photographs: what they say of themselves, and what OCR finds in them."""

import hashlib
import io
from collections.abc import Iterator
from functools import partial
from typing import IO

from PIL import Image

from hare_cli.files.skip import Skip

from ..pictures.decoding import decoded, opened, refuse_if_huge
from ..pictures.metadata import Metadata, metadata_of
from .results import Given, Part, Place, Sort

# A picture with fewer pixels than these along its sides is an icon.
_LEAST_SHORT_SIDE = 24
_LEAST_LONG_SIDE = 160


def parts(data: bytes, given: Given) -> Iterator[Part]:
    """Yield a picture's metadata, and what OCR has read of it, or of each page of a TIFF.

    Raise Skip if it is huge, or only an icon.
    """
    image = opened(io.BytesIO(data))
    refuse_if_huge(image)
    metadata = metadata_of(image) if given.is_a_file else Metadata()
    pages = _pages_in(image)
    yield from _described(image, metadata)
    digest = hashlib.sha256(data).digest()
    # This tells OCR what to expect. A "drawing" is any picture that is no scan or photograph, such as a screenshot.
    sort: Sort = "drawing"
    if pages > 1:
        sort = "page"
    elif image.format in ("JPEG", "MPO", "HEIF", "AVIF"):
        sort = "photograph"
    for number in range(pages):
        if pages > 1:
            image.seek(number)
            refuse_if_huge(image)
        if not _is_an_icon(image):
            page = number + 1 if pages > 1 else None
            text = given.scan(digest + b"%d" % number, partial(_decode_page, data, number), page, sort)
            yield Part(text, Place(page=page, taken=_time_of(metadata)))


def at_a_glance(file: IO[bytes]) -> tuple[list[Part], bool]:
    """Return the parts that come from a picture's header alone, and whether OCR has anything to read."""
    image = opened(file)
    refuse_if_huge(image)
    return list(_described(image, metadata_of(image))), _pages_in(image) > 1 or not _is_an_icon(image)


def _described(image: Image.Image, metadata: Metadata) -> Iterator[Part]:
    """Yield what a person wrote of the picture, and then its camera and date. Raise Skip for an icon with neither."""
    written = [*metadata.captions, ", ".join(metadata.keywords), ", ".join(metadata.places)]
    recorded = [metadata.camera, f"{metadata.taken:%Y-%m-%d %H:%M}" if metadata.taken else ""]
    if not any(written + recorded) and _pages_in(image) == 1 and _is_an_icon(image):
        raise Skip("no text", "it is too small to hold any")
    taken = _time_of(metadata)
    if any(written):
        yield Part("\n".join(filter(None, written)), Place(tags=tuple(metadata.keywords), taken=taken))
    if any(recorded):  # Thousands of photographs have nearly this same line, so it is found only by keyword.
        yield Part(", ".join(filter(None, recorded)), Place(generated=True, taken=taken))


def _time_of(metadata: Metadata) -> int | None:
    return int(metadata.taken.timestamp()) if metadata.taken else None


def _pages_in(image: Image.Image) -> int:
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def _is_an_icon(image: Image.Image) -> bool:
    return min(image.size) < _LEAST_SHORT_SIDE or max(image.size) < _LEAST_LONG_SIDE


def _decode_page(data: bytes, number: int, side: int) -> Image.Image:
    image = opened(io.BytesIO(data))
    if number:
        image.seek(number)
    return decoded(image, side)
