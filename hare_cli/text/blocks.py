"""Reads a file's text in blocks that begin on a line, so that reading can restart at any of them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO, NamedTuple

from msgspec import Struct, structs

from hare_cli.files.encoding import decode_lines, may_be_read_otherwise

from .chats import from_offset
from .formats import Format
from .formats.columns import title_of
from .formats.results import Layout, OpenQuote, Place, ReadLines, Sent, Within
from .generated import settled_before_base64, without_base64
from .outline import Outline, Section, Step, follow, settled_by
from .redrawing import LONGEST_DRAFT, is_redrawn, last_drafts
from .secrets.masks import mask, settled_length
from .secrets.values import Carry

BLOCK_BYTES = 1 << 16
# A combining accent, or the LF of a CRLF, may yet change this many characters at the end.
UNSETTLED = 32
# The formats in which a terminal's output is saved. In a table or in code, a lone CR is only a character.
_REDRAWN_FORMATS = ("plain", "log", "markdown")
_HOLE_IN_A_LINE = re.compile(r"(?<=[^\s\0])\0++(?=\S)")


class Mark(Struct, frozen=True, omit_defaults=True):
    """A point between blocks, with all that reading on from it needs."""

    offset: int = 0
    line: int = 1
    cue: float | None = None  # the start of the subtitle that is open here
    secret: Carry | None = None  # the secret of several lines, such as a key, that is open here
    outline: Outline | None = None
    quote: OpenQuote | None = None  # the table's quote that is open here
    follows_base64: bool = False
    message: Sent | None = None  # the chat's message that is open here, which starts below 0


class Decoding(NamedTuple):
    """The settings with which a file's bytes are turned into text."""

    format: Format
    codec: str = "utf-8"
    line_end: str = "\n"
    masked: bool = True
    layout: Layout = Layout()


@dataclass(frozen=True)
class Block:
    """Some consecutive lines of a file, decoded."""

    start: Mark
    end: Mark
    raw: bytes
    text: str  # with LF line ends, composed accents, and masks
    settled: int  # no later byte can change text[:settled], or its section; below 0, it reaches into earlier blocks
    is_whole: bool = True  # false for a last line that its writer may add to
    cues: dict[int, float] = field(default_factory=dict)  # when each line of subtitles is said
    place: Place | None = None  # set for a part of a document, whose passages end with it
    sections: list[Section] = field(default_factory=list)  # those that its lines start
    messages: list[Sent] = field(default_factory=list)  # those of a chat that start in it
    written: str = ""  # the same lines before their format's reader and the masks; a document's blocks have none
    is_redrawn: bool = False  # some line of it replaced a draft, or may be about to


def normalise(text: str) -> str:
    """Convert line ends to LF, compose accents, and drop the NULs that a crash leaves in a log."""
    if "\0" in text:
        text = _HOLE_IN_A_LINE.sub(" ", text).replace("\0", "")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n"))


def with_lf_line_ends(text: str, line_end: str) -> str:
    """Turn each `line_end` into an LF. Where a CR ends lines, an LF is a break inside a cell, and becomes a space."""
    return text if line_end == "\n" else text.replace("\n", " ").replace(line_end, "\n")


def read_blocks(file: IO[bytes], decoding: Decoding, start: Mark, size: int) -> Iterator[Block]:
    """Yield the file's text as blocks of lines, from the mark `start` up to byte `size`.

    Only the last block can hold an unfinished line, or end inside a character.
    A mark is a byte offset and a line number, with whatever earlier lines left open, such as a private key.
    `decoding` gives the encoding and the format. A line that is longer than its format allows is split among blocks.
    """
    codec = decoding.codec
    most_bytes = decoding.format.line_bytes
    newline = decoding.line_end.encode(codec)
    opening = decoding.layout.opening.encode(codec)
    position = start.offset
    # At the top of a table or a generated file, record that fact and any title for the passages to come.
    if position == 0 and decoding.layout != Layout():
        start = structs.replace(start, outline=_outline_of(decoding.layout, decoding.masked))
    # Bytes past a block's end are carried over, since a compressed file can only seek back by starting again.
    buffered = b""
    while start.offset < size:
        file.seek(position)
        buffered, length = _read_lines(file, buffered, min(size - start.offset, most_bytes), newline, opening)
        position = start.offset + len(buffered)
        # A block is whole if appending to the file can't extend it: it ends with a line end, or is full.
        is_whole = length is not None or len(buffered) == most_bytes
        if is_whole and length is None:  # Part a very long line between two fields, so as not to part a secret.
            length = end_of_last(buffered, ",".encode(codec)) or end_of_last(buffered, " ".encode(codec))
        block = _decode_block(buffered[:length], decoding, start, is_whole)
        yield block
        if not is_whole:
            return
        start = block.end
        buffered = buffered[len(block.raw) :]


