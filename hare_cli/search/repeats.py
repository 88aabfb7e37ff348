"""Finds the line of a log's passage that answers a query, and shows each event once."""

import math
from collections import defaultdict
from functools import cached_property

from hare_cli.engines.protocol import Vectors
from hare_cli.engines.runner import Embedder
from hare_cli.files.rotation import stem_of
from hare_cli.logs.events import LoggedEvent, events_in
from hare_cli.logs.wording import is_an_outcome
from hare_cli.queries.words import forms_of
from hare_cli.store.record import context_of_templates
from hare_cli.store.snapshot import Snapshot
from hare_cli.words.analysis import terms_in

from .highlight import CheckedCandidate
from .question import Question

_WORDS_WEIGHT = 0.4  # beside a cosine, for having all of the query's words
_AS_GOOD = 0.6  # A line with this share of the score of a passage's best is worth showing, if the best has been shown.
_MOST_FOLDED = 300  # passages of one file, after which the rest of it is taken to be more of the same


class Repeats:
    def __init__(
        self, question: Question, snapshot: Snapshot, embedder: Embedder, vector: Vectors | None, per_file: int
    ) -> None:
        self._words, self._embedder, self._vector = question.words, embedder, vector
        self._snapshot = snapshot
        self._forms = forms_of(question.words)
        # Whoever names a phrase or a value wants the very lines that have it.
        self._is_exact = bool(question.phrases) or any(word.is_exact for word in question.words)
        self._lists_files = per_file == 1
        self._shown: dict[str, list[tuple[list[str], CheckedCandidate]]] = defaultdict(list)
        self._folded: dict[int, int] = defaultdict(int)
        self.contexts: set[int] = set()  # of passages that have nothing new
        self.spent: set[int] = set()  # files that have none

    def takes(self, checked: CheckedCandidate) -> bool:
        """Whether it only repeats an event that is shown already. If not, it gets its focus."""
        if self._is_exact or not (templates := checked.passage.templates):
            return False
        record, scored = checked.record, self._scored(checked)
        shown = self._shown[record.path if self._lists_files else stem_of(record.path)]  # with its rotated files
        first = None
        for score, event in scored:
            if first and (score <= max(0, _AS_GOOD * scored[0][0])):
                break
            words = event.wording.split()
            if not (same := next((own for theirs, own in shown if self._are_one_event(words, theirs)), None)):
                checked.line = event.start, event.end
                shown.append((words, checked))
                return False
            first = first or same
        assert first
        first.repeats += 1
        self.contexts.add(context_of_templates(templates))
        self._folded[record.doc] += 1
        if self._folded[record.doc] >= _MOST_FOLDED:
            self.spent.add(record.doc)
        return True

    @cached_property
    def _rarities(self) -> list[float]:
        """Most searches meet no log, and never need them."""
        vocabulary = self._snapshot.vocabulary
        counts = (max(map(vocabulary.count, word.forms)) for word in self._words)
        return [1 / math.log(2 + count) for count in counts]

    def _scored(self, checked: CheckedCandidate) -> list[tuple[float, LoggedEvent]]:
        """Best first."""
        text, events = checked.passage.text, events_in(checked.passage.text)
        meanings: dict[str, float] = {}
        if self._vector is not None:
            vectors, _ = self._embedder.vectors_of([event.wording for event in events])
            unrelated = self._embedder.cosine_at(0)
            meanings = {wording: float(own @ self._vector) - unrelated for wording, own in vectors.items()}

        def score(event: LoggedEvent) -> float:
            terms = set(terms_in(text[event.start : event.end]))
            pairs = zip(self._words, self._rarities, strict=True)
            found = sum(rarity for word, rarity in pairs if not terms.isdisjoint(word.forms))
            return _WORDS_WEIGHT * (found / (sum(self._rarities) or 1)) + meanings.get(event.wording, 0)

        return sorted(((score(event), event) for event in events), key=lambda pair: -pair[0])

    def _are_one_event(self, words: list[str], others: list[str]) -> bool:
        """One word may differ, such as a user's name, unless it was asked for or says what happened."""
        if len(words) != len(others):
            return False
        differing = [word for pair in zip(words, others, strict=True) if pair[0] != pair[1] for word in pair]
        says_what_happened = any(word.endswith(("ed", "ing")) or is_an_outcome(word) for word in differing)
        is_a_value = len(words) > 4 and len(differing) == 2 and not says_what_happened
        return not differing or (is_a_value and self._forms.isdisjoint(terms_in(" ".join(differing))))
