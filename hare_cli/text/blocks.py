"""A file's text in pieces that begin on a line, so that reading can restart at any of them."""

import codecs
import importlib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO

from msgspec import Struct, structs

from .formats import Format
from .formats.results import Lines, Place
from .outline import Outline, Section, Step, follow, settled_by
from .secrets.masks import mask, settled_length
from .secrets.values import Carry

BLOCK_BYTES = 1 << 16
# A combining accent, or the LF of a CRLF, may yet change this many characters at the end.
UNSETTLED = 32


class Mark(Struct, frozen=True, omit_defaults=True):
    """A point between blocks, with all that reading on from it needs."""

    offset: int = 0
    line: int = 1
    cue: float | None = None  # the subtitle that is open here
    secret: Carry | None = None  # the key or the like that is
    outline: Outline | None = None


@dataclass(frozen=True)
class Block:
    start: Mark
    end: Mark
    raw: bytes
    text: str  # with LF line ends, composed accents, and masks
    settled: int  # no later byte can change text[:settled], or its section; below 0, it reaches into earlier blocks
    is_whole: bool = True  # false for a last line that its writer may add to
    cues: dict[int, float] = field(default_factory=dict)  # when each line of subtitles is said
    place: Place | None = None  # set for a part of a document, whose chunks end with it
    sections: list[Section] = field(default_factory=list)  # those that its lines start


def normalise(text: str) -> str:
    # NULs are the holes that a crash or a truncation leaves in a log.
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\0", ""))


def read_blocks(
    file: IO[bytes], encoding: str, format: Format, start: Mark, size: int, line_end: str = "\n", masked: bool = True
) -> Iterator[Block]:
    """The text of bytes start.offset:size. Only the last block can be unsettled, or end inside a character."""
    newline = line_end.encode(encoding)
    reader = importlib.import_module(f"{__package__}.formats.{format.name}")
    position = start.offset
    ahead = b""  # carried over, not read again: a compressed file can only seek back by starting again
    while start.offset < size:
        file.seek(position)
        ahead, length = _read_lines(file, ahead, min(size - start.offset, format.line_bytes), newline)
        position = start.offset + len(ahead)
        whole = length is not None or len(ahead) == format.line_bytes
        if whole and length is None:  # Part a very long line between two fields, so as not to part a secret.
            length = _end_of_last(ahead, ",".encode(encoding)) or _end_of_last(ahead, " ".encode(encoding))
        raw, decoder = ahead[:length], codecs.getincrementaldecoder(encoding)("replace")
        text = normalise(decoder.decode(raw).replace(line_end, "\n").removeprefix("\ufeff"))
        if whole:
            raw = raw[: len(raw) - len(decoder.getstate()[0])]
        lines = reader.lines(text, start.cue, masked)
        block = _block(raw, lines if lines.text is text else _normalised(lines), start, whole, masked)
        if format.has_sections:
            block = _with_sections(block, reader.step)
        yield block
        if not whole:
            return
        start, ahead = block.end, ahead[len(raw) :]


def _read_lines(file: IO[bytes], raw: bytes, most: int, newline: bytes) -> tuple[bytes, int | None]:
    """Add to `raw` until it holds a line end, or `most` bytes. Also gives the length of its whole lines."""
    while True:
        more = file.read(min(max(BLOCK_BYTES, len(raw)), most - len(raw)))
        raw += more
        if (length := _end_of_last(raw, newline)) or not more:
            return raw, length


def _end_of_last(raw: bytes, character: bytes) -> int | None:
    at = raw.rfind(character)
    while at > 0 and at % len(character):  # in UTF-16, halves of two other characters
        at = raw.rfind(character, 0, at + len(character) - 1)
    return at + len(character) if at >= 0 else None


def _with_sections(block: Block, step: Step) -> Block:
    before = block.start.outline or Outline()
    sections, after = follow(step, before, block.text)
    settled = block.settled - after.lead if block.is_whole else settled_by(before, block.settled)
    return replace(block, end=structs.replace(block.end, outline=after), settled=settled, sections=sections)


def _normalised(lines: Lines) -> Lines:
    return lines._replace(text=normalise(lines.text))


def _block(raw: bytes, lines: Lines, start: Mark, whole: bool, masked: bool) -> Block:
    text, secret = mask(lines.text, start.secret, growing=not whole) if masked else (lines.text, None)
    if whole:
        settled = len(text)
    elif lines.reshaped or text.isspace():
        settled = 0
    else:
        settled = max(0, min(len(text) - UNSETTLED, settled_length(text, start.secret) if masked else len(text)))
    cues = {line: time for line, time in enumerate(lines.times, start.line) if time is not None}
    end = Mark(start.offset + len(raw), start.line + text.count("\n"), lines.cue, secret)
    return Block(start, end, raw, text, settled, whole, cues)
