"""What a standing query is compared with: a log's record, or a spoken sentence."""

from collections import deque
from dataclasses import dataclass, field

from .acts import CONTEXT
from .evidence import Subject


@dataclass(eq=False)
class Talk:
    """What has been said in one stream so far."""

    before: deque[str] = field(default_factory=lambda: deque(maxlen=CONTEXT))
    last: Subject | None = None  # that wasn't filler
    unread: deque[Subject] = field(default_factory=lambda: deque(maxlen=4))  # old, and encoded only if more is said
    state: bytes | None = None  # the encoder's


@dataclass(slots=True, eq=False)
class Record:
    """A line with its stack trace or continuation, or one object."""

    line: int
    text: str
    shape: str  # the same for records that differ only in their numbers
    rest: tuple[str, ...] = ()  # what its further lines say
    printed_for: str | None = None  # a query
    earlier: "Record | None" = None  # the same record, as it was when its writer paused

    @property
    def end_line(self) -> int:
        return self.line + self.text.count("\n")


@dataclass(slots=True, eq=False)
class Sentence:
    line: int
    text: str  # as it is written
    words: str  # without its time and speaker
    speaker: str | None
    time: str | None
    talk: Talk
    seconds: float | None = None  # into subtitles
    is_old: bool = False  # It was there before the watch began, and is only read as context.
    printed_for: str | None = None
    earlier: "Sentence | None" = None

    @property
    def end_line(self) -> int:
        return self.line + self.text.count("\n")


Unit = Record | Sentence
