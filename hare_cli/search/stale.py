"""The stage that lets no stale hit through."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hare_cli.files.skip import Skip
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.system import limits
from hare_cli.text.formats.results import Place
from hare_cli.text.passages import Passage
from hare_cli.text.source import read_lines

from .candidate import Candidate
from .check import Checker
from .context import SearchContext
from .stage import SearchStage, StageFindings

_RUN_ON_LINES = 200  # A phrase may run this far past its passage.
_FRONT_MATTER_PASSAGES = 40  # The end of front matter is looked for this far ahead.
_SENTENCE = re.compile(r"(?:[^\W\d_]+[,.;:]? ){12}")  # as in a summary, and seldom in a title


class DropStale(SearchStage):
    """Gives each candidate its passage as the file has it now, and drops those whose text is gone.

    It also drops the candidates that it met in an earlier round.
    """

    def __init__(self, context: SearchContext) -> None:
        super().__init__(context)
        self._checker = Checker(context.surroundings_of, context.job)
        self._seen: set[Key] = set()

    def run(self, candidates: Iterable[Candidate]) -> Iterator[Candidate]:
        """Yield the candidates whose text is still in their files, each with its passage as the file has it now.

        Look at a file only when its first candidate is wanted, and then check all of its candidates at once. Skip those
        that an earlier round of retrieval met. `is_behind` marks one whose file has changed since it was indexed.
        """
        candidates = [candidate for candidate in candidates if candidate.key not in self._seen]
        unchecked: dict[int, dict[Key, Passage]] = defaultdict(dict)
        for candidate in candidates:
            unchecked[candidate.key.doc][candidate.key] = candidate.row.passage
        checked: dict[Key, Passage | None] = {}
        for candidate in candidates:
            record = candidate.record
            if candidate.key in self._seen:
                continue
            self._seen.add(candidate.key)
            if candidate.is_a_name:  # It stands for a file that has no text.
                passage = self._empty_passage_of(record)
            else:
                if record.doc in unchecked:
                    stored = unchecked.pop(record.doc)
                    checked.update(zip(stored, self._checker.as_they_are_now(record, stored), strict=True))
                passage = self._to_show(candidate, checked[candidate.key])
            if passage:
                candidate.passage = passage
                candidate.is_behind = record.path in self._checker.behind
                yield candidate

    def findings(self) -> StageFindings:
        return StageFindings(spent_files=frozenset(self._checker.given_up), behind=frozenset(self._checker.behind))

    def _empty_passage_of(self, record: FileRecord) -> Passage | None:
        """Return an empty passage to show a file with no text by, or None if the file is gone."""
        if os.path.lexists(record.path):
            return Passage("", 1, 0, None)
        self._checker.behind.add(record.path)
        return None

    def _to_show(self, candidate: Candidate, passage: Passage | None) -> Passage | None:
        """Return the passage to show: extended to the end of a quoted phrase, or moved past front matter.

        `passage` is the candidate's as its file has it now, or None if it is gone. Return None if there is nothing to
        show. Front matter stays if it may hold the query's phrases, or its answer.
        """
        if not passage:
            return None
        if candidate.runs_on:
            return self._to_the_end_of_the_phrases(candidate.record, passage)
        if self.context.question.is_exact or _may_answer_in_front_matter(candidate):
            return passage
        return self._past_front_matter(candidate, passage)

    def _to_the_end_of_the_phrases(self, record: FileRecord, passage: Passage) -> Passage | None:
        """Extend a passage as far as the query's phrases need. Only the file has the spacing between two passages.

        Return None if the file can't be read, or no longer has the passage or the phrases there.
        """
        wanted = range(passage.line, passage.last_line + _RUN_ON_LINES)
        try:
            surroundings = self.context.surroundings_of(record)
            lines = read_lines(record.path, [wanted], record.access, surroundings, passage.place or Place())
        except (OSError, Skip):
            return None
        text = "\n".join(lines.values())
        start = text.find(passage.text)
        if start < 0:
            return None
        text = text[start : start + len(passage.text) + 2 * limits.QUERY_CHARACTERS]
        end = self.context.text_filter.end_of_phrases(text, len(passage.text))
        if not end:
            return None
        return passage._replace(text=text[: max(end, len(passage.text))])

    def _past_front_matter(self, candidate: Candidate, passage: Passage) -> Passage | None:
        """Replace a passage that is all front matter, such as a note's YAML header, with the first text after it.

        Return any other passage as it is. Return None if the replacement has been met already, or is gone from the
        file. If none is found, the file's first passage stands for it with no text, and any other gives None.
        """
        front_lines = passage.place.front_lines if passage.place else 0
        if passage.last_line > front_lines:
            return passage
        doc, number = candidate.key
        rows = self.context.snapshot.rows(Key(doc, number + step) for step in range(1, _FRONT_MATTER_PASSAGES))
        for key, row in sorted(rows.items()):
            if row.passage.last_line > front_lines:
                if key in self._seen:
                    return None
                self._seen.add(key)
                return self._checker.as_they_are_now(candidate.record, {key: row.passage})[0]
        return passage._replace(text="") if number == 0 else None


def _may_answer_in_front_matter(candidate: Candidate) -> bool:
    """Say whether a passage of front matter is worth showing for a field's value, and not only for the file's title."""
    if not candidate.passage.front_matter_end or candidate.is_asked_for_by_name:
        return False
    if candidate.record.passages == 1:  # The file has nothing else to show.
        return True
    return candidate.features.get("in_text", 0) >= 0.5 or bool(_SENTENCE.search(candidate.passage.text))
