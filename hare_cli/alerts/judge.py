"""Decides which records and sentences match: by their own words first, and then by what they mean.

A score is 1 for a match by words, and otherwise from 0.5 up. A query gives a log the benefit of the doubt at first:
once it has caught a template that it is very sure of, the score that a new one needs rises from 0.5 to at most 0.88.

`--threshold COSINE` lets the cosine alone decide, and makes it the score. It is the cosine of the query with the
record's template, or with the sentence alone unless that refers back. With `hare-small`, whose cosines are all high, it
is rescaled so that unrelated texts get 0. Quotes and `-word` still hold, and a query that is only codes or phrases is
not affected.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

from hare_cli.engines.models import MULTILINGUAL, unreadable
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.tokens import squeezed
from hare_cli.text.language import is_foreign
from hare_cli.types import Matching
from hare_cli.words.analysis import terms_in

from . import acts
from .evidence import CANDIDATE, Features, Meaning, Subject, bar_after, log_odds, with_the_judge
from .examples import Examples, Lesson, subject_of
from .models import Models
from .shortlist import Shortlist
from .subjects import Subjects
from .units import LogRecord, Sentence, Talk, Unit

_VALUE_POINTS = 0.5  # for having the value or the phrase that the query names
_ACT_POINTS = 1.0  # On the subject that was asked for, a doubtful decision is more likely one.
_SURE = 5.0  # the log odds of a match that an example has settled
_NEVER = -20.0  # the log odds of what can't match
_NEW_AT_ONCE = 24  # templates or sentences. A match waits for all that are judged with it.
_RANKED_AT_ONCE = 1000  # The more of them are compared first, the fewer get on the shortlist.


class Verdict(NamedTuple):
    """The finding that one query matches a record or a sentence."""

    query: str
    score: float
    literal: LiteralQuery | None  # the words to mark; an example has none
    template: str | None


Verdicts = list[tuple[Unit, list[Verdict]]]  # for each unit in order, those of the queries that match, the best first


@dataclass
class _Query:
    """A standing query, as it was understood."""

    text: str
    literal: LiteralQuery
    acts: tuple[acts.Act, ...]
    meaning: int | None = None  # its place in `Judge.meanings`; None if its words are all there is to go by
    topic: int | None = None  # the place there of what its acts must be about
    by_example: bool = False  # There was no query, and this is an example.
    surest: float = 0.0  # the highest log odds of a template that it has matched

    @property
    def value_points(self) -> float:
        return _VALUE_POINTS if self.literal.has_values else 0.0


class _Case(NamedTuple):
    """A record or a sentence on its way to a verdict."""

    unit: Unit
    squeezed: str
    subject: Subject
    possible: list[tuple[_Query, bool]]  # the queries that it may match, each with whether its words settle that


class Judge:
    """Holds the standing queries, and gives their verdicts on records and sentences.

    Making one loads no model. One thread may call `by_words` while another calls `prepare` and `by_meaning`.
    """

    def __init__(self, matching: Matching, models: Models, say: Callable[[str], None], best: int | None = None) -> None:
        """Parse the standing queries, and sort them into those that go by words alone and those that need the models.

        If there are no queries, each --like example is one. If only so many `best` matches are wanted, they
        interrupt nobody. A sentence that is doubtfully a task or a decision then passes too, and only the likeliest
        candidates are judged.
        """
        self.meanings: list[Meaning] = []  # the texts that records and sentences are compared with
        self._ranks = best is not None
        self._shortlist = None if best is None else Shortlist(best)
        self._models = models
        self._threshold = matching.threshold  # the cosine that a match needs, if the user gave one
        self._say_once = cache(say)
        self._examples = Examples(matching.like, matching.unlike)
        if matching.queries:
            self._queries = [self._query_of(text, matching) for text in dict.fromkeys(matching.queries)]
        else:
            self._queries = [self._query_of_example(text) for text in dict.fromkeys(matching.like)]
        self._order = {query.text: number for number, query in enumerate(self._queries)}
        # An example of what should not match can overrule a code, so then every query needs the models.
        self._model_queries = [query for query in self._queries if query.meaning is not None or matching.unlike]
        self._word_queries = [query for query in self._queries if query.meaning is None and not matching.unlike]
        asked_words = [word.typed for query in self._queries for word in query.literal.words]
        asked_terms = frozenset(term for word in asked_words for term in terms_in(word))
        # These cache what the models read of each record. There are two, since each is for one thread.
        self._subjects = Subjects(asked_terms)
        self._subjects_of_word_matches = Subjects(asked_terms)
        self._is_prepared = False
        self._judge_recoveries = 0  # how often the entailment model is known to have come back from a failure

    @property
    def has_word_queries(self) -> bool:
        return bool(self._word_queries)

    @property
    def uses_models(self) -> bool:
        return bool(self._model_queries)

    def prepare(self) -> None:
        """Load the models, unless that is done or none is needed. If the encoder fails, a later call tries again.

        A query in a script that the encoder can't read is matched by its words from then on. That doesn't apply if the
        user gave a threshold for cosines.
        """
        if self._is_prepared or not self.uses_models:
            return
        texts = [meaning.text for meaning in self.meanings]
        examples = [example.encoded for example in self._examples.subjects]
        readable = self._models.prepare(texts, examples, self._threshold is None)
        if readable is None:  # The encoder has failed.
            return
        self._is_prepared = True
        for query in self._model_queries:
            # A query's `meaning` is its position in `self.meanings`, and so in `readable`.
            if query.meaning is not None and not readable[query.meaning] and self._threshold is None:
                self._say_once(unreadable(query.text))
                query.meaning = None
                query.topic = None

    def retry_models(self) -> None:
        """Start another try of any model that has failed, if one is due. Return at once."""
        if self.uses_models:
            self._models.retry_if_due()

    def by_words(self, unit: Unit) -> list[Verdict]:
        """Return a verdict for each query that needs no model and that matches this log record or sentence.

        The text must have all of the query's words, and nothing that it excludes. A sentence that `is_old` was there
        before the watch began, and never matches.
        """
        if not self._word_queries or (isinstance(unit, Sentence) and unit.is_old):
            return []
        text = unit.text
        squeezed_text = squeezed(text)  # folded, and without hyphens and the like, for quick substring tests
        record = unit if isinstance(unit, LogRecord) else None
        verdicts = []
        for query in self._word_queries:
            if query.literal.has_all_words(text, squeezed_text) and query.literal.allows(text, squeezed_text, record):
                template = self._subjects_of_word_matches.of(record).text if record else None
                verdicts.append(Verdict(query.text, 1.0, query.literal, template))
        return verdicts

    def by_meaning(self, units: Sequence[Unit]) -> Iterator[Verdicts]:
        """Yield the verdicts of the queries that need the models, in batches, as the models answer.

        Each unit, a log record or a sentence, comes back in order with the queries that match it. A batch ends once it
        has `_NEW_AT_ONCE` texts that aren't encoded yet, so that an early match doesn't wait for all the rest.
        """
        self.prepare()
        # The entailment model, or judge, has come back from a failure since the last call.
        if self._judge_recoveries != self._models.judge_recoveries:
            self._judge_recoveries = self._models.judge_recoveries
            self._subjects.forget()  # Some were decided without the judge.
        cases: list[_Case] = []
        new: set[Subject] = set()
        for unit in units:
            case = self._case_of(unit, self._model_queries)
            cases.append(case)
            if not case.subject.cosines and (case.possible or isinstance(unit, Sentence)):
                new.add(case.subject)
                if len(new) >= (_RANKED_AT_ONCE if self._ranks else _NEW_AT_ONCE):
                    yield self._decide(cases)
                    cases = []
                    new = set()
        yield self._decide(cases)

    def verdicts(self, units: Sequence[Unit]) -> Iterator[Verdicts]:
        """Yield the verdicts of all the queries together, for a caller that can wait for the models.

        They come in batches, which pair each log record or sentence with the queries that match it, the best first.
        """
        if not self.uses_models:
            yield [(unit, self.by_words(unit)) for unit in units]
            return
        for batch in self.by_meaning(units):
            yield [(unit, sorted(self.by_words(unit) + verdicts, key=self._rank)) for unit, verdicts in batch]

    def evidence(self, units: Sequence[Unit]) -> Iterator[tuple[bool, Subject, Features | None]]:
        """Yield what is known of each log record or sentence before scoring, so that the weights can be fitted on it.

        Each tuple has whether the query's words alone make it a match, the text as the models read it, and its
        features. Those are None if the query's words rule it out, or it wasn't encoded. There must be only one query.
        """
        self.prepare()
        cases = [self._case_of(unit, self._queries) for unit in units]
        self._compare(cases)
        for _, _, subject, queries in cases:
            features = None
            if queries and subject.cosines and self.meanings:
                features = self.meanings[-1].features(subject, self._scaled(subject.cosines[-1]))
            yield any(is_settled for _, is_settled in queries), subject, features

    def _rank(self, verdict: Verdict) -> tuple[float, int]:
        """Return the key that sorts verdicts by score, and then in the order of the queries."""
        return -verdict.score, self._order[verdict.query]

    def _scaled(self, cosine: float) -> float:
        """Put a cosine on a scale that runs from 0 for unrelated texts to 1."""
        return (cosine - self._models.unrelated) / (1 - self._models.unrelated)

    def _query_of(self, text: str, matching: Matching) -> _Query:
        """Work out what a query asks for: only its words, or also a meaning for the models to compare.

        A query such as "decisions about the roof" also asks for acts, which are kinds of utterance, and may give them a
        topic. Each meaning and topic is added to `meanings`, and the query keeps its index there.
        """
        literal = LiteralQuery(text, matching.mode)
        if not literal.needs_a_model:
            return _Query(text, literal, ())
        if self._threshold is not None:  # The cosine alone decides.
            literal = LiteralQuery(text, "semantic")
            return _Query(text, literal, (), self._add_meaning(literal.meaning))
        asked = acts.acts_asked(literal.meaning)
        topic = self._add_meaning(asked.topic) if asked.acts and asked.topic else None
        return _Query(text, literal, asked.acts, self._add_meaning(literal.meaning), topic)

    def _query_of_example(self, text: str) -> _Query:
        """Make a query of a --like example, which matches by meaning alone: no word is required or ruled out."""
        wording = subject_of(text).text
        literal = LiteralQuery(wording, "semantic")
        literal.needed = []
        literal.fields = []
        literal.unwanted = []
        return _Query(text, literal, (), self._add_meaning(wording), by_example=True)

    def _add_meaning(self, text: str) -> int:
        """Add a meaning for subjects to be compared with, and return its index in `meanings`."""
        self.meanings.append(Meaning(text))
        return len(self.meanings) - 1

    def _case_of(self, unit: Unit, queries: Sequence[_Query]) -> _Case:
        """Pair a log record or a sentence with the text that the models read of it, and the queries that it may match.

        Those are the queries whose required and excluded words allow it, each with whether its words alone make it a
        match. A sentence from before the watch began is only context, and gets none.
        """
        text = unit.text
        squeezed_text = squeezed(text)
        case = _Case(unit, squeezed_text, self._subjects.of(unit), [])
        if isinstance(unit, Sentence) and unit.is_old:
            return case
        for query in queries:
            if query.literal.allows(text, squeezed_text, unit if isinstance(unit, LogRecord) else None):
                case.possible.append((query, self._is_settled(query, unit, squeezed_text)))
        return case

    def _is_settled(self, query: _Query, unit: Unit, squeezed_text: str) -> bool:
        """Say whether a log record or a sentence matches by the query's words alone, so that no model need be asked.

        A query with no `meaning` for the models needs only to have all its words there. Any other needs a match that
        leaves no doubt. A log record is never that for a query such as "errors", since "0 errors" has that word too.
        """
        if query.meaning is not None and isinstance(unit, LogRecord) and self.meanings[query.meaning].is_any_failure:
            return False
        if query.meaning is None:
            return query.literal.has_all_words(unit.text, squeezed_text)
        return query.literal.is_a_certain_match(unit.text, squeezed_text)

    def _decide(self, cases: list[_Case]) -> Verdicts:
        """Ask the models about a batch of log records and sentences, and return each with the queries that match it.

        If the encoder has failed, those that have no cosines are matched by their words. If the user gave a threshold,
        cosines alone decide, and no log odds are worked out.
        """
        if not self._compare(cases):
            cases = [case if case.subject.cosines else _settled_by_words(case) for case in cases]
        if self._threshold is None:
            self._weigh(cases)
            if not self._ranks:
                self._confirm_acts(cases)
        return [(case.unit, self._verdicts_on(case) if case.possible else []) for case in cases]

    def _compare(self, cases: list[_Case]) -> bool:
        """Encode the records and sentences that need it, and store their cosines with the queries and the examples.

        Return False if the encoder has failed. A sentence is encoded whether or not it could match, since the next ones
        are read in its context. One from before the watch began is put by until more is said.
        """
        alone: dict[Subject, None] = {}  # to be encoded with no context; a set that keeps its order
        spoken: dict[Talk, list[Subject]] = {}  # each conversation's sentences, to be encoded in order
        has_examples = bool(self._examples.subjects)
        reads_talk = has_examples or any(_meaning_for(query, "sentence") is not None for query in self._queries)
        for unit, _, subject, queries in cases:
            if subject.cosines or not subject.text:
                continue
            if isinstance(unit, LogRecord):
                if (has_examples and queries) or any(query.meaning is not None for query, _ in queries):
                    alone[subject] = None
            elif unit.is_old:
                unit.talk.unread.append(subject)
            elif reads_talk:
                spoken.setdefault(unit.talk, []).extend([*unit.talk.unread, subject])
                unit.talk.unread.clear()
                if self._threshold is not None and queries and not subject.before:
                    alone[subject] = None  # A threshold is for what a sentence itself says, unless it refers back.
        return self._models.compare(list(alone), spoken)

    def _weigh(self, cases: list[_Case]) -> None:
        """Estimate the log odds that each record or sentence matches each query, and store them in its `subject.odds`.

        Pairs that words have settled, or that have odds already, are skipped. The first estimate is from the cosine and
        the words. The likely pairs then go to a slower model, the judge, for a better one.
        """
        candidates = []
        for _, _, subject, queries in cases:
            for query, is_settled in queries:
                number = _meaning_for(query, subject.kind)
                if is_settled or number is None or number in subject.odds or not subject.text:
                    continue
                meaning = self.meanings[number]
                if subject.cosines:
                    features = meaning.features(subject, self._scaled(subject.cosines[number]))
                    subject.odds[number] = log_odds(self._models.fitted_on, subject.kind, features)
                    if subject.odds[number] + query.value_points > CANDIDATE:
                        candidates.append((subject, number, features))
        if self._shortlist:
            candidates = list(_shortlisted(candidates, self._shortlist))
        if candidates:
            self._put_to_the_judge(candidates)

    def _put_to_the_judge(self, candidates: list[tuple[Subject, int, Features]]) -> None:
        """Have a slower model check likely matches, and replace their log odds in `subject.odds` with better ones.

        The user's language model is asked if there is one and it answers, and otherwise the local entailment model. If
        neither answers, the odds stay. A candidate is a record or a sentence, the index of a query's meaning, and the
        features of the two together.
        """
        pairs = [(subject, self.meanings[number]) for subject, number, _ in candidates]
        verdicts = self._models.verdicts(pairs)
        if verdicts:
            for (subject, number, _), odds in zip(candidates, verdicts, strict=True):
                subject.odds[number] = odds
            return
        entailments = self._models.entailment(pairs)
        if entailments:
            for (subject, number, features), entailment in zip(candidates, entailments, strict=True):
                judged = with_the_judge(features, entailment)
                subject.odds[number] = log_odds(self._models.fitted_on, subject.kind, judged)

    def _confirm_acts(self, cases: list[_Case]) -> None:
        """Put to the local judge the sentences that sound like a task or a decision that some query asks for."""
        asked: dict[tuple[Subject, acts.Act], list[tuple[str, str]]] = {}
        for _, _, subject, queries in cases:
            if subject.kind == "sentence" and subject.text:
                for act in {act for query, is_settled in queries if not is_settled for act in query.acts}:
                    asked[subject, act] = acts.pairs_for(act, subject.text, subject.earlier)
        pairs = [pair for of_a_sentence in asked.values() for pair in of_a_sentence]
        answers = iter((self._models.entailed(pairs) if pairs else None) or ())
        for (subject, act), of_a_sentence in asked.items():
            subject.entailments[act] = list(islice(answers, len(of_a_sentence)))

    def _verdicts_on(self, case: _Case) -> list[Verdict]:
        """Return a verdict for each query that matches a record or a sentence, the best first.

        The models have been asked by now. A query matches if its words settled that, or its score reaches the bar. The
        --like and --unlike examples shift the score, and one that is nearly the same text forces or forbids a match. A
        verdict's score is a probability, or a cosine if the user gave a threshold.
        """
        subject = case.subject
        lesson = Lesson()
        if self._examples.subjects and subject.cosines:
            lesson = self._examples.lesson(subject, list(map(self._scaled, subject.cosines[len(self.meanings) :])))
        if lesson.verdict is False:
            return []
        verdicts = []
        for query, is_settled in case.possible:
            score = math.inf if is_settled else self._score(query, subject, lesson)
            if is_settled or lesson.verdict or score >= self._bar(query, subject, score):
                if self._threshold is None:
                    least_odds = _SURE if lesson.verdict else 0
                    score = _probability(max(score, least_odds))
                literal = None if query.by_example else query.literal
                template = subject.text if subject.kind == "record" else None
                verdicts.append(Verdict(query.text, round(min(score, 1.0), 6), literal, template))
        verdicts.sort(key=self._rank)
        return verdicts

    def _bar(self, query: _Query, subject: Subject, score: float) -> float:
        """Return the score that a record or a sentence needs to match a query.

        That is the user's threshold if there is one, and otherwise log odds of 0 for a sentence. For a log record it
        rises with the highest `score` of the templates, or kinds of record, that the query has matched. A template's
        repeats keep the bar that it had.
        """
        if self._threshold is not None:
            return self._threshold
        if subject.kind == "sentence":
            return 0
        bar = subject.bars.get(query.text)
        if bar is None:
            bar = bar_after(query.surest)
            subject.bars[query.text] = bar
            query.surest = max(query.surest, score)
        return bar

    def _score(self, query: _Query, subject: Subject, lesson: Lesson) -> float:
        """Score a record or a sentence for a query, in log odds. If the user gave a threshold, the score is a cosine.

        If the query asks for acts, such as tasks or decisions, a sentence is scored as one of those, and can't match
        unless it is in English. `lesson` has the points that the --like and --unlike examples add.
        """
        number = _meaning_for(query, subject.kind)
        if self._threshold is not None:
            return self._cosine(subject, number)
        odds = _NEVER if number is None else subject.odds.get(number, _NEVER) + query.value_points
        if subject.kind == "sentence" and query.acts and subject.text:
            if is_foreign(subject.text):
                self._say_once("tasks, decisions and the like are known only in English: ask for a subject instead")
                return _NEVER
            odds = self._odds_of_an_act(query, subject, odds)
        return odds + lesson.points

    def _cosine(self, subject: Subject, meaning_number: int | None) -> float:
        """Return a record's or a sentence's cosine with a query's meaning, to compare with the user's threshold.

        If it wasn't encoded, or the query has no meaning to compare, return a score too low for any match.
        """
        if not subject.cosines or meaning_number is None:
            return _NEVER
        cosine = subject.cosines[meaning_number]
        # An index can take hare-small unasked, and by its plain cosines any usual threshold would match every line.
        if self._models.fitted_on == MULTILINGUAL:
            cosine = self._scaled(cosine)  # Unrelated texts now get 0.
        return round(cosine, 6)

    def _odds_of_an_act(self, query: _Query, subject: Subject, topic_odds: float) -> float:
        """Return the log odds that a sentence is what the query asks for, such as a task or a decision.

        If the query also names a topic, the sentence must be on it, so the lower of the two odds counts.
        """
        act_odds = max(
            acts.judged_log_odds(act, subject.text, subject.earlier, subject.entailments.get(act, ()))
            + (acts.RANKING_POINTS[act] if self._ranks else 0.0)
            for act in query.acts
        )
        if query.topic is None:
            return act_odds
        if subject.before:  # "We'll go with that" is about whatever "that" was.
            topic_odds = max(topic_odds, subject.odds_before.get(query.topic, _NEVER))
        return min(act_odds + _ACT_POINTS, topic_odds)


def _shortlisted(
    candidates: list[tuple[Subject, int, Features]], shortlist: Shortlist
) -> Iterator[tuple[Subject, int, Features]]:
    """Yield the candidates that get on the shortlist, and rule the others out."""
    for subject, number, features in sorted(candidates, key=lambda candidate: -candidate[0].odds[candidate[1]]):
        if shortlist.admits(number, subject.odds[number]):
            yield subject, number, features
        else:
            subject.odds[number] = _NEVER


def _probability(odds: float) -> float:
    """Turn log odds into a probability."""
    return 1 / (1 + math.exp(-odds))


def _settled_by_words(case: _Case) -> _Case:
    """Mark as matched each query whose words are all in the text. This stands in for an encoder that has failed.

    A case is a record or a sentence, and `possible` pairs each query that it may match with whether that is certain.
    """
    text = case.unit.text
    queries = [
        (query, is_settled or query.literal.has_all_words(text, case.squeezed)) for query, is_settled in case.possible
    ]
    return case._replace(possible=queries)


def _meaning_for(query: _Query, kind: str) -> int | None:
    """Return the index in `Judge.meanings` of what this kind of subject must mean, or None if nothing.

    For a sentence and a query such as "a decision about the roof", that is the topic alone.
    """
    return query.topic if kind == "sentence" and query.acts else query.meaning
