"""The stage that marks the query's words in each passage, and picks its best line."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from hare_cli.queries.words import Word, forms_of
from hare_cli.text.definitions import definitions_in
from hare_cli.text.terms import defined_terms
from hare_cli.types import Span
from hare_cli.words.analysis import Term, find_terms, spans_of

from .candidate import Candidate
from .stage import SearchStage


class Highlight(SearchStage):
    """Sets each candidate's marks, and its focus on the line to show."""

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        for candidate in candidates:
            terms = _terms_to_mark(candidate.passage.text, self.context.question.words)
            terms = [term for term in terms if term.text not in candidate.false_forms]
            phrases = self.context.text_filter.phrases_in(candidate.passage.text)
            fields = [span for field in self.context.logs.fields for span in field.spans(candidate.passage.text)]
            candidate.marks = spans_of([*((term.start, term.end) for term in terms), *phrases, *fields])
            candidate.exact = tuple(sorted([*phrases, *self._codes_among(terms)]))
            # A phrase, a log's record and a definition already say which line to show.
            has_its_line = phrases or candidate.logged or candidate.features.get("definition")
            found = candidate.find_sentence() if candidate.find_sentence and not has_its_line else None
            if found:  # The sentence is shown even if it is in front matter.
                candidate.sentence, candidate.focus = found
            else:
                body = 0 if _has_its_words_in_a_field(candidate, terms) else candidate.body
                offsets = self._offsets_to_show(candidate, [term for term in terms if term.start >= body], phrases)
                candidate.focus = next((offset for offset in offsets if offset >= body), _opening_of(candidate, body))
            yield candidate

    def _codes_among(self, terms: Sequence[Term]) -> list[Span]:
        """Return where the whole codes are, if the query has nothing else. A mere part of one is no match."""
        question = self.context.question
        wholes = forms_of([word for word in question.words if not word.is_part]) if question.is_only_codes else ()
        return [(term.start, term.end) for term in terms if term.text in wholes]

    def _offsets_to_show(self, candidate: Candidate, terms: Sequence[Term], phrases: Sequence[Span]) -> Iterator[int]:
        """Yield the offsets that are worth showing, best first."""
        text = candidate.passage.text
        for start, _ in phrases:
            yield start
        if candidate.features.get("definition"):
            asked = {_loose_term(identifier) for identifier in self.context.question.identifiers}
            yield from (offset for name, offset in definitions_in(text) if _loose_term(name) in asked)
        if terms:
            yield _first_term_of_the_best_line(text, terms)


def _opening_of(candidate: Candidate, body: int) -> int:
    """Return where to look in a passage that has none of the query's words. In a message, that is past the headers."""
    text = candidate.passage.text
    place = candidate.passage.place
    if place and place.mail and text.startswith(("Subject: ", "From: ")) and "\n\n" in text:
        return text.index("\n\n") + 2
    return body


def _has_its_words_in_a_field(candidate: Candidate, terms: Sequence[Term]) -> bool:
    """Say whether front matter has more of the query than the text after it, other than in the title or the tags."""
    in_body = {term.text for term in terms if term.start >= candidate.body}
    in_fields = {term.text for term in terms if term.start < candidate.body}
    return len(in_fields) > len(in_body) and not candidate.is_asked_for_by_name


def _terms_to_mark(text: str, words: list[Word]) -> list[Term]:
    """Find the query's words in a text. For a query of .NET, a bare "net" is left out if the text has .NET itself."""
    terms = find_terms(text, forms_of(words))
    found = {term.text for term in terms}
    wanted: set[str] = set()
    for word in words:
        wanted.update(word.strict_forms if word.term in found else word.forms)
    return [term for term in terms if term.text in wanted]


def _loose_term(identifier: str) -> str:
    """Return the term that all spellings of an identifier's definition share."""
    _, loose = defined_terms(identifier)
    return loose


def _first_term_of_the_best_line(text: str, terms: Sequence[Term]) -> int:
    """Return the offset of the first query term in the line that has the most of the query.

    Each different term counts by its length, since longer words are rarer.
    """
    starts_by_line: dict[int, dict[str, int]] = defaultdict(dict)
    for term in terms:
        starts_by_line[text.count("\n", 0, term.start)].setdefault(term.text, term.start)
    best = max(starts_by_line.values(), key=lambda starts: sum(map(len, starts)))
    return min(best.values())
