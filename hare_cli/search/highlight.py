"""Makes a passage ready to show: its marked words, its best line and its surroundings."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from hare_cli.files.skip import Skip
from hare_cli.store.record import Record
from hare_cli.text.chunks import Chunk, location_of
from hare_cli.text.source import read_lines
from hare_cli.text.words import Term, find_terms, spans_of
from hare_cli.types import Hit

from .rank import Candidate


@dataclass
class Passage:
    """A candidate whose text is in its file now."""

    record: Record
    chunk: Chunk
    candidate: Candidate
    focus: int | None = None  # where in the text the best line is
    found: list[Term] = field(default_factory=list)  # the query's terms in the text


def mark_terms(passage: Passage, wanted: frozenset[str]) -> None:
    """Find what keyword search would match, and focus on the line with most of it."""
    passage.found = find_terms(text := passage.chunk.text, wanted)
    by_line: dict[int, list[Term]] = defaultdict(list)
    for term in passage.found:
        by_line[text.count("\n", 0, term.start)].append(term)
    if passage.focus is None and by_line:
        # Longer words are rarer, and so say more.
        passage.focus = max(by_line.values(), key=lambda line: sum(map(len, {term.text for term in line})))[0].start


def hits_of(passages: Sequence[Passage], context: int) -> tuple[Hit, ...]:
    """With `context` lines before and after each."""
    locations = [location_of(p.record.path, p.chunk, p.focus or 0) for p in passages]
    lines: dict[str, dict[int, str]] = {}
    for record in {p.record.path: p.record for p in passages}.values() if context else ():
        spans = [
            range(at.start_line - context, at.end_line + context + 1) for at in locations if at.path == record.path
        ]
        with suppress(OSError, Skip):
            lines[record.path] = read_lines(record.path, spans, record.access)

    def around(path: str, start: int, end: int) -> tuple[str, ...] | None:
        return tuple(line for n, line in lines[path].items() if start <= n < end) if lines.get(path) else None

    return tuple(
        Hit(
            location=at,
            text=passage.chunk.text,
            score=round(passage.candidate.score, 6),
            focus=passage.focus or 0,
            marks=spans_of(passage.found),
            before=around(at.path, at.start_line - context, at.start_line),
            after=around(at.path, at.end_line + 1, at.end_line + 1 + context),
        )
        for passage, at in zip(passages, locations, strict=True)
    )
