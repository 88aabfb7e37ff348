"""Lays out kinds of event, and timelines."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime

from hare_cli.types import EventList, LogEvent

from .terminal import Line, Span, count, nearby, safe, safe_text

_BLOCKS = " ▁▂▃▄▅▆▇█"
_LEVEL_STYLES = {"fatal": "bold red", "error": "red", "warning": "yellow", "debug": "dim"}
_LEVEL_WIDTH = len("warning")
_WIDE = 120  # columns. A narrower terminal gets bar charts of half the width, and only each kind's last time.
_LEAST_TEXT = 15
_RULE = 30


def kinds(listed: EventList) -> Iterator[Line]:
    """Yield a row for each kind of event. On a terminal it has a bar chart over time, and is cut to fit."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    is_narrow = width is not None and width < _WIDE
    clock = _clock_for(listed)
    count_width = max(len(f"{event.count:,}") for event in listed.events)
    names = _names_of(listed.events)
    for event in listed.events:
        row = [Span(f"{event.count:>{count_width},}  ", "bold"), _level(event)]
        if width and event.bars:
            row.append(Span(f"{_chart(event.bars, is_narrow)}  ", "cyan"))
        if event.first and event.last:
            first, last = (f"{_local(time):{clock}}" for time in (event.first, event.last))
            span = f"{first} to {last}" if first != last else " " * (len(first) + 4) + last
            row.append(Span(f"{last if is_narrow else span}  ", "dim"))
        if event.earlier is not None:
            row.append(Span(f"{event.earlier:,} before  " if event.earlier else "new  ", "bold green"))
        if len(names) > 1:
            row.append(Span(f"{names[event.path]}  ", "magenta", event.path))
        yield _with_text(row, event.message, width)


def timeline(listed: EventList) -> Iterator[Line]:
    """Yield a row for each record or run of repeats, and a rule at the moment that the timeline is centred on."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    clock = _clock_for(listed)
    names = _names_of(listed.events)
    place_width = max(len(f"{names[event.path]}:{event.line}") for event in listed.events)
    centre = _local(listed.around) if listed.around else None
    for event in listed.events:
        first = _local(event.first) if event.first else None
        if centre and first and first >= centre:
            yield _rule_at(centre, clock)
            centre = None
        place = f"{names[event.path]}:{event.line}"
        row = [
            Span(f"{first:{clock}}  " if first else "", "dim"),
            Span(f"{place:<{place_width}}  ", "magenta", event.path),
            _level(event),
        ]
        if event.count > 1:
            last = f"{_local(event.last):{clock}}" if event.last else ""
            until = f" until {last}" if first and last != f"{first:{clock}}" else ""
            row.append(Span(f"×{event.count:,}{until}  ", "yellow"))
        yield _with_text(row, event.message, width)
    if centre:
        yield _rule_at(centre, clock)


def summary(listed: EventList, is_a_timeline: bool) -> str:
    """Say how many records there were, in how many logs and over what time, and how many rows were left out."""
    sentence = f"{count(listed.records, 'record')} in {count(listed.logs, 'log file')}"
    if listed.start and listed.end and any(event.first for event in listed.events):
        sentence += f", {span_of(listed)}"
    if listed.more:
        sentence += f"; {count(listed.more, 'more row' if is_a_timeline else 'more kind')}: see -n, --since and --until"
    return sentence


def span_of(listed: EventList) -> str:
    start, end = _local(listed.start or ""), _local(listed.end or "")
    ending = "%H:%M:%S" if start.date() == end.date() else "%Y-%m-%d %H:%M:%S"
    return f"from {start:%Y-%m-%d %H:%M:%S} to {end:{ending}}"


def _local(time: str) -> datetime:
    when = datetime.fromisoformat(time)
    return when.astimezone() if 1 < when.year < 9999 else when


def _clock_for(listed: EventList) -> str:
    """Choose how times are written: with their days only if they aren't all on one."""
    days = {_local(time).date() for event in listed.events for time in (event.first, event.last) if time}
    if len(days) <= 1:
        return "%H:%M:%S"
    return "%m-%d %H:%M:%S" if len({day.year for day in days}) == 1 else "%Y-%m-%d %H:%M:%S"


def _names_of(events: Sequence[LogEvent]) -> dict[str, str]:
    """Name each log by its file's name, or by its path if two have the same name."""
    paths = {event.path for event in events}
    are_distinct = len(set(map(os.path.basename, paths))) == len(paths)
    return {path: safe(os.path.basename(path) if are_distinct else nearby(path)) for path in paths}


def _level(event: LogEvent) -> Span:
    return Span(f"{event.level or '':<{_LEVEL_WIDTH}}  ", _LEVEL_STYLES.get(event.level or "", ""))


def _chart(bars: Sequence[int], is_narrow: bool) -> str:
    """Draw counts as blocks, on the scale of the highest. Only a count of 0 is blank."""
    if is_narrow:
        bars = [first + second for first, second in zip(bars[::2], bars[1::2], strict=True)]
    highest = max(*bars, 1)
    return "".join(_BLOCKS[-(-bar * (len(_BLOCKS) - 1) // highest)] for bar in bars)


def _rule_at(moment: datetime, clock: str) -> Line:
    return [Span(f"{moment:{clock}}  {'─' * _RULE}", "bold cyan")]


def _with_text(row: Line, text: str, width: int | None) -> Line:
    text = safe_text(text.replace("\n", " "))
    room = max(_LEAST_TEXT, width - sum(len(span.text) for span in row)) if width else len(text)
    return [*row, Span(text if len(text) <= room else text[: room - 1] + "…")]
