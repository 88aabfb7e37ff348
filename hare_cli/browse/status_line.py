"""The line under the hits: what to know about this answer, and how far indexing has got."""

import math
import time
from collections.abc import Sequence

from rich.text import Text

from hare_cli.screen.terminal import count, safe
from hare_cli.types import Answer, Pulse

from .asking import Asking

_BAR_CELLS = 10
_STALLED_SECONDS = 3.0  # An encoder lets go of its lock between turns.


def describe_answer(answer: Answer, asking: Asking, notes: Sequence[str]) -> Text:
    """Build the line under the hits: how many there are, any corrected or left-out words, and the notes."""
    if answer.unknown:  # The search names a type or a path that the index lacks.
        return Text(safe(answer.unknown[0]), "yellow")
    parts = [_how_many(answer, asking.limit)]
    parts += [f'searched for "{correction.searched}"' for correction in answer.corrections]
    if answer.left_out:
        parts.append(f"without {' or '.join(answer.left_out)}")
    parts += notes
    return Text(safe("; ".join(parts)), "yellow" if answer.weak or not answer.hits else "")


def _how_many(answer: Answer, limit: int) -> str:
    """Describe how many good hits there are. If they fill the `limit`, there may be more."""
    if not answer.hits:
        return "nothing matched"
    if answer.weak:
        return "nothing matched well"
    good = len([hit for hit in answer.hits if not hit.weak])
    if good == limit:
        return f"{count(good, 'hit')} and more"
    if good < len(answer.hits):
        return f"{count(good, 'hit')}, and weak ones"
    return count(good, "hit")


class IndexingLine:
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

    def line(self) -> Text:
        """Build the text that says what indexing is doing: starting, reading, encoding with a bar, stalled or done."""
        pulse = self.pulse  # the latest report of the index's state
        if pulse is None:
            return Text("starting…", "dim")
        if pulse.behind:
            return Text(f"reading changes; {count(pulse.chunks, 'passage')} so far", "cyan")
        if not pulse.waiting:
            return Text(f"{count(pulse.files, 'file')}, {count(pulse.chunks, 'passage')}", "dim")
        if time.monotonic() > self._moved_at + _STALLED_SECONDS:  # Passages wait, and nothing is encoding them.
            return Text(f"{count(pulse.waiting, 'passage')} for `hsearch index` to encode", "yellow")
        done = pulse.chunks - pulse.waiting
        full = _BAR_CELLS * done // pulse.chunks
        return Text.assemble(
            "encoding ", ("━" * full, "cyan"), ("─" * (_BAR_CELLS - full), "dim"), f" {done:,} of {pulse.chunks:,}"
        )
