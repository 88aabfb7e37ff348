"""What a log's index holds: an entry for each record, and a head with all that the entries share."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hare_cli.files.bookmarks import Bookmark
from hare_cli.logs.templates import Template
from hare_cli.text.blocks import Mark
from hare_cli.types import Level

# A record's first line, the number of its wording, and its time as logs.timestamps.WrittenTime has it.
ENTRY = np.dtype([("line", "<u4"), ("wording", "<u4"), ("seconds", "<f8"), ("missing", "u1")])
Entries = NDArray[np.void]
Numbers = NDArray[np.intp]  # of some of a log's records, which count from 0
Times = NDArray[np.float64]  # in seconds since the epoch


class Wording(Struct, frozen=True, array_like=True):
    """What some of a log's records say without their values. It comes from masked text."""

    text: str
    level: Level | None
    program: str
    statuses: tuple[str, ...]  # those of the first such record
    fields: frozenset[str]  # the names of the fields that any of them has

    @property
    def template(self) -> Template:
        return Template(self.text, self.level, self.program)


class Head(Struct, frozen=True, kw_only=True):
    """How a log was read, and how far."""

    rules: str  # a hash of all that decides how it is read. If that changes, it is read again.
    end: Bookmark | None = None  # where reading ended; None before it has begun
    encoding: str = ""
    utf8_bytes: int = 0
    marks: tuple[Mark, ...] = ()  # the points from which its text can be read, each at the start of a line
    wordings: tuple[Wording, ...] = ()
    is_day_first: bool = False
    settled: int = 0  # how many records no append can change
    open_line: int = 1  # the first line after those
    end_line: int = 1  # the first line after all that was read
