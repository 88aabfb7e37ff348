"""The line under the hits: what to know about this answer, and how far indexing has got."""

import math
import time
from collections.abc import Sequence

from rich.text import Text

from hare_cli.screen.terminal import count, safe
from hare_cli.types import Answer, Pulse

from .asking import Asking

_BAR = 10
_STALLED_SECONDS = 3.0  # An encoder lets go of its lock between turns.


def of_answer(answer: Answer, asking: Asking, heard: Sequence[str]) -> Text:
    if answer.unknown:
        return Text(safe(answer.unknown[0]), "yellow")
    good = sum(not hit.weak for hit in answer.hits)
    number = count(good, "hit") + (
        " and more" if good == asking.limit else ", and weak ones" * (good < len(answer.hits))
    )
    notes = [f'searched for "{own.searched}"' for own in answer.corrections]
    notes += [f"without {' or '.join(answer.left_out)}"] if answer.left_out else []
    lead = "nothing matched" if not answer.hits else "nothing matched well" if answer.weak else number
    return Text(safe("; ".join([lead, *notes, *heard])), "yellow" if answer.weak or not answer.hits else "")


class Indexing:
    def __init__(self) -> None:
        self.pulse: Pulse | None = None
        self._moved_at = -math.inf

    def hear(self, pulse: Pulse) -> bool:
        """Whether the index may have changed. The first pulse takes in what changed while hsearch wasn't running."""
        before, self.pulse = self.pulse, pulse
        if pulse.is_encoding or (before and before.version != pulse.version):
            self._moved_at = time.monotonic()
        return not before or before.version != pulse.version

    def line(self) -> Text:
        if (pulse := self.pulse) is None:
            return Text("starting…", "dim")
        if pulse.behind:
            return Text(f"reading changes; {count(pulse.chunks, 'passage')} so far", "cyan")
        if not pulse.waiting:
            return Text(f"{count(pulse.files, 'file')}, {count(pulse.chunks, 'passage')}", "dim")
        if time.monotonic() > self._moved_at + _STALLED_SECONDS:
            return Text(f"{count(pulse.waiting, 'passage')} for `hsearch index` to encode", "yellow")
        done = pulse.chunks - pulse.waiting
        full = _BAR * done // pulse.chunks
        return Text.assemble(
            "encoding ", ("━" * full, "cyan"), ("─" * (_BAR - full), "dim"), f" {done:,} of {pulse.chunks:,}"
        )
