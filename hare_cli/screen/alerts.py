"""Lays out the saved alerts, and what they have raised."""

import shlex
from collections.abc import Iterator
from datetime import datetime

from hare_cli.queries.times import as_an_age
from hare_cli.types import AlertStatus, Firing, SavedAlert

from .hits import location
from .terminal import Line, Span, count, homely, safe, safe_text


def status(described: AlertStatus) -> Iterator[Line]:
    """Yield an alert's name and state, and under them the arguments that would add it again."""
    alert = described.alert
    facts = [count(described.files, "file")]
    if described.last_fired:
        facts.append(f"fired {count(described.firings, 'time')}, last at {_local(described.last_fired)}")
    if alert.wrong:
        facts.append(f"{len(alert.wrong):,} called wrong")
    state = Span("running", "green") if described.running else Span("not running", "bold red")
    yield [Span(safe(alert.name), "bold magenta"), Span("  "), state, Span(f"  {', '.join(facts)}", "dim")]
    yield [Span(f"    {safe(_arguments_of(alert))}")]


def _arguments_of(alert: SavedAlert) -> str:
    matching = alert.matching
    options = [
        *(("-q", query) for query in matching.queries),
        *(("--like", example) for example in matching.like),
        *(("--unlike", example) for example in matching.unlike),
        ("--mode", None if matching.mode == "hybrid" else matching.mode),
        ("--judge", None if matching.judge == "local" else matching.judge),
        ("--threshold", None if matching.threshold is None else str(matching.threshold)),
        ("--context", str(matching.context) if matching.context else None),
        ("--at-least", f"{alert.at_least.count}/{as_an_age(alert.at_least.seconds)}" if alert.at_least else None),
        ("--silent", as_an_age(alert.silent) if alert.silent else None),
        ("--exec", alert.command),
    ]
    switches = [
        flag for flag, is_on in (("--notify", alert.notify), ("--include-secrets", alert.include_secrets)) if is_on
    ]
    given = [f"{flag} {shlex.quote(value)}" for flag, value in options if value is not None]
    return " ".join([*map(homely, alert.paths), *given, *switches])


def firing(raised: Firing) -> Iterator[Line]:
    """Yield a firing's id, time and place, with its text. A record's further lines are indented."""
    first, *further = raised.text.split("\n")
    line = [Span(safe(raised.id), "bold"), Span(f"  {_local(raised.fired)}  ", "dim")]
    if raised.match:
        line += [*location(raised.match.location, raised.match.location.end_line), Span("  ")]
    if raised.kind == "rate":
        line.append(Span(f"{raised.count:,} matches, the last: ", "yellow"))
    yield [*line, Span(safe_text(first))]
    for text in further:
        yield [Span(f"    {safe_text(text)}")]
    if raised.failure:
        yield [Span(f"    {safe(raised.failure)}", "red")]


def _local(time: str) -> str:
    return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M:%S}"
