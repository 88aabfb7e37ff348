"""The text of one open file, whatever its format."""

import codecs
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from hare_cli import limits
from hare_cli.files import encoding
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.home import Home

from .blocks import Block, Mark, normalise, read_blocks
from .extractor import extract
from .formats import PLAIN, format_of
from .formats.results import Part, Place
from .secrets.masks import mask
from .secrets.values import MASK
from .secrets.whole_files import holds_only_secrets

START = Mark()

# A file is masked, and skipped if it is binary or only secrets. A kept pipe is masked, but never skipped for what
# once came down it. A file that the user insists on is taken as it is.
Access = Literal["file", "pipe", "with secrets"]
_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def access_to(path: str, unmasked: Container[str], home: Home) -> Access:
    return "with secrets" if path in unmasked else "pipe" if home.is_pipe(path) else "file"


class Source:
    """Making one raises Skip for what is too large, binary or secret, before any long read."""

    def __init__(self, file: OpenFile, access: Access, as_written: bool = False) -> None:
        """`as_written` leaves a log's JSON objects as they are."""
        self.file, self.format, self._access = file, format_of(file.path), access
        if as_written and self.format.name in ("log", "jsonl"):
            self.format = self.format._replace(name=PLAIN.name)
        self._codec, self._line_end, self._is_wide = "", "\n", False
        self.ascii_bytes = 0
        limit = limits.DOCUMENT_BYTES if self.format.is_document else limits.TEXT_BYTES
        if file.stamp.size > limit:
            raise Skip("too large", f"{limits.size(file.stamp.size)}, over the limit of {limits.size(limit)}")
        if not self.format.is_document:
            file.expand(head_only=True)
            self._check_head()
            file.expand()

    def find_encoding(self, ascii_bytes: int = 0) -> None:
        """Call this before `blocks`. `ascii_bytes` is how much of the start is already known to be ASCII."""
        if self.format.is_document:
            return
        stream, size = self.file.stream, self.file.size
        self._line_end = "\r" if encoding.ends_lines_with_cr(stream, size) else "\n"
        if not self._is_wide:
            self.ascii_bytes = encoding.ascii_length(stream, ascii_bytes, size)
            sample = encoding.sample_after(stream, self.ascii_bytes, size)
            self._codec = encoding.encoding_of(sample.replace(b"\0", b""))

    @property
    def encoding(self) -> str:
        """If an append changes this, all of the text must be read again."""
        return self._codec + (" with CR line ends" if self._line_end == "\r" else "")

    def mark_near(self, offset: int) -> Mark:
        """The start of a line before that byte, found by counting alone. It knows of no secret that is open there."""
        newline, stream, lines, last = self._line_end.encode(self._codec), self.file.stream, 0, 0
        stream.seek(at := 0)
        while len(newline) == 1 and (data := stream.read(min(1 << 20, offset - at))):
            if count := data.count(newline):
                lines, last = lines + count, at + data.rfind(newline) + 1
            at += len(data)
        return Mark(last, lines + 1)

    def blocks(self, start: Mark = START, size: int | None = None) -> Iterator[Block]:
        """From `start` to the file's end, or to byte `size`."""
        size, masked = self.file.size if size is None else size, self._access != "with secrets"
        if not self.format.is_document:
            yield from read_blocks(self.file.stream, self._codec, self.format, start, size, self._line_end, masked)
            return
        headings = _Headings(masked)
        for part in self._parts:
            raw = normalise(part.text).strip("\n") + "\n"
            text, secret = mask(raw, start.secret) if masked else (raw, None)
            end = Mark(0, start.line + text.count("\n"), secret=secret)
            yield Block(start, end, b"", text, len(text), place=headings.tidied(part.place, raw, text))
            start = end

    @cached_property
    def _parts(self) -> tuple[Part, ...]:
        parts = extract(self.file.path)
        first = normalise(parts[0].text)
        self._refuse_secrets(first[: encoding.HEAD_BYTES], len(parts) == 1 and len(first) <= encoding.HEAD_BYTES)
        return parts

    def _check_head(self) -> None:
        head = encoding.read_head(self.file.stream, self.file.size)
        is_pipe = self._access == "pipe"
        self._is_wide = head.startswith((*_BOMS, codecs.BOM_UTF32_BE)) or (b"\0" in head and not is_pipe)
        self._codec = encoding.encoding_of(head) if self._is_wide else "utf-8"
        text = head.decode(self._codec, "replace")
        if "\0" in text and not is_pipe:
            raise Skip("binary", "it has NUL bytes near its start")
        self._refuse_secrets(text.removeprefix("\ufeff").replace("\r\n", "\n"), len(head) == self.file.size)

    def _refuse_secrets(self, head: str, is_all: bool) -> None:
        if self._access == "file" and holds_only_secrets(self.file.path, head, is_all):
            raise Skip.secret("it holds only a key or credentials")


class _Headings:
    """A document's headings are stored and shown apart from its text, and must hold nothing that is masked there."""

    def __init__(self, masked: bool) -> None:
        self._masked, self._known = masked, dict[str, str]()

    def tidied(self, place: Place, raw: str, text: str) -> Place:
        """`raw` and `text` are the part before and after masking."""
        for heading in {*place.headings, *place.labels} - self._known.keys():
            own = normalise(heading)
            is_secret = raw != text and " ".join(raw.split()).count(own) > " ".join(text.split()).count(own)
            self._known[heading] = MASK if is_secret else mask(own)[0] if self._masked else own
        tidy = self._known.__getitem__
        return replace(place, headings=tuple(map(tidy, place.headings)), labels=tuple(map(tidy, place.labels)))


def read_lines(path: str, spans: Sequence[range], access: Access) -> dict[int, str]:
    """Those of these lines that the file has, by number. Raises OSError or Skip."""
    lines: dict[int, str] = {}
    with OpenFile(path) as file:
        (source := Source(file, access)).find_encoding()
        for block in source.blocks():
            if all(block.start.line >= span.stop for span in spans):
                break
            if near := [span for span in spans if span.start <= block.end.line and block.start.line < span.stop]:
                for number, line in enumerate(block.text.removesuffix("\n").split("\n"), block.start.line):
                    if any(number in span for span in near):
                        lines[number] = lines.get(number, "") + line
    return lines
