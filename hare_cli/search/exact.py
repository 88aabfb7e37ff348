"""What a passage must have, and must not: quoted phrases, a regex, and words with a minus."""

from collections.abc import Collection

import regex

from hare_cli.queries.phrases import literal, phrase_pattern
from hare_cli.store.rows import Key, Row
from hare_cli.store.snapshot import Filter, Snapshot
from hare_cli.text.cutter import PASSAGE_BYTES
from hare_cli.text.secrets.stored import joined
from hare_cli.text.terms import IN_NAME
from hare_cli.types import Span
from hare_cli.words.analysis import terms_in

from .candidate import Candidate
from .question import Question

_SHORT_PASSAGE = PASSAGE_BYTES // 16  # characters; it bounds how many passages a long phrase is followed through


class TextFilter:
    """Holds candidates to a query's phrases and exclusions.

    The store applies `filter`, which does most of the work. It can't see past a passage's end, so `sift` does the rest.
    """

    def __init__(self, question: Question, logs: Collection[int] = ()) -> None:
        """Compile a query's quoted phrases and its exclusions, both for checks here and as a `filter` for the store.

        The passages of `logs` aren't excluded for their text, since a later stage does that record by record.
        """
        self._logs = logs
        self._regex = question.regex
        self._phrases = [regex.compile(phrase_pattern(phrase)) for phrase in question.phrases]
        self._unwanted = [regex.compile(phrase_pattern(phrase)) for phrase in question.unwanted_phrases]
        # A word of a file's name is indexed with the prefix `IN_NAME`, and is excluded too.
        self._unwanted_terms = {mark + term for term in question.unwanted_terms for mark in ("", IN_NAME)}
        # The longest phrase can run on into this many further passages.
        self._passages_ahead = 1 + max(map(len, question.phrases), default=0) // _SHORT_PASSAGE
        any_term = "|".join(map(literal, sorted(self._unwanted_terms)))
        self.filter = Filter(
            patterns=[phrase_pattern(phrase, may_run_on=True) for phrase in question.phrases],
            unwanted=[pattern.pattern for pattern in self._unwanted],
            unwanted_terms=[f"(?:^| )(?:{any_term})(?: |$)"] if any_term else [],
            may_have_unwanted=logs,
        )

    def sift(self, candidates: list[Candidate], snapshot: Snapshot) -> list[Candidate]:
        """Drop the candidates that are excluded or lack a phrase. Mark those whose phrase ends in a later passage.

        A candidate that doesn't hold every quoted phrase is tried again with the next passages of its file joined on.
        """
        if self._regex:
            candidates = [each for each in candidates if not each.is_a_name and self._regex.is_in(each.passage.text)]
        if self._unwanted or self._unwanted_terms:
            candidates = [candidate for candidate in candidates if not self._is_excluded(candidate)]
        doubtful = [candidate for candidate in candidates if not self._has_them_or_its_name_does(candidate)]
        keys = [key for candidate in doubtful for key in self._keys_after(candidate)]
        rows = snapshot.rows(keys) if keys else {}
        for candidate in doubtful:
            following = [rows[key] for key in self._keys_after(candidate) if key in rows]
            candidate.runs_on = self._runs_on(candidate, following)
        failed = {candidate.key for candidate in doubtful if not candidate.runs_on}
        return [candidate for candidate in candidates if candidate.key not in failed]

    def end_of_phrases(self, text: str, length: int) -> int | None:
        """Return the offset at which the last of the phrases ends, or None unless each one starts in text[:length]."""
        matches = [pattern.search(text) for pattern in self._phrases]
        if not all(match and match.start(1) < length for match in matches):
            return None
        return int(max(match.end(1) for match in matches))

    def phrases_in(self, text: str) -> list[Span]:
        """Find the phrases, and the matches of the regex, in a text."""
        spans = [match.span(1) for pattern in self._phrases for match in pattern.finditer(text, overlapped=True)]
        return [*spans, *self._regex.spans(text)] if self._regex else spans

    def excludes(self, text: str, terms: frozenset[str]) -> bool:
        """Say whether a text with these terms has anything that the query leaves out."""
        return not self._unwanted_terms.isdisjoint(terms) or any(pattern.search(text) for pattern in self._unwanted)

    def leaves_out(self, text: str) -> bool:
        """Say whether a text whose terms aren't stored, such as a log's record, has something that is excluded."""
        return bool(self._unwanted or self._unwanted_terms) and self.excludes(text, frozenset(terms_in(text)))

    def has_the_phrases(self, text: str) -> bool:
        return all(pattern.search(text) for pattern in self._phrases) and (not self._regex or self._regex.is_in(text))

    def _is_excluded(self, candidate: Candidate) -> bool:
        if candidate.record.doc in self._logs:
            return self.leaves_out(candidate.record.name)
        terms = frozenset(candidate.row.terms.split())
        return self.excludes(candidate.row.passage.text, terms) or self.excludes(candidate.record.name, terms)

    def _has_them_or_its_name_does(self, candidate: Candidate) -> bool:
        text = candidate.row.passage.text
        return all(pattern.search(text) or pattern.search(candidate.record.name) for pattern in self._phrases)

    def _keys_after(self, candidate: Candidate) -> list[Key]:
        """Return the keys of the passages into which a phrase could run on from this candidate."""
        if candidate.is_a_name:
            return []
        doc, number = candidate.key
        return [Key(doc, number + step) for step in range(1, self._passages_ahead + 1)]

    def _runs_on(self, candidate: Candidate, following: list[Row]) -> bool:
        """Say whether each phrase starts in a candidate, once the passages after it are joined on."""
        passages = [row.passage for row in (candidate.row, *following) if row.passage.member == candidate.member]
        texts = [joined(passages, gap)[0] for gap in (" ", "")]  # A cut in a line may not have been at a space.
        return any(self.end_of_phrases(text, len(candidate.row.passage.text)) for text in texts)
