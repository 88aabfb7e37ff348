"""Finds the other forms of a query's words in languages besides English: Rechnungen for Rechnung.

A query is too short to show its language, so the text decides. Each language's stemmer proposes those of the index's
words that share a stem with the typed one. A few passages that have them are then read, and only the stemmers of the
languages that those are in count. If the typed words are themselves in foreign text, it must be that text's language.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from hare_cli.queries.words import Word
from hare_cli.store.snapshot import Filter, Snapshot
from hare_cli.text.language import english_words, foreign_languages_of
from hare_cli.words.analysis import find_terms, stem
from hare_cli.words.folding import fold
from hare_cli.words.stemmers import languages_for, stemmer_of

_WORTH = 0.9  # of another form, where the typed one is worth 1
_SHORTEST = 3  # letters, of a word and of the start that its forms share
_CHANGEABLE = 2  # A stem's last letters can differ from those of its words, as with journal and journaux.
_MOST_WORDS = 3000  # with one start
_MOST_FORMS = 30
_PASSAGES_READ = 12
_REACH = 200  # characters on each side of a word, by which its language is judged
# A form that is an English word too would only crowd a search, unless this share of its passages are foreign.
_LEAST_FOREIGN = 0.25
_SENTENCE = 3  # So many words, if all are English, show that the query is.


class _Form(NamedTuple):
    term: str
    is_english_too: bool  # as the German Kind is


def add_inflections(words: Sequence[Word], query: str, snapshot: Snapshot) -> set[str]:
    """Add to each plain word of a query the forms of it that the index has in other languages.

    Return the terms of those that are English words too. They count only where the text is foreign.
    """
    typed = {query[word.start : word.end].lower(): word for word in words if word.is_plain and not word.is_a_name}
    if len(typed) >= _SENTENCE and all(map(_is_english, typed)):
        return set()
    proposed = {spelling: _proposed_for(spelling, snapshot) for spelling in typed if len(spelling) >= _SHORTEST}
    if not any(proposed.values()):
        return set()
    of_the_query = frozenset().union(*_languages_around(frozenset(word.term for word in typed.values()), snapshot))
    possible = [
        (typed[spelling], language, form)
        for spelling, by_language in proposed.items()
        for language, forms in by_language.items()
        for form in forms
        # Between two English words, the English stemmer has the last word: a corner is no corn.
        if (language in of_the_query if of_the_query else not (form.is_english_too and _is_english(spelling)))
    ]
    terms = frozenset(form.term for _, _, form in possible)
    languages = of_the_query or frozenset().union(*_languages_around(terms, snapshot))
    doubtful = set()
    for word, language, form in possible:
        if language in languages and (not form.is_english_too or _is_often_foreign(form.term, snapshot)):
            word.forms.setdefault(form.term, _WORTH)
            if form.is_english_too:
                doubtful.add(form.term)
    return doubtful - {word.term for word in words}


def languages_at(text: str, terms: Collection[str]) -> frozenset[str]:
    """Return the languages, other than English, of a text around the first of some terms in it."""
    first = next(iter(find_terms(text, terms)), None)
    start, end = (first.start, first.end) if first else (0, _REACH)
    return _foreign_languages_of(text[max(0, start - _REACH) : end + _REACH])


@lru_cache(maxsize=2000)
def _foreign_languages_of(text: str) -> frozenset[str]:
    return frozenset(foreign_languages_of(text))


def _is_english(spelling: str) -> bool:
    return spelling in english_words()


@lru_cache(maxsize=256)
def _proposed_for(spelling: str, snapshot: Snapshot) -> dict[str, list[_Form]]:
    """Return, by language, the commonest of the index's words that have this word's stem."""
    vocabulary = snapshot.vocabulary
    folded = fold(spelling)
    # Stemmers need accents, so a word that was typed without them is also tried as the index spells it.
    spellings = list({spelling, *vocabulary.spellings_of(folded)})
    stems = {language: _stems_of(spellings, language) for language in languages_for(spelling)}
    shared = min(len(found) for of_a_language in stems.values() for found in of_a_language) - _CHANGEABLE
    others = vocabulary.spellings_starting(folded[: max(shared, _SHORTEST, len(folded) // 2)])[:_MOST_WORDS]
    others = [other for other in others if stem(fold(other)) != stem(folded)]

    proposed: dict[str, set[str]] = defaultdict(set)
    for language, wanted in stems.items():
        for other, its_stem in zip(others, stemmer_of(language).stemWords(others), strict=True):
            if fold(its_stem) in wanted and vocabulary.count(stem(fold(other))):
                proposed[language].add(stem(fold(other)))
    if not proposed:
        return {}
    # A term can stand for an English word with another ending, as that of "liste" does for "lists".
    english = {stem(other) for other in others if _is_english(other)}
    return {
        language: [
            _Form(term, term in english or len(term) <= _SHORTEST)
            for term in sorted(terms, key=lambda term: (-vocabulary.count(term), term))[:_MOST_FORMS]
        ]
        for language, terms in proposed.items()
    }


def _stems_of(spellings: list[str], language: str) -> set[str]:
    return set(map(fold, stemmer_of(language).stemWords(spellings)))


def _is_often_foreign(term: str, snapshot: Snapshot) -> bool:
    if snapshot.vocabulary.count(term) <= _PASSAGES_READ:  # So few passages crowd nothing out.
        return True
    by_passage = _languages_around(frozenset([term]), snapshot)
    return len(list(filter(None, by_passage))) >= _LEAST_FOREIGN * len(by_passage)


@lru_cache(maxsize=256)
def _languages_around(terms: frozenset[str], snapshot: Snapshot) -> list[frozenset[str]]:
    """Return the foreign languages around these terms, for each of the few passages that best match them."""
    addresses = snapshot.matching(sorted(terms), Filter(with_names=False), _PASSAGES_READ)
    return [languages_at(row.passage.text, terms) for row in snapshot.fetch(addresses, ["key", "text"]).values()]
