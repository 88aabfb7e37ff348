"""What a run did."""

from collections import Counter
from dataclasses import dataclass, field

from hare_cli.files.skip import Skip
from hare_cli.types import Summary

from .reading import Update


@dataclass
class Report:
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, Skip] = field(default_factory=dict)
    unreachable: dict[str, str] = field(default_factory=dict)
    read: dict[str, Update] = field(default_factory=dict)  # each file's last update, without its rows
    tokens: int = 0
    chunks: int = 0  # encoded

    @property
    def changed_anything(self) -> bool:
        return any(self.outcomes[kind] for kind in ("added", "updated", "resumed", "removed"))

    def add(self, later: "Report") -> None:
        """Make this the report of both runs. Each file counts once, by what first happened to it."""
        self.read = later.read | {path: update for path, update in self.read.items() if update.outcome != "unchanged"}
        self.outcomes = Counter(update.outcome for update in self.read.values())
        self.skipped, self.unreachable = later.skipped, later.unreachable
        self.tokens += later.tokens
        self.chunks += later.chunks

    def summary(self) -> Summary:
        return Summary(
            files_added=self.outcomes["added"],
            files_updated=self.outcomes["updated"],
            files_resumed=self.outcomes["resumed"],
            files_removed=self.outcomes["removed"],
            files_unchanged=self.outcomes["unchanged"],
            files_skipped=len(self.skipped),
            skipped=dict(Counter[str](skip.reason for skip in self.skipped.values()).most_common()),
            unreachable=self.unreachable,
            tokens_encoded=self.tokens,
            chunks_encoded=self.chunks,
        )
