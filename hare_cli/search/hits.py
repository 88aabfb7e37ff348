"""Turns the candidates that have passed every stage into hits."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from hare_cli.files.skip import Skip
from hare_cli.logs.timestamps import in_iso
from hare_cli.text.formats.results import Place
from hare_cli.text.passages import location_of
from hare_cli.text.source import read_lines
from hare_cli.types import Hit, Location

from .candidate import Candidate, Document
from .context import SearchContext

_Lines = dict[int, str]  # by number


def hits_of(candidates: Sequence[Candidate], context: SearchContext) -> tuple[Hit, ...]:
    """Turn candidates into hits, with their locations and any lines of context that were asked for."""
    located = []
    for candidate in candidates:
        record = candidate.record
        location = location_of(record.path, candidate.passage, candidate.focus or 0, record.format)
        if candidate.logged and candidate.logged.moment is not None:
            location = replace(location, date=in_iso(candidate.logged.moment))
        located.append((candidate, location))
    lines = _lines_around(located, context) if context.request.context else {}
    return tuple(
        _hit_of(candidate, location, lines.get(candidate.document, {}), context) for candidate, location in located
    )


def _lines_around(located: Sequence[tuple[Candidate, Location]], context: SearchContext) -> dict[Document, _Lines]:
    """Read the lines before and after each passage, with one look at each file or member.

    A member is a file in an archive or a message in a mailbox. Return each one's lines by their numbers. One that has
    no text to show, or can't be read, is left out.
    """
    margin = context.request.context
    wanted: dict[Document, list[range]] = defaultdict(list)
    for candidate, location in located:
        if not _why_unread(candidate):
            wanted[candidate.document].append(range(location.start_line - margin, location.end_line + margin + 1))
    lines = {}
    for candidate, _ in located:
        spans = wanted.pop(candidate.document, None)
        if not spans:
            continue
        record = candidate.record
        place = candidate.passage.place or Place()
        with suppress(OSError, Skip):
            surroundings = context.surroundings_of(record)
            lines[candidate.document] = read_lines(record.path, spans, record.access, surroundings, place)
    return lines


def _hit_of(candidate: Candidate, location: Location, lines: _Lines, context: SearchContext) -> Hit:
    """Build the hit that is shown for a ranked candidate, with its context taken from its file's numbered `lines`.

    A candidate that has no text to show gets the reason in `unread`, and no text or highlights.
    """
    request = context.request
    unread = _why_unread(candidate)
    goes_by_date = request.sort == "date" or context.lists_items or context.preferences
    return Hit(
        location=location,
        text="" if unread else candidate.passage.text,
        score=round(candidate.score, 6),
        passage=None if candidate.is_a_name else candidate.key.number,
        focus=0 if unread else candidate.focus or 0,
        marks=() if unread else candidate.marks,
        exact=None if unread else candidate.exact or None,
        sentence=None if unread else candidate.sentence,
        weak=candidate.is_weak,
        fits=candidate.fits,
        copies=tuple(sorted(record.path for record in candidate.copies)),
        modified=candidate.modified if goes_by_date else None,
        unread=unread,
        seen=candidate.is_seen or None,
        body=candidate.body or None,
        why=candidate.points.explain() if request.explain else None,
        timestamp=candidate.logged.timestamp if candidate.logged else None,
        level=candidate.logged.template.level if candidate.logged else None,
        repeats=candidate.repeats or None,
        more=candidate.more or None,
        before=_lines_in(lines, range(location.start_line - request.context, location.start_line)),
        after=_lines_in(lines, range(location.end_line + 1, location.end_line + 1 + request.context)),
    )


def _lines_in(lines: _Lines, wanted: range) -> tuple[str, ...] | None:
    """Return the wanted lines, or None if no lines were read."""
    if not lines:
        return None
    return tuple(line for number, line in lines.items() if number in wanted)


def _why_unread(candidate: Candidate) -> str | None:
    """Return the reason why a candidate has no text to show, or None if it has some."""
    if candidate.passage.text:
        return candidate.passage.place.unread if candidate.passage.place else None
    return "only front matter" if candidate.record.passages else candidate.record.why_no_text
