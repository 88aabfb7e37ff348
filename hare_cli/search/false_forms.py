"""The stage that keeps a foreign word's form from matching the English word that is spelled like it."""

from collections.abc import Iterable

from hare_cli.queries.words import forms_of
from hare_cli.text.terms import IN_NAME

from .candidate import Candidate
from .inflections import languages_at
from .stage import SearchStage


class DropFalseForms(SearchStage):
    """Takes "kind" out of an English passage's terms, in a search for the German "Kindern"."""

    def run(self, candidates: Iterable[Candidate]) -> Iterable[Candidate]:
        """Return the candidates, but in keyword mode not those that are then left with nothing of the query."""
        context = self.context
        question = context.question
        if not question.doubtful_forms:
            return candidates
        kept = []
        for candidate in candidates:
            terms = candidate.row.terms.split()
            unmarked = {term.removeprefix(IN_NAME) for term in terms}
            present = question.doubtful_forms & unmarked
            if present and not languages_at(candidate.passage.text, present):
                candidate.false_forms = frozenset(present)
                candidate.row.terms = " ".join(term for term in terms if term.removeprefix(IN_NAME) not in present)
                has_words = not forms_of(question.words).isdisjoint(unmarked - present)
                if not (has_words or context.uses_meaning or question.is_exact):
                    continue
            kept.append(candidate)
        return kept
