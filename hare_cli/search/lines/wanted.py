"""What a line must have, and where it must be."""

from collections.abc import Iterator, Sequence

from hare_cli.errors import HsearchError
from hare_cli.queries.patterns import LinePattern, pattern_of_phrase, pattern_of_prefix, pattern_of_regex
from hare_cli.queries.phrases import phrase_pattern
from hare_cli.queries.syntax import blanked, clauses_in, split_wildcard
from hare_cli.store.logs.cache import LogCache
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key
from hare_cli.store.snapshot import Filter, Snapshot
from hare_cli.system.job import Job
from hare_cli.types import Location, MatchingLine, Request, Span
from hare_cli.words.analysis import spans_of

from ..filters import alternatives_in
from ..narrowing import narrow

_MANY_FILES = 300  # For more, it is quicker to look at all passages than to name the files.


class LineQuery:
    """A query with no OR between its words. A line must have each of its phrases and words, and match its regex."""

    def __init__(self, request: Request, snapshot: Snapshot, cache: LogCache, job: Job) -> None:
        """Read a query, or raise HsearchError if it has nothing to look for."""
        self._snapshot = snapshot
        self.scope, self._logs, conditions, field_conditions, _ = narrow(snapshot, request, cache, job)
        text = blanked(request.text, [*conditions, *field_conditions])
        clauses = clauses_in(text, wants_more=bool(request.regex or field_conditions))
        phrases = [clause.text for clause in clauses if clause.text and not clause.excludes]
        words = blanked(text, clauses).split()
        self._needed = [*map(pattern_of_phrase, phrases), *map(_pattern_of_word, words)]
        if request.regex:
            self._needed.append(pattern_of_regex(request.regex))
        if not self._needed and not field_conditions:
            raise HsearchError(
                "--lines needs a phrase, a word or --regex to look for; `hsearch list` takes only filters"
            )
        self._unwanted = [_pattern_of_word(clause.text) for clause in clauses if clause.text and clause.excludes]
        self.telling_phrase = max([*phrases, *(word for word in words if "*" not in word)], key=len, default=None)
        self.first_pattern = self._needed[0] if self._needed else pattern_of_regex("^")

    def covers(self, record: FileRecord) -> bool:
        """Say whether a file may have lines that pass. Only a log's records have fields."""
        if self._logs.is_narrowed and record.doc in self._logs.docs:
            return bool(len(self._logs.numbers_of(record)))
        return not self._logs.fields and self.scope.allows(record.doc)

    def likely_passages(self, records: Sequence[FileRecord]) -> list[Key]:
        """Return the stored passages of these files in which a match may start."""
        docs = {record.doc for record in records}
        row_filter = Filter(docs=docs if len(docs) <= _MANY_FILES else None)
        if not docs:
            return []
        if self.telling_phrase:
            pattern = phrase_pattern(self.telling_phrase, may_run_on=True)
            keys = self._snapshot.keys_passing(row_filter._replace(patterns=[pattern]))
        else:
            keys = self._snapshot.keys_matching(self.first_pattern.source, row_filter)
        return [
            key for key in keys if key.doc in docs and (key.doc not in self.scope.parts or self.scope.allows_key(key))
        ]

    def marks_in(self, text: str, record: FileRecord, line: int) -> list[Span] | None:
        """Return what matches in a file's line, or None if the line doesn't pass."""
        marks = []
        for pattern in self._needed:
            spans = pattern.spans(text)
            if not spans:
                return None
            marks += [(start, end) for start, end in spans if start < end]
        if any(pattern.is_in(text) for pattern in self._unwanted) or not self._logs.allows_lines(record, line, line):
            return None
        return marks


def line_queries_of(request: Request, snapshot: Snapshot, cache: LogCache, job: Job) -> list[LineQuery]:
    return [LineQuery(alternative, snapshot, cache, job) for alternative in alternatives_in(request, snapshot.files)]


def likely_lines(text: str, first_line: int, queries: Sequence[LineQuery]) -> Iterator[tuple[int, str]]:
    """Yield, with their numbers and in order, those lines of a text that may pass one of the queries."""
    lines = {before: line for query in queries for before, line in query.first_pattern.lines_in(text)}
    return ((first_line + before, lines[before]) for before in sorted(lines))


def as_a_match(text: str, at: Location, record: FileRecord, queries: Sequence[LineQuery]) -> MatchingLine | None:
    """Return a line with its marks if it passes any of the queries, and otherwise None."""
    found = [marks for query in queries if (marks := query.marks_in(text, record, at.line)) is not None]
    return MatchingLine(at, text, spans_of(span for marks in found for span in marks)) if found else None


def _pattern_of_word(word: str) -> LinePattern:
    typed, is_a_prefix = split_wildcard(word)
    return pattern_of_prefix(typed) if is_a_prefix else pattern_of_phrase(word)
