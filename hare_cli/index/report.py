"""What a run did."""

from collections import Counter
from dataclasses import dataclass, field

from hare_cli.files.skip import Skip
from hare_cli.job import Message

from .reading import Update


@dataclass
class Report:
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, Skip] = field(default_factory=dict)
    unreachable: dict[str, str] = field(default_factory=dict)
    read: dict[str, Update] = field(default_factory=dict)  # each file's last update, without its rows
    tokens: int = 0
    chunks: int = 0  # encoded

    def add(self, later: "Report") -> None:
        """Make this the report of both runs. Each file counts once, by what first happened to it."""
        self.read = later.read | {path: update for path, update in self.read.items() if update.outcome != "unchanged"}
        self.outcomes = Counter(update.outcome for update in self.read.values())
        self.skipped, self.unreachable = later.skipped, later.unreachable
        self.tokens += later.tokens
        self.chunks += later.chunks

    def summary(self) -> Message:
        kinds = ("added", "updated", "resumed", "removed", "unchanged")
        return {
            **{f"files_{kind}": self.outcomes[kind] for kind in kinds},
            "files_skipped": len(self.skipped),
            "skipped": dict(Counter(skip.reason for skip in self.skipped.values()).most_common()),
            "unreachable": self.unreachable,
            "tokens_encoded": self.tokens,
            "chunks_encoded": self.chunks,
        }
