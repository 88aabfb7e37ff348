"""One stream's way from lines to matches."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from hare_cli.text.formats.jsonl import flattened
from hare_cli.text.formats.results import Place
from hare_cli.text.secrets.masks import has_a_hint, mask
from hare_cli.text.secrets.values import MASK
from hare_cli.types import Match, Neighbour

from .reporter import Reporter
from .splitter import Splitter
from .units import Unit

_LONGEST_OBJECT = 20_000  # characters. A longer one holds a picture or the like, and is shown as it is indexed.


class Feed:
    def __init__(self, path: str, context: int, masked: bool) -> None:
        self.path, self._masked = path, masked
        self.has_ended = False
        self.units: list[Unit] = []  # that wait to be judged
        self._splitter, self.reporter = Splitter(), Reporter(context)

    def add(
        self,
        first: int,
        text: str,
        cues: Mapping[int, float] | None = None,
        is_old: bool = False,
        place: Place | None = None,
    ) -> None:
        """Whole lines, already masked. Those of a document have a `place`."""
        if place:
            self.reporter.places.append((first, place))
        self.reporter.see(first, lines := self._lines(text.removesuffix("\n")))
        self.units += self._splitter.feed(first, lines, cues, is_old)

    def add_unfinished(self, number: int, line: str, quiet: float, cue: float | None, is_old: bool = False) -> None:
        self.reporter.see(number, lines := self._lines(line))
        self.units += self._splitter.feed_unfinished(number, lines[0], quiet, cue, is_old)

    def pause(self, last_call: bool) -> None:
        """There is no more to read just now."""
        self.has_ended = last_call
        self.units += self._splitter.flush() if last_call else self._splitter.due()

    def ready(self, last_call: bool) -> Iterator[Match | Neighbour]:
        return self.reporter.ready(self.units[0].line if self.units else self._splitter.waiting_from, last_call)

    def _lines(self, text: str) -> Sequence[str]:
        lines, has_hints = text.split("\n"), "{" in text and self._masked and has_a_hint(text)
        if has_hints or ("{" in text and ("\\u" in text or max(map(len, lines)) > _LONGEST_OBJECT)):
            return [self._legible(line) if line.lstrip().startswith("{") else line for line in lines]
        return lines

    def _legible(self, line: str) -> str:
        """An object is shown as it was written, unless its escapes hide a letter or a secret."""
        if "\\u" in line:
            with suppress(ValueError, RecursionError):
                line = json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace").decode()
                line = mask(line)[0] if self._masked else line
        if len(line) > _LONGEST_OBJECT or (self._masked and has_a_hint(line)):
            flat = flattened(line, ("{",), self._masked).text
            flat = mask(flat)[0] if self._masked else flat
            if len(line) > _LONGEST_OBJECT or flat.replace(MASK, "") != flattened(line, ("{",), False).text.replace(
                MASK, ""
            ):
                return flat
        return line
