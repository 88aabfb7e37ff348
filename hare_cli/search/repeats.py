"""Finds the line of a log's passage that answers a query, and shows each event once."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from hare_cli.files.rotation import stem_of
from hare_cli.logs.events import LoggedEvent, events_in
from hare_cli.logs.templates import are_one_event
from hare_cli.queries.words import forms_of
from hare_cli.store.record import context_of_templates
from hare_cli.words.analysis import terms_in

from .candidate import Candidate
from .context import SearchContext
from .rarity import rarity, rows_with

_WORDS_WEIGHT = 0.4  # Having all of the query's words adds this to a line's cosine.
_AS_GOOD = 0.6  # A line with this share of the score of a passage's best is worth showing, if the best has been shown.


class _ShownEvent(NamedTuple):
    words: list[str]
    candidate: Candidate


class Repeats:
    """Remembers the events that one query's answer shows."""

    def __init__(self, context: SearchContext) -> None:
        """Start one query's list of the log events that its hits show, so that later repeats of them can be dropped."""
        self._context = context
        self._words = context.question.words
        self._forms = forms_of(self._words)
        # Whoever names a phrase or a value wants the very lines that have it.
        self._wants_every_line = bool(context.question.phrases) or any(word.is_exact for word in self._words)
        self._shown: dict[str, list[_ShownEvent]] = defaultdict(list)  # for each log
        self.spent_contexts: set[int] = set()  # digests of the templates of passages that had nothing new

    def fold(self, candidate: Candidate) -> bool:
        """Say whether a passage of a log only repeats events that earlier hits from that log show.

        An event is a line without its varying values, and only those that answer the query count. If all are shown, add
        to the earlier hit's `repeats`, and mark such passages as not worth retrieving again. Otherwise set the
        candidate's `event` to the best new one. A passage that is no log's is never a repeat, and nor is any if the
        query names a phrase or an exact value.
        """
        if self._wants_every_line:
            return False
        templates = candidate.passage.templates
        if not templates:
            return False
        shown = self._shown[self._log_of(candidate)]
        originals = []
        for event in self._good_events(candidate.passage.text):
            words = event.wording.split()
            original = next((other for other in shown if are_one_event(words, other.words, self._forms)), None)
            if original is None:
                candidate.event = (event.start, event.end)
                shown.append(_ShownEvent(words, candidate))
                return False
            originals.append(original.candidate)
        originals[0].repeats += 1
        self.spent_contexts.add(context_of_templates(templates))
        return True

    def _log_of(self, candidate: Candidate) -> str:
        """Return a name for a candidate's log. Rotated files share one, unless each file is to have just one hit."""
        if self._context.request.per_file == 1:
            return candidate.record.path
        return stem_of(candidate.record.path)

    def _good_events(self, text: str) -> list[LoggedEvent]:
        """Return the line of a log's passage that answers the query best, and after it those that are nearly as good.

        A line's score is its closeness in meaning, plus a bonus for the share of the query's words that it has.
        """
        events = events_in(text)
        meanings = self._meanings(events)
        scores = {
            event: _WORDS_WEIGHT * self._share_in(text[event.start : event.end]) + meanings.get(event.wording, 0)
            for event in events
        }
        best, *others = sorted(events, key=lambda event: -scores[event])
        least = max(0, _AS_GOOD * scores[best])
        return [best, *(event for event in others if scores[event] > least)]

    def _meanings(self, events: list[LoggedEvent]) -> dict[str, float]:
        """Return each wording's cosine with the query, less that of unrelated texts. Keyword mode has none."""
        context = self._context
        if context.vector is None:
            return {}
        vectors, _ = context.embedder.vectors_of([event.wording for event in events])
        return {wording: float(vector @ context.vector) - context.unrelated for wording, vector in vectors.items()}

    def _share_in(self, line: str) -> float:
        """Return the share of the query that a line has, with rare words counting for more."""
        terms = set(terms_in(line))
        pairs = zip(self._words, self._word_weights, strict=True)
        found = sum(worth for word, worth in pairs if not terms.isdisjoint(word.forms))
        return found / (sum(self._word_weights) or 1)

    @cached_property
    def _word_weights(self) -> list[float]:
        """Weigh each query word by its rarity plus 1, so that a word that is all through a log still counts."""
        snapshot = self._context.snapshot
        return [1 + rarity(rows_with(word, snapshot), snapshot) for word in self._words]
