"""A stream's recent lines, for showing around its matches."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Sequence

from hare_cli.text.formats.results import Place


class RecentLines:
    """Holds the lines that a match may still show as its context, by their numbers."""

    def __init__(self, context: int) -> None:
        self.context = context  # how many lines are shown on each side of a match
        self.last_line = 0
        self.places: list[tuple[int, Place]] = []  # of a document's parts, each with its first line
        self._lines: OrderedDict[int, str] = OrderedDict()

    def add(self, first: int, lines: Sequence[str]) -> None:
        self._lines.update(enumerate(lines, first))
        self.last_line = first + len(lines) - 1

    def at(self, number: int) -> str:
        return self._lines.get(number, "")

    def between(self, start: int, end: int) -> tuple[str, ...]:
        return tuple(self._lines[number] for number in range(start, end) if number in self._lines)

    def place_of(self, number: int) -> Place | None:
        """Return the page, sheet or other part of a document that this line is in. A log has none."""
        part = bisect_right(self.places, number, key=lambda pair: pair[0])
        return self.places[part - 1][1] if part else None

    def keep_from(self, needed: int | None) -> None:
        """Forget the lines that no match can show any more. `needed` is the first line that may yet be reported."""
        first = min(needed or self.last_line, self.last_line) - self.context
        while self._lines and next(iter(self._lines)) < first:
            self._lines.popitem(last=False)
