"""Carries out the orders for a picture's pixels, in a worker."""

from PIL import Image

from hare_cli.files.compression import decompressed
from hare_cli.files.opened import OpenFile
from hare_cli.system.process import lower_priority
from hare_cli.types import Thumbnail

from ..extraction.messages import refuse_if_replaced
from ..extraction.steps import Delegate, LookStep, Pixels
from .decoding import as_far_as_it_goes
from .messages import Looked, LookOrder, Shrunk, ThumbnailOrder

_LOOKING_SIDE = 600  # pixels. The model sees 224 by 224, and a smaller start than this would blur a panorama.


def look(order: LookOrder, delegate: Delegate | None) -> Looked:
    from hare_cli.engines.sight import as_it_is_seen, picture_vector

    lower_priority()
    picture = _picture_for(order, _LOOKING_SIDE)
    if delegate:
        return Looked(delegate(LookStep(Pixels.of(as_it_is_seen(picture)))))
    return Looked(picture_vector(order.model, picture, order.device).tolist())


def shrink(order: ThumbnailOrder) -> Shrunk:
    picture = _picture_for(order, 2 * max(order.width, order.height))
    picture.thumbnail((order.width, order.height), Image.Resampling.LANCZOS)
    return Shrunk(Thumbnail(picture.width, picture.height, picture.tobytes()))


def _picture_for(order: LookOrder | ThumbnailOrder, side: int) -> Image.Image:
    with OpenFile(order.path) as file:
        refuse_if_replaced(file, order.inode)
        return as_far_as_it_goes(decompressed(order.path, file.stream), side)
