"""Reads when a thing was sent or written, as in "last March" or "just before Christmas". A near miss fits a little."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta

from hare_cli.queries.periods import Days, Guess, NamedTime, times_in
from hare_cli.queries.times import Period, midnight_before
from hare_cli.store.items import IndexedItem

from .preference import NEAR_MISS, Certainty, Fit, Preference

_WEIGHT = 0.3
_WEIGHT_OF_A_DATE = 0.2  # A text may have "March 2025" itself, whenever it was written.
_WEIGHT_OF_THE_LATEST = 0.2
_LONG_BEFORE = 0.55
_DAY_SECONDS = 86400
_LEAST_SLACK_DAYS = 2
_MOST_SLACK_DAYS = 60
_HALF_LIFE_DAYS = 60  # To "the latest", an item of this age fits half as well as one from today.
_ONE_DAY = timedelta(days=1)

_BEFORE_A_TIME = re.compile(
    r"\b(?:(?:just|shortly|right|back|sometime|some time|dated) )?"
    r"(?:(?P<word>in|on|from|between|before|after|since|around|about|roughly|during|at|over|until|for|of|dated) )"
    r"(?:(?P<vague>about|around|roughly) )?(?:the )?$",
    re.IGNORECASE,
)
_IN_FIGURES = re.compile(r"\d+[-/][\d/-]+")
_LATEST = re.compile(r"\b(?:latest|newest|most recent)\b", re.IGNORECASE)


def times_named_in(text: str, logs: Collection[int]) -> Iterator[Preference]:
    """Yield a preference for each time that a text names. `logs` are the docs that go by their records' times."""
    today = date.today()
    for named in times_in(text, today):
        cue = _BEFORE_A_TIME.search(text, max(0, named.start - 40), named.start)
        word = (cue["vague"] or cue["word"]).lower() if cue else ""
        guesses = _as_modified(named.guesses, word, today)
        weight = _WEIGHT if named.is_relative else _WEIGHT_OF_A_DATE
        yield Preference(
            start=cue.start() if cue else named.start,
            end=named.end,
            as_filters=_as_filters(guesses[0].days),
            weight=weight,
            fit=_fit_of(guesses, logs),
            certainty=_certainty_of(named, text[named.start : named.end], word),
            period=_period_of(guesses[0].days),
            is_a_topic_too=not named.is_relative and not cue,
        )
    if latest := _LATEST.search(text):
        yield Preference(
            *latest.span(), "the newest first", _WEIGHT_OF_THE_LATEST, _recency, Certainty.LIKELY, is_an_order=True
        )


def _certainty_of(named: NamedTime, typed: str, word: str) -> Certainty:
    """Judge a time by its words and the `word` before them. "March", "may" and "2019" alone may be no time at all."""
    if _IN_FIGURES.fullmatch(typed):  # Whoever types a date so has probably seen it written so.
        return Certainty.LIKELY
    if not named.is_bare:
        return Certainty.SURE if named.is_relative or any(map(str.isdigit, typed)) or word else Certainty.LIKELY
    if word in ("", "of", "for", "about"):
        return Certainty.POSSIBLE
    return Certainty.LIKELY if typed.isdigit() and word != "from" else Certainty.SURE


def _as_modified(guesses: Sequence[Guess], word: str, today: date) -> Sequence[Guess]:
    """Apply a word such as "before" or "around". Just before a time fits better than long before it."""
    first, end = guesses[0].days
    reach = min(max((end - first) * 2, timedelta(weeks=3)), timedelta(days=365))
    if word in ("before", "until"):
        return [Guess(Days(first - reach, first + _ONE_DAY)), Guess(Days(first - reach * 6, first), _LONG_BEFORE)]
    if word == "after":
        return [Guess(Days(end - _ONE_DAY, end + reach)), Guess(Days(end, end + reach * 6), _LONG_BEFORE)]
    if word == "since":
        return [Guess(Days(first, today + _ONE_DAY))]
    if word in ("around", "about", "roughly", "over", "at"):
        margin = timedelta(days=min(max((end - first).days // 3, 4), _MOST_SLACK_DAYS))
        return [guess._replace(days=Days(guess.days.first - margin, guess.days.end + margin)) for guess in guesses]
    return guesses


def _fit_of(guesses: Sequence[Guess], logs: Collection[int]) -> Fit:
    periods = [(*_period_of(guess.days), guess.likelihood) for guess in guesses]
    start, end, _ = periods[0]
    slack = min(max(end - start, _LEAST_SLACK_DAYS * _DAY_SECONDS), _MOST_SLACK_DAYS * _DAY_SECONDS)

    def fit(item: IndexedItem) -> float:
        when = item.date
        if item.record.doc in logs:  # Only its records can tell, unless it ended too early to have any.
            return 1.0 if when >= start else 0.0
        for first, too_late, likelihood in periods:
            if first <= when < too_late:
                return likelihood
        return NEAR_MISS * max(0.0, 1 - max(start - when, when - end) / slack)

    return fit


def _recency(item: IndexedItem) -> float:
    whole_days = max(0.0, time.time() - item.date) // _DAY_SECONDS
    return 1 / (1 + whole_days / _HALF_LIFE_DAYS)


def _period_of(days: Days) -> Period:
    return Period(midnight_before(days.first), midnight_before(days.end))


def _as_filters(days: Days) -> str:
    return f"after:{days.first} before:{days.end}"
