"""Defines what a worker is asked about a picture's pixels, and what it sends back."""

from msgspec import Struct

from hare_cli.engines.spec import Device
from hare_cli.types import Thumbnail


class LookOrder(Struct, frozen=True, tag=True):
    path: str
    inode: int
    model: str  # SigLIP's folder, unless a cluster is to look
    device: Device


class Looked(Struct, frozen=True, tag=True):
    vector: list[float]


class ThumbnailOrder(Struct, frozen=True, tag=True):
    path: str
    inode: int
    width: int  # the most pixels
    height: int


class Shrunk(Struct, frozen=True, tag=True):
    thumbnail: Thumbnail
