"""A question, its answer, and what the asker remembers of it."""

from dataclasses import dataclass

from .things import Attachment, Mail, Note, Place
from .times import Period


@dataclass(frozen=True)
class Memory:
    """What a question says apart from its topic. Nothing but the answer may fit all of it."""

    sender: str | None = None  # this and the next are first names, which several people may share
    recipient: str | None = None
    kind: str | None = None  # one of KINDS' values, "attachment" for any of them, or "note"
    when: Period | None = None

    def fits(self, thing):
        if self.when and thing.day not in self.when:
            return False
        if isinstance(thing, Note):
            return self.kind == "note"
        if self.sender and thing.sender.first_name != self.sender:
            return False
        if self.recipient and self.recipient not in [person.first_name for person in thing.to + thing.cc]:
            return False
        return not self.kind or (thing.file is not None and self.kind in ("attachment", thing.file.kind))


@dataclass(frozen=True)
class Question:
    text: str
    answer: Mail | Attachment | Note | Place
    memory: Memory | None = None  # None where the topic and the planted lookalikes leave one answer
