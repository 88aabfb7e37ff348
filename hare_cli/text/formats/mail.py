"""One message, with its attachments, by xberg."""

from collections.abc import Iterator

from .common import read_by_xberg, without_images
from .results import Part


def parts(data: bytes, extension: str) -> Iterator[Part]:
    yield Part(without_images(read_by_xberg(data, extension).content))
