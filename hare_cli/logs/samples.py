"""Checks a log format against its sample lines, so that a wrong one is refused before it can miss an alert."""

from collections.abc import Sequence

from hare_cli.errors import HsearchError
from hare_cli.types import LogFormat, LogSample

from .formats import Formats, LineFormat, compiled
from .grouping import LineKinds, records_in
from .records import fields_of
from .timestamps import written_time
from .values import values_of


def checked_formats(entries: Sequence[LogFormat]) -> Formats:
    """Compile a user's formats. Raise HsearchError unless each reads its samples as it says that it does."""
    formats = compiled(entries)
    for format in formats:
        check_samples(format, formats)
    return formats


def check_samples(format: LineFormat, users_formats: Formats = ()) -> None:
    """Raise HsearchError unless a format has samples, reads each of them rightly, and refuses its `not_samples`."""
    entry = format.entry
    if not entry.samples:
        raise HsearchError(f"log format {entry.name}: give at least one line in `samples`")
    for sample in entry.samples:
        sample = LogSample(sample) if isinstance(sample, str) else sample
        try:
            fault = _fault_in(sample, format, users_formats)
        except (ValueError, IndexError, AttributeError) as error:
            fault = f"its `message` can't be filled in ({error})"
        if fault:
            raise HsearchError(f"log format {entry.name}: {fault} in the sample {sample.line}")
    for line in entry.not_samples:
        if format in fields_of(line, users_formats).formats:
            raise HsearchError(f"log format {entry.name}: it must not match, but does match, {line}")


def _fault_in(sample: LogSample, format: LineFormat, users_formats: Formats) -> str | None:
    """Say what is wrong with the way that a sample is read, or return None if nothing is."""
    records = records_in(sample.line.rstrip("\n").split("\n"), 1, LineKinds(users_formats))
    if not records or format not in records[0].formats[:1]:
        taken_by = records[0].formats if records else ()
        return f"the format {taken_by[0].entry.name} matches instead" if taken_by else "it matches nothing"
    if len(records) > 1:
        return f"line {records[1].line} starts another record"
    fields, _ = records[0].parts()
    if fields.time and not written_time(fields.time, fields.time_formats):
        return f"the time {fields.time} can't be read; give a `time-format` that fits it"
    values = values_of(records[0])
    for name, wanted in sample.fields.items():
        found = values.get(name.lower(), [])
        if wanted not in found:
            return f"{name} is {found[0] if found else 'missing'}, and not {wanted},"
    return None
