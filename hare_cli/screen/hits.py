"""Hits and matches, laid out for reading."""

import re
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from hare_cli.types import Hit, Location, Match

from .terminal import Line, Span, count, nearby, safe, safe_text

_SHOWN_LINES, _SHOWN_COPIES, _DEEPEST_INDENT = 3, 2, 24
_PIPED_WIDTH = 160
_IN_ENVELOPE = re.compile(r"(?:Subject|From|Date): ")


def render(hits: Sequence[Hit], whole: bool) -> Iterator[Line]:
    """Files in the order of their best hit. `whole` shows all of each passage, and its context."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
    for n, path in enumerate(dict.fromkeys(hit.location.path for hit in hits)):
        if n:
            yield []
        for hit in (own := [hit for hit in hits if hit.location.path == path]):
            yield _header(hit, width)
            if envelope := envelope_of(hit.location):
                yield [Span("    " + textwrap.shorten(envelope, max(40, width - 4), placeholder="…"), "cyan")]
            if hit.why is not None:
                parts = ", ".join(f"{part.feature} {part.points:+.2f}" for part in hit.why)
                yield from (
                    [Span(row, "dim")] for row in textwrap.indent(textwrap.fill(parts, width - 4), "    ").splitlines()
                )
            if hit.unread:
                yield [Span(f"    found by its name ({hit.unread})", "dim")]
            else:
                yield from _whole(hit) if whole else _excerpt(hit, width)
            if hit.repeats:
                yield [Span(f"    the same event is in at least {count(hit.repeats, 'more passage')}", "dim")]
        if copies := [safe(nearby(copy)) for copy in own[0].copies]:
            more = f" and {len(copies) - _SHOWN_COPIES:,} more" if copies[_SHOWN_COPIES:] else ""
            yield [Span(f"    the same as {', '.join(copies[:_SHOWN_COPIES])}{more}", "dim")]


def _header(hit: Hit, width: int) -> Line:
    at = hit.location
    line = location(at)[: 1 if hit.unread and not at.member else None]
    ending = f"  {hit.score:.2f}" + " weak" * hit.weak
    ending += time.strftime("  %Y-%m-%d %H:%M", time.localtime(hit.modified)) if hit.modified is not None else ""
    if headings := safe_text(" › ".join(heading for heading in at.headings if heading not in (at.sheet, at.subject))):
        room = max(30, width - sum(len(span.text) for span in line) - len(ending) - 2)
        line.append(Span(f"  {headings if len(headings) <= room else '…' + headings[1 - room :]}", "cyan"))
    return [*line, Span(ending, "dim")]


def vimgrep(hit: Hit, lead: int) -> Line:
    """What follows the path. `lead` is how many bytes of the line come before the passage.

    A document's lines are not those of its file, so it gets line 1 and its page.
    """
    text, focus, place = hit.text, hit.focus, place_of(hit.location)
    start = text.rfind("\n", 0, focus) + 1
    line = marked(hit, start, start + len(text[start:].partition("\n")[0]))
    if hit.unread:
        return [Span(f"1:1:[{', '.join(filter(None, (place, hit.unread)))}]")]
    if hit.location.extracted:
        return [Span(f"1:1:[{place}] " if place else "1:1:"), *line]
    return [Span(str(hit.location.line), "green"), Span(f":{lead + len(text[start:focus].encode()) + 1}:"), *line]


def location(at: Location, last: int = 0) -> Line:
    line = [Span(safe(nearby(at.path)), "bold magenta", at.path)]
    if not at.extracted:
        line += [Span(":"), Span(f"{at.line}-{last}" if last > at.line else str(at.line), "green")]
    return [*line, Span(f"  {place}", "cyan")] if (place := place_of(at)) else line


def place_of(at: Location) -> str:
    within = f"sheet {at.sheet}" if at.sheet else f"{at.unit} {at.page}" if at.page else ""
    if at.time is not None:
        minutes, seconds = divmod(int(at.time), 60)
        within = f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    member = f"{at.member}:{at.member_line}" if at.member_line else at.member
    return safe(", ".join(filter(None, (member, within))))


def envelope_of(at: Location) -> str:
    day = at.date and f"{datetime.fromisoformat(at.date).astimezone():%Y-%m-%d %H:%M}"
    return safe_text("  ·  ".join(filter(None, (day, at.sender, at.subject))))


def _lines(hit: Hit) -> list[tuple[int, int, int]]:
    """Each line's number, and its start and end in the passage."""
    lines, start = [], 0
    for number, line in enumerate(hit.text.split("\n"), hit.location.start_line):
        lines.append((number, start, start + len(line)))
        start += len(line) + 1
    return lines


