"""Bytes that are read line by line: a file, or a member of an archive."""

import hashlib
from collections.abc import Iterator
from typing import IO, Protocol

from hare_cli.files import encoding
from hare_cli.files.compression import without_suffix
from hare_cli.files.skip import Skip
from hare_cli.system.disk import dumps

from . import generated
from .blocks import Block, Decoding, Mark, normalise, read_blocks
from .formats import PLAIN, Format, extension
from .formats.results import Layout
from .secrets.whole_files import holds_only_secrets

_LAYOUT_BYTES = 1 << 16
_NOT_READ = ("7z", "rar", "pst", "ost", "heic", "avif", "pages", "numbers")  # which people may well expect to be


class Bytes(Protocol):
    path: str
    stream: IO[bytes]
    size: int


def check_head(path: str, head: bytes, is_all: bool, may_be_secret: bool) -> None:
    """Raises Skip for what is binary, or only secrets."""
    if encoding.is_binary(head, wide := encoding.wide_encoding(head)):
        if (kind := extension(path)) in _NOT_READ:
            raise Skip("binary", f"hsearch doesn't read .{kind} files")
        raise Skip("binary", "it has NUL bytes near its start")
    if may_be_secret:
        refuse_secrets(path, normalise(head.decode(wide or "utf-8", "replace").removeprefix("\ufeff")), is_all)


def refuse_secrets(path: str, head: str, is_all: bool) -> None:
    if holds_only_secrets(path, head, is_all):
        raise Skip.secret("it holds only a key or credentials")


class PlainText:
    """Making one finds how its bytes are to be read. If an append changes that, all of them must be read again."""

    def __init__(
        self, file: Bytes, head: bytes, format: Format, masked: bool, utf8_bytes: int = 0, charset: str | None = None
    ) -> None:
        """`utf8_bytes` is how much of the start is already known to be UTF-8."""
        self._file, stream, size, self.utf8_bytes = file, file.stream, file.size, 0
        line_end = "\r" if encoding.ends_lines_with_cr(stream, size) else "\n"
        if not (codec := encoding.wide_encoding(head)):
            self.utf8_bytes = encoding.utf8_length(stream, utf8_bytes, size)
            sample = encoding.sample_from(stream, self.utf8_bytes, size)
            codec = encoding.encoding_of(sample, charset or encoding.declared_in(head)) if sample else encoding.UTF8
        self.encoding = codec + (" with CR line ends" if line_end == "\r" else "")
        layout = self._layout_of(format, codec, line_end)
        self.layout = hashlib.sha256(dumps(layout).encode()).hexdigest()[:16] if layout != Layout() else ""
        self._reading = Decoding(PLAIN if layout.generated else format, codec, line_end, masked, layout)

    def blocks(self, start: Mark, size: int) -> Iterator[Block]:
        return read_blocks(self._file.stream, self._reading, start, size)

    def mark_near(self, offset: int) -> Mark:
        """The start of a line before that byte, found by counting alone. It knows of no secret that is open there."""
        newline, stream, lines, last = self._reading.line_end.encode(self._reading.codec), self._file.stream, 0, 0
        stream.seek(at := 0)
        while len(newline) == 1 and (data := stream.read(min(1 << 20, offset - at))):
            if count := data.count(newline):
                lines, last = lines + count, at + data.rfind(newline) + 1
            at += len(data)
        return Mark(last, lines + 1)

    def _layout_of(self, format: Format, codec: str, line_end: str) -> Layout:
        file = self._file
        if generated.has_a_generated_name(without_suffix(file.path.rpartition("/")[2])):
            return Layout(generated=True)
        if format.name != "table" and extension(file.path) not in generated.MAY_BE_MINIFIED:
            return Layout()
        file.stream.seek(0)
        head = encoding.decode_lines(file.stream.read(min(_LAYOUT_BYTES, file.size)), codec)[0]
        head = normalise(head.replace(line_end, "\n").removeprefix("\ufeff"))
        layout: Layout = (
            format.module.layout_of(head) if format.name == "table" else Layout(generated.is_minified(head))
        )
        return layout
