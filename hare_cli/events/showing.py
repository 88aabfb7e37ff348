"""Turns some gathered records into the event that a user is shown."""

from datetime import tzinfo

from hare_cli.logs.grouping import Record
from hare_cli.logs.timestamps import in_iso
from hare_cli.store.logs.gathering import Gathered
from hare_cli.types import EventList, LogEvent

_LONGEST_EXAMPLE = 20_000  # characters


def event_of(records: Gathered, place: int, example: Record, count: int, first: float, last: float) -> LogEvent:
    """Describe `count` records of one kind by an example, which is at this `place` among the gathered ones."""
    log = records.logs[records.log[place]]
    template = records.templates[records.kind[place]]
    return LogEvent(
        count=count,
        first=in_iso(first) if log.has_times else None,
        last=in_iso(last) if log.has_times else None,
        level=template.level,
        example=example.text[:_LONGEST_EXAMPLE],
        message=_message_of(example)[:_LONGEST_EXAMPLE],
        template=template.text,
        path=log.path,
        line=example.line,
        end_line=example.end_line,
    )


def no_events(records: Gathered, zone: tzinfo) -> EventList:
    """Return an empty list. It says what time the logs cover, since a period may simply lie outside that."""
    times = [log.times(zone) for log in records.logs if log.has_times]
    if not times:
        return EventList(events=(), logs=len(records.logs))
    start, end = min(of_a_log.min() for of_a_log in times), max(of_a_log.max() for of_a_log in times)
    return EventList(events=(), logs=len(records.logs), start=in_iso(start), end=in_iso(end))


def _message_of(record: Record) -> str:
    """Return what a record says, on one line and without its time and level."""
    fields, rest = record.parts()
    message = " ".join(filter(None, (fields.message, fields.extra)))
    is_all_header = not message
    if is_all_header:
        message = record.text.partition("\n")[0]
    if fields.formats and fields.formats[0].entry.has_body:
        message = " ".join([message, *rest[-1:]])
    source = fields.source.rpartition(".")[2] if fields.source.count(".") > 1 else fields.source
    return f"{source}: {message}" if source and not (fields.is_object or is_all_header) else message
