"""What a worker gave for a file while it ran OCR, kept so that the file need not be extracted again."""

from collections.abc import Generator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.files.identity import Stamp
from hare_cli.files.skip import Refusal
from hare_cli.text.extraction.messages import DependsOnRules, Event, Scanned, Surroundings
from hare_cli.text.extraction.scans import Scans
from hare_cli.text.formats.results import Origin
from hare_cli.text.source import Access


class ExtractionInput(NamedTuple):
    """Holds all that the extracted text of a file depends on."""

    path: str
    stamp: Stamp
    access: Access
    surroundings: Surroundings
    start: Origin


class Transcript(NamedTuple):
    made_from: ExtractionInput
    events: list[Event]
    refusal: Refusal | None  # how it ended, if the file had no text

    def stands_for(self, wanted: ExtractionInput) -> bool:
        """Whether extracting now would give the same. It wouldn't if a purge has just removed one of its pages."""
        if DependsOnRules() not in self.events:  # Then any rules would have given the same.
            wanted = wanted._replace(
                surroundings=replace(wanted.surroundings, around=self.made_from.surroundings.around)
            )
        scans = Scans(wanted.surroundings.scans)
        keys = (event.key for event in self.events if isinstance(event, Scanned))
        return wanted == self.made_from and all(scans.get(key) is not None for key in keys)

    def replay(self) -> Generator[Event, None, None]:
        yield from self.events
        if self.refusal:
            raise self.refusal.as_skip()


# These are the files that OCR has just been through, by path. One that has None must be extracted again.
Transcripts = Mapping[str, Transcript | None]
