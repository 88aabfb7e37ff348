"""What a file's passages and members add up to."""

import re

from msgspec import Struct, field

from hare_cli.text.chats import envelope_at
from hare_cli.text.extraction.messages import SkippedMember
from hare_cli.text.formats.results import Origin, Place

_AN_EXTENSION = re.compile(r"[a-z\d]?[a-z][a-z\d]{0,6}").fullmatch
_EXAMPLES = 25  # of each reason


class Tally(Struct, omit_defaults=True):
    """A tally that a record holds must never change, so add to a copy."""

    generated: int = 0  # passages that get no vector
    logged: int = 0  # passages that are a log's, if the file is plain text
    members: int = 0  # that have text
    extensions: frozenset[str] = frozenset()  # of those
    dates: tuple[int, int] | None = None  # of the earliest and the latest message
    skipped: dict[str, int] = {}  # members, by reason
    examples: tuple[SkippedMember, ...] = ()  # the first of them

    def add_member(self, place: Place) -> None:
        """Count a member that has text. The file's own text is no member, but its extension and date count.

        A member is a file in an archive, or a message or an attachment in a mailbox. The tally keeps the set of
        plausible extensions, and the earliest and latest dates of mail.
        """
        if place.member is not None:
            self.members += 1
        if place.extension and place.extension not in self.extensions and _AN_EXTENSION(place.extension):
            self.extensions |= {place.extension}
        mail = envelope_at(place, 0)
        date = mail.date if mail else None
        if date is not None:
            self.dates = (min(date, self.dates[0]), max(date, self.dates[1])) if self.dates else (date, date)

    def add_left_out(self, member: SkippedMember) -> None:
        reason = member.refusal.reason
        self.skipped = {**self.skipped, reason: self.skipped.get(reason, 0) + 1}
        if self.skipped[reason] <= _EXAMPLES:
            self.examples = (*self.examples, member)


class Stop(Struct, frozen=True, omit_defaults=True):
    """A point from which a file can be read again, with what came before it."""

    origin: Origin = Origin()
    passages: int = 0
    tally: Tally = field(default_factory=Tally)
