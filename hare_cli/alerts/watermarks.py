"""Remembers how far each query's matches in one file have been reported, so that a later run repeats none."""

import zlib
from collections.abc import Iterable

from hare_cli.types import Match

Watermark = tuple[int, int, int]  # a query's hash, the line of its last match, and how many matches that line has had


class Watermarks:
    """A run starts again at a block of lines, and this tells the matches there that an earlier run has reported."""

    def __init__(self, earlier: Iterable[Watermark] = ()) -> None:
        self._earlier = {query: (line, count) for query, line, count in earlier}
        self._reached: dict[int, tuple[int, int]] = {}

    @property
    def reached(self) -> tuple[Watermark, ...]:
        """Return how far this run or an earlier one has come for each query."""
        places = [*self._earlier.items(), *self._reached.items()]
        furthest = dict(sorted(places))
        return tuple((query, line, count) for query, (line, count) in furthest.items())

    def is_new(self, match: Match) -> bool:
        """Note a match, and say whether no earlier run has reported it. Each query's matches must come in order."""
        if match.is_rest:
            return True
        is_new = True
        line = match.location.start_line
        for query in match.queries:
            key = zlib.crc32(query.encode())
            last_line, count = self._reached.get(key, (0, 0))
            self._reached[key] = (line, count + 1 if line == last_line else 1)
            if self._reached[key] <= self._earlier.get(key, (0, 0)):
                is_new = False
        return is_new
