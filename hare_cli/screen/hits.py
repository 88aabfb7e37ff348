"""Lays out hits for reading, and says where a hit or a match is."""

import re
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from hare_cli.types import Hit, Location, Match

from .terminal import Line, Span, count, nearby, safe, safe_text

_SHOWN_ROWS = 3
_SHOWN_COPIES = 2
_DEEPEST_INDENT = 24
_PIPED_WIDTH = 160
_IN_ENVELOPE = re.compile(r"(?:Subject|From|Date): ")


class _PassageLine(NamedTuple):
    number: int  # in the file
    start: int  # this and `end` are offsets into the passage
    end: int


class _FittedLine(NamedTuple):
    """A line of a passage, cut to fit the screen."""

    indent: str
    start: int  # the offset at which its text starts, past the indent
    end: int
    rows: list[tuple[int, int]]  # the start and end of each stretch that is shown


def render(hits: Sequence[Hit], whole: bool) -> Iterator[Line]:
    """Lay out hits by file, in the order of each file's best hit. `whole` shows all of each passage and its context."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
    by_file: dict[str, list[Hit]] = {}
    for hit in hits:
        by_file.setdefault(hit.location.path, []).append(hit)
    for index, file_hits in enumerate(by_file.values()):
        if index > 0:
            yield []
        for hit in file_hits:
            yield from _render_hit(hit, whole, width)
        if file_hits[0].copies:
            yield _copies_line(file_hits[0].copies)


def _render_hit(hit: Hit, whole: bool, width: int) -> Iterator[Line]:
    """Yield the lines that show one hit: its header, any explanation, and then its whole passage or an excerpt."""
    yield _header(hit, width)
    envelope = envelope_of(hit.location)
    if envelope:
        yield [Span("    " + textwrap.shorten(envelope, max(40, width - 4), placeholder="…"), "cyan")]
    if hit.why is not None:
        evidence = ", ".join(f"{part.feature} {part.points:+.2f}" for part in hit.why)
        for row in textwrap.wrap(evidence, width - 4):
            yield [Span(f"    {row}", "dim")]
    if hit.unread:
        yield [Span(f"    found by its name ({hit.unread})", "dim")]
    elif whole:
        yield from _whole_passage(hit)
    else:
        yield from _excerpt(hit, width)
    if hit.repeats:
        yield [Span(f"    the same event is in at least {count(hit.repeats, 'more passage')}", "dim")]


def _copies_line(copies: Sequence[str]) -> Line:
    """Build the line that names the first few files with the same bytes as a hit's."""
    names = ", ".join(safe(nearby(copy)) for copy in copies[:_SHOWN_COPIES])
    if len(copies) > _SHOWN_COPIES:
        names += f" and {len(copies) - _SHOWN_COPIES:,} more"
    return [Span(f"    the same as {names}", "dim")]


def _header(hit: Hit, width: int) -> Line:
    """Return the line above a hit's text: where it is, its headings and its score."""
    at = hit.location
    line = location(at)
    if hit.unread and not at.member:  # It has no lines or pages, so only its path is shown.
        line = line[:1]
    ending = f"  {hit.score:.2f}"
    if hit.weak:
        ending += " weak"
    if hit.modified is not None:
        ending += time.strftime("  %Y-%m-%d %H:%M", time.localtime(hit.modified))
    headings = safe_text(" › ".join(heading for heading in at.headings if heading not in (at.sheet, at.subject)))
    if headings:
        room = max(30, width - sum(len(span.text) for span in line) - len(ending) - 2)
        if len(headings) > room:
            headings = "…" + headings[-(room - 1) :]
        line.append(Span(f"  {headings}", "cyan"))
    return [*line, Span(ending, "dim")]


def vimgrep(hit: Hit, bytes_before: int) -> Line:
    """Return the line:column:text that follows the path. `bytes_before` of the line come before the passage.

    A document's lines are not those of its file, so it gets line 1 and its page.
    """
    place = place_of(hit.location)
    if hit.unread:  # The file has no text, and was found by its name. This says why.
        return [Span(f"1:1:[{', '.join(filter(None, (place, hit.unread)))}]")]
    start = hit.text.rfind("\n", 0, hit.focus) + 1
    best_line = hit.text[start:].partition("\n")[0]
    spans = marked(hit, start, start + len(best_line))
    if hit.location.extracted:
        return [Span(f"1:1:[{place}] " if place else "1:1:"), *spans]
    column = bytes_before + len(hit.text[start : hit.focus].encode()) + 1
    return [Span(str(hit.location.line), "green"), Span(f":{column}:"), *spans]


