"""Defines the steps of a worker that need a model. A worker can have a cluster do them, and keep the rest to itself."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import cramjam
from msgspec import Struct

from ..formats.results import Sort

if TYPE_CHECKING:
    from PIL import Image


class Pixels(Struct, frozen=True):
    mode: str
    size: tuple[int, int]
    compressed: bytes

    @classmethod
    def of(cls, image: "Image.Image") -> "Pixels":
        return cls(image.mode, image.size, bytes(cramjam.zstd.compress(image.tobytes(), level=1)))

    def as_image(self) -> "Image.Image":
        from PIL import Image

        return Image.frombytes(self.mode, self.size, bytes(cramjam.zstd.decompress(self.compressed)))


class ReadStep(Struct, frozen=True, tag=True):
    """Run OCR on a picture. Its result is a `Recognised`."""

    drawings: dict[int, Pixels]  # by the longer side that OCR asked for
    sort: Sort


class Recognised(Struct, frozen=True):
    text: str
    is_illegible: bool = False  # Much of its writing couldn't be read, as in a script that the model doesn't know.
    wanted_side: int = 0  # OCR can't go on until its step has a drawing of this size too.


class LookStep(Struct, frozen=True, tag=True):
    """Find what a picture shows. Its result is a vector, as a list."""

    pixels: Pixels


class HearStep(Struct, frozen=True, tag=True):
    """Transcribe some speech. Its result is a `Speech`."""

    whisper: str  # the model's size
    voice: bytes  # the samples
    language_so_far: str
    may_be_sung: bool


Step = ReadStep | LookStep | HearStep
Delegate = Callable[[Step], Any]  # It gives a step's result as JSON does: in lists, dictionaries and the like.
