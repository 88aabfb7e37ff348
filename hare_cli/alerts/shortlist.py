"""Limits the judge's work when only the best few matches of a whole file are wanted."""

import heapq
from collections import defaultdict

_LEAST_PLACES = 32
_PLACES_FOR_A_MATCH = 3


class Shortlist:
    """Knows the likeliest candidates so far for each query. A long, varied log has thousands, and the judge is slow."""

    def __init__(self, matches_wanted: int) -> None:
        self._places = max(_LEAST_PLACES, _PLACES_FOR_A_MATCH * matches_wanted)
        self._best: dict[int, list[float]] = defaultdict(list)  # for each query, a heap of its candidates' log odds

    def admits(self, query: int, odds: float) -> bool:
        """Say whether a candidate is among the likeliest so far, and if so, give it a place."""
        best = self._best[query]
        if len(best) < self._places:
            heapq.heappush(best, odds)
            return True
        return heapq.heappushpop(best, odds) < odds
