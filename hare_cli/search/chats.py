"""The stage that keeps a hit in a chat to the messages that pass the query's filters."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec.structs import replace

from hare_cli.queries.words import forms_of
from hare_cli.text.chats import messages_within
from hare_cli.text.passages import Passage
from hare_cli.words.analysis import find_terms
from hare_cli.words.stop_words import STOP_WORDS

from .candidate import Candidate
from .stage import SearchStage

_FOR_WORDS = 0.5  # the share of a score that is taken to be for the query's words, and not for its meaning


class KeepToMessages(SearchStage):
    """Narrows a chat's passage to its best run of messages that pass. If only the others answer, it is dropped."""

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        for candidate in candidates:
            passing = self.context.scope.messages_in(candidate.key) if candidate.passage.is_in_a_chat else None
            if passing is None or self._narrow(candidate, passing):
                yield candidate

    def _narrow(self, candidate: Candidate, passing: set[int]) -> bool:
        """Narrow a candidate to the messages that start at some offsets, and say whether it still answers."""
        whole = candidate.passage
        runs = list(_runs_in(whole, passing))
        if [run.text for run in runs] == [whole.text]:
            return True
        best = max(reversed(runs), key=self._fit_of, default=None)  # Of equals, the newest is shown.
        if best is None:
            return False
        phrases, words = self._fit_of(best)
        all_phrases, all_words = self._fit_of(whole)
        if (all_phrases and not phrases) or (all_words and not words):
            return False
        if words < all_words:  # It was ranked with words that others said.
            candidate.points.add("narrowed", -_FOR_WORDS * max(candidate.score, 0) * (1 - words / all_words))
        candidate.passage = best
        return True

    def _fit_of(self, passage: Passage) -> tuple[bool, int]:
        """Say whether a text has the phrases and the regex, and how many letters of the query's words."""
        terms = {term.text for term in find_terms(passage.text, forms_of(self.context.question.words))} - STOP_WORDS
        return self.context.text_filter.has_the_phrases(passage.text), sum(map(len, terms))


def _runs_in(passage: Passage, passing: set[int]) -> Iterator[Passage]:
    """Yield, as a passage, each run of messages that all start at some of these offsets."""
    place = passage.place
    assert place
    ends = [*(message.start for message in place.messages[1:]), len(passage.text)]
    for passes, alike in groupby(zip(place.messages, ends, strict=True), lambda pair: pair[0].start in passing):
        if passes:
            run = list(alike)
            first = run[0][0]
            text = passage.text[first.start : run[-1][1]].rstrip()
            narrowed = replace(place, messages=messages_within(place.messages, first.start, text))
            yield passage._replace(text=text, line=passage.line + first.line, place=narrowed)
