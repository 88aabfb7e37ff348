"""Judges kinds of event for a search, by the same evidence and weights as a standing query."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from hare_cli.logs.templates import Template
from hare_cli.queries.literal import LiteralQuery
from hare_cli.queries.tokens import squeezed

from .evidence import CANDIDATE, Meaning, Subject, log_odds, with_the_judge

# It gives the judge's log odds that each second text follows from its first, or None if there is no judge.
Entail = Callable[[Sequence[tuple[str, str]]], list[float] | None]

_MOST_JUDGED = 16
_LEAST_JUDGED = 5  # Someone who searches wants the closest, even if none is likely.
_HAS_THE_WORDS = 5.0  # log odds


@lru_cache(maxsize=10_000)
def subject_for(template: Template) -> Subject:
    return Subject("record", *template)


def odds_of(
    query: LiteralQuery, templates: Sequence[Template], cosines: Sequence[float], engine: str, entail: Entail
) -> list[float]:
    """Return the log odds that each template is what a query asks for. From 0 up, a standing query would print it.

    `cosines` are those of the templates' subjects with the query's meaning, on a scale where unrelated texts have 0.
    Only the likeliest few are put to the judge, and the rest stay behind those that it confirms.
    """
    meaning = Meaning(query.meaning)
    subjects = list(map(subject_for, templates))
    features = [meaning.features(subject, cosine) for subject, cosine in zip(subjects, cosines, strict=True)]
    odds = [log_odds(engine, "record", of_a_subject) for of_a_subject in features]
    likeliest = sorted(range(len(odds)), key=lambda n: -odds[n])[:_MOST_JUDGED]
    judged = [n for place, n in enumerate(likeliest) if odds[n] > CANDIDATE or place < _LEAST_JUDGED]
    entailments = entail([(subjects[n].premise, meaning.hypothesis("record")) for n in judged])
    if entailments:
        if not meaning.is_any_failure:  # A failure's level and words tell enough.
            odds = [min(first, CANDIDATE) for first in odds]
        for n, entailment in zip(judged, entailments, strict=True):
            odds[n] = log_odds(engine, "record", with_the_judge(features[n], entailment))
    if not meaning.is_any_failure:
        for n, template in enumerate(templates):
            if query.words and query.is_a_certain_match(template.text, squeezed(template.text)):
                odds[n] = max(odds[n], 0) + _HAS_THE_WORDS
    return odds
