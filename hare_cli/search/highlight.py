"""Makes a passage ready to show: its marked words, its best line and its surroundings."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from hare_cli.files.skip import Skip
from hare_cli.queries.words import forms_of
from hare_cli.store.record import FileRecord
from hare_cli.store.snapshot import Snapshot
from hare_cli.text.definitions import definitions_in
from hare_cli.text.formats.results import Place
from hare_cli.text.passages import Passage, location_of
from hare_cli.text.source import read_lines
from hare_cli.text.terms import defined_terms
from hare_cli.types import Evidence, Hit, Span
from hare_cli.words.analysis import find_terms, spans_of

from .candidate import Candidate
from .exact import TextFilter
from .question import Question


@dataclass
class CheckedCandidate:
    """A candidate whose text is in its file now."""

    record: FileRecord
    passage: Passage
    candidate: Candidate
    focus: int | None = None  # where in the text the best line is
    line: Span | None = None  # in a log, that of the event which it is shown for
    repeats: int = 0  # further passages that were found to have that event
    marks: tuple[Span, ...] = ()
    is_weak: bool = False
    copies: list[FileRecord] = field(default_factory=list)
    why: tuple[Evidence, ...] | None = None

    @property
    def modified(self) -> float:
        """That of the newest copy, or a message's date."""
        if (place := self.passage.place) and place.mail and place.mail.date is not None:
            return place.mail.date
        return max(record.stamp.mtime for record in (self.record, *self.copies)) / 1e9

    @property
    def unread(self) -> str | None:
        if self.passage.text:
            return self.passage.place.unread if self.passage.place else None
        if self.record.skipped:
            return self.record.skipped.reason
        return "only front matter" if self.record.passages else "empty"

    @property
    def body(self) -> int:
        """Where in the text its file's front matter ends. 0 if it has none, or nothing else."""
        lines = (self.passage.place.front_lines if self.passage.place else 0) - self.passage.line + 1
        *front, rest = self.passage.text.split("\n", lines) if lines > 0 else [self.passage.text]
        return len(self.passage.text) - len(rest.lstrip("\n")) if len(front) == lines else 0


def mark(checked: CheckedCandidate, question: Question, demands: TextFilter) -> None:
    """Find what keyword search would match, and focus on a phrase, a definition, or the line with most of it."""
    text, body = checked.passage.text, checked.body
    terms, phrases = find_terms(text, forms_of(question.words)), demands.spans_in(text)
    checked.marks = spans_of([*((term.start, term.end) for term in terms), *phrases])
    by_line: dict[int, dict[str, int]] = defaultdict(dict)
    for term in terms:
        if term.start >= body:
            by_line[text.count("\n", 0, term.start)].setdefault(term.text, term.start)
    choices = [checked.focus] if checked.focus is not None else []
    choices += [start for start, _ in phrases]
    if checked.candidate.features.get("definition"):
        asked = {defined_terms(identifier)[1] for identifier in question.identifiers}
        choices += [at for name, at in definitions_in(text) if defined_terms(name)[1] in asked]
    if line := checked.line:
        choices.append(next((term.start for term in terms if line[0] <= term.start < line[1]), line[0]))
    if by_line:  # Longer words are rarer, and so say more.
        choices.append(min(max(by_line.values(), key=lambda line: sum(map(len, line))).values()))
    checked.focus = next((at for at in choices if at >= body), body)


def hits_of(all_checked: Sequence[CheckedCandidate], snapshot: Snapshot, context: int, dated: bool) -> tuple[Hit, ...]:
    """With `context` lines before and after each."""
    locations = [location_of(p.record.path, p.passage, p.focus or 0, p.record.format) for p in all_checked]
    wanted: dict[tuple[int, str | None], list[range]] = defaultdict(list)
    for checked, at in zip(all_checked, locations, strict=True):
        if context and not checked.unread:
            wanted[checked.record.doc, at.member].append(range(at.start_line - context, at.end_line + context + 1))
    lines: dict[tuple[int, str | None], dict[int, str]] = {}
    for checked in all_checked:
        record, place = checked.record, checked.passage.place or Place()
        if spans := wanted.pop(key := (record.doc, place.member), None):
            with suppress(OSError, Skip):
                lines[key] = read_lines(record.path, spans, record.access, snapshot.surroundings_of(record), place)

    def around(checked: CheckedCandidate, start: int, end: int) -> tuple[str, ...] | None:
        own = lines.get((checked.record.doc, checked.passage.member))
        return tuple(line for n, line in own.items() if start <= n < end) if own else None

    return tuple(
        Hit(
            location=at,
            text="" if checked.unread else checked.passage.text,
            score=round(checked.candidate.score, 6),
            passage=None if checked.candidate.is_a_name else checked.candidate.key.number,
            focus=0 if checked.unread else checked.focus or 0,
            marks=() if checked.unread else checked.marks,
            weak=checked.is_weak,
            copies=tuple(sorted(record.path for record in checked.copies)),
            modified=checked.modified if dated else None,
            unread=checked.unread,
            body=checked.body or None,
            why=checked.why,
            repeats=checked.repeats or None,
            before=around(checked, at.start_line - context, at.start_line),
            after=around(checked, at.end_line + 1, at.end_line + 1 + context),
        )
        for checked, at in zip(all_checked, locations, strict=True)
    )
