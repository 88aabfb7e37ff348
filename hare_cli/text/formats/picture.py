"""Scans, screenshots and photographs of documents. OCR reads them, in ../extraction/ocr.py."""

import hashlib
import io
from collections.abc import Iterator
from functools import partial

from PIL import Image, ImageOps, UnidentifiedImageError

from hare_cli.files.skip import Skip
from hare_cli.system import limits

from .results import Given, Part, Place, Sort

_LEAST_SIDES = 24, 160  # pixels; below these, it is an icon
Image.MAX_IMAGE_PIXELS = None  # Our own limit stands in.


def parts(data: bytes, given: Given) -> Iterator[Part]:
    image, digest = _open(data), hashlib.sha256(data).digest()
    pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    sort: Sort = "page" if pages > 1 else "photograph" if image.format in ("JPEG", "MPO") else "drawing"
    for number in range(pages):
        image.seek(number)
        if image.width * image.height > limits.PIXELS:
            raise Skip("too large", f"{image.width:,} by {image.height:,} pixels, over the limit of {limits.PIXELS:,}")
        if min(image.size) >= _LEAST_SIDES[0] and max(image.size) >= _LEAST_SIDES[1]:
            page = number + 1 if pages > 1 else None
            text = given.scan(digest + b"%d" % number, partial(_picture, data, number), page, sort)
            yield Part(text, Place(page=page))
        elif pages == 1:
            raise Skip("no text", "it is too small to hold any")


def _open(data: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF"])
    except UnidentifiedImageError as error:
        raise Skip("damaged", "its header can't be read") from error


def _picture(data: bytes, number: int, side: int) -> Image.Image:
    """Upright, and on a ground against which what is transparent shows."""
    image = _open(data)
    image.seek(number)
    shrink = max(1, max(image.size) / side)
    image.draft("RGB", (int(image.width / shrink) or 1, int(image.height / shrink) or 1))  # A JPEG decodes far faster.
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda value: value / 256)
    if not image.has_transparency_data:
        return image if image.mode in ("RGB", "L") else image.convert("L" if image.mode in "1IF" else "RGB")
    ground = Image.new("RGB", image.size, (208, 208, 208))
    ground.paste(image := image.convert("RGBA"), mask=image)
    return ground
