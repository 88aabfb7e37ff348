"""The stage that measures how a passage has the query's words.

Each word has a *share* of the query by its rarity in the index. A word that the index lacks has the largest, unless it
is only a pair of Chinese or Japanese characters from two neighbouring words.

- `words`, `found`: The share of the query that is in its text, headings or path: cubed, so that one incidental word
  earns almost nothing; and times the log of the query's length.
- `as_typed`: As `words`, for words that are there with the ending that was typed.
- `together`: As `words`, within the best stretch of 24 words.
- `in_text`, `in_name`: The share that is in its text and not its name; and the share in the file's own name, title,
  aliases or tags.
- `name_asked`, `name`: The share of that name that was asked for; and that times `in_name`.
- `folder`, `heading`: The share of the query that is only in its folders; and the share in its headings.
- `bm25`, `file_bm25`: Its BM25 over the best one; and the best in its file, times the log of the query's length.
- `support`: How well the passages near it match by keyword.
- `definition`: It defines the identifier that a short query names. An ordinary lower-case word earns a third.
- `long_file`, `passage_length`: The log of its file's passages, up to 64, and of its own words. A long one has more
  chances to match by luck.
- `bm25_in_long_file`, `together_in_long_file`: Those two, times `long_file`: inside a transcript, words say more than
  one vector can.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from hare_cli.queries.codes import Specificity
from hare_cli.queries.words import query_words
from hare_cli.store.record import FileRecord
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.names import file_stem
from hare_cli.text.terms import DEFINED, DIVIDER, IN_NAME, defined_terms, terms_of_labels
from hare_cli.words.analysis import terms_in

from .candidate import Candidate, Document
from .context import SearchContext
from .fixtures import asks_for_tests, is_a_test
from .question import Question
from .rarity import rarity, rows_with
from .stage import SearchStage

_WORD = re.compile(r"\w+")
_WINDOW = 24  # terms
_BM25_K1 = 1.2
_BM25_B = 0.75
_TYPICAL_TERMS = 130  # in a passage
_NAME_COUNT = 3  # To BM25, a word of the name is as good as this many in the text.
_MOSTLY = 0.6  # of a query
_RARE_COUNT = 3  # A code that no more rows than this have counts in full.
_BY_CHANCE = 0.1  # A pair of characters that is no word, and that the index lacks, keeps this much of its rarity.
_SUPPORT_PASSAGES = 4  # Support from another passage fades by 1/e over this distance.
_LONGEST_FILE = 64  # passages; the weights were fitted on few longer ones
_PLAIN_NAME = 0.35  # A definition of an ordinary word is worth this.
_OTHER_SPELLING = 0.6  # A definition of the identifier in another spelling is worth this.

Worths = dict[int, float]  # for the number of each query word that is found, what its best form there is worth
_Occurrence = tuple[int, int, float]  # a term's position in a passage, the query word's number, and the form's worth
_NameWords = tuple[frozenset[str], ...]  # the forms of each word of a name


class NameTerms(NamedTuple):
    """The terms of a file's name."""

    without_folders: frozenset[str]
    with_folders: frozenset[str]
    words: _NameWords  # without the folders


