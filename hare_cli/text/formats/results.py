"""What readers give."""

from typing import NamedTuple

from msgspec import Struct


class Place(Struct, frozen=True, omit_defaults=True):
    """Where in a file some text is, beyond its lines."""

    member: str | None = None  # in a file that holds several documents
    page: int | None = None
    sheet: str | None = None
    times: tuple[float | None, ...] = ()  # in subtitles, when each line is said
    headings: tuple[str, ...] = ()  # above it, the outermost first
    labels: tuple[str, ...] = ()  # the file's title, aliases and tags, which count as its name does
    front_lines: int = 0  # how many of the file's lines are front matter


class Part(Struct, frozen=True):
    """A piece of a document. No passage runs from one into the next."""

    text: str
    place: Place = Place()


class Lines(NamedTuple):
    text: str
    reshaped: bool = False  # more bytes on the last line could change all of that line
    cue: float | None = None  # the subtitle that is open at the end
    times: tuple[float | None, ...] = ()  # of each line
