"""Counts what an update of the index did."""

from collections import Counter
from dataclasses import dataclass, field

from hare_cli.files.skip import Skip
from hare_cli.types import Summary

from .update import Update


@dataclass
class Report:
    scopes: set[str] = field(default_factory=set)  # the paths under which it looked for changes
    outcomes: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, Skip] = field(default_factory=dict)
    members: dict[str, dict[str, int]] = field(default_factory=dict)  # by file and reason, how many were skipped
    unreachable: dict[str, str] = field(default_factory=dict)
    read: dict[str, Update] = field(default_factory=dict)  # each file's last update, without its rows
    tokens: int = 0
    passages: int = 0  # encoded

    @property
    def changed_anything(self) -> bool:
        return any(self.outcomes[kind] for kind in ("added", "updated", "resumed", "removed"))

    @property
    def has_written(self) -> bool:
        """Whether it committed anything for a file that has text, if only a new stamp."""
        return bool(self.read or self.outcomes["removed"])

    def add_update(self, update: Update) -> None:
        """Count a committed update of one file: as skipped, or by its outcome if it is the file's last."""
        record = update.record
        self.members[record.path] = record.tally.skipped  # how many of its members were skipped, by reason
        if record.skipped:
            self.skipped[record.path] = record.skipped.as_skip()
        elif record.complete:
            self.outcomes[update.outcome] += 1
            self.read[record.path] = update

    def add(self, later: "Report") -> None:
        """Make this the report of both runs. Each file counts once, by what first happened to it.

        What was skipped or out of reach is taken from the `later` run alone, and the amounts encoded are summed.
        """
        self.read = later.read | {path: update for path, update in self.read.items() if update.outcome != "unchanged"}
        self.outcomes = Counter(update.outcome for update in self.read.values())
        self.skipped = later.skipped
        self.members = later.members
        self.unreachable = later.unreachable
        self.tokens += later.tokens
        self.passages += later.passages

    def add_new_text(self, later: "Report") -> None:
        """Take in the text that a task, such as OCR, then added to some of the same files."""
        for path, update in later.read.items():
            earlier = self.read.get(path)
            if earlier and earlier.outcome != "unchanged":  # It already counts as added, updated or resumed.
                continue
            # So far it counts as skipped or as unchanged, and it is neither any longer.
            if path in self.skipped:
                del self.skipped[path]
            elif self.outcomes["unchanged"] > 0:
                self.outcomes["unchanged"] -= 1
            self.outcomes[update.outcome] += 1
            self.read[path] = update
        self.skipped |= later.skipped
        self.members |= later.members
        self.tokens += later.tokens
        self.passages += later.passages

    def summary(self) -> Summary:
        """Return the totals that the user sees. Skipped members of archives and mailboxes count as skipped files."""
        skipped = Counter[str](skip.reason for skip in self.skipped.values())
        for members in self.members.values():
            skipped.update(members)
        return Summary(
            files_added=self.outcomes["added"],
            files_updated=self.outcomes["updated"],
            files_resumed=self.outcomes["resumed"],
            files_removed=self.outcomes["removed"],
            files_unchanged=self.outcomes["unchanged"],
            files_skipped=skipped.total(),
            skipped=dict(skipped.most_common()),
            unreachable=self.unreachable,
            tokens_encoded=self.tokens,
            chunks_encoded=self.passages,
        )