def _decode_block(raw: bytes, decoding: Decoding, start: Mark, is_whole: bool) -> Block:
    """Decode some lines, pass them through their format's reader, mask them and find their sections.

    `start` is the position of the bytes `raw`, with what earlier lines left open. `is_whole` is false for a last
    line that may still be added to. A redrawn line, such as a progress bar, is reduced to its last draft, which is
    what a terminal would show in the end.
    """
    format = decoding.format
    text, decoded_bytes = decode_lines(raw, decoding.codec)
    # Files that are joined, or appended to by PowerShell, have a byte-order mark at the start of later lines too.
    text = normalise(with_lf_line_ends(text, decoding.line_end).removeprefix("\ufeff").replace("\n\ufeff", "\n"))
    may_be_redrawn = format.name in _REDRAWN_FORMATS
    redrawn = may_be_redrawn and is_redrawn(text)
    if redrawn:
        text = last_drafts(text)

    reader = format.module
    fence = start.outline.fence if start.outline else ""
    lines = reader.lines(text, Within(decoding.masked, start.line, start.cue, start.quote, decoding.layout, fence))
    if lines.text is not text:
        lines = lines._replace(text=normalise(lines.text))
    may_be_a_draft = may_be_redrawn and len(text) <= LONGEST_DRAFT + UNSETTLED
    if is_whole:
        raw = raw[:decoded_bytes]
    elif may_be_a_draft or may_be_read_otherwise(raw, decoding.codec):
        # Later bytes could erase this line or change how it decodes, so none of it may count as final.
        lines = lines._replace(reshaped=True)

    block = replace(_masked_block(raw, lines, start, is_whole, decoding.masked), written=text, is_redrawn=redrawn)
    if format.is_a_chat:
        return _with_messages(block, list(reader.sent_in(block.text, decoding.layout)))
    return _with_sections(block, reader.step) if format.has_sections else block


def _outline_of(layout: Layout, masked: bool) -> Outline:
    """Build the outline with which a file starts: its table's title, and whether it is a table or is generated."""
    outline = Outline(in_table=bool(layout.separator), generated=layout.generated)
    outline.enter(1, title_of(layout.title, masked))
    return outline


def _read_lines(file: IO[bytes], raw: bytes, most: int, newline: bytes, opening: bytes) -> tuple[bytes, int | None]:
    """Read more bytes onto `raw` until it holds a line end or `most` bytes, or the file ends.

    Return all the bytes, and the length of the whole lines among them, which is None if there is no line end.
    A line end counts only if `opening` follows it.
    """
    while True:
        more = file.read(min(max(BLOCK_BYTES, len(raw)), most - len(raw)))
        raw += more
        length = end_of_last(raw, newline, opening)
        if length or not more:
            return raw, length


def end_of_last(raw: bytes, character: bytes, followed_by: bytes = b"") -> int | None:
    """Return the offset after the last place where the encoded character occurs, or None if it doesn't."""
    wanted = character + followed_by
    at = raw.rfind(wanted)
    while at > 0 and at % len(character):  # In UTF-16, the halves of two other characters can look like it.
        at = raw.rfind(wanted, 0, at + len(wanted) - 1)
    return at + len(character) if at >= 0 else None


def _with_messages(block: Block, messages: list[Sent]) -> Block:
    """Return a chat's block with the messages that start in it, and with the one that is open at its end."""
    last = messages[-1] if messages else block.start.message
    still_open = from_offset([last], len(block.text))[0] if last else None
    return replace(block, end=structs.replace(block.end, message=still_open), messages=messages)


def _with_sections(block: Block, step: Step) -> Block:
    """Return the block with the sections that its lines start, and with the outline at its end.

    Text that a later heading could still pull into its section no longer counts as settled.
    The outline is the stack of open headings, and `step` is the format's function that updates it for one line.
    `settled` is the length of text that no later byte can change, and `lead` that of the last lines which a next
    section would take in, such as the comment above a function.
    """
    before = block.start.outline or Outline()
    sections, after = follow(step, before, block.text)
    settled = block.settled - after.lead if block.is_whole else settled_by(before, block.settled)
    return replace(block, end=structs.replace(block.end, outline=after), settled=settled, sections=sections)


def _masked_block(raw: bytes, lines: ReadLines, start: Mark, is_whole: bool, masked: bool) -> Block:
    """Build a block from a reader's lines, without their base64 and, if `masked`, without their secrets.

    If the last line is unfinished, so not `is_whole`, work out how much of the text is settled: no later byte can
    change that.
    """
    text = lines.text
    secret = None
    if masked:
        text, secret = mask(text, start.secret, growing=not is_whole)
    text, ends_in_base64 = without_base64(text, start.follows_base64)
    if is_whole:
        settled = len(text)
    # A reshaped line is one that may come out quite differently once the rest of it arrives.
    elif lines.reshaped or text.isspace():
        settled = 0
    else:
        settled = min(len(text) - UNSETTLED, settled_before_base64(text))
        if masked:
            settled = min(settled, settled_length(text, start.secret))
        settled = max(0, settled)
    # These are the times of subtitles, by line number.
    cues = {line: time for line, time in enumerate(lines.times, start.line) if time is not None}
    end_line = start.line + text.count("\n")
    end = Mark(start.offset + len(raw), end_line, lines.cue, secret, start.outline, lines.quote, ends_in_base64)
    return Block(start, end, raw, text, settled, is_whole, cues)
