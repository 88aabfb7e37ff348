"""The things that can be asked for, and the places where they are found."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from .people import ME, Person

KINDS = {".pdf": "pdf", ".docx": "word", ".xlsx": "sheet", ".csv": "sheet", ".pptx": "slides", ".jpg": "picture"}


@dataclass(frozen=True, eq=False)
class Attachment:
    """A file whose name gives its format. Each text is a page, a paragraph, a slide or a row with commas."""

    name: str
    texts: tuple[str, ...]

    @property
    def kind(self):
        return KINDS[Path(self.name).suffix]


def attachment(name, *texts):
    return Attachment(name, texts)


@dataclass(frozen=True, eq=False)
class Mail:
    sender: Person
    day: date
    subject: str
    body: str
    file: Attachment | None = None
    to: tuple[Person, ...] = (ME,)
    cc: tuple[Person, ...] = ()
    replies_to: "Mail | None" = None
    saved_as: str | None = None  # the path of an .eml file, for a message that is in no mailbox

    @property
    def depth(self):
        """How many messages come before it in its thread."""
        return self.replies_to.depth + 1 if self.replies_to else 0


@dataclass(frozen=True, eq=False)
class Note:
    path: str
    day: date  # It is in the front matter unless it is in the path.
    text: str
    tags: tuple[str, ...]
    modified: date


@dataclass(frozen=True)
class Place:
    """Where a thing is, in the terms of a hit's location. The path is relative to the indexed folder."""

    path: str
    member: str | None = None
