"""One message, with its attachments, by xberg."""

from collections.abc import Iterator

from .common import read_by_xberg, without_images
from .headings import Divider
from .results import Part


def parts(data: bytes, extension: str) -> Iterator[Part]:
    message = read_by_xberg(data, extension)
    yield from Divider(message.metadata.subject).parts(without_images(message.content))
