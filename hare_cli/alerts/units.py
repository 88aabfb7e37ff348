"""What a standing query is compared with: a log's record, or a spoken sentence."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from hare_cli.logs.grouping import Record
from hare_cli.types import Match

from .acts import CONTEXT
from .evidence import Subject


@dataclass(eq=False)
class Talk:
    """What has been said in one stream so far."""

    before: deque[str] = field(default_factory=lambda: deque(maxlen=CONTEXT))
    last: Subject | None = None  # the last sentence that wasn't filler
    unread: deque[Subject] = field(default_factory=lambda: deque(maxlen=4))  # old, and encoded only if more is said
    state: bytes | None = None  # the encoder's


@dataclass(slots=True)
class Reported:
    """What has been reported of a record or a sentence. All its versions share one."""

    version: int = -1  # the latest whose text was given
    matches: dict[object, Match] = field(default_factory=dict)  # by reporter, with all its queries and its text so far


@dataclass(slots=True, eq=False)
class LogRecord(Record):
    """A log's record as it comes down a stream, where it may be handed on again after it has grown."""

    masking: "Callable[[], LogRecord] | None" = None  # It makes `masked`, which most records never need.
    earlier: "LogRecord | None" = None  # the same record, as it was when its writer paused
    version: int = 0  # how often it has grown after a pause
    reported: Reported | None = None

    @property
    def masked(self) -> "LogRecord | None":
        """The same record without its secrets, if it has any."""
        return self.masking() if self.masking else None


@dataclass(slots=True, eq=False)
class Sentence:
    """One sentence of speech or prose."""

    line: int
    text: str  # as it is written
    words: str  # without its time and speaker
    speaker: str | None
    time: str | None
    talk: Talk
    seconds: float | None = None  # into subtitles
    is_old: bool = False  # It was there before the watch began, and is only read as context.
    # The fields from here on mean what they do in a log record.
    masked: "Sentence | None" = None
    earlier: "Sentence | None" = None
    version: int = 0
    reported: Reported | None = None

    @property
    def end_line(self) -> int:
        return self.line + self.text.count("\n")


Unit = LogRecord | Sentence
