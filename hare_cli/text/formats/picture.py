"""Opens scans, screenshots and photographs of documents. OCR reads them, in ../extraction/ocr.py."""

import hashlib
import io
from collections.abc import Iterator
from functools import partial

from PIL import Image, ImageOps, UnidentifiedImageError

from hare_cli.files.skip import Skip
from hare_cli.system import limits

from .results import Given, Part, Place, Sort

# A picture with fewer pixels than these along its sides is an icon.
_LEAST_SHORT_SIDE = 24
_LEAST_LONG_SIDE = 160
Image.MAX_IMAGE_PIXELS = None  # Our own limit stands in.


def parts(data: bytes, given: Given) -> Iterator[Part]:
    """Yield what OCR has read of a picture, or of each page of a TIFF. Raise Skip if it is huge, or only an icon."""
    image = _open(data)
    digest = hashlib.sha256(data).digest()
    pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    # This tells OCR what to expect. A "drawing" is any picture that is no scan or photograph, such as a screenshot.
    sort: Sort = "drawing"
    if pages > 1:
        sort = "page"
    elif image.format in ("JPEG", "MPO"):
        sort = "photograph"
    for number in range(pages):
        image.seek(number)
        if image.width * image.height > limits.PIXELS:
            raise Skip("too large", f"{image.width:,} by {image.height:,} pixels, over the limit of {limits.PIXELS:,}")
        if min(image.size) >= _LEAST_SHORT_SIDE and max(image.size) >= _LEAST_LONG_SIDE:
            page = number + 1 if pages > 1 else None
            text = given.scan(digest + b"%d" % number, partial(_decode_page, data, number), page, sort)
            yield Part(text, Place(page=page))
        elif pages == 1:
            raise Skip("no text", "it is too small to hold any")


def _open(data: bytes) -> Image.Image:
    try:
        return Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF"])
    except UnidentifiedImageError as error:
        raise Skip("damaged", "its header can't be read") from error


def _decode_page(data: bytes, number: int, side: int) -> Image.Image:
    """Decode one page for OCR. It is turned upright, and anything transparent is laid on grey, so that it shows."""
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
    image = image.convert("RGBA")
    ground.paste(image, mask=image)
    return ground
