"""Lays out a hit's text: the whole passage, or the part of it that is most worth showing."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hare_cli.types import Hit, Match, MatchingLine

from .terminal import Line, Span, safe_text

_DEEPEST_INDENT = 24
_LONGEST_SENTENCE = 400  # characters. Text with no full stops is shown only around its best word.
_SHARE_BEFORE = 0.4  # of the room that is left beside a sentence
_NEAR_THE_EDGE = 30  # characters. A line that would lose no more than this is shown to its end.
_IN_ENVELOPE = re.compile(r"(?:Subject|From|Date): ")
_IS_JSON = re.compile(r"(?i)\.json(?:\.\w+)*\Z").search
_EMPTY_MESSAGE = re.compile(r"\[[\d :UTC-]+\] [^:]*:\s*")
_BLANK = re.compile(r"\s")


class Room(NamedTuple):
    """How much of a passage to show. The sentence that answers is shown whole, even if it needs more."""

    rows: int  # for a sentence and the text around it
    characters: int
    rows_of_lines: int  # for the most useful lines, where no sentence is known


# The answer often lies just beside the words that match.
FOR_THE_BEST_HIT = Room(rows=14, characters=560, rows_of_lines=6)
FOR_OTHER_HITS = Room(rows=3, characters=240, rows_of_lines=3)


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


def _passage_lines(hit: Hit) -> list[_PassageLine]:
    """Return the number in the file, and the span in the passage, of each of the hit's lines."""
    lines = []
    start = 0
    for number, text in enumerate(hit.text.split("\n"), hit.location.start_line):
        lines.append(_PassageLine(number, start, start + len(text)))
        start += len(text) + 1
    return lines


def whole_passage(hit: Hit) -> Iterator[Line]:
    """Show every line of the passage, between any lines of context that the hit has."""
    before = hit.before or ()
    yield from _context(hit, before, hit.location.start_line - len(before))
    for number, start, end in _passage_lines(hit):
        text = hit.text[start:end]
        if _is_padding(hit, text):
            continue
        indent = len(text) - len(text.lstrip(" \t"))
        yield [_gutter(hit, number), Span(text[:indent].expandtabs(4)), *marked(hit, start + indent, end)]
    yield from _context(hit, hit.after or (), hit.location.end_line + 1)


def _context(hit: Hit, lines: Sequence[str], first_number: int) -> Iterator[Line]:
    for number, text in enumerate(lines, first_number):
        if not _is_padding(hit, text):
            yield [_gutter(hit, number), Span(safe_text(text.expandtabs(4)), "dim")]


def _is_in_a_json_chat(hit: Hit) -> bool:
    at = hit.location
    return bool((at.date or at.sender) and _IS_JSON(at.member or at.path))


def _is_padding(hit: Hit, line: str) -> bool:
    """Say whether a line is blank only to keep a chat's messages on the lines that they have in its JSON."""
    return not line.strip() and _is_in_a_json_chat(hit)


def excerpt(hit: Hit, width: int, room: Room) -> Iterator[Line]:
    """Show the sentence that answers with the text around it or, if none is known, the most useful lines.

    They are shown in the file's order, with a mark where lines are left out.
    """
    row_length = max(30, width - len(_gutter(hit, 0).text) - 2)
    lines = _lines_worth_showing(hit)
    if hit.sentence:
        chosen = _around_the_sentence(hit, hit.sentence, lines, row_length, room)
    else:
        chosen = _most_useful_lines(hit, lines, row_length, room.rows_of_lines)

    previous = None
    for index in sorted(chosen):
        number = lines[index].number
        if previous is not None:
            lines_between = number - lines[previous].number - 1
            if lines_between > 0 and not (index == previous + 1 and _is_in_a_json_chat(hit)):
                yield from _gap(hit, lines_between, number, is_blank=index == previous + 1)
        yield from _rows_of(hit, number, chosen[index])
        previous = index


def _lines_worth_showing(hit: Hit) -> list[_PassageLine]:
    """Leave out blank lines, front matter, and the headers of a message that the line above the text shows."""
    # The answer may lie in a field of the front matter.
    body_start = min(hit.body or 0, hit.sentence[0] if hit.sentence else hit.focus)
    lines = [line for line in _passage_lines(hit) if hit.text[line.start : line.end].strip() and line.end > body_start]
    if len(lines) > 1 and hit.text[: lines[0].end] == hit.location.subject:  # An entry starts with its title.
        del lines[0]
    if _is_in_a_json_chat(hit):  # A message with no words, such as a call, is shown only if it is the best line.
        return [
            line
            for line in lines
            if line.number == hit.location.line or not _EMPTY_MESSAGE.fullmatch(hit.text, line.start, line.end)
        ] or lines
    if hit.location.date or hit.location.sender:
        return [line for line in lines if not _IN_ENVELOPE.match(hit.text, line.start)] or lines
    return lines


