"""Defines what a worker is asked, and what it sends back."""

from typing import Any, Literal

from msgspec import Struct

from hare_cli.files.identity import Stamp
from hare_cli.files.members import OuterRules
from hare_cli.files.opened import OpenFile
from hare_cli.files.skip import Refusal, Skip

from ..formats.results import Origin, Place
from ..pictures.messages import Looked, LookOrder, Shrunk, ThumbnailOrder
from ..recordings.messages import HearOrder, ModelAnswer, ProbeOrder, RecordingMessage
from .scans import ScannedPage
from .steps import Step

# A crash or a timeout can be the machine's fault, so neither is final. A timeout is costly to repeat.
RETRY_SECONDS = 300.0
RETRY_TIMEOUT_SECONDS = 3600.0
WAITS_FOR_OCR = "OCR has yet to read it, which `hsearch index` does last, unless the settings have ocr = false"
UNOPENED_PICTURE = 0  # This stands for the key of a picture's page until all of the picture is read.


class Surroundings(Struct, frozen=True):
    """Holds what a file's extracted text depends on, besides its bytes."""

    scans: str = ""  # the folder that keeps what OCR has read
    around: OuterRules = OuterRules()  # the rules that decide which of its members are left out
    withheld: tuple[int, ...] = ()  # keys of pages to do without, so that the lines are those of an earlier reading
    # The rest is for a recording.
    transcripts: str = ""  # the folder that keeps what has been heard
    heard_as: tuple[Stamp, str] | None = None  # While the file has this stamp, this is its transcript's name.
    is_named: bool = False  # The user named it, so it is heard even if it is music or a film.
    subtitled_by: str = ""  # the name of the indexed subtitles beside it


# A member can be copied out as it is stored, or decompressed, or in the standard form of an .eml, .ics or .vcf file.
Form = Literal["stored", "expanded", "message"]


class CopyOrder(Struct, frozen=True, tag=True):
    """Asks a worker for the bytes of a file, or of one of its members."""

    path: str
    inode: int
    format: str  # the file's
    masked: bool  # whether the member's name is
    place: Place  # Its member, origin and route say which member is wanted, if any.
    form: Form


class Order(Struct, frozen=True, tag=True):
    """Tells a worker all it needs to extract one file. It names nothing in an index."""

    path: str
    inode: int
    size: int
    format: str
    masked: bool
    around: OuterRules
    start: Origin
    just_one: bool = False  # Stop after one message or member.
    at_a_glance: bool = False  # Of a picture, read only the header.
    recognise: bool = False  # Run OCR on the scanned pages whose text isn't known.
    failed: dict[str, Refusal] = {}  # the members on which an earlier worker crashed or hung


class _Message(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class MemberBegins(_Message, frozen=True):
    """The next of a mailbox's messages, or of an archive's members, begins."""

    origin: Origin
    position: int  # about how many of the file's bytes lie before it


class Piece(_Message, frozen=True):
    """This is the next of the text, in whole lines that are masked already."""

    text: str
    place: Place


class SkippedMember(_Message, frozen=True):
    member: str
    refusal: Refusal


class Scanned(_Message, frozen=True):
    """The document has a page whose text must come from OCR."""

    key: int
    is_read: bool


class PageWanted(_Message, frozen=True):
    """The worker has met a scanned page, and waits for a `PageAnswer`."""

    key: int


class PageAnswer(Struct, frozen=True):
    page: ScannedPage | None  # None if OCR has yet to read it


class PageRecognised(_Message, frozen=True):
    """OCR has just read a page. Its text is masked already."""

    key: int
    page: ScannedPage


class DependsOnRules(_Message, frozen=True):
    """The file has members with names, and so its text depends on the rules around it."""


class HeardSoFar(_Message, frozen=True):
    """This is the first event of a recording."""

    transcript: str  # its name, if anything has been heard
    digest: str  # the file's SHA-256, if all has been heard
    opening: int  # see `Probed`
    seconds: float


class Working(_Message, frozen=True):
    """The worker is alive. If it now crashes or hangs, this member or page is to blame."""

    member: str | None = None
    scan: int | None = None  # the page's key


class Content(_Message, frozen=True):
    """These are the next of the bytes that a `CopyOrder` asked for."""

    data: bytes


class StepWanted(_Message, frozen=True):
    """The worker hands a step to the cluster, and waits for a `StepAnswer`."""

    step: Step


class StepAnswer(Struct, frozen=True):
    result: Any


class Ended(_Message, frozen=True):
    refusal: Refusal | None = None


Event = MemberBegins | Piece | SkippedMember | Scanned | PageRecognised | DependsOnRules | HeardSoFar
Message = Event | PageWanted | Working | Content | RecordingMessage | Looked | Shrunk | StepWanted | Ended
AnyOrder = Order | CopyOrder | ProbeOrder | HearOrder | LookOrder | ThumbnailOrder
AnyAnswer = PageAnswer | ModelAnswer | StepAnswer


class Errand(Struct, frozen=True):
    order: AnyOrder
    has_a_cluster: bool  # The steps that need a model are to be handed back.


def refuse_if_replaced(file: OpenFile, inode: int) -> None:
    """Raise Skip if the file that a worker has opened isn't the one that its order meant."""
    if file.stamp.inode != inode:
        raise Skip("unreadable", "it was replaced while it was read", RETRY_SECONDS)
