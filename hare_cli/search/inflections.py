"""Finds the other forms of a query's words in languages besides English: Rechnungen for Rechnung.

A query is too short to show its language, so the text decides. Each language's stemmer proposes those of the index's
words that share a stem with the typed one. A few passages that have them are then read, and only the stemmers of the
languages that those are in count.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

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
_SENTENCE = 3  # So many words, if all are English, show that the query is.


def add_inflections(words: Sequence[Word], query: str, snapshot: Snapshot) -> None:
    """Add to each plain word of a query the forms of it that the index has in other languages."""
    typed = {query[word.start : word.end].lower(): word for word in words if word.is_plain and not word.is_a_name}
    proposed = {spelling: _proposed_for(spelling, snapshot) for spelling in typed if len(spelling) >= _SHORTEST}
    terms = {term for by_language in proposed.values() for terms in by_language.values() for term in terms}
    if not terms or (len(typed) >= _SENTENCE and all(spelling in english_words() for spelling in typed)):
        return
    languages = _languages_around(frozenset(terms), snapshot)
    for spelling, by_language in proposed.items():
        for language in languages & by_language.keys():
            for term in by_language[language]:
                typed[spelling].forms.setdefault(term, _WORTH)


@lru_cache(maxsize=256)
def _proposed_for(spelling: str, snapshot: Snapshot) -> dict[str, list[str]]:
    """Return, by language, the terms of the index's words that have this word's stem."""
    folded = fold(spelling)
    # Stemmers need accents, so a word that was typed without them is also tried as the index spells it.
    spellings = list({spelling, *snapshot.vocabulary.spellings_of(folded)})
    stems = {language: _stems_of(spellings, language) for language in languages_for(spelling)}
    shared = min(len(found) for of_a_language in stems.values() for found in of_a_language) - _CHANGEABLE
    others = snapshot.vocabulary.spellings_starting(folded[: max(shared, _SHORTEST, len(folded) // 2)])[:_MOST_WORDS]
    others = [other for other in others if stem(fold(other)) != stem(folded)]

    proposed: dict[str, list[str]] = defaultdict(list)
    for language, wanted in stems.items():
        for other, its_stem in zip(others, stemmer_of(language).stemWords(others), strict=True):
            # Between two English words, the English stemmer has the last word: a corner is no corn.
            if fold(its_stem) in wanted and not (spelling in english_words() and other in english_words()):
                proposed[language].append(stem(fold(other)))
    return {language: _commonest(terms, snapshot) for language, terms in proposed.items()}


def _stems_of(spellings: list[str], language: str) -> set[str]:
    return set(map(fold, stemmer_of(language).stemWords(spellings)))


def _commonest(terms: Collection[str], snapshot: Snapshot) -> list[str]:
    counts = {term: snapshot.vocabulary.count(term) for term in terms}
    return sorted(filter(counts.get, counts), key=lambda term: -counts[term])[:_MOST_FORMS]


@lru_cache(maxsize=64)
def _languages_around(terms: frozenset[str], snapshot: Snapshot) -> frozenset[str]:
    """Return the languages, other than English, of the text around these terms in the passages that best match them."""
    addresses = snapshot.matching(sorted(terms), Filter(with_names=False), _PASSAGES_READ)
    languages: set[str] = set()
    for row in snapshot.fetch(addresses, ["key", "text"]).values():
        text = row.passage.text
        for term in find_terms(text, terms)[:1]:
            languages.update(foreign_languages_of(text[max(0, term.start - _REACH) : term.end + _REACH]))
    return frozenset(languages)
