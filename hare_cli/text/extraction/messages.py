"""What a worker is asked, and what it sends back."""

from msgspec import Struct

from hare_cli.files.members import OuterRules
from hare_cli.files.skip import Refusal

from ..formats.results import Origin, Place

# A crash or a timeout can be the machine's fault, so neither is final. A timeout is costly to repeat.
RETRY_SECONDS = 300.0
RETRY_TIMEOUT_SECONDS = 3600.0
WAITS_FOR_OCR = "OCR has yet to read it, which `hsearch index` does last, unless the settings have ocr = false"


class Surroundings(Struct, frozen=True):
    """What a file's extracted text depends on, beside its bytes."""

    scans: str = ""  # the folder that keeps what OCR has read
    around: OuterRules = OuterRules()
    withheld: tuple[int, ...] = ()  # scans to do without, so that the lines are those of an earlier reading


class Order(Struct, frozen=True):
    path: str
    inode: int
    size: int
    format: str
    masked: bool
    surroundings: Surroundings
    start: Origin
    just_one: bool = False  # of its messages or members
    recognise: bool = False  # Run OCR on the pages that it has yet to read.
    failed: dict[str, Refusal] = {}  # members that have been the end of a worker


class _Message(Struct, frozen=True, tag=True, omit_defaults=True):
    pass


class MemberBegins(_Message, frozen=True):
    """The next of a mailbox's messages, or of an archive's members, begins."""

    origin: Origin
    position: int  # about how many of the file's bytes lie before it


class Piece(_Message, frozen=True):
    """Some of the text, in whole lines that are masked already."""

    text: str
    place: Place


class SkippedMember(_Message, frozen=True):
    member: str
    refusal: Refusal


class Scanned(_Message, frozen=True):
    """The document has a page whose text must come from OCR."""

    key: int
    is_read: bool


class PageRecognised(_Message, frozen=True):
    """OCR has got past a page. This only shows progress, and may come twice if a worker is lost."""

    key: int


class DependsOnRules(_Message, frozen=True):
    """The file has members with names, and so its text depends on the rules around it."""


class Working(_Message, frozen=True):
    """A sign of life. It says what to blame if no other follows."""

    member: str | None = None
    scan: int | None = None


class Ended(_Message, frozen=True):
    refusal: Refusal | None = None


Event = MemberBegins | Piece | SkippedMember | Scanned | PageRecognised | DependsOnRules
Message = Event | Working | Ended
