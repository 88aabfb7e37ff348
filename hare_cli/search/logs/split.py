"""The stage that turns a log's passage into those of its records that answer, and lets each event through once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from hare_cli.files.rotation import stem_of
from hare_cli.logs.events import ALL_WORDS
from hare_cli.logs.grouping import LineKinds, Record, records_in
from hare_cli.logs.outcomes import spelt_out
from hare_cli.logs.templates import Template, are_one_event
from hare_cli.logs.wording import wording_of
from hare_cli.queries.words import forms_of
from hare_cli.store.record import context_of_templates
from hare_cli.words.analysis import terms_in

from ..candidate import Candidate, LoggedRecord
from ..context import SearchContext
from ..rarity import rarity, rows_with
from ..stage import SearchStage, StageFindings

_WORDS_WEIGHT = 0.4  # Having all of the query's words adds this to a record's cosine.
_AS_GOOD = 0.6  # A record with this share of the score of its passage's best is worth showing too.
_BEHIND_THE_BEST = 0.5  # A record loses this much of the amount by which it is behind its passage's best.
_MOST_REPEATS = 300  # passages of one file with nothing new, after which the rest is taken to be more of the same


class _ShownEvent(NamedTuple):
    words: list[str]
    candidate: Candidate


class SplitLogs(SearchStage):
    """Gives a candidate for each record of a log's passage that answers. Any other candidate passes as it is."""

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._words = context.question.words
        self._forms = forms_of(self._words)
        # Whoever names a phrase or a value wants the very records that have it.
        question = context.question
        is_for_a_value = question.is_only_codes or any(word.is_exact for word in self._words)
        self._wants_every_record = question.is_exact or is_for_a_value
        self._kinds = LineKinds(context.logs.formats)
        self._templates: dict[str, Template] = {}  # by a record's shape
        self._shown: dict[str, list[_ShownEvent]] = defaultdict(list)  # for each log
        self._repeated: Counter[int] = Counter()  # by file, the passages that had nothing new
        self._spent_contexts: set[int] = set()  # the digests of those passages' templates

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        for candidate in candidates:
            is_logged = self.context.logs.holds(candidate.record) or candidate.passage.templates
            if not is_logged or not candidate.passage.text or candidate.runs_on or self.context.lists_items:
                yield candidate
            elif self._repeated[candidate.record.doc] < _MOST_REPEATS:
                yield from self._split(candidate)

    def findings(self) -> StageFindings:
        spent_files = frozenset(doc for doc, count in self._repeated.items() if count >= _MOST_REPEATS)
        return StageFindings(spent_files, frozenset(self._spent_contexts))

    def _split(self, candidate: Candidate) -> Iterator[Candidate]:
        """Yield the passage's records that answer and show a new event. Count the others as repeats of those shown."""
        passage = candidate.passage
        records = records_in(passage.text.split("\n"), passage.line, self._kinds)
        allowed = [record for record in records if self._is_allowed(candidate, record)]
        has_phrases = self.context.text_filter.has_the_phrases
        if allowed and not any(has_phrases(record.text) for record in records):
            yield candidate  # A phrase runs from one record into the next, or is in the file's name.
            return
        has_news = False
        for record, lag in self._good_records([record for record in allowed if has_phrases(record.text)]):
            part = self._candidate_of(record, candidate, lag)
            if self._wants_every_record or not self._is_a_repeat(part):
                has_news = True
                yield part
        if not has_news:
            self._repeated[candidate.record.doc] += 1
            if len(allowed) == len(records) and not self._wants_every_record and passage.templates:
                self._spent_contexts.add(context_of_templates(passage.templates))

    def _is_allowed(self, candidate: Candidate, record: Record) -> bool:
        context = self.context
        if context.text_filter.leaves_out(record.text):
            return False
        return context.logs.allows_lines(candidate.record, record.line, record.line)

    def _good_records(self, records: list[Record]) -> list[tuple[Record, float]]:
        """Return the record that answers best and those that are nearly as good, each with how far it is behind.

        A record's score is its closeness in meaning, plus a bonus for the share of the query's words that it has.
        """
        if not records:
            return []
        shares = {record: self._share_in(record.text) for record in records}
        if self._wants_every_record and any(shares.values()):
            records = [record for record in records if shares[record] >= _AS_GOOD * max(shares.values())]
        meanings = self._meanings(records)
        scores = {record: _WORDS_WEIGHT * shares[record] + meanings.get(record, 0) for record in records}
        best, *others = sorted(records, key=lambda record: -scores[record])
        if not (self._wants_every_record and (shares[best] or self.context.question.is_exact)):
            others = [record for record in others if scores[record] > max(0, _AS_GOOD * scores[best])]
        return [(record, scores[best] - scores[record]) for record in (best, *others)]

    def _candidate_of(self, record: Record, whole: Candidate, lag: float) -> Candidate:
        points = copy(whole.points)
        points.add("other_record", -_BEHIND_THE_BEST * lag)
        return replace(
            whole,
            passage=whole.passage._replace(text=record.text, line=record.line),
            features=dict(whole.features),
            points=points,
            logged=LoggedRecord(self._template_of(record)),
        )

    def _is_a_repeat(self, candidate: Candidate) -> bool:
        """Say whether an earlier hit from the same log shows a record's event, and if so count it there."""
        assert candidate.logged
        words = candidate.logged.template.text.split()
        # Rotated files count as one log, unless each file is to have just one hit.
        path = candidate.record.path
        shown = self._shown[path if self.context.request.per_file == 1 else stem_of(path)]
        original = next((other for other in shown if are_one_event(words, other.words, self._forms)), None)
        if original:
            original.candidate.repeats += 1
        else:
            shown.append(_ShownEvent(words, candidate))
        return original is not None

    def _template_of(self, record: Record) -> Template:
        if record.shape not in self._templates:
            fields, rest = record.parts()
            self._templates[record.shape] = Template(wording_of(fields, rest, ALL_WORDS), fields.level, fields.program)
        return self._templates[record.shape]

    def _meanings(self, records: list[Record]) -> dict[Record, float]:
        """Return each record's cosine with the query, less that of unrelated texts. Keyword mode has none."""
        context = self.context
        if context.vector is None:
            return {}
        texts = {record: spelt_out(self._template_of(record).text) for record in records}
        vectors, _ = context.embedder.vectors_of(list(filter(None, texts.values())))
        return {
            record: float(vectors[text] @ context.vector) - context.unrelated for record, text in texts.items() if text
        }

    def _share_in(self, text: str) -> float:
        """Return the share of the query that a text has, with rare words counting for more."""
        terms = set(terms_in(text))
        pairs = zip(self._words, self._word_weights, strict=True)
        found = sum(worth for word, worth in pairs if not terms.isdisjoint(word.forms))
        return found / (sum(self._word_weights) or 1)

    @cached_property
    def _word_weights(self) -> list[float]:
        """Weigh each query word by its rarity plus 1, so that a word that is all through a log still counts."""
        snapshot = self.context.snapshot
        return [1 + rarity(rows_with(word, snapshot), snapshot) for word in self._words]