class AddWordFeatures(SearchStage):
    """Gives each candidate the features that come from the query's words."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._best_bm25 = 0.0  # in this round of retrieval or an earlier one

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Add to each candidate's `features` the measures of how it has the query's words. Semantic mode adds none.

        Some depend on the other candidates of the same file, and so are added in a second pass.
        """
        if not self.context.uses_words:
            return candidates
        candidates = list(candidates)
        by_file: dict[Document, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            candidate.features |= self._matcher.features_of(candidate)
            self._best_bm25 = max(self._best_bm25, candidate.features["bm25"])
            by_file[candidate.document].append(candidate)
        for same_file in by_file.values():
            self._add_relative_features(same_file)
        return candidates

    @cached_property
    def _matcher(self) -> "_WordMatcher":
        return _WordMatcher(self.context.question, self.context.snapshot)

    def _add_relative_features(self, same_file: list[Candidate]) -> None:
        """Scale BM25 by the best score so far, and add the features that depend on a file's other candidates.

        `file_bm25` is the best score in the file, and `support` says how well the passages nearby match.
        """
        log_length = self._matcher.log_length  # the log of 1 plus the number of the query's words
        scores = [candidate.features["bm25"] / (self._best_bm25 or 1) for candidate in same_file]
        supports = _supports([candidate.key.number for candidate in same_file], scores)
        for candidate, score, support in zip(same_file, scores, supports, strict=True):
            candidate.features |= {
                "bm25": score,
                "bm25_in_long_file": score * log_length * candidate.features["long_file"],
                "file_bm25": max(scores) * log_length,
                "support": support,
            }


class _WordMatcher:
    """Matches one query's words. Each has a share of the query by its rarity, so those the index lacks have the most.

    Features cube a share, so that most of a query counts for much, and one incidental word for almost nothing.
    """

    def __init__(self, question: Question, snapshot: Snapshot) -> None:
        """Weigh each of a query's words by its rarity in the index, and map each of its forms back to it.

        A word is known by its number in the query. A form is an indexed term that matches it, with a worth up to 1.
        """
        words = question.words
        rarities = []
        for word in words:
            count = rows_with(word, snapshot)
            # A pair of characters from two Chinese or Japanese words is rare only because it is no word.
            is_by_chance = word.straddles and not count
            rarities.append(rarity(count, snapshot) * (_BY_CHANCE if is_by_chance else 1))
        self._shares = _normalised(rarities)  # each word's share of the query; they add up to 1
        self._bm25_shares = _normalised([value**1.5 for value in rarities])
        rare = rarity(_RARE_COUNT, snapshot)
        # These say how much each code, amount or date counts, which is in full if it is rare.
        self._exact_worths = {n: min(1.0, rarities[n] / rare) for n, word in enumerate(words) if word.is_exact}

        # A query that is mostly a code, a date or a number has no meaning that another passage could share.
        codes = [n for n, word in enumerate(words) if word.is_part or word.specificity >= Specificity.CODE]
        self._needed_codes: set[int] = set()
        if sum(self._shares[n] for n in codes) >= _MOSTLY:
            self._needed_codes = {n for n in codes if not words[n].is_part}

        self._forms: dict[str, list[tuple[int, float]]] = defaultdict(list)  # each with its words' numbers and worths
        for n, word in enumerate(words):
            for form, worth in word.forms.items():
                self._forms[form].append((n, worth))
        self._forms_in_names = {IN_NAME + form for form in self._forms}
        self._typed = [word.typed for word in words]
        # These words have a capital, and not just for starting the query, so they are probably names.
        with_capitals = {word.lower() for word in _WORD.findall(question.meaning)[1:] if word != word.lower()}
        self._capitalised = {n for n, word in enumerate(words) if word.typed in with_capitals}
        self._asks_for_tests = asks_for_tests(question.meaning)
        self._identifiers = question.identifiers
        self.log_length = math.log(1 + len([word for word in words if not word.is_part]))

    def features_of(self, candidate: Candidate) -> dict[str, float]:
        """Return the ranking features that measure how one candidate has the query's words, whatever the others have.

        `unplaced`, `in_name`, `in_path` and `anywhere` each map the numbers of the query's words found there to the
        worth of the match. A share is the part of the query that some words make up, by rarity. It is cubed so that
        most of the query counts for much, and one word for little.
        """
        # After the divider come the terms with no position: those of names and headings, and those that span a space.
        ordered, _, unordered = ("" if candidate.is_a_name else candidate.row.terms).partition(DIVIDER)
        terms = ordered.split()
        further_terms = set(unordered.split())
        occurrences = self._occurrences_in(terms)
        unplaced = self._worths(further_terms)
        in_name, in_path, names = self._in_names(candidate, further_terms)
        anywhere = unplaced | in_path
        for _, n, worth in occurrences:
            anywhere[n] = max(worth, anywhere.get(n, 0))

        place = candidate.row.passage.place
        together = self._best_window(occurrences, unplaced | in_name) ** 3
        log_size = _log_size(candidate.record)
        name_asked = max(map(self._share_asked_for, names), default=0)
        lacks_code = self._needed_codes and self._needed_codes.isdisjoint(anywhere)
        return {
            "bm25": self._bm25(occurrences, unplaced, in_name, len(terms)),
            "no_words": 0.0 if anywhere else 1.0,
            "lacks_code": 1.0 if lacks_code else 0.0,
            "found": self._share(anywhere) * self.log_length,
            "words": self._share(anywhere) ** 3,
            "as_typed": self._share(self._as_typed(anywhere, candidate)) ** 3,
            "together": together,
            "together_in_long_file": together * log_size,
            "name": name_asked * self._share(in_name),
            "name_asked": name_asked,
            "named": 1.0 if name_asked == 1 and not self._capitalised.isdisjoint(in_name) else 0.0,
            "in_name": self._share(in_name),
            "in_text": self._share({n: worth for _, n, worth in occurrences if n not in in_name}),
            "passage_length": math.log(1 + len(terms)),
            "query_length": self.log_length,
            "test_code": 1.0 if is_a_test(candidate.record.name) and not self._asks_for_tests else 0.0,
            "folder": self._share(in_path) - self._share(in_name),
            "heading": self._share(self._worths(terms_of_labels(place.headings))) if place else 0.0,
            "exact": self._exact(anywhere),
            "definition": self._definition(further_terms) if DEFINED in unordered else 0.0,
            "long_file": log_size,
        }

    def _occurrences_in(self, terms: list[str]) -> list[_Occurrence]:
        """Return each place at which a passage's terms have a form of a query word, in order."""
        # This runs over every term of every candidate, and `compress` keeps that loop out of Python.
        positions = compress(range(len(terms)), map(self._forms.__contains__, terms))
        return [(position, n, worth) for position in positions for n, worth in self._forms[terms[position]]]

    def _in_names(self, candidate: Candidate, further_terms: set[str]) -> tuple[Worths, Worths, list[_NameWords]]:
        """Return the query's words in the file's name, those in its whole path, and the words of each name compared.

        The first two map a query word's number to the worth of its match. A title or a message's subject counts as a
        name too. `further_terms` has the row's terms beyond its text, which show whether the file's name is worth
        analysing.
        """
        in_name: Worths = {}
        in_path: Worths = {}
        names = []
        if candidate.is_a_name or not further_terms.isdisjoint(self._forms_in_names):
            name = name_terms(candidate.record.name)
            in_name = self._worths(name.without_folders)
            in_path = self._worths(name.with_folders)
            names.append(name.words)
        place = candidate.row.passage.place
        if place:
            in_labels = self._worths(terms_of_labels(place.labels))
            if in_labels:
                in_name |= in_labels
                in_path |= in_labels
                names += map(_words_of, place.labels)
        return in_name, in_path, names

    def _bm25(self, occurrences: Sequence[_Occurrence], unplaced: Worths, in_name: Worths, length: int) -> float:
        """Return the BM25 score of a passage with `length` terms, in which a word of the name counts several times.

        `occurrences` are the query's words in the text, `unplaced` those that have no position, as in a heading, and
        `in_name` those in the file's name. Each gives a word's number `n`, and the worth of the form that matched.
        """
        counts = defaultdict[int, float](float, unplaced)
        for n, worth in in_name.items():
            counts[n] += _NAME_COUNT * worth
        for _, n, worth in occurrences:
            counts[n] += worth
        saturation = _BM25_K1 * (1 - _BM25_B + _BM25_B * length / _TYPICAL_TERMS)
        return sum(self._bm25_shares[n] * count / (count + saturation) for n, count in counts.items())

    def _as_typed(self, found: Worths, candidate: Candidate) -> Worths:
        """Return those of the found words that a candidate spells just as they were typed, ending and all."""
        if not found:
            return {}
        lowered = f"{candidate.row.passage.text} {candidate.record.name}".lower()
        return {n: worth for n, worth in found.items() if self._typed[n] in lowered}

    def _share_asked_for(self, name: _NameWords) -> float:
        """Return the share of a name's words that the query has."""
        asked = [forms for forms in name if not forms.isdisjoint(self._forms)]
        return len(asked) / max(1, len(name))

    def _exact(self, found: Worths) -> float:
        """Return from 0 to 1 for how many of the query's codes, amounts and dates were found. Rare ones count most."""
        total = sum(worth * found.get(n, 0) for n, worth in self._exact_worths.items())
        return total / max(1, len(self._exact_worths))

    def _definition(self, terms: set[str]) -> float:
        """Return from 0 to 1 for how surely a passage with these terms defines the identifiers in the query."""
        total = sum(_worth_of_definition(terms, identifier) for identifier in self._identifiers)
        return total / max(1, len(self._identifiers)) ** 2

    def _worths(self, terms: Collection[str]) -> Worths:
        """Return the query's words that are among these terms, each with the worth of its best form there."""
        found = [pair for term in self._forms.keys() & terms for pair in self._forms[term]]
        found.sort(key=lambda pair: pair[1])  # A word's best form comes last, and so is the one kept.
        return dict(found)

    def _share(self, worths: Worths) -> float:
        """Return the share of the query that these words make up, from 0 to 1."""
        return sum([self._shares[n] * worth for n, worth in worths.items()])

    def _best_window(self, occurrences: Sequence[_Occurrence], everywhere: Worths) -> float:
        """Return the largest share of the query that lies within any `_WINDOW` terms in a row.

        The words in `everywhere`, such as those of the file's name, count as being in every window. An occurrence is a
        position in the passage, a query word's number, and the worth of the form found there. Each word adds its share
        once, however often the window has it.
        """
        worths = dict(everywhere)
        counts = defaultdict[int, int](int, dict.fromkeys(everywhere, 1))
        share = self._share(everywhere)
        best = share
        first = 0  # the first occurrence that is still in the window
        for position, n, worth in occurrences:
            while position - occurrences[first][0] >= _WINDOW:
                _, leaving, _ = occurrences[first]
                counts[leaving] -= 1
                if not counts[leaving]:
                    share -= self._shares[leaving] * worths[leaving]
                first += 1
            if not counts[n]:
                worths[n] = worth
                share += self._shares[n] * worth
                best = max(best, share)
            counts[n] += 1
        return best


@lru_cache(maxsize=20_000)
def name_terms(name: str) -> NameTerms:
    return NameTerms(frozenset(terms_in(file_stem(name))), frozenset(terms_in(name)), _words_of(file_stem(name)))


@lru_cache(maxsize=2000)
def _words_of(name: str) -> _NameWords:
    return tuple(frozenset(word.forms) for word in query_words(name) if not word.is_part)


def _log_size(record: FileRecord) -> float:
    """Return the log of how many passages a file has, or each of its members on average."""
    passages = record.passages // max(1, record.tally.members)
    return math.log(min(max(1, passages), _LONGEST_FILE))


def _worth_of_definition(terms: set[str], identifier: str) -> float:
    """Return from 0 to 1 for how surely a passage with these terms is the definition that was asked for.

    The index gives a passage special terms for the names that it defines. The identifier's own spelling is worth more
    than another, and a name that is also an ordinary word is worth much less.
    """
    exact, loose = defined_terms(identifier)
    if exact in terms:
        worth = 1.0
    elif loose in terms:
        worth = _OTHER_SPELLING
    else:
        return 0.0
    is_plain = identifier.isalpha() and (identifier.islower() or (identifier.istitle() and exact not in terms))
    return worth * _PLAIN_NAME if is_plain else worth


def _supports(numbers: list[int], scores: list[float]) -> list[float]:
    """Return for each of a file's candidates how well those near it match, since a topic usually lasts a while.

    `numbers` has their positions in the file, and `scores` their BM25 scores.
    """
    if len(numbers) == 1:
        return [0.0]
    distances = np.abs(np.subtract.outer(numbers, numbers))  # [passage, passage]
    nearness = np.exp(-distances / _SUPPORT_PASSAGES)
    np.fill_diagonal(nearness, 0)
    supports: list[float] = np.log1p(nearness @ np.square(scores)).tolist()
    return supports


def _normalised(values: list[float]) -> list[float]:
    total = sum(values)
    return [value / total for value in values]