def _whole(hit: Hit) -> Iterator[Line]:
    before, after = hit.before or (), hit.after or ()
    for number, line in enumerate(before, hit.location.start_line - len(before)):
        yield [_gutter(hit, number), Span(safe_text(line.expandtabs(4)), "dim")]
    for number, start, end in _lines(hit):
        indent = len(line := hit.text[start:end]) - len(line.lstrip(" \t"))
        yield [_gutter(hit, number), Span(line[:indent].expandtabs(4)), *marked(hit, start + indent, end)]
    for number, line in enumerate(after, hit.location.end_line + 1):
        yield [_gutter(hit, number), Span(safe_text(line.expandtabs(4)), "dim")]


def _excerpt(hit: Hit, width: int) -> Iterator[Line]:
    """The best line with its neighbours, in about three rows."""
    text, room = hit.text, max(30, width - len(_gutter(hit, 0).text) - 2)
    lines = [
        (number, start, end) for number, start, end in _lines(hit) if text[start:end].strip() and end > (hit.body or 0)
    ]
    if hit.location.date or hit.location.sender:  # The line above has these already.
        lines = [line for line in lines if not _IN_ENVELOPE.match(text, line[1])] or lines
    best = next((n for n, (number, _, _) in enumerate(lines) if number >= hit.location.line), 0)

    def worth(n: int) -> tuple[int, ...]:
        marks = sum(lines[n][1] <= start < lines[n][2] for start, _ in hit.marks)
        return n != best, not marks, abs(n - best - 0.25) > 1.5, -marks, int(4 * abs(n - best - 0.25))

    rows, shown = _SHOWN_LINES, []
    for n in sorted(range(len(lines)), key=worth):
        if rows > 0:
            number, start, end = lines[n]
            indent = text[start : end - len(text[start:end].lstrip())]
            start, indent = start + len(indent), " " * min(len(indent.expandtabs(4)), _DEEPEST_INDENT)
            focus = hit.focus if n == best else next((a for a, _ in hit.marks if start <= a < end), start)
            pieces = _fitted(text, start, end, focus, max(30, room - len(indent)), rows if n == best else 1)
            shown.append((n, indent, start, end, pieces))
            rows -= len(pieces)
    previous = None
    for place, indent, start, end, pieces in sorted(shown):
        number = lines[place][0]
        if previous is not None and (place > previous + 1 or number > lines[previous][0] + 1):
            yield from _gap(hit, number - lines[previous][0] - 1, number, is_blank=place == previous + 1)
        previous = place
        for n, (a, b) in enumerate(pieces):
            opening = "…" if n == 0 and a > start else ""
            closing = "…" if n == len(pieces) - 1 and b < end else ""
            yield [_gutter(hit, None if n else number), Span(indent + opening), *marked(hit, a, b), Span(closing)]


def _gap(hit: Hit, lines: int, before: int, is_blank: bool) -> Iterator[Line]:
    """One blank line is shown as it is. In a document, blank lines are only the reader's doing."""
    if hit.location.extracted:
        yield from [] if is_blank else [[Span("    ⋮", "dim")]]
    elif is_blank and lines == 1:
        yield [Span(_gutter(hit, before - 1).text.rstrip(), "dim")]
    else:
        yield [Span(_gutter(hit, None).text[:-3] + "⋮", "dim")]


def _fitted(text: str, start: int, end: int, focus: int, room: int, rows: int) -> list[tuple[int, int]]:
    """Up to `rows` stretches of a line, broken at spaces, from a little before `focus`."""
    if end - start > room * rows and focus - start > room // 2:
        earliest = max(start, min(focus - room // 3, end - (room - 10) * rows))
        start = text.find(" ", earliest, focus) + 1 or earliest
    pieces: list[tuple[int, int]] = []
    while start < end and len(pieces) < rows:
        space = text.rfind(" ", start + room // 2, start + room)
        stop = end if end - start <= room else space if space > 0 else start + room
        pieces.append((start, stop))
        start = stop + (stop == space)
    return pieces


def _gutter(hit: Hit, number: int | None) -> Span:
    if hit.location.extracted:
        return Span("    ")
    digits = len(str(hit.location.end_line + len(hit.after or ())))
    return Span(f"  {'' if number is None else number:>{digits}}  ", "dim")


def marked(hit: Hit | Match, start: int, end: int, safe_text: Callable[[str], str] = safe_text) -> Iterator[Span]:
    text = hit.text
    for a, b in hit.marks:
        if a < end and b > start:
            yield Span(safe_text(text[start : max(a, start)]))
            yield Span(safe_text(text[max(a, start) : min(b, end)]), "bold red")
            start = min(b, end)
    yield Span(safe_text(text[start:end]))
