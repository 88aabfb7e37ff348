"""A file's text in pieces that begin on a line, so that reading can restart at any of them."""

import codecs
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from .kinds import Kind
from .transcripts import flatten_json, subtitle_line

BLOCK_BYTES = 1 << 16
# A longer line is taken in parts. A JSON record must be whole to parse, and may hold pictures.
_LINE_BYTES, _RECORD_BYTES = 1 << 20, 1 << 24
# A combining accent, or the LF of a CRLF, may yet change this many characters at the end.
_UNSETTLED = 32


class Mark(NamedTuple):
    offset: int = 0
    line: int = 1
    cue: float | None = None  # the subtitle that is open here


class Page(NamedTuple):
    number: int | None = None
    name: str | None = None  # of a sheet


@dataclass(frozen=True)
class Block:
    start: Mark
    end: Mark
    raw: bytes
    text: str  # with LF line ends and composed accents
    settled: int  # no later byte can change text[:settled]
    cues: dict[int, float] = field(default_factory=dict)  # when each line of subtitles is said
    page: Page | None = None  # set for documents, whose chunks end with the page


def normalise(text: str) -> str:
    # NULs are the holes that a crash or a truncation leaves in a log.
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\0", ""))


def read_blocks(
    file: IO[bytes], encoding: str, kind: Kind, start: Mark, size: int, line_end: str = "\n"
) -> Iterator[Block]:
    """The text of bytes start.offset:size. Only the last block can be unsettled, or end inside a character."""
    newline = line_end.encode(encoding)
    longest = _RECORD_BYTES if kind in ("jsonl", "log") else _LINE_BYTES
    file.seek(start.offset)
    ahead = b""  # carried over, not read again: a compressed file can only seek back by starting again
    while start.offset < size:
        ahead, length = _read_lines(file, ahead, min(size - start.offset, longest), newline)
        raw, whole = ahead[:length], length is not None or len(ahead) == longest
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        text = decoder.decode(raw).replace(line_end, "\n")
        if whole:
            raw = raw[: len(raw) - len(decoder.getstate()[0])]
        block = _interpret(raw, text.removeprefix("\ufeff"), kind, start, whole)
        yield block
        if not whole:
            return
        start, ahead = block.end, ahead[len(raw) :]


def _read_lines(file: IO[bytes], raw: bytes, most: int, newline: bytes) -> tuple[bytes, int | None]:
    """Add to `raw` until it holds a line end, or `most` bytes. Also gives the length of its whole lines."""
    while True:
        more = file.read(min(max(BLOCK_BYTES, len(raw)), most - len(raw)))
        raw += more
        end = raw.rfind(newline)
        while end > 0 and end % len(newline):  # in UTF-16, halves of two other characters
            end = raw.rfind(newline, 0, end + len(newline) - 1)
        if end >= 0 or not more:
            return raw, end + len(newline) if end >= 0 else None


def _interpret(raw: bytes, text: str, kind: Kind, start: Mark, whole: bool) -> Block:
    text, cue, cues = normalise(text), start.cue, {}
    reshaped = False
    if kind in ("srt", "vtt"):
        reshaped, lines = True, text.split("\n")
        for n, line in enumerate(lines[:-1] if text.endswith("\n") else lines):
            lines[n], cue = subtitle_line(line, cue, web=kind == "vtt")
            if lines[n] and cue is not None:
                cues[start.line + n] = cue
        text = "\n".join(lines)
    elif kind == "jsonl" or (kind == "log" and "{" in text):
        opening = ("{", "[", '"') if kind == "jsonl" else ("{",)
        reshaped = text.lstrip().startswith(opening)
        lines = [flatten_json(line) if line.lstrip().startswith(opening) else line for line in text.split("\n")]
        text = normalise("\n".join(lines))
    settled = len(text) if whole else 0 if reshaped or text.isspace() else max(0, len(text) - _UNSETTLED)
    return Block(start, Mark(start.offset + len(raw), start.line + text.count("\n"), cue), raw, text, settled, cues)
