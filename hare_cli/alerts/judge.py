"""Decides which records and sentences match: by their own words first, and then by what they mean."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from hare_cli.engines.models import MULTILINGUAL, unreadable
from hare_cli.text.language import is_foreign
from hare_cli.text.records import Fields, fields_of, is_a_frame
from hare_cli.text.secrets.masks import mask
from hare_cli.text.words import stem
from hare_cli.types import Matching, Span

from . import acts
from .evidence import Features, Meaning, Subject, bar_after, log_odds, refers_back, with_the_judge
from .examples import Examples, Lesson, subject_of
from .jargon import is_telling
from .literal import Literal
from .models import Models
from .templates import Template, Templates
from .tokens import squeezed
from .units import Record, Sentence, Talk, Unit

CANDIDATE = -1.5  # Without the judge's word, a template must have these log odds to be put to it.
_VALUE_POINTS = 0.5  # for having the value or the phrase that the query names
_ACT_POINTS = 1.0  # On the subject that was asked for, a doubtful decision is more likely one.
RANKING_POINTS = 0.5  # At the foot of a list, a doubtful decision or action item does no harm.
_SURE, _NEVER = 5.0, -20.0
_NEW_AT_ONCE = 24  # templates or sentences. A match waits for all that are judged with it.
_CACHED = 20_000


class Verdict(NamedTuple):
    query: str
    score: float
    marks: tuple[Span, ...]
    template: str | None


@dataclass
class _Query:
    text: str
    literal: Literal
    acts: tuple[acts.Act, ...]
    meaning: int | None = None  # its number, unless its words are all there is to go by
    topic: int | None = None  # that of what its acts must be about
    by_example: bool = False  # There was no query, and this is an example.
    caught: int = 0  # templates


class _Case(NamedTuple):
    unit: Unit
    squeezed: str
    subject: Subject
    open: list[tuple[_Query, bool]]  # the queries that allow it, each with whether its words settle the matter


class Judge:
    def __init__(self, matching: Matching, models: Models, say: Callable[[str], None], ranks: bool = False) -> None:
        """One that `ranks` is for a list of the best, and interrupts nobody."""
        self._act_points = RANKING_POINTS * ranks
        self._models, self._threshold, self._say_once = models, matching.threshold, cache(say)
        self._is_sent_away = matching.judge == "llm"
        self._examples = Examples(matching.like, matching.unlike)
        self.meanings: list[Meaning] = []
        self._queries = [self._understood(text, matching) for text in matching.queries]
        if not matching.queries:
            self._queries = [self._by_example(text) for text in matching.like]
        self._asked = {stem(word.typed.lower()) for query in self._queries for word in query.literal.words}
        self._templates = Templates(lambda word: is_telling(word) or stem(word.lower().rstrip(":,")) in self._asked)
        self._by_shape: dict[str, Subject] = {}
        self._by_template: dict[Template, Subject] = {}
        self._is_needed = bool(self.meanings or self._examples.subjects)
        if self._is_needed:
            self._prepare(say)

    def verdicts(self, units: Sequence[Unit]) -> Iterator[list[tuple[Unit, Verdict | None]]]:
        """For each, in order, the query that fits it best. They come in batches, as the models answer."""
        cases, new = list[_Case](), set[Subject]()
        for unit in units:
            cases.append(case := self._case(unit))
            if self._is_needed and not case.subject.cosines and (case.open or isinstance(unit, Sentence)):
                new.add(case.subject)
                if len(new) >= _NEW_AT_ONCE:
                    yield self._decide(cases)
                    cases, new = [], set()
        yield self._decide(cases)

    def evidence(self, units: Sequence[Unit]) -> Iterator[tuple[bool, Subject, Features | None]]:
        """For fitting the weights to one query: whether its words settle each, and what speaks for its meaning."""
        self._compare(cases := list(map(self._case, units)))
        for _, _, subject, queries in cases:
            is_open = queries and subject.cosines and self.meanings
            features = self.meanings[-1].features(subject, self._scaled(subject.cosines[-1])) if is_open else None
            yield any(is_settled for _, is_settled in queries), subject, features

    def _scaled(self, cosine: float) -> float:
        return (cosine - self._models.unrelated) / (1 - self._models.unrelated)

    def _understood(self, text: str, matching: Matching) -> _Query:
        if not (literal := Literal(text, matching.mode)).needs_a_model:
            return _Query(text, literal, ())
        literal = literal if self._threshold is None else Literal(text, "semantic")
        asked = acts.acts_asked(literal.meaning) if self._threshold is None else acts.Asked((), "")
        topic = self._number_of(asked.topic) if asked.acts and asked.topic else None
        return _Query(text, literal, asked.acts, self._number_of(literal.meaning), topic)

    def _by_example(self, text: str) -> _Query:
        literal = Literal(wording := subject_of(text).text, "semantic")
        literal.needed = literal.unwanted = []
        return _Query(text, literal, (), self._number_of(wording), by_example=True)

    def _number_of(self, text: str) -> int:
        self.meanings.append(Meaning(text))
        return len(self.meanings) - 1

    def _prepare(self, say: Callable[[str], None]) -> None:
        texts, examples = [own.text for own in self.meanings], [own.encoded for own in self._examples.subjects]
        readable = self._models.prepare(texts, examples, self._threshold is None)
        for query in self._queries:
            if query.meaning is not None and not readable[query.meaning] and self._threshold is None:
                say(unreadable(query.text))
                query.meaning = query.topic = None

    def _case(self, unit: Unit) -> _Case:
        text, low = unit.text, squeezed(unit.text)
        subject = self._template_of(unit) if isinstance(unit, Record) else _said(unit)
        if isinstance(unit, Sentence) and unit.is_old:
            return _Case(unit, low, subject, [])
        allowed = [query for query in self._queries if query.literal.allows(text, low)]
        return _Case(unit, low, subject, [(own, own.literal.is_in(text, low, own.meaning is None)) for own in allowed])

    def _template_of(self, record: Record) -> Subject:
        if (subject := self._by_shape.get(shape := record.shape)) is None:
            for known in (self._by_shape, self._by_template):
                if len(known) > _CACHED:
                    known.clear()
            if self._is_sent_away:  # Without its punctuation, a secret could no longer be told.
                record = Record(0, mask(record.text)[0], "", tuple(mask("\n".join(record.rest))[0].splitlines()))
            template = self._templates.of(*parts_of(record))
            if (subject := self._by_template.get(template)) is None:
                subject = self._by_template[template] = Subject("record", template.text, template.level)
            self._by_shape[shape] = subject
        return subject

    def _decide(self, cases: list[_Case]) -> list[tuple[Unit, Verdict | None]]:
        if self._is_needed:
            self._compare(cases)
            if self._threshold is None:
                self._weigh(cases)
        return [(case.unit, self._verdict(case) if case.open else None) for case in cases]

    def _compare(self, cases: list[_Case]) -> None:
        """A talk's state takes in every sentence, whether or not it could match."""
        alone, spoken = dict[Subject, None](), dict[Talk, list[Subject]]()
        reads_talk = self._examples.subjects or any(_meaning_for(own, "sentence") is not None for own in self._queries)
        for unit, _, subject, queries in cases:
            if subject.cosines or not subject.text:
                continue
            if isinstance(unit, Record):
                if (self._examples.subjects and queries) or any(own.meaning is not None for own, _ in queries):
                    alone[subject] = None
            elif unit.is_old:
                unit.talk.unread.append(subject)
            elif reads_talk:
                spoken.setdefault(unit.talk, []).extend([*unit.talk.unread, subject])
                unit.talk.unread.clear()
                if self._threshold is not None and queries and not subject.before:
                    alone[subject] = None  # A threshold is for what a sentence itself says, unless it refers back.
        self._models.compare(list(alone), spoken)

    def _weigh(self, cases: list[_Case]) -> None:
        """Gives each subject its odds for the meanings on which its match depends."""
        candidates = []
        for _, _, subject, queries in cases:
            for query, is_settled in queries if subject.cosines else ():
                if is_settled or (n := _meaning_for(query, subject.kind)) is None or n in subject.odds:
                    continue
                features = (meaning := self.meanings[n]).features(subject, self._scaled(subject.cosines[n]))
                subject.odds[n] = log_odds(self._models.fitted_on, subject.kind, features)
                settled = meaning.settled_odds(subject)
                if settled is not None:
                    subject.odds[n] = settled
                elif subject.odds[n] + _VALUE_POINTS * query.literal.has_values > CANDIDATE:
                    candidates.append((subject, n, features))
        if not (pairs := [(subject, self.meanings[n]) for subject, n, _ in candidates]):
            return
        if verdicts := self._models.verdicts(pairs):
            for (subject, n, _), odds in zip(candidates, verdicts, strict=True):
                subject.odds[n] = odds
        elif entailments := self._models.entailment(pairs):
            for (subject, n, features), entailment in zip(candidates, entailments, strict=True):
                subject.odds[n] = log_odds(self._models.fitted_on, subject.kind, with_the_judge(features, entailment))

    def _verdict(self, case: _Case) -> Verdict | None:
        subject, lesson = case.subject, Lesson()
        if self._examples.subjects and subject.cosines:
            lesson = self._examples.lesson(subject, list(map(self._scaled, subject.cosines[len(self.meanings) :])))
        matched = []
        for query, is_settled in case.open if lesson.verdict is not False else ():
            score = math.inf if is_settled else self._score(query, subject, lesson)
            if is_settled or lesson.verdict or score >= self._bar(query, subject, score):
                matched.append((score, query))
        if not matched:
            return None
        score, query = max(matched, key=lambda pair: pair[0])
        if self._threshold is None:
            score = 1 / (1 + math.exp(-max(score, _SURE if lesson.verdict else 0)))
        score = min(score, 1.0)
        marks = () if query.by_example else query.literal.marks(case.unit.text, case.squeezed)
        return Verdict(query.text, round(score, 6), marks, subject.text if subject.kind == "record" else None)

    def _bar(self, query: _Query, subject: Subject, score: float) -> float:
        if self._threshold is not None or subject.kind == "sentence":
            return self._threshold or 0
        if (bar := subject.bars.get(query.text)) is None:
            bar = subject.bars[query.text] = bar_after(query.caught)
            query.caught += score >= bar
        return bar

    def _score(self, query: _Query, subject: Subject, lesson: Lesson) -> float:
        """Log odds; or a cosine, where there is a threshold."""
        n = _meaning_for(query, subject.kind)
        if self._threshold is not None:
            if not subject.cosines or n is None:
                return _NEVER
            # An index can take hare-small unasked, and by its plain cosines any usual threshold would match every line.
            is_scaled = self._models.fitted_on == MULTILINGUAL
            return round(self._scaled(subject.cosines[n]) if is_scaled else subject.cosines[n], 6)
        odds = _NEVER if n is None else subject.odds.get(n, _NEVER) + _VALUE_POINTS * query.literal.has_values
        if subject.kind == "sentence" and query.acts and subject.text:
            if is_foreign(subject.text):
                self._say_once("tasks, decisions and the like are known only in English: ask for a subject instead")
                return _NEVER
            act = max(acts.log_odds(act, subject.text, subject.earlier) for act in query.acts) + self._act_points
            if n is not None and subject.before:  # "We'll go with that" is about whatever "that" was.
                odds = max(odds, subject.odds_before.get(n, _NEVER))
            odds = act if n is None else min(act + _ACT_POINTS, odds)
        return odds + lesson.points


def parts_of(record: Record) -> tuple[Fields, list[str]]:
    """Its first line's fields, and what its further lines say."""
    first = record.text.partition("\n")[0]
    if first.strip() == "{" and (whole := fields_of(record.text.rstrip(","))).is_object:
        return whole, []
    fields = fields_of(first)
    if not fields.level and any(map(is_a_frame, record.rest)):
        fields = fields._replace(level="error")
    return fields, list(record.rest)


def _meaning_for(query: _Query, kind: str) -> int | None:
    return query.topic if kind == "sentence" and query.acts else query.meaning


def _said(sentence: Sentence) -> Subject:
    """Filler has no text."""
    talk, earlier = sentence.talk, tuple(sentence.talk.before)
    talk.before.append(sentence.words)
    if acts.is_filler(sentence.words):
        return Subject("sentence", "")
    subject = Subject("sentence", sentence.words, speaker=sentence.speaker, earlier=earlier)
    if talk.last and refers_back(sentence.words):
        subject.before, subject.odds_before = talk.last.text, talk.last.odds
    talk.last = subject
    return subject
