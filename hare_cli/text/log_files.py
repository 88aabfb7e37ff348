"""Tells from a file's first lines whether it is a log."""

from hare_cli.files.failures import open_for_reading
from hare_cli.files.skip import Skip
from hare_cli.logs.events import events_in
from hare_cli.logs.formats import Formats
from hare_cli.logs.records import fields_of

from .formats import format_of
from .source import Access, Source

LOG_FORMATS = ("plain", "log", "jsonl", "json_text")  # A file that is read in any other format is no log.
_FIRST_LINES = 30


def starts_as_a_log(path: str, access: Access, formats: Formats) -> bool:
    """Say whether a file's first lines look logged, or are in one of the user's `formats`."""
    lines = _first_lines(path, access)
    return bool(events_in("\n".join(lines))) or _are_in_a_format(lines, formats)


def starts_in_a_format(path: str, access: Access, formats: Formats) -> bool:
    return _are_in_a_format(_first_lines(path, access), formats)


def _are_in_a_format(lines: list[str], formats: Formats) -> bool:
    return any(format in formats for line in lines for format in fields_of(line, formats).formats) if formats else False


def _first_lines(path: str, access: Access) -> list[str]:
    """Return the first lines of a text file, or none if it is anything else or can't be read."""
    if format_of(path).name not in LOG_FORMATS:
        return []
    try:
        with open_for_reading(path) as file:
            source = Source(file, access)
            block = next(source.blocks(), None) if source.format.name in LOG_FORMATS else None
    except (OSError, Skip):
        return []
    return block.text.rstrip("\n").split("\n")[:_FIRST_LINES] if block else []
