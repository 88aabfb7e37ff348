"""Gives a log's candidates their whole records and their times, from the log itself."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from hare_cli.files.skip import Skip
from hare_cli.logs.grouping import Record
from hare_cli.logs.templates import Template
from hare_cli.store.logs.index import LogIndex
from hare_cli.store.record import FileRecord
from hare_cli.store.rows import Key, Row
from hare_cli.text.formats.json_text import unescaped
from hare_cli.text.formats.jsonl import flattened
from hare_cli.text.passages import Passage

from ..candidate import Candidate, LoggedRecord, best_first
from ..context import SearchContext
from ..points import Points
from ..stage import SearchStage

_LONGEST_RECORD = 20_000  # characters. Of a longer one, a hit shows only the part that was found.


class CompleteRecords(SearchStage):
    """A passage can start or end inside a record, as in a long stack trace. This reads the rest."""

    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """Return the candidates with their records whole. Of several parts of one record, only the best stays."""
        ranked = sorted(candidates, key=best_first)
        by_log: dict[int, list[Candidate]] = defaultdict(list)
        for candidate in ranked:
            if candidate.logged and self.context.logs.holds(candidate.record):
                by_log[candidate.record.doc].append(candidate)
        for parts in by_log.values():
            log = self.context.logs.index_of(parts[0].record)
            with suppress(OSError, Skip):
                if log is not None and len(log):
                    self._complete(parts, log)
        first_at = {_place_of(candidate): candidate for candidate in reversed(ranked) if candidate.logged}
        return [
            candidate for candidate in ranked if not candidate.logged or first_at[_place_of(candidate)] is candidate
        ]

    def _complete(self, parts: Sequence[Candidate], log: LogIndex) -> None:
        numbers = [log.number_at(part.passage.line) for part in parts]
        records = dict(log.records(numbers))
        for part, number in zip(parts, numbers, strict=True):
            record = records.get(number)
            text = _as_indexed(record, part.record) if record else ""
            # The file may have changed since the passage was checked.
            if record and part.passage.text.partition("\n")[0].strip() in text:
                wording = log.head.wordings[log.entries["wording"][number]]
                part.logged = _logged(record, wording.template, log, number, self.context)
                if len(text) <= _LONGEST_RECORD:
                    part.passage = part.passage._replace(text=text, line=record.line)
                    part.find_sentence = None


def _place_of(candidate: Candidate) -> tuple[object, ...]:
    return candidate.document, candidate.passage.line, candidate.passage.text


def candidate_of(
    record: Record, template: Template, number: int, file: FileRecord, points: Points, context: SearchContext
) -> Candidate:
    """Make a candidate of a record that was chosen from a log's index. It has no passage's number as yet."""
    log = context.logs.index_of(file)
    assert log is not None
    passage = Passage(_as_indexed(record, file)[:_LONGEST_RECORD], record.line, 0, None)
    candidate = Candidate(file, Row(Key(file.doc, 0), passage, 0), passage, points=points)
    candidate.logged = _logged(record, template, log, number, context)._replace(lacks_a_passage=True)
    return candidate


class NumberPassages(SearchStage):
    """Finds the passage in which each record starts that was chosen from a log's index."""

    def run(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        candidates = list(candidates)
        records = [candidate for candidate in candidates if candidate.logged and candidate.logged.lacks_a_passage]
        keys = self.context.snapshot.keys_at([(record.key.doc, record.passage.line) for record in records])
        for record, key in zip(records, keys, strict=True):
            record.row.key = key or Key(record.key.doc, record.record.passages - 1)  # It is too new to be indexed.
        return candidates


def _logged(record: Record, template: Template, log: LogIndex, number: int, context: SearchContext) -> LoggedRecord:
    fields, _ = record.parts()
    moment = float(log.times(context.logs.choice.zone)[number]) if log.has_times else None
    return LoggedRecord(template, fields.time, moment)


def _as_indexed(record: Record, file: FileRecord) -> str:
    """Return a record's text as any other hit from its file would have it, which is with JSON flattened."""
    if file.format.name == "json_text":
        return unescaped(record.text, masked=False)
    if file.format.name == "plain":
        return record.text
    return flattened(record.text, ("{",), masked=False).text