def _around_the_sentence(
    hit: Hit, sentence: tuple[int, int], lines: Sequence[_PassageLine], row_length: int, room: Room
) -> dict[int, _FittedLine]:
    """Fit the sentence to the screen, with as much before and after it as there is room for. Give lines by index."""
    start = max(sentence[0], min(hit.focus - _LONGEST_SENTENCE // 2, sentence[1] - _LONGEST_SENTENCE))
    end = min(sentence[1], start + _LONGEST_SENTENCE)
    spare = max(0, room.characters - (end - start))
    while True:
        # What one side can't use goes to the other.
        before = min(start - lines[0].start, max(int(spare * _SHARE_BEFORE), spare - (lines[-1].end - end)))
        first, last = start - before, end + spare - before
        fitted = {
            index: _fit_part_of_line(hit, line, row_length, first, last)
            for index, line in enumerate(lines)
            if (line.start < end and start < line.end) or _is_mostly_within(line, first, last)
        }
        if not spare or sum(len(line.rows) for line in fitted.values()) <= room.rows:
            return fitted
        spare = spare * 3 // 4


def _is_mostly_within(line: _PassageLine, start: int, end: int) -> bool:
    """Say whether enough of a line lies between two offsets to be worth a row."""
    within = min(end, line.end) - max(start, line.start)
    return within >= min(_NEAR_THE_EDGE, (line.end - line.start) / 2)


def _fit_part_of_line(hit: Hit, line: _PassageLine, row_length: int, start: int, end: int) -> _FittedLine:
    """Cut into rows the part of a line that lies between two offsets, widened to whole words."""
    indent, text_start = _indent_of(hit, line)
    if start - text_start <= _NEAR_THE_EDGE:
        start = text_start
    else:
        start = hit.text.rfind(" ", start - _NEAR_THE_EDGE, start) + 1 or start
    if line.end - end <= _NEAR_THE_EDGE:
        end = line.end
    else:
        blank = _BLANK.search(hit.text, end, end + _NEAR_THE_EDGE)
        end = blank.start() if blank else end
    rows = _break_at_spaces(hit.text, start, end, start, max(30, row_length - len(indent)), most_rows=end - start)
    return _FittedLine(indent, text_start, line.end, rows)


def _most_useful_lines(hit: Hit, lines: Sequence[_PassageLine], row_length: int, rows: int) -> dict[int, _FittedLine]:
    """Fit the best line to the screen, and then the most useful others, in one row each. Give lines by index."""
    best = next((index for index, line in enumerate(lines) if line.number >= hit.location.line), 0)
    chosen = {}
    rows_left = rows
    for index in _most_useful_first(hit, lines, best):
        if rows_left <= 0:
            break
        if index == best:
            chosen[index] = _fit_line(hit, lines[index], row_length, rows_left, hit.focus)
        else:
            chosen[index] = _fit_line(hit, lines[index], row_length, 1, None)
        rows_left -= len(chosen[index].rows)
    return chosen


def _most_useful_first(hit: Hit, lines: Sequence[_PassageLine], best: int) -> list[int]:
    """Order the lines' indexes: the best line, then lines that have the query's words, then the nearest others."""

    def rank(index: int) -> tuple[bool, bool, bool, int, int, bool]:
        """Give the sort key of the line at `index`: the lower, the more worth showing. Marks are the query's words."""
        line = lines[index]
        marks = len([start for start, _ in hit.marks if line.start <= start < line.end])
        distance = abs(index - best)
        is_far = distance > 1
        is_above = index < best  # Of two lines that are equally near, the one below wins.
        return index != best, marks == 0, is_far, -marks, distance, is_above

    return sorted(range(len(lines)), key=rank)


def _fit_line(hit: Hit, line: _PassageLine, room: int, most_rows: int, focus: int | None) -> _FittedLine:
    """Cut a line into rows that show the offset `focus`. With no focus, they show its first marked word."""
    indent, start = _indent_of(hit, line)
    if focus is None:
        focus = next((mark for mark, _ in hit.marks if start <= mark < line.end), start)
    rows = _break_at_spaces(hit.text, start, line.end, focus, max(30, room - len(indent)), most_rows)
    return _FittedLine(indent, start, line.end, rows)


def _indent_of(hit: Hit, line: _PassageLine) -> tuple[str, int]:
    """Return the spaces to show before a line's text, and the offset at which that text starts."""
    start = line.end - len(hit.text[line.start : line.end].lstrip())
    return " " * min(len(hit.text[line.start : start].expandtabs(4)), _DEEPEST_INDENT), start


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


def marked(
    hit: Hit | Match | MatchingLine, start: int, end: int, make_safe: Callable[[str], str] = safe_text
) -> Iterator[Span]:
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
