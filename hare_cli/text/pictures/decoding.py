"""Opens and decodes pictures, in a worker."""

import re
from functools import cache
from typing import IO

from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from hare_cli.files.skip import Skip
from hare_cli.system import limits

_FORMATS = ["PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF", "AVIF"]
_IS_HEIF = re.compile(rb"....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)", re.DOTALL).match
Image.MAX_IMAGE_PIXELS = None  # Our own limit stands in.


def opened(file: IO[bytes]) -> Image.Image:
    """Read a picture's header, or raise Skip."""
    head = file.read(64)
    file.seek(0)
    is_heif = _IS_HEIF(head) and b"avif" not in head
    if is_heif:
        _add_heif()
    try:
        return Image.open(file, formats=["HEIF"] if is_heif else _FORMATS)
    except UnidentifiedImageError as error:
        raise Skip("damaged", "its header can't be read") from error


def refuse_if_huge(image: Image.Image) -> None:
    if image.width * image.height > limits.PIXELS:
        raise Skip("too large", f"{image.width:,} by {image.height:,} pixels, over the limit of {limits.PIXELS:,}")


def decoded(image: Image.Image, side: int) -> Image.Image:
    """Decode a picture with at least `side` pixels on its longer side, if it has so many.

    It is turned upright, and anything transparent is laid on grey, so that it shows.
    """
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


def as_far_as_it_goes(file: IO[bytes], side: int) -> Image.Image:
    """Decode a picture in colour. Of one that is cut short, the missing part is blank."""
    image = opened(file)
    refuse_if_huge(image)
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        return decoded(image, side).convert("RGB")
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


@cache
def _add_heif() -> None:
    try:
        import pillow_heif
    except ImportError as error:
        raise Skip.needs_media() from error
    pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
