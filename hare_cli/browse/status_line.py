"""The line under the hits: what to know about this answer, and how far indexing has got."""

import math
import time
from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Static

from hare_cli.screen.hits import as_understood
from hare_cli.screen.terminal import count, safe
from hare_cli.types import Hit, Item, Pulse

from .asking import Asking
from .results import Results

_BAR_CELLS = 10
_PADDING = 3  # cells, around the message and the corner
_STALLED_SECONDS = 3.0  # An encoder lets go of its lock between turns.


def describe(results: Results, asking: Asking, notes: Sequence[str]) -> Text:
    """Build the line under the list: how much was found, how the query was understood, and the notes."""
    answer = results.answer
    source = answer or results.listing
    unknown = source.unknown if source else ()  # The query names a type, a path or a person that the index lacks.
    parts = [*unknown]
    if results.entries or not unknown:
        parts.insert(0, _how_many(results, asking))
    if answer:
        if answer.understood:
            parts.append(as_understood(answer.understood))
        parts += [f'searched for "{correction.searched}"' for correction in answer.corrections]
        if answer.left_out:
            parts.append(f"without {' or '.join(answer.left_out)}")
    has_good_entries = any(isinstance(entry, Item) or not entry.weak for entry in results.entries)
    return Text(safe("; ".join([*parts, *notes])), "" if has_good_entries and not unknown else "yellow")


def _how_many(results: Results, asking: Asking) -> str:
    """Count the good hits and the names in the list, and those that the limits kept out of it."""
    listing = results.listing
    items = len([entry for entry in results.entries if isinstance(entry, Item)])
    if listing and listing.asked == "filters":
        total = items if asking.within else items + listing.more
        return f"{count(total, 'item')}, newest first" if total else "nothing to list"
    if not results.entries:
        return "nothing matched"

    counts = []
    good = len([entry for entry in results.entries if isinstance(entry, Hit) and not entry.weak])
    if good and results.answer:
        more = f" (at least {results.answer.more:,} more)" if results.answer.more else ""
        counts.append(count(good, "hit") + more)
    if items and listing:
        shows_every_fit = listing.asked == "letters" or not results.answer
        more = f" ({listing.more:,} more)" if listing.more and shows_every_fit else ""
        counts.append(count(items, "name") + more)
    if not counts:
        return "nothing matched well"
    if good + items < len(results.entries):
        counts.append("and weak hits")
    return ", ".join(counts)


class StatusLine(Horizontal):
    """A message of up to three lines, and in the corner the number selected or the state of the index."""

    DEFAULT_CSS = """
    StatusLine { height: auto; }
    StatusLine > #said { width: 1fr; height: auto; max-height: 3; padding-left: 1; }
    StatusLine > #corner { width: auto; height: 1; padding: 0 1; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._message = Text()
        self._selected = 0
        self._indexing = _Indexing()
        self._said = Static(id="said", markup=False)
        self._corner = Static(self._indexing.line(), id="corner", markup=False)

    def compose(self) -> ComposeResult:
        yield self._said
        yield self._corner

    def on_resize(self) -> None:
        self._draw()

    def say(self, message: Text) -> None:
        self._message = message
        self._draw()

    def count_selected(self, number: int) -> None:
        self._selected = number
        self._draw()

    def hear(self, pulse: Pulse) -> bool:
        """Show the index's state, and say whether the index may have changed since the last pulse."""
        may_have_changed = self._indexing.hear(pulse)
        self._draw()
        return may_have_changed

    def _draw(self) -> None:
        """Show what has changed. The screen is laid out again only if a size may change, since that is slow."""
        corner = self._indexing.line()
        room = self.size.width - _PADDING - self._message.cell_len
        if self._selected:
            corner = Text(f"{self._selected:,} selected", "green")
        elif self._indexing.is_idle and corner.cell_len > room:
            corner = Text()  # The message needs the room.
        if self._corner.content != corner:
            self._corner.update(corner)
        if self._said.content != self._message:
            self._said.update(self._message, layout=self._said.size.height > 1 or corner.cell_len > room)


class _Indexing:
    """Says how far indexing has got, from the pulses that it hears."""

    def __init__(self) -> None:
        self.pulse: Pulse | None = None
        self._moved_at = -math.inf

    def hear(self, pulse: Pulse) -> bool:
        """Take in a pulse, a report of the index's state, and say whether the index may have changed since the last.

        For the first pulse that is always so, since it takes in what changed while hsearch wasn't running.
        """
        before = self.pulse
        self.pulse = pulse
        if pulse.is_encoding or (before and before.version != pulse.version):
            self._moved_at = time.monotonic()  # when indexing was last seen at work
        return not before or before.version != pulse.version

    @property
    def is_idle(self) -> bool:
        return bool(self.pulse and not self.pulse.behind and not self.pulse.waiting)

    def line(self) -> Text:
        """Build the text that says what indexing is doing: starting, reading, encoding with a bar, stalled or done."""
        pulse = self.pulse  # the latest report of the index's state
        if pulse is None:
            return Text("starting…", "dim")
        if pulse.behind:
            return Text(f"reading changes; {count(pulse.chunks, 'passage')} so far", "cyan")
        if self.is_idle:
            return Text(f"{count(pulse.files, 'file')}, {count(pulse.chunks, 'passage')}", "dim")
        if time.monotonic() > self._moved_at + _STALLED_SECONDS:  # Passages wait, and nothing is encoding them.
            return Text(f"{count(pulse.waiting, 'passage')} for `hsearch index` to encode", "yellow")
        done = pulse.chunks - pulse.waiting
        full = _BAR_CELLS * done // pulse.chunks
        return Text.assemble(
            "encoding ", ("━" * full, "cyan"), ("─" * (_BAR_CELLS - full), "dim"), f" {done:,} of {pulse.chunks:,}"
        )
