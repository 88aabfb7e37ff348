"""Defines what readers take and give."""

import io
from collections.abc import Callable
from functools import partial
from typing import IO, Any, Literal, NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from hare_cli.files.skip import Reason, Skip

OLE = bytes.fromhex("d0cf11e0a1b11ae1")  # The files of old Office, Outlook and encrypted new Office start with this.


class Origin(Struct, frozen=True, array_like=True):
    """Where a mailbox's message or an archive's member starts, so that reading can start there too."""

    offset: int = 0  # bytes into a mailbox
    number: int = 0  # how many come before it
    line: int = 1  # of the whole file's extracted text


class Envelope(Struct, frozen=True, omit_defaults=True):
    subject: str = ""
    sender: str = ""
    date: int | None = None  # seconds since the epoch
    recipients: str = ""  # To, Cc and Bcc
    tags: tuple[str, ...] = ()  # that a mail program has given it


class Sent(Struct, frozen=True, array_like=True):
    """Where a chat's message starts in some text, who sent it and when."""

    start: int  # an offset in the text
    stamp: int  # how many characters from there on only give its date and time
    sender: str  # A notice has none.
    time: str  # in ISO 8601, with a zone only if the chat gives one; empty if it is impossible
    line: int = 0  # in a passage, how many lines come before it


class Place(Struct, frozen=True, omit_defaults=True):
    """Where in a file some text is, beyond its lines."""

    member: str | None = None  # in a file that holds several documents
    page: int | None = None
    printed_page: str | None = None  # the number that a PDF's page bears, if that isn't `page`
    sheet: str | None = None
    times: tuple[float | None, ...] = ()  # in subtitles, when each line is said
    messages: tuple[Sent, ...] = ()  # in a chat. The first may have begun in the passage before.
    headings: tuple[str, ...] = ()  # above it, the outermost first
    labels: tuple[str, ...] = ()  # the file's title, aliases and tags, which count as its name does
    front_lines: int = 0  # how many of the file's lines are front matter
    in_table: bool = False  # its lines are rows, with their columns' names
    generated: bool = False  # by a program, and so not worth encoding
    # This and the next are from front matter.
    tags: tuple[str, ...] = ()
    written: str | None = None  # the day, as 2026-03-04
    # The rest is for extracted text.
    taken: int | None = None  # when a photograph was, in seconds since the epoch
    format: str | None = None  # the name of the reader that gave it
    extension: str | None = None  # the member's
    origin: Origin | None = None
    # From the origin's member, or else from the file, down to this member: how many come before it at each level.
    route: tuple[int, ...] = ()
    shift: int | None = None  # in a member that is text: a line's number, less that in the member
    mail: Envelope | None = None  # of the message that it is, or is attached to
    unread: Reason | None = None  # why the member has only its name for a text
    is_inline: bool = False  # The member is some of its document's own text, which a person never sees apart from it.

    def as_a_person_sees_it(self) -> "Place":
        """Return this place, or if it is in an inline member, the same place in the document that holds that."""
        if not self.is_inline:
            return self
        holder = (self.member or "").rpartition("/")[0] or None
        return replace(self, member=holder, route=self.route[:-1], format="word", extension=None, is_inline=False)


class Part(Struct, frozen=True):
    """A piece of a document. No passage runs from one into the next."""

    text: str
    place: Place = Place()
    line: int | None = None  # at which it starts, in a member that is text


# A member that is "inline" is some of its document's own text. One that is "unnamed", such as a picture in a slide, has
# a name that no person gave it, and so isn't found by that name. Nor is a "decoration", which is only counted.
Role = Literal["file", "inline", "unnamed", "decoration"]


class Member(NamedTuple):
    """A file in an archive, a message in a mailbox, or an attachment."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]  # It can raise Skip, and works only until the next member is asked for.
    origin: Origin | None = None  # in a container; its line isn't known here
    charset: str | None = None
    is_a_message: bool = False  # whatever its name
    format: str | None = None  # the reader of a calendar's or an address book's entry
    role: Role = "file"


def member_of(name: str, data: bytes, role: Role = "file") -> Member:
    return Member(name, len(data), partial(io.BytesIO, data), role=role)


def refused_member(name: str, skip: Skip) -> Member:
    """Return a member that is only counted, with this reason."""

    def refuse() -> IO[bytes]:
        raise Skip(skip.reason, skip.detail)

    return Member(name, 0, refuse, role="unnamed")


class IgnoreFile(NamedTuple):
    """An ignore file in an archive. The archive's reader gives these before any member."""

    name: str
    data: bytes


Sort = Literal["page", "drawing", "photograph"]  # A drawing is any other picture, such as a screenshot.


class ScanReader(Protocol):
    def __call__(self, fingerprint: bytes, picture: Callable[[int], Any], page: int | None, sort: Sort) -> str:
        """Return what OCR has read in a picture, or nothing if it has yet to read it.

        `picture` gives a PIL image, which it may shrink until its longer side has that many pixels.
        """


class Given(NamedTuple):
    """What a document's reader is given beside the document's bytes."""

    extension: str
    masked: bool
    scan: ScanReader
    charset: str | None = None  # if the message that it came in says so
    is_a_file: bool = True  # A picture in a slide, for one, is not.


class Layout(Struct, frozen=True, omit_defaults=True):
    """What the start of a text says of all of it. If an append changes this, the text is read again."""

    generated: bool = False
    date_order: str = ""  # in a chat, such as "dmy"
    names: tuple[tuple[str, str], ...] = ()  # in a chat, people's ids and names
    opening: str = ""  # If set, a block of lines may end only before a line that starts so.
    separator: str = ""  # this and the rest, of a table
    header_lines: tuple[int, int] = (0, 0)  # its first and last
    columns: tuple[str, ...] = ()
    title: str = ""
    width: int = 0  # how many cells most rows have
    is_spaced: bool = False  # a space follows its separators


class OpenQuote(Struct, frozen=True, array_like=True):
    """A quote in a table that no line has closed yet. It starts a cell of several lines, or else is a stray."""

    column: int
    rows: int = 0  # how many lines since have read as rows of their own


class Within(NamedTuple):
    """What a text's reader is told about where its lines are in their file."""

    masked: bool = True
    line: int = 1
    cue: float | None = None  # the subtitle that is open there
    quote: OpenQuote | None = None  # the table's quote that is open there
    layout: Layout = Layout()
    fence: str = ""  # what ends the verbatim text that is open there


class ReadLines(NamedTuple):
    """What a text's reader makes of some lines: one line for each."""

    text: str
    reshaped: bool = False  # more bytes on the last line could change all of that line
    cue: float | None = None  # the subtitle that is open at the end
    times: tuple[float | None, ...] = ()  # of each line
    quote: OpenQuote | None = None  # the table's quote that is open at the end
