"""What a passage must have, and must not: quoted phrases, and words with a minus."""

import regex

from hare_cli.queries.phrases import literal, phrase_pattern
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Filter, Snapshot
from hare_cli.text.cutter import PASSAGE_BYTES
from hare_cli.text.secrets.stored import joined
from hare_cli.text.terms import IN_NAME
from hare_cli.types import Span

from .candidate import Candidate
from .question import Question


class TextFilter:
    """The store's filter does most of the work. It can't see past a passage's end, so `sift` does the rest."""

    def __init__(self, question: Question) -> None:
        self.phrases = [regex.compile(phrase_pattern(phrase)) for phrase in question.phrases]
        self._unwanted = [regex.compile(phrase_pattern(phrase)) for phrase in question.unwanted_phrases]
        self._unwanted_terms = {mark + term for term in question.unwanted_terms for mark in ("", IN_NAME)}
        self._longest = max(map(len, question.phrases), default=0)
        either = "|".join(map(literal, sorted(self._unwanted_terms)))
        self.filter = Filter(
            patterns=[phrase_pattern(phrase, may_run_on=True) for phrase in question.phrases],
            unwanted=[pattern.pattern for pattern in self._unwanted],
            unwanted_terms=[f"(?:^| )(?:{either})(?: |$)"] if either else [],
        )

    def sift(self, candidates: list[Candidate], snapshot: Snapshot) -> list[Candidate]:
        if self._unwanted or self._unwanted_terms:
            candidates = [candidate for candidate in candidates if not self._is_unwanted(candidate)]
        doubtful = [
            c
            for c in candidates
            if not all(p.search(c.row.passage.text) or p.search(c.record.name) for p in self.phrases)
        ]
        steps = range(1, 2 + self._longest // (PASSAGE_BYTES // 16))
        wanted = {c.key: [Key(c.key.doc, c.key.number + n) for n in steps] for c in doubtful if not c.is_a_name}
        rows = snapshot.rows(key for keys in wanted.values() for key in keys) if wanted else {}
        for candidate in doubtful:
            passages = [
                candidate.row.passage,
                *(rows[key].passage for key in wanted.get(candidate.key, ()) if key in rows),
            ]
            passages = [passage for passage in passages if passage.member == candidate.member]
            texts = [joined(passages, gap)[0] for gap in (" ", "")]  # A cut in a line may not have been at a space.
            candidate.runs_on = any(self.end_of_all(text, len(passages[0].text)) for text in texts)
        failed = {candidate.key for candidate in doubtful if not candidate.runs_on}
        return [candidate for candidate in candidates if candidate.key not in failed]

    def end_of_all(self, text: str, length: int) -> int | None:
        """Where the last of the phrases ends, if each starts in text[:length]."""
        found = [pattern.search(text) for pattern in self.phrases]
        return max(own.end(1) for own in found) if all(own and own.start(1) < length for own in found) else None

    def spans_in(self, text: str) -> list[Span]:
        return [found.span(1) for pattern in self.phrases for found in pattern.finditer(text, overlapped=True)]

    def refuses_name(self, name: str, terms: frozenset[str]) -> bool:
        return not self._unwanted_terms.isdisjoint(terms) or any(pattern.search(name) for pattern in self._unwanted)

    def _is_unwanted(self, candidate: Candidate) -> bool:
        terms, texts = frozenset(candidate.row.terms.split()), (candidate.row.passage.text, candidate.record.name)
        return any(self.refuses_name(text, terms) for text in texts)
