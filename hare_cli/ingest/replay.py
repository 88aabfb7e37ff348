"""Keeps what a worker gave for a file while it ran OCR, so that the file need not be extracted again."""

from collections.abc import Generator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from hare_cli.files.identity import Stamp
from hare_cli.files.skip import Refusal
from hare_cli.text.extraction.messages import DependsOnRules, Event, Order, Scanned
from hare_cli.text.formats.results import Origin
from hare_cli.text.source import Source


class Replay(NamedTuple):
    order: Order
    stamp: Stamp  # the file's, from before the worker opened it
    events: list[Event]
    refusal: Refusal | None  # how it ended, if the file had no text

    def stands_for(self, source: Source, start: Origin) -> bool:
        """Say whether extracting the source from `start` would now give the same events.

        A replay is the record of an extraction with OCR. It holds if the order for it would be the same, the file
        is unchanged, and its scanned pages are still saved.
        """
        order = replace(source.order(start), recognise=True)
        if DependsOnRules() not in self.events:  # Then any rules would have given the same.
            order = replace(order, around=self.order.around)
        if order != self.order or source.file.stamp != self.stamp:
            return False
        # A purge may just have removed one of its pages.
        return all(source.known_page(event.key) for event in self.events if isinstance(event, Scanned))

    def play(self) -> Generator[Event, None, None]:
        yield from self.events
        if self.refusal:
            raise self.refusal.as_skip()


# These are the files that OCR has just been through, by path. One that has None must be extracted again.
Replays = Mapping[str, Replay | None]
