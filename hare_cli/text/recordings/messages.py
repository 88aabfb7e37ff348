"""Defines what a worker is asked about a recording, and what it sends back."""

from typing import Literal

from msgspec import Struct

from hare_cli.engines.spec import Device

Kind = Literal["music", "film"]


class Line(Struct, frozen=True, array_like=True):
    """A short sentence, or a part of a long one."""

    start: float  # in seconds
    end: float
    text: str
    goes_on: bool = False  # The next line has more of the same sentence.


class Stretch(Struct, frozen=True, omit_defaults=True):
    """Some of a recording's sound, and what was said in it. A recording's stretches leave no gaps."""

    start: int  # in samples
    end: int
    digest: str  # of those samples; subtitles have none
    lines: tuple[Line, ...] = ()
    language: str = ""
    is_cut_off: bool = False  # The file ended here, perhaps in the middle of a word.


class ProbeOrder(Struct, frozen=True, tag=True):
    """Asks what a recording is, from its header and its first sound."""

    path: str
    inode: int
    masked: bool
    position: int = 0  # Also find how much sound lies before this byte.


class Probed(Struct, frozen=True, tag=True):
    opening: int  # a hash of its first second of sound, by which it is known again after it grows or is retagged
    seconds: float  # its length as it declares it, or else 0
    title: str
    kind: Kind | None
    has_subtitles: bool
    has_begun: bool  # All of its opening is there.
    is_streamable: bool  # It can be decoded while it is being written.
    samples_before: int = 0  # the order's `position`


class HearOrder(Struct, frozen=True, tag=True):
    """Asks for the stretches of a file, or of the sound that comes down the worker's side pipe."""

    path: str | None
    inode: int = 0
    masked: bool = True
    whisper: str = ""  # the model's size, for a cluster
    known: tuple[Stretch, ...] = ()  # If the sound proves to have one of these, that isn't heard again.
    bounds: tuple[int, ...] = ()  # samples at which a stretch must end, since a known one probably starts there
    start: int = 0  # this and the next, in samples
    end: int | None = None
    follows: bool = False  # Wait for more at the file's end, until the side pipe is closed.
    is_music: bool = False  # The user has named a song, so singing counts.
    is_urgent: bool = False  # Someone waits, so the worker keeps its priority and loads its model at once.


class ModelWanted(Struct, frozen=True, tag=True):
    """The worker needs Whisper, and waits for a `ModelAnswer`."""


class ModelAnswer(Struct, frozen=True):
    folder: str
    device: Device


class Heard(Struct, frozen=True, tag=True):
    stretch: Stretch
    is_new: bool = True  # It wasn't among the known ones.


class Decoded(Struct, frozen=True, tag=True):
    """The worker is alive, and has come this far."""

    samples: int
    position: int  # in bytes


class BrokenOff(Struct, frozen=True, tag=True):
    """Some of the sound can't be had."""

    detail: str


RecordingMessage = Probed | ModelWanted | Heard | Decoded | BrokenOff
