"""A passage that might answer a query."""

from dataclasses import dataclass, field

from hare_cli.store.record import FileRecord
from hare_cli.store.rows import NAME, Key, Row


@dataclass
class Candidate:
    """Or the name of a file that has no text. A cosine is None in keyword mode, and while its vector waits."""

    record: FileRecord
    row: Row
    cosine: float | None = None
    name_gain: float = 0.0  # how much closer it comes with the vector of its file's name added to its own
    runs_on: bool = False  # a quoted phrase starts in it, and ends in the next
    features: dict[str, float] = field(default_factory=dict)
    score: float = 0.0

    @property
    def key(self) -> Key:
        return self.row.key

    @property
    def is_a_name(self) -> bool:
        return self.row.key.number == NAME

    @property
    def is_unencoded(self) -> bool:
        return self.row.passage.is_generated

    @property
    def member(self) -> str | None:
        return self.row.passage.member

    @property
    def document(self) -> tuple[int, str | None]:
        """A message or a member counts as a file of its own."""
        return self.row.key.doc, self.row.passage.member