def location(at: Location, last: int = 0) -> Line:
    """Show a path, with its line and its place in the file. If `last` is a later line, a range is shown."""
    line = [Span(safe(nearby(at.path)), "bold magenta", at.path)]
    if not at.extracted:
        line += [Span(":"), Span(f"{at.line}-{last}" if last > at.line else str(at.line), "green")]
    place = place_of(at)
    if place:
        line.append(Span(f"  {place}", "cyan"))
    return line


def place_of(at: Location) -> str:
    """Name the member, and the time, sheet or page, as far as the location has them."""
    within = ""
    if at.time is not None:
        minutes, seconds = divmod(int(at.time), 60)
        within = f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    elif at.sheet:
        within = f"sheet {at.sheet}"
    elif at.page:
        within = f"{at.unit} {at.page}"
    member = f"{at.member}:{at.member_line}" if at.member_line else at.member
    return safe(", ".join(filter(None, (member, within))))


def envelope_of(at: Location) -> str:
    """Return a message's date, sender and subject, or an empty string if the location is in no message."""
    day = f"{datetime.fromisoformat(at.date).astimezone():%Y-%m-%d %H:%M}" if at.date else None
    return safe_text("  ·  ".join(filter(None, (day, at.sender, at.subject))))


def _passage_lines(hit: Hit) -> list[_PassageLine]:
    """Return the number in the file, and the span in the passage, of each of the hit's lines."""
    lines = []
    start = 0
    for number, text in enumerate(hit.text.split("\n"), hit.location.start_line):
        lines.append(_PassageLine(number, start, start + len(text)))
        start += len(text) + 1
    return lines


def _whole_passage(hit: Hit) -> Iterator[Line]:
    """Show every line of the passage, between any lines of context that the hit has."""
    before = hit.before or ()
    for number, text in enumerate(before, hit.location.start_line - len(before)):
        yield [_gutter(hit, number), Span(safe_text(text.expandtabs(4)), "dim")]
    for number, start, end in _passage_lines(hit):
        text = hit.text[start:end]
        indent = len(text) - len(text.lstrip(" \t"))
        yield [_gutter(hit, number), Span(text[:indent].expandtabs(4)), *marked(hit, start + indent, end)]
    for number, text in enumerate(hit.after or (), hit.location.end_line + 1):
        yield [_gutter(hit, number), Span(safe_text(text.expandtabs(4)), "dim")]


def _excerpt(hit: Hit, width: int) -> Iterator[Line]:
    """Show the best line and the most useful others, in about three rows.

    A hit's best line may wrap over several rows, and each other line gets one. They are shown in the file's order, with
    a mark where lines are left out.
    """
    room = max(30, width - len(_gutter(hit, 0).text) - 2)
    lines = _lines_worth_showing(hit)
    best = next((index for index, line in enumerate(lines) if line.number >= hit.location.line), 0)

    chosen: dict[int, _FittedLine] = {}
    rows_left = _SHOWN_ROWS
    for index in _most_useful_first(hit, lines, best):
        if rows_left <= 0 and not _is_in_the_sentence(hit, lines[index]):
            break
        if hit.sentence and _is_in_the_sentence(hit, lines[index]):
            focus = max(hit.sentence[0], lines[index].start)
            chosen[index] = _fit_line(hit, lines[index], room, max(rows_left, 2), focus)
        elif index == best:
            chosen[index] = _fit_line(hit, lines[index], room, rows_left, hit.focus)
        else:
            chosen[index] = _fit_line(hit, lines[index], room, 1, None)
        rows_left -= len(chosen[index].rows)

    previous = None
    for index in sorted(chosen):
        number = lines[index].number
        if previous is not None:
            lines_between = number - lines[previous].number - 1
            if lines_between > 0:
                yield from _gap(hit, lines_between, number, is_blank=index == previous + 1)
        yield from _rows_of(hit, number, chosen[index])
        previous = index


def _lines_worth_showing(hit: Hit) -> list[_PassageLine]:
    """Leave out blank lines, front matter, and the headers of a message that the line above the text shows."""
    body_start = hit.body or 0
    if hit.sentence:  # The answer may lie in a field of the front matter.
        body_start = min(body_start, hit.sentence[0])
    lines = [line for line in _passage_lines(hit) if hit.text[line.start : line.end].strip() and line.end > body_start]
    if hit.location.date or hit.location.sender:
        return [line for line in lines if not _IN_ENVELOPE.match(hit.text, line.start)] or lines
    return lines


def _is_in_the_sentence(hit: Hit, line: _PassageLine) -> bool:
    """Say whether a line has some of the sentence that the close reading found to answer the query."""
    return hit.sentence is not None and line.start < hit.sentence[1] and hit.sentence[0] < line.end


