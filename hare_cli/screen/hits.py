"""Lays out hits for reading, and says where a hit or a match is."""

import shutil
import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from datetime import datetime

from hare_cli.types import Evidence, Hit, Location, Understood

from .links import Links, linked
from .passage import FOR_OTHER_HITS, FOR_THE_BEST_HIT, Room, excerpt, marked, whole_passage
from .terminal import Line, Span, count, nearby, safe, safe_text

_SHOWN_COPIES = 2
_PIPED_WIDTH = 160
_LEAST_POINTS = 0.005  # Smaller parts of a score would be shown as 0.00, so they are added up as "others".


def render(hits: Sequence[Hit], whole: bool, links: Links | None = None) -> Iterator[Line]:
    """Lay out hits by file, in the order of each file's best hit. `whole` shows all of each passage and its context."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
    by_file: dict[tuple[str, str | None], list[Hit]] = {}  # A message or another member counts as a file.
    for hit in hits:
        by_file.setdefault((hit.location.path, hit.location.member), []).append(hit)
    for index, file_hits in enumerate(by_file.values()):
        if index > 0:
            yield []
        for hit in file_hits:
            room = FOR_THE_BEST_HIT if hit is hits[0] else FOR_OTHER_HITS
            yield from _render_hit(hit, whole, width, room, links)
        if file_hits[0].copies:
            yield _copies_line(file_hits[0].copies)


def _render_hit(hit: Hit, whole: bool, width: int, room: Room, links: Links | None) -> Iterator[Line]:
    """Yield the lines that show one hit: its header, any explanation, and then its whole passage or an excerpt."""
    yield _header(hit, width, links)
    title, _, rest = hit.text.partition("\n")
    shows_its_subject = title == hit.location.subject and (whole or not rest.strip())  # as a contact or an event can
    envelope = envelope_of(hit.location, with_subject=not shows_its_subject)
    if envelope and not hit.timestamp:  # A log's record shows its own time.
        yield [Span("    " + textwrap.shorten(envelope, max(40, width - 4), placeholder="…"), "cyan")]
    if hit.why is not None:
        for row in textwrap.wrap(_explanation(hit.why), width - 4):
            yield [Span(f"    {row}", "dim")]
    if hit.seen or hit.unread:
        yield [Span(f"    {how_found(hit)}", "dim")]
    if not hit.unread:
        yield from whole_passage(hit) if whole else excerpt(hit, width, room)
    if hit.repeats:
        yield [Span(f"    the same event came at least {count(hit.repeats, 'more time')}", "dim")]
    if hit.more:
        yield [Span(f"    and at least {count(hit.more, 'more hit')} in this file: see -n and --per-file", "dim")]


def how_found(hit: Hit) -> str:
    """Say how a hit was found, if that wasn't by its text."""
    return "found by what it shows" if hit.seen else f"found by its name ({hit.unread})"


def _explanation(parts: Sequence[Evidence]) -> str:
    shown = [f"{part.feature} {part.points:+.2f}" for part in parts if abs(part.points) >= _LEAST_POINTS]
    others = sum(part.points for part in parts if abs(part.points) < _LEAST_POINTS)
    if abs(others) >= _LEAST_POINTS:
        shown.append(f"others {others:+.2f}")
    return ", ".join(shown)


def _copies_line(copies: Sequence[str]) -> Line:
    """Build the line that names the first few files with the same bytes as a hit's."""
    names = ", ".join(safe(nearby(copy)) for copy in copies[:_SHOWN_COPIES])
    if len(copies) > _SHOWN_COPIES:
        names += f" and {len(copies) - _SHOWN_COPIES:,} more"
    return [Span(f"    the same as {names}", "dim")]


def _header(hit: Hit, width: int, links: Links | None) -> Line:
    """Return the line above a hit's text: where it is, its headings and its score."""
    at = hit.location
    line = location(at, links=links)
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


def as_understood(understood: Sequence[Understood]) -> str:
    """Say what some plain words of a query were taken to mean, and which of them the closest items don't fit."""
    text = "preferring " + "; ".join(f'{words.preferred} for "{words.typed}"' for words in understood)
    missed = " and ".join(f'"{words.typed}"' for words in understood if not words.is_met)
    return f"{text}. Nothing fits all of these: the closest hits don't fit {missed}" if missed else text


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


def location(at: Location, last: int = 0, links: Links | None = None) -> Line:
    """Show a path, with its line and its place in the file. If `last` is a later line, a range is shown."""
    line = [linked(safe(nearby(at.path)), "bold magenta", at, links)]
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
        if at.extracted and at.member is None:  # It is a recording. Subtitles have their hours, as their cues do.
            within = within.removeprefix("00:")
    elif at.sheet:
        within = f"sheet {at.sheet}"
    elif at.page:
        within = f"{at.unit} {at.page}"
        if at.printed_page:
            within += f" (printed {at.printed_page})"
    member = f"{at.member}:{at.member_line}" if at.member_line else at.member
    return safe(", ".join(filter(None, (member, within))))


def envelope_of(at: Location, with_subject: bool = True) -> str:
    """Return a message's date, sender and subject, or an empty string if the location is in no message."""
    day = f"{datetime.fromisoformat(at.date).astimezone():%Y-%m-%d %H:%M}" if at.date else None
    return safe_text("  ·  ".join(filter(None, (day, at.sender, at.subject if with_subject else None))))
