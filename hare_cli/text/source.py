"""Reads the text of one open file, whatever its format."""

from collections.abc import Callable, Container, Generator, Sequence
from contextlib import closing
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from hare_cli.files import encoding, sampling
from hare_cli.files.compression import is_compressed
from hare_cli.files.failures import open_for_reading
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Skip
from hare_cli.system import limits
from hare_cli.system.home import Home

from .blocks import Block, Mark
from .extraction.messages import Event, Order, Piece, Surroundings
from .extraction.pool import extract
from .extraction.scans import ScannedPage, Scans
from .formats import BY_NAME, PLAIN, format_of
from .formats.mail_signs import is_named_by_a_maildir
from .formats.results import Origin, Place
from .formats.sniff import sniff
from .formats.srt import starts_as_a_transcript
from .plain_text import PlainText, check_head
from .recordings.reading import events_of

START = Mark()
TOP = Origin()
ANYWHERE = Surroundings()

_READ_ON_LINES = 5000

# A file is masked, and skipped if it is binary or only secrets. A kept pipe is masked, but never skipped for what
# once came down it. A file that the user insists on is taken as it is.
Access = Literal["file", "pipe", "with secrets"]


def access_to(path: str, unmasked: Container[str], home: Home) -> Access:
    if path in unmasked:
        return "with secrets"
    return "pipe" if home.is_pipe(path) else "file"


class Source:
    """Holds an open file and its format, and gives its text."""

    def __init__(
        self,
        file: OpenFile,
        access: Access,
        surroundings: Surroundings = ANYWHERE,
        as_written: Container[str] = (),
        utf8_bytes: int = 0,
        caller_masks: bool = False,
        may_refuse_text: bool = True,
    ) -> None:
        """Find the file's format, and set the file up for reading. Raise Skip if it is too large, binary or secret.

        Those checks come before any long read. `access` is "file" for an ordinary file. It is "pipe" for a saved
        copy of piped input, which is masked but never skipped as binary or secret, and "with secrets" for a file
        that the user wants unmasked. `surroundings` are the ignore rules and OCR results that extracted text depends
        on.

        The formats named in `as_written` are taken as plain text. The first `utf8_bytes` are known to be UTF-8. If
        `caller_masks`, a text file's secrets are left for the caller to hide, though a document's are masked even
        so. Unless `may_refuse_text`, a text file is read however large, binary or secret it is.
        """
        self.file = file
        self.format = format_of(file.path)
        self.surroundings = surroundings
        self.known_utf8_bytes = utf8_bytes
        self._access = access
        self._masks_text = access != "with secrets" and not caller_masks
        if self.format.name != "archive" or is_named_by_a_maildir(file.path):
            if self.format.is_extracted or is_compressed(file.path):
                _refuse_if_unwritten(file)
            # If the file is compressed, decompress just its start, so that its first bytes can tell the format.
            file.expand(head_only=True)
            self._head = self._read_head()
            if access != "pipe" or self.format.kind != "text":
                self.format = sniff(file.path, self._head)
            if access != "file" and starts_as_a_transcript(self._head):
                self.format = BY_NAME["srt"]
        if self.format.name in as_written:
            self.format = PLAIN
        if may_refuse_text or self.format.kind != "text":
            self._refuse_if_unfit()
        # Both calls switch `file.stream` and `file.size`. Text and mailboxes are resumed after an append at an
        # offset in their decompressed content, so they need all of that. For other formats, go back to the bytes on
        # the disk: a worker process decompresses those itself.
        if self.format.can_grow:
            file.expand()
        else:
            file.rewind_to_raw()

    def _refuse_if_unfit(self) -> None:
        """Raise Skip if the file is too large for its kind, or is a text that is binary or holds only secrets.

        A saved copy of piped input (access "pipe") is checked only for its size. A file that the user wants unmasked
        isn't refused for its secrets.
        """
        file = self.file
        limit_by_kind = {"text": limits.TEXT_BYTES, "document": limits.DOCUMENT_BYTES}
        limit = limit_by_kind.get(self.format.kind, limits.CONTAINER_BYTES)
        if file.stamp.size > limit:
            raise Skip("too large", f"{limits.size(file.stamp.size)}, over the limit of {limits.size(limit)}")
        if self.format.kind == "text" and self._access != "pipe":
            check_head(file.path, self._head, is_all=len(self._head) == file.size, may_be_secret=self._access == "file")

    def _read_head(self) -> bytes:
        if self.format.is_extracted or self.file.size > limits.TEXT_BYTES:  # These aren't searched past leading NULs.
            return self.file.read(0, min(self.file.size, encoding.HEAD_BYTES))
        return sampling.read_head(self.file.stream, self.file.size)

    @cached_property
    def text(self) -> PlainText:
        """The file as plain text. This is only for a format whose text isn't extracted."""
        # A pipe can have any bytes, so only a byte-order mark makes it UTF-16.
        head = self._head if self._access != "pipe" or self._head.startswith(encoding.BOMS) else b""
        return PlainText(self.file, head, self.format, self._masks_text, self.known_utf8_bytes)

    @property
    def has_cr_line_ends(self) -> bool:
        return not self.format.is_extracted and self.text.encoding.endswith("with CR line ends")

    @property
    def how(self) -> tuple[str, str]:
        """The encoding, and a hash of the layout. If an append changes these, the file must be read again."""
        return ("", "") if self.format.is_extracted else (self.text.encoding, self.text.layout)

    def blocks(
        self, start: Mark = START, size: int | None = None, origin: Origin = TOP, only: Origin | None = None
    ) -> Generator[Block, None, None]:
        """Yield the file's text in blocks of lines, from the position `start` to the file's end or to byte `size`.

        The text of a document, an archive or a mailbox is extracted by a worker process, and those two don't apply.
        It starts at `origin`, which is where a message or an archived file begins. If `only` is given, just the one
        that begins there is read.
        """
        if not self.format.is_extracted:
            yield from self.text.blocks(start, self.file.size if size is None else size)
            return
        line = (only or origin).line
        with closing(self.events(only or origin, just_one=bool(only))) as events:
            for event in events:
                if isinstance(event, Piece):
                    block = block_of(event, line)
                    yield block
                    line = block.end.line

    def order(self, origin: Origin, just_one: bool = False) -> Order:
        """Build the request that tells a worker process to extract the file's text.

        It starts at `origin`, which is where a message or an archived file begins, and stops after that one if
        `just_one`.
        """
        file = self.file
        masked = self._access != "with secrets"
        around = self.surroundings.around
        return Order(file.path, file.stamp.inode, file.size, self.format.name, masked, around, origin, just_one)

    def events(
        self,
        origin: Origin,
        check: Callable[[], None] = lambda: None,
        just_one: bool = False,
        at_a_glance: bool = False,
    ) -> Generator[Event, None, None]:
        """Yield the events of a worker that extracts the text, or raise Skip. `check` is called while it works."""
        if self.format.kind == "recording":
            return events_of(self.file, self._access != "with secrets", self.surroundings, check)
        return extract(replace(self.order(origin, just_one), at_a_glance=at_a_glance), check, self.known_page)

    def known_page(self, key: int) -> ScannedPage | None:
        """Return what OCR has read of a page, unless the surroundings withhold that page."""
        return None if key in self.surroundings.withheld else Scans(self.surroundings.scans).get(key)


