"""Turns a candidate's signals into one score, and says whether an answer is any good."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from hare_cli.engines.models import Calibration
from hare_cli.store.rows import Key

_SHORT_QUERY = 10  # terms
_FILE_SHARE = 0.2  # of a passage's score is that of the best one in its file
_WORDS_MATCH = 0.6  # A passage with this share of the query's words is about the query, whatever its cosine.


@dataclass
class Candidate:
    key: Key
    cosine: float | None = None  # None in keyword mode, and while its vector waits
    keyword: float = 0.0  # BM25
    score: float = 0.0


class Ranker:
    """For one query, which has this many terms, and a vector or none."""

    def __init__(self, calibration: Calibration, terms: int, has_vector: bool) -> None:
        self._terms, self._has_vector = terms, has_vector
        # The more words a query has, the more surely they name its passage, and the less one vector can hold them.
        self._odds = (1 / calibration.semantic_weight - 1) * max(1, terms / _SHORT_QUERY) if terms else 0.0
        self._best_keyword = 0.0

    def rank(self, candidates: list[Candidate]) -> list[Candidate]:
        """Score them, and give them best first."""
        self._best_keyword = max([self._best_keyword, *(candidate.keyword for candidate in candidates)])
        if self._has_vector:
            # A keyword hit whose vector waits is taken to be as close as the others that have the words.
            known = [c.cosine for c in candidates if c.cosine is not None and c.keyword]
            typical = fmean(known) if known else max((c.cosine or 0.0 for c in candidates), default=0.0)
            self.blend(candidates, [typical if c.cosine is None else c.cosine for c in candidates])
        else:
            for candidate in candidates:
                candidate.score = candidate.keyword
        return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.key))

    def blend(self, candidates: Sequence[Candidate], meanings: Sequence[float]) -> None:
        """Score each from its closeness in meaning and its BM25."""
        for candidate, meaning in zip(candidates, meanings, strict=True):
            candidate.score = (meaning + self._odds * candidate.keyword / (self._best_keyword or 1)) / (1 + self._odds)
        if self._terms:
            _lean_on_files(candidates)


def _lean_on_files(candidates: Sequence[Candidate]) -> None:
    """A passage is likelier to be wanted if its file holds a better one. The order of files stays as it is."""
    best: dict[int, float] = {}
    for candidate in candidates:
        best[candidate.key.doc] = max(candidate.score, best.get(candidate.key.doc, candidate.score))
    for candidate in candidates:
        candidate.score += _FILE_SHARE * (best[candidate.key.doc] - candidate.score)


def is_convincing(cosine: float | None, needed: float, share_of_words: float, gibberish: bool) -> bool:
    # Nonsense breaks into odd word pieces, and so lands near any passage that is full of them.
    return share_of_words >= _WORDS_MATCH or (cosine is not None and cosine >= needed and not gibberish)
