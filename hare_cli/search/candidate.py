"""A passage that is being ranked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hare_cli.logs.templates import Template
from hare_cli.store.items import date_of
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import NAME, Key, Row
from hare_cli.text.passages import Passage
from hare_cli.types import Span

from .points import Points

Document = tuple[int, str | None]  # a file's number, and a member's name


class LoggedRecord(NamedTuple):
    """What is known of a candidate that is one record of a log."""

    template: Template
    timestamp: str | None = None  # as it is written
    moment: float | None = None  # in seconds since the epoch
    lacks_a_passage: bool = False  # It was chosen from the log's index, so its row only stands in for a passage's.


@dataclass(eq=False)
class Candidate:
    """A passage that may answer the query. For a file with no text, its name stands in. The stages fill it in."""

    # From retrieval
    record: FileRecord
    row: Row
    passage: Passage  # the row's at first; once it is checked, as its file has it now
    cosine: float | None = None  # None in keyword mode, and while its vector waits
    name_gain: float = 0.0  # how much closer it comes with the vector of its file's name added
    runs_on: bool = False  # a quoted phrase starts in it, and ends in the next
    is_seen: bool = False  # It is a picture that was found by what it shows.
    position: int = 0  # in the list, for a query that has nothing to rank by

    # From scoring
    false_forms: frozenset[str] = frozenset()  # English words of it that only look like forms of the query's
    features: dict[str, float] = field(default_factory=dict)
    points: Points = field(default_factory=lambda: Points({}, {}))
    is_weak: bool = False  # A close reading may revise this.
    fits: bool | None = None  # whether it meets all of the query's preferences, if there are any

    # From choosing
    is_behind: bool = False  # its file has changed since it was indexed
    copies: list[FileRecord] = field(default_factory=list)
    logged: LoggedRecord | None = None  # set once a log's passage has been narrowed to one record
    repeats: int = 0  # further records that were found to have the same event
    is_spare: bool = False  # its file has its quota of hits, so it is shown only if reranking prefers it
    more: int = 0  # further passages of its file that answer, but were over that quota

    # From finishing
    find_sentence: Callable[[], tuple[Span, int] | None] | None = None  # set if its tokens were read
    sentence: Span | None = None  # where in the text those tokens answer best
    focus: int | None = None  # where in the text the best line is
    marks: tuple[Span, ...] = ()
    exact: tuple[Span, ...] = ()  # where the query's phrase, code or regex is

    @property
    def key(self) -> Key:
        return self.row.key

    @property
    def is_a_name(self) -> bool:
        return self.row.key.number == NAME

    @property
    def is_unencoded(self) -> bool:
        """Say whether a program generated its text, which then gets no vector."""
        return self.row.passage.is_generated

    @property
    def is_asked_for_by_name(self) -> bool:
        """Say whether at least half of the query is in its file's name, title or tags."""
        return self.features.get("in_name", 0) >= 0.5

    @property
    def member(self) -> str | None:
        return self.row.passage.member

    @property
    def document(self) -> Document:
        """Identify its file. A message or another member counts as a file."""
        return self.row.key.doc, self.row.passage.member

    @property
    def modified(self) -> float:
        """Give a record's time, or else its item's date, in seconds since 1970. Of copies, the newest counts."""
        if self.logged and self.logged.moment is not None:
            return self.logged.moment
        return max(date_of(record, self.passage.place, self.focus or 0) for record in (self.record, *self.copies))

    @property
    def body(self) -> int:
        """Give the offset at which front matter ends in the text, or 0 if the text has none or nothing else."""
        end = self.passage.front_matter_end
        return end if end < len(self.passage.text) else 0

    @property
    def score(self) -> float:
        return self.points.total


def weighted_sum(weights: Mapping[str, float], values: Mapping[str, float]) -> float:
    return sum(weight * values[name] for name, weight in weights.items())


def best_first(candidate: Candidate) -> tuple[float, int, float, int, str, int]:
    """Give a key to sort by.

    Of equals, a log's newest record is first, and then the shortest path, since a copy usually has more to its name.
    """
    moment = candidate.logged.moment if candidate.logged else None
    path = candidate.record.path
    return -round(candidate.score, 4), candidate.position, -(moment or 0.0), len(path), path, candidate.key.number