def _refuse_if_unwritten(file: OpenFile) -> None:
    """Raise Skip if the file starts with only NULs. A download often makes a file of its full size, then fills it."""
    head = file.rewind_to_raw().read(encoding.HEAD_BYTES)
    if head and not head.strip(b"\0"):
        raise Skip("damaged", "it starts with nothing but NUL bytes, as an unfinished download does")


def block_of(piece: Piece, line: int) -> Block:
    end = Mark(0, line + piece.text.count("\n"))
    messages = list(piece.place.messages)  # Each passage will have only its own.
    place = replace(piece.place, messages=()) if messages else piece.place
    cues = {number: time for number, time in enumerate(place.times, line) if time is not None}
    return Block(Mark(0, line), end, b"", piece.text, len(piece.text), cues=cues, place=place, messages=messages)


def read_lines(
    path: str, spans: Sequence[range], access: Access, surroundings: Surroundings, where: Place | Origin = TOP
) -> dict[int, str]:
    """Read the lines whose numbers are in the spans, and return them by number, or raise OSError or Skip.

    `access` says whether secrets are masked, and `surroundings` are what else extracted text depends on. In an
    archive or a mailbox, `where` saves reading from the top. If it is an Origin, which is the start of a file or a
    message inside, reading starts there. If it is a passage's Place, only the file or message that holds it is read.
    """
    lines: dict[int, str] = {}
    with open_for_reading(path) as file:
        source = Source(file, access, surroundings)
        blocks = source.blocks(origin=where) if isinstance(where, Origin) else source.blocks(only=where.origin)
        for block in blocks:
            if isinstance(where, Place) and block.place and block.place.member != where.member:
                continue
            # To break off a worker costs a new one, which takes longer than the rest of a short document.
            lines_to_read_on = _READ_ON_LINES if block.place else 0
            if all(block.start.line >= span.stop + lines_to_read_on for span in spans):
                break
            overlapping = [span for span in spans if span.start <= block.end.line and block.start.line < span.stop]
            if not overlapping:
                continue
            for number, line in enumerate(block.text.removesuffix("\n").split("\n"), block.start.line):
                if any(number in span for span in overlapping):
                    lines[number] = lines.get(number, "") + line  # A very long line spans several blocks.
    return lines