def _most_useful_first(hit: Hit, lines: Sequence[_PassageLine], best: int) -> list[int]:
    """Order the lines' indexes: the best line, then lines that have the query's words, then the nearest others."""

    def rank(index: int) -> tuple[bool, bool, bool, int, int, bool]:
        """Give the sort key of the line at `index`: the lower, the more worth showing. Marks are the query's words."""
        line = lines[index]
        marks = len([start for start, _ in hit.marks if line.start <= start < line.end])
        distance = abs(index - best)
        is_far = distance > 1
        is_above = index < best  # Of two lines that are equally near, the one below wins.
        if hit.sentence:  # Its neighbours say more about it than lines elsewhere with a word of the query.
            return index != best, not _is_in_the_sentence(hit, line), is_far, distance, -marks, is_above
        return index != best, marks == 0, is_far, -marks, distance, is_above

    return sorted(range(len(lines)), key=rank)


def _fit_line(hit: Hit, line: _PassageLine, room: int, most_rows: int, focus: int | None) -> _FittedLine:
    """Cut a line into rows that show the offset `focus`. With no focus, they show its first marked word."""
    start = line.end - len(hit.text[line.start : line.end].lstrip())
    indent = " " * min(len(hit.text[line.start : start].expandtabs(4)), _DEEPEST_INDENT)
    if focus is None:
        focus = next((mark for mark, _ in hit.marks if start <= mark < line.end), start)
    rows = _break_at_spaces(hit.text, start, line.end, focus, max(30, room - len(indent)), most_rows)
    return _FittedLine(indent, start, line.end, rows)


def _break_at_spaces(text: str, start: int, end: int, focus: int, room: int, most_rows: int) -> list[tuple[int, int]]:
    """Break `text[start:end]` into rows of `room` characters. If it won't fit, begin a little before `focus`."""
    if end - start > room * most_rows and focus - start > room // 2:
        earliest = max(start, min(focus - room // 3, end - (room - 10) * most_rows))
        space = text.find(" ", earliest, focus)
        start = space + 1 if space >= 0 else earliest
    rows: list[tuple[int, int]] = []
    while start < end and len(rows) < most_rows:
        if end - start <= room:
            rows.append((start, end))
            break
        space = text.rfind(" ", start + room // 2, start + room)
        if space >= 0:
            rows.append((start, space))
            start = space + 1
        else:
            rows.append((start, start + room))
            start += room
    return rows


def _rows_of(hit: Hit, number: int, line: _FittedLine) -> Iterator[Line]:
    """Show a fitted line, with its number on the first row and an ellipsis wherever it was cut."""
    for index, (start, end) in enumerate(line.rows):
        is_first = index == 0
        is_last = index == len(line.rows) - 1
        opening = "…" if is_first and start > line.start else ""
        closing = "…" if is_last and end < line.end else ""
        gutter = _gutter(hit, number if is_first else None)
        yield [gutter, Span(line.indent + opening), *marked(hit, start, end), Span(closing)]


def _gap(hit: Hit, lines: int, next_number: int, is_blank: bool) -> Iterator[Line]:
    """Yield the row, if any, that stands for `lines` lines left out before line `next_number`: "⋮" or a blank one."""
    if hit.location.extracted:
        if not is_blank:  # A document's blank lines come from extracting its text, and mean nothing.
            yield [Span("    ⋮", "dim")]
    elif is_blank and lines == 1:
        yield [Span(_gutter(hit, next_number - 1).text.rstrip(), "dim")]
    else:
        up_to_the_last_digit = _gutter(hit, None).text[:-3]  # The gutter ends in a digit's place and two spaces.
        yield [Span(up_to_the_last_digit + "⋮", "dim")]


def _gutter(hit: Hit, number: int | None) -> Span:
    """Return the margin of a row, with the line's number. A document's extracted lines get no numbers."""
    if hit.location.extracted:
        return Span("    ")
    digits = len(str(hit.location.end_line + len(hit.after or ())))
    label = "" if number is None else str(number)
    return Span(f"  {label:>{digits}}  ", "dim")


def marked(hit: Hit | Match, start: int, end: int, make_safe: Callable[[str], str] = safe_text) -> Iterator[Span]:
    """Yield `hit.text[start:end]` as spans, with the query's words in red."""
    position = start
    for mark_start, mark_end in hit.marks:
        if mark_start < end and mark_end > position:
            red_start = max(mark_start, position)
            red_end = min(mark_end, end)
            yield Span(make_safe(hit.text[position:red_start]))
            yield Span(make_safe(hit.text[red_start:red_end]), "bold red")
            position = red_end
    yield Span(make_safe(hit.text[position:end]))
