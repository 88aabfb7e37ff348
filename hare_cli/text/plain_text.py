"""Reads a text file, or a member of an archive that is text, line by line."""

import codecs
import hashlib
from collections.abc import Iterator
from typing import IO, Protocol

from hare_cli.files import encoding, sampling
from hare_cli.files.compression import without_suffix
from hare_cli.files.skip import Skip
from hare_cli.system.disk import dumps

from . import generated
from .blocks import Block, Decoding, Mark, normalise, read_blocks, with_lf_line_ends
from .formats import PLAIN, Format, extension
from .formats.results import Layout
from .secrets.whole_files import holds_only_secrets

_LAYOUT_BYTES = 1 << 16
# People may well expect these binary formats to be read, so the reason names them.
_NOT_READ = ("7z", "rar", "pst", "ost")
# A sound document with one of these names has a reader of its own. A binary .key may well be a key.
_OF_IWORK = ("pages", "numbers")


class Bytes(Protocol):
    path: str
    stream: IO[bytes]
    size: int


def check_head(path: str, head: bytes, is_all: bool, may_be_secret: bool) -> None:
    """Raise Skip if a file's first bytes show that it is binary, or that it holds only secrets."""
    wide = encoding.wide_encoding(head)
    if encoding.is_binary(head, wide):
        if extension(path) in _OF_IWORK:
            raise Skip("damaged", "it is not what its name says")
        if extension(path) in _NOT_READ:
            raise Skip("binary", f"hsearch doesn't read .{extension(path)} files")
        raise Skip("binary", "it has NUL bytes near its start")
    if may_be_secret:
        refuse_secrets(path, normalise(head.decode(wide or "utf-8", "replace").removeprefix("\ufeff")), is_all)


def refuse_secrets(path: str, head: str, is_all: bool) -> None:
    """Raise Skip if the file holds only credentials. `head` is the start of its text, or all of it if `is_all`."""
    if holds_only_secrets(path, head, is_all):
        raise Skip.secret("it holds only a key or credentials")


class PlainText:
    """A text, with its encoding and layout. If an append changes either, all of the text must be read again."""

    def __init__(
        self, file: Bytes, head: bytes, format: Format, masked: bool, utf8_bytes: int = 0, charset: str | None = None
    ) -> None:
        """Find the encoding and the layout. `utf8_bytes` is how much of the start is already known to be UTF-8.

        The layout is a table's columns, or the fact that a program generated the text. `head` is the file's first
        bytes, `masked` says to hide secrets, and `charset` is an encoding that was declared for the text.
        """
        self._file = file
        line_end = "\r" if sampling.ends_lines_with_cr(file.stream, file.size, format.name == "table") else "\n"
        codec, self.utf8_bytes = encoding.detect(file.stream, file.size, head, charset, utf8_bytes)
        self.encoding = codec + (" with CR line ends" if line_end == "\r" else "")
        layout = self._layout_of(format, codec, line_end)
        # Only a hash is kept here, which is enough to notice that an append changed the layout.
        self.layout = hashlib.sha256(dumps(layout).encode()).hexdigest()[:16] if layout != Layout() else ""
        self._decoding = Decoding(PLAIN if layout.generated else format, codec, line_end, masked, layout)

    def blocks(self, start: Mark, size: int) -> Iterator[Block]:
        return read_blocks(self._file.stream, self._decoding, start, size)

    def mark_near(self, offset: int) -> Mark:
        """Return a mark at the start of the line that holds the byte at `offset`, by counting line ends.

        In UTF-16 or UTF-32, return the start of the file. Nothing is decoded, so the mark knows of no secret that is
        open there.
        A mark is a byte offset and a line number from which reading can start.
        """
        newline = self._decoding.line_end.encode(self._decoding.codec)
        if len(newline) > 1:
            return Mark()
        stream = self._file.stream
        stream.seek(0)
        position = 0
        line = 1
        line_start = 0
        while data := stream.read(min(1 << 20, offset - position)):
            if newline in data:
                line += data.count(newline)
                line_start = position + data.rfind(newline) + 1
            position += len(data)
        return Mark(line_start, line)

    def _pieces(self, codec: str, line_end: str) -> Iterator[str]:
        """Yield the text from its start, in pieces that end with a line unless that is very long."""
        decoder = codecs.getincrementaldecoder(codec)("replace")
        file = self._file
        unended = ""
        for offset in range(0, file.size, _LAYOUT_BYTES):
            file.stream.seek(offset)
            text = unended + decoder.decode(file.stream.read(min(_LAYOUT_BYTES, file.size - offset)))
            end = text.rfind(line_end) + 1 or len(text)
            yield normalise(text[:end].replace(line_end, "\n").removeprefix("\ufeff"))
            unended = text[end:]
        yield unended

    def _layout_of(self, format: Format, codec: str, line_end: str) -> Layout:
        """Find, from its name and its start, whether the text is generated, and what columns a table has."""
        file = self._file
        if generated.has_a_generated_name(without_suffix(file.path.rpartition("/")[2])):
            return Layout(generated=True)
        if format.is_a_chat:
            of_the_chat: Layout = format.module.layout_of(self._pieces(codec, line_end))
            return of_the_chat
        if format.name != "table" and extension(file.path) not in generated.MAY_BE_MINIFIED:
            return Layout()
        file.stream.seek(0)
        head = encoding.decode_lines(file.stream.read(min(_LAYOUT_BYTES, file.size)), codec)[0]
        head = normalise(with_lf_line_ends(head, line_end).removeprefix("\ufeff"))
        if format.name != "table":
            return Layout(generated=generated.is_minified(head))
        layout: Layout = format.module.layout_of(head)
        return layout
