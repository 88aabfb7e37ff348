"""What the ranker looks at in a passage. docs/ranking.md describes each feature."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import compress
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hare_cli.queries.words import query_words
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.names import own_part
from hare_cli.text.terms import DEFINED, DIVIDER, IN_NAME, defined_terms, terms_of_labels
from hare_cli.words.analysis import terms_in

from .candidate import Candidate
from .question import Question

_WINDOW = 24  # terms
_K1, _B, _TYPICAL_TERMS = 1.2, 0.75, 130  # BM25's constants
_NAME_COUNT = 3  # To BM25, a word of the name is as good as this many in the text.
_MOSTLY = 0.6
_BY_CHANCE = 0.1  # of its share, for a pair of characters that is no word, and that the index lacks
_FIGURE_OR_SYMBOL = re.compile(r"[\d+#]").search
_SUPPORT_PASSAGES = 4  # Support from another passage fades by 1/e over this distance.
_LONGEST_FILE = 64  # passages; the weights were fitted on few longer ones
_PLAIN_NAME, _OTHER_SPELLING = 0.35, 0.6  # the worth of a definition of an ordinary word, and of one spelled otherwise

Worths = dict[int, float]  # for each of the query's words that is found, what its best form there is worth


class _Name(NamedTuple):
    own: frozenset[str]  # the terms of the file's own name
    whole: frozenset[str]  # with those of its folders
    words: tuple[frozenset[str], ...]  # the forms of each word of its own name


class WordFeatures:
    """For one query. Each word has a share of it by its rarity, and those that the index lacks have the most.

    Shares are cubed, so that most of a query counts for much, and one incidental word for almost nothing.
    """

    def __init__(self, question: Question, snapshot: Snapshot) -> None:
        words, vocabulary, rows = question.words, snapshot.vocabulary, snapshot.files.passages + snapshot.files.count
        counts = [min(rows, sum(map(vocabulary.count, word.forms))) for word in words]
        rarities = [
            _rarity(count, rows) * (_BY_CHANCE if word.straddles and not count else 1)
            for word, count in zip(words, counts, strict=True)
        ]
        self._shares, self._steeper = _normalised(rarities), _normalised([rarity**1.5 for rarity in rarities])
        self._exact = {n: min(1.0, rarities[n] / _rarity(3, rows)) for n, word in enumerate(words) if word.is_exact}
        # A query that is mostly a code, a date or a number has no meaning that another passage could share.
        literal = [n for n, word in enumerate(words) if word.is_part or _FIGURE_OR_SYMBOL(word.typed)]
        codes = {n for n in literal if not words[n].is_part}
        self._codes = codes if sum(self._shares[n] for n in literal) >= _MOSTLY else set()
        self._forms: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for n, word in enumerate(words):
            for form, worth in word.forms.items():
                self._forms[form].append((n, worth))
        self._in_names = {IN_NAME + form for form in self._forms}
        self._typed, self._identifiers = [word.typed for word in words], question.identifiers
        self._length = math.log(1 + sum(not word.is_part for word in words))
        self._best_bm25 = 0.0  # in this round of retrieval or an earlier one

    def add_to(self, candidates: Sequence[Candidate]) -> None:
        by_doc: dict[object, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            candidate.features = self._of(candidate)
            self._best_bm25 = max(self._best_bm25, candidate.features["bm25"])
            by_doc[candidate.document].append(candidate)
        for same_file in by_doc.values():
            scores = [candidate.features["bm25"] / (self._best_bm25 or 1) for candidate in same_file]
            support = _support([candidate.key.number for candidate in same_file], scores)
            for candidate, score, near in zip(same_file, scores, support, strict=True):
                candidate.features |= {
                    "bm25": score,
                    "bm25_in_long_file": score * self._length * candidate.features["long_file"],
                    "file_bm25": max(scores) * self._length,
                    "support": near,
                }

    def _of(self, candidate: Candidate) -> dict[str, float]:
        own, _, further = ("" if candidate.is_a_name else candidate.row.terms).partition(DIVIDER)
        terms, others, forms = own.split(), set(further.split()), self._forms
        places = compress(range(len(terms)), map(forms.__contains__, terms))
        found = [(at, n, worth) for at in places for n, worth in forms[terms[at]]]
        unplaced = self._worths(others)  # in a heading, or reaching past a space
        place, in_name, in_path, names = candidate.row.passage.place, Worths(), Worths(), []
        if candidate.is_a_name or not others.isdisjoint(self._in_names):
            name = name_terms(candidate.record.name)
            in_name, in_path, names = self._worths(name.own), self._worths(name.whole), [name.words]
        if place and (labelled := self._worths(terms_of_labels(place.labels))):
            in_name, in_path, names = in_name | labelled, in_path | labelled, [*names, *map(_words_of, place.labels)]
        counts, anywhere = defaultdict[int, float](float, unplaced), unplaced | in_path
        for n, worth in in_name.items():
            counts[n] += _NAME_COUNT * worth
        for _, n, worth in found:
            counts[n] += worth
            anywhere[n] = max(worth, anywhere.get(n, 0))

        softness = _K1 * (1 - _B + _B * len(terms) / _TYPICAL_TERMS)
        lowered = f"{candidate.row.passage.text} {candidate.record.name}".lower() if anywhere else ""
        together, size = (
            self._best_window(found, unplaced | in_name) ** 3,
            math.log(min(max(1, candidate.record.passages // max(1, candidate.record.tally.members)), _LONGEST_FILE)),
        )
        asked = max((sum(not word.isdisjoint(forms) for word in own) / len(own) for own in names if own), default=0)
        return {
            "bm25": sum(self._steeper[n] * count / (count + softness) for n, count in counts.items()),
            "no_words": float(not anywhere),
            "lacks_code": float(bool(self._codes) and self._codes.isdisjoint(anywhere)),
            "found": self._share(anywhere) * self._length,
            "words": self._share(anywhere) ** 3,
            "as_typed": self._share({n: worth for n, worth in anywhere.items() if self._typed[n] in lowered}) ** 3,
            "together": together,
            "together_in_long_file": together * size,
            "name": asked * self._share(in_name),
            "folder": self._share(in_path) - self._share(in_name),
            "heading": self._share(self._worths(terms_of_labels(place.headings))) if place else 0.0,
            "exact": sum(rare * anywhere.get(n, 0) for n, rare in self._exact.items()) / max(1, len(self._exact)),
            "definition": self._definition(others) if DEFINED in further else 0.0,
            "long_file": size,
        }

    def _definition(self, terms: set[str]) -> float:
        return sum(_defines(terms, own) for own in self._identifiers) / max(1, len(self._identifiers)) ** 2

    def _worths(self, terms: Collection[str]) -> Worths:
        found = [pair for term in self._forms.keys() & terms for pair in self._forms[term]]
        return dict(sorted(found, key=lambda pair: pair[1])) if found else {}

    def _share(self, worths: Worths) -> float:
        return sum([self._shares[n] * worth for n, worth in worths.items()])

    def _best_window(self, found: Sequence[tuple[int, int, float]], unplaced: Worths) -> float:
        """The largest share of the query within one window. The words of a name or a heading are in every window."""
        held, counts = dict(unplaced), defaultdict[int, int](int, dict.fromkeys(unplaced, 1))
        best = now = self._share(unplaced)
        first = 0
        for at, n, worth in found:
            while at - found[first][0] >= _WINDOW:
                counts[gone := found[first][1]] -= 1
                now -= 0 if counts[gone] else self._shares[gone] * held[gone]
                first += 1
            if not counts[n]:
                held[n] = worth
                best = max(best, now := now + self._shares[n] * worth)
            counts[n] += 1
        return best


def add_meaning(candidates: Sequence[Candidate], unrelated: float) -> None:
    """Cosines, on a scale from that of unrelated texts to 1, which lets one set of weights suit every engine."""
    # A keyword hit whose vector waits is taken to be as close as the others that have the words.
    known = [c.cosine for c in candidates if c.cosine is not None and c.features.get("found")]
    typical = fmean(known) if known else max((c.cosine or unrelated for c in candidates), default=unrelated)
    best: dict[object, float] = {}
    for candidate in candidates:
        own = typical if candidate.cosine is None else candidate.cosine
        candidate.features["meaning"] = level = (own - unrelated) / (1 - unrelated)
        candidate.features["name_meaning"] = candidate.name_gain
        best[candidate.document] = max(level, best.get(candidate.document, level))
    for candidate in candidates:
        candidate.features["file_meaning"] = best[candidate.document]


@lru_cache(maxsize=20_000)
def name_terms(name: str) -> _Name:
    return _Name(frozenset(terms_in(own_part(name))), frozenset(terms_in(name)), _words_of(own_part(name)))


@lru_cache(maxsize=2000)
def _words_of(name: str) -> tuple[frozenset[str], ...]:
    return tuple(frozenset(word.forms) for word in query_words(name) if not word.is_part)


def _defines(terms: set[str], identifier: str) -> float:
    exact, loose = defined_terms(identifier)
    worth = 1.0 if exact in terms else _OTHER_SPELLING if loose in terms else 0.0
    is_plain = identifier.isalpha() and (identifier.islower() or (identifier.istitle() and worth < 1))
    return worth * (_PLAIN_NAME if is_plain else 1)


def _support(numbers: list[int], scores: list[float]) -> list[float]:
    """How well the passages around each one match: a subject is usually talked of for a while."""
    if len(numbers) == 1:
        return [0.0]
    distances = np.abs(np.subtract.outer(numbers, numbers))
    near: list[float] = np.log1p(
        (np.exp(-distances / _SUPPORT_PASSAGES) * (distances > 0)) @ np.square(scores)
    ).tolist()
    return near


def _normalised(values: list[float]) -> list[float]:
    total = sum(values)
    return [value / total for value in values]


def _rarity(count: int, rows: int) -> float:
    return math.log(1 + (max(rows, count) - count + 0.5) / (count + 0.5))
